"""Opening and closing the alerts about cameras and the disk."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from edge_app.agronomy import camera_checks
from edge_app.records.alert import AlertKey, AlertKind
from edge_app.records.capture import Failure, Status
from edge_app.station import clock
from edge_app.station.station import Station
from edge_app.store import alerts, cameras, captures, measurements
from edge_app.store.captures import Filter
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection
from edge_app.tracking.identity import has_lasted

_STEADY_AFTER = timedelta(days=1)
_DISK_RECOVERED = 1.05

_TOO_MANY = camera_checks.FAILURES_TOLERATED + 1
_MEASURING_FAULTS = Failure.MODEL, Failure.MEASURING


def review_station(station: Station, connection: Connection, now: datetime) -> None:
    opened = {
        s: alert for s, alert in alerts.still_open(connection).items() if not (s.crop_id or s.week)
    }
    messages = {}
    disk, free_gb = AlertKey(AlertKind.DISK_LOW), station.store.free_bytes() / 1e9
    if free_gb < station.settings.min_free_gb * (_DISK_RECOVERED if disk in opened else 1):
        messages[disk] = (
            f"Only {free_gb:.1f} GB is free, so new pictures are not kept. Make room on the disk."
        )
    if ahead := captures.excluded_for(connection, clock.WAS_AHEAD):
        which = "A capture was" if len(ahead) == 1 else f"{len(ahead)} captures were"
        messages[AlertKey(AlertKind.CLOCK_WAS_AHEAD)] = (
            f"{which} dated as late as {ahead[-1].captured_at:%-d %b %Y}, and set aside. "
            "The figures are right without that."
        )
    for camera in cameras.names(connection):
        for kind, message in _camera_faults(station, connection, camera, now):
            messages[AlertKey(kind, camera)] = message
    alerts.settle(connection, opened, messages, now)


def _camera_faults(
    station: Station, connection: Connection, camera: str, now: datetime
) -> Iterator[tuple[AlertKind, str]]:
    last = captures.newest_in_series(connection, camera)
    since = Filter(camera, after=last.captured_at if last else None)
    if camera in station.cameras and (silence := _silence(station, connection, camera, now)):
        yield AlertKind.CAMERA_SILENT, silence
    faulty = replace(since, live=True, failures=_MEASURING_FAULTS)
    if len(faults := captures.matching(connection, faulty, _TOO_MANY)) == _TOO_MANY:
        yield AlertKind.CANNOT_MEASURE, f"The pictures are kept, but {faults[0].cause}."
    if cause := _lasting_unreadable(connection, since):
        yield AlertKind.PLANTS_UNREADABLE, f"Nothing is being measured: {cause}."
    if last is None:
        return
    shifts = captures.shifts(connection, camera, last.captured_at - _STEADY_AFTER)
    if now - last.captured_at < 2 * _STEADY_AFTER and camera_checks.has_moved(shifts):
        yield (
            AlertKind.CAMERA_MOVED,
            "The camera or the raft has shifted. Check the view and the zones.",
        )
    hidden = camera_checks.bench_is_hidden(measurements.of_capture(connection, last.id))
    settings = cameras.get(connection, camera)
    if hidden and not (settings and settings.typed_distance_m):
        yield (
            AlertKind.BENCH_UNKNOWN,
            "Leaves hide it, and weights depend on it. Type in how far below the camera it is.",
        )


def _lasting_unreadable(connection: Connection, since_measured: Filter) -> str | None:
    unreadable = replace(since_measured, in_series=True, failures=[Failure.UNREADABLE])
    count, first_at = captures.count_and_start(connection, unreadable)
    last = captures.newest(connection, unreadable) if count else None
    lasted = last and has_lasted(count, (last.captured_at - first_at) / timedelta(days=1))
    return last.cause if last and lasted else None


def _silence(station: Station, connection: Connection, camera: str, now: datetime) -> str | None:
    last = captures.newest(connection, Filter(camera, live=True))
    answer = captures.newest(connection, Filter(camera, live=True, has_frame=True))
    if last is None or answer is None:
        return f"No picture has arrived yet: {last.cause}." if last else None
    schedule = station.settings.schedule_of(camera)
    in_force = cameras.schedule_since(connection, camera, f"{schedule.line} {schedule.zone}", now)
    runs = schedule.runs_after(max(answer.captured_at, in_force or answer.captured_at))
    failed = Filter(camera, Status.FAILED, after=answer.captured_at, until=max(now, utc_now()))
    failures = len(captures.matching(connection, failed, _TOO_MANY))
    lit = captures.newest(connection, Filter(camera, in_series=True, has_frame=True, lit=True))
    return camera_checks.silence(
        last, answer, lit, failures, runs, now.astimezone(station.settings.zone)
    )
