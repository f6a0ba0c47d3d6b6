"""How the station is, from what it has stored."""

from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from itertools import islice

from edge_app.station import clock
from edge_app.station.station import MAIN_CAMERA, Station
from edge_app.store import captures, retention
from edge_app.store.captures import Failure
from edge_app.store.columns import utc_now
from edge_app.store.folder import station_id

VERSION = version("rosette-monitor")


@dataclass(frozen=True)
class Health:
    """`problems` are sentences for a person; there are none when all is well."""

    problems: list[str]
    station_id: str
    station_name: str
    version: str
    now: datetime
    timezone: str
    schedule: str
    schedule_in_words: str
    next_runs: list[datetime]
    last_capture_at: datetime | None
    last_measured_at: datetime | None
    disk_free_bytes: int
    picture_bytes: int


def check_health(station: Station, scheduler_alive: bool = True) -> Health:
    settings, schedule = station.settings, station.schedule
    with station.store.read() as connection:
        identifier = station_id(connection)
        last = captures.latest(connection, MAIN_CAMERA)
        measured = captures.latest(connection, MAIN_CAMERA, measured=True)
        picture_bytes = retention.picture_bytes(connection)
    free_bytes = station.store.free_bytes()

    problems = []
    if not scheduler_alive:
        problems.append("the scheduler has stopped; restart the service")
    if not clock.is_set():
        problems.append("the clock is not set, so nothing is captured")
    if damage := station.store.database.damage:
        problems.append(damage)
    elif station.unrecorded:
        problems.append(f"the last capture could not be stored: {station.unrecorded}")
    if last is not None and last.failure not in (None, Failure.DARK):
        problems.append(f"the last capture failed: {last.cause}")
    if last is not None and last.warning:
        problems.append(f"the last capture had trouble: {last.warning}")
    if free_bytes < settings.min_free_gb * 1e9:
        problems.append(f"the disk has only {free_bytes / 1e9:.1f} GB free")

    return Health(
        problems=problems,
        station_id=identifier,
        station_name=settings.station_name,
        version=VERSION,
        now=utc_now(),
        timezone=settings.timezone,
        schedule=schedule.line,
        schedule_in_words=schedule.in_words(),
        next_runs=list(islice(schedule.runs_after(utc_now()), 5)),
        last_capture_at=None if last is None else last.captured_at,
        last_measured_at=None if measured is None else measured.captured_at,
        disk_free_bytes=free_bytes,
        picture_bytes=picture_bytes,
    )
