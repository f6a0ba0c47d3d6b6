"""How the station is, from what it has stored."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from itertools import islice

from edge_app.records.alert import AlertKey, AlertKind
from edge_app.records.capture import PICTURE_FAILURES, Capture
from edge_app.station import clock
from edge_app.station.care import hardware
from edge_app.station.station import Station
from edge_app.store import captures, off_card, retention
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection
from edge_app.store.identity import station_id
from edge_app.store.off_card import OffCardCopy

VERSION = version("rosette-monitor")

_CAPTURES_FAIL = AlertKind.CAMERA_SILENT, AlertKind.CANNOT_MEASURE


@dataclass(frozen=True)
class CameraHealth:
    name: str
    serial: str | None
    schedule: str
    schedule_in_words: str
    next_runs: list[datetime]
    last_capture_at: datetime | None
    last_measured_at: datetime | None


@dataclass(frozen=True)
class Health:
    """`problems` are sentences for a person; there are none when all is well.

    `clock_synchronised` is null where the system does not say.
    """

    problems: list[str]
    station_id: str
    station_name: str
    version: str
    now: datetime
    timezone: str
    cameras: list[CameraHealth]
    disk_free_bytes: int
    picture_bytes: int
    clock_synchronised: bool | None
    off_card_copy: OffCardCopy | None
    hardware_changed: bool

    @property
    def next_run(self) -> datetime | None:
        return min((run for camera in self.cameras for run in camera.next_runs), default=None)

    @property
    def last_measured_at(self) -> datetime | None:
        return max(filter(None, (camera.last_measured_at for camera in self.cameras)), default=None)


def check_health(
    station: Station, scheduler_alive: bool = True, alerted: Collection[AlertKey] = ()
) -> Health:
    """Leaves out the problems that the alerts on the same page, `alerted`, tell of."""
    settings = station.settings
    with station.store.read() as connection:
        identifier = station_id(connection)
        newest = {name: captures.latest(connection, name) for name in station.cameras}
        cameras = [_camera_health(station, connection, *pair) for pair in newest.items()]
        picture_bytes = retention.picture_bytes(connection)
        hardware_changed = hardware.has_changed(connection)
    free_bytes = station.store.free_bytes()

    problems = [hardware.QUESTION] if hardware_changed else []
    if not scheduler_alive:
        problems.append("the scheduler has stopped; restart the service")
    if not clock.is_set():
        problems.append("the clock is not set, so nothing is captured")
    if damage := station.store.database.damage:
        problems.append(damage)
    elif station.unrecorded:
        problems.append(f"the last capture could not be stored: {station.unrecorded}")
    for last in filter(None, newest.values()):
        if not any(AlertKey(kind, last.camera) in alerted for kind in _CAPTURES_FAIL):
            problems += _problems_of(last, several=len(newest) > 1)
    if free_bytes < settings.min_free_gb * 1e9 and AlertKey(AlertKind.DISK_LOW) not in alerted:
        problems.append(f"the disk has only {free_bytes / 1e9:.1f} GB free")
    problems += list(station.undelivered.values())

    return Health(
        problems=problems,
        station_id=identifier,
        station_name=settings.station_name,
        version=VERSION,
        now=utc_now(),
        timezone=settings.timezone,
        cameras=cameras,
        disk_free_bytes=free_bytes,
        picture_bytes=picture_bytes,
        clock_synchronised=clock.was_synchronised_lately(),
        off_card_copy=off_card.last_copy(station.store.folder),
        hardware_changed=hardware_changed,
    )


def _camera_health(
    station: Station, connection: Connection, name: str, last: Capture | None
) -> CameraHealth:
    schedule = station.settings.schedule_of(name)
    measured = captures.latest(connection, name, measured=True)
    return CameraHealth(
        name=name,
        serial=station.settings.serials.get(name),
        schedule=schedule.line,
        schedule_in_words=schedule.in_words(),
        next_runs=list(islice(schedule.runs_after(utc_now()), 5)),
        last_capture_at=None if last is None else last.captured_at,
        last_measured_at=None if measured is None else measured.captured_at,
    )


def _problems_of(last: Capture, several: bool) -> Iterator[str]:
    which = f"the last capture with {last.camera}" if several else "the last capture"
    if last.failure not in (None, *PICTURE_FAILURES):
        yield f"{which} failed: {last.cause}"
    if last.warning:
        yield f"{which} had trouble: {last.warning}"
