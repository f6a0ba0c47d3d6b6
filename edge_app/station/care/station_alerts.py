"""Opening and closing the alerts about cameras and the disk."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from sqlalchemy import Connection, func, select

from edge_app.agronomy.alert_checks import Kind
from edge_app.records.frame_result import Flag
from edge_app.station import clock
from edge_app.station.station import Station
from edge_app.store import alerts, cameras, captures, measurements, tables
from edge_app.store.alerts import Subject
from edge_app.store.captures import Capture, Failure, Origin, Status
from edge_app.store.columns import utc_now
from edge_app.tracking.identity import has_lasted

_MISSED_RUNS = 2
_CAPTURE_TAKES = timedelta(minutes=5)
# Longer than any night that a lettuce is grown through.
_LONGEST_NIGHT = timedelta(hours=36)
_MOVED_SHARE_OF_WIDTH = 0.02
_MOVED_SHARE_OF_DISTANCE = 0.08
_STEADY_AFTER = timedelta(days=1)
_DISK_RECOVERED = 1.05

_MEASURING_FAULTS = Failure.MODEL, Failure.MEASURING
_COLUMNS = tables.captures.c


def review_station(station: Station, connection: Connection, now: datetime) -> None:
    opened = {s: alert for s, alert in alerts.still_open(connection).items() if not s.crop_id}
    messages = {}
    disk, free_gb = Subject(Kind.DISK_LOW.value), station.store.free_bytes() / 1e9
    if free_gb < station.settings.min_free_gb * (_DISK_RECOVERED if disk in opened else 1):
        messages[disk] = (
            f"Only {free_gb:.1f} GB is free, so new pictures are not kept. Make room on the disk."
        )
    if ahead := captures.excluded_for(connection, clock.WAS_AHEAD):
        which = "A capture was" if len(ahead) == 1 else f"{len(ahead)} captures were"
        messages[Subject(Kind.CLOCK_WAS_AHEAD.value)] = (
            f"{which} dated as late as {ahead[-1].captured_at:%-d %b %Y}, and set aside. "
            "The figures are right without that."
        )
    for camera in cameras.names(connection):
        for kind, message in _camera_faults(station, connection, camera, now):
            messages[Subject(kind.value, camera)] = message
    alerts.settle(connection, opened, messages, now)


def _camera_faults(
    station: Station, connection: Connection, camera: str, now: datetime
) -> Iterator[tuple[Kind, str]]:
    last = captures.latest(connection, camera, ~_COLUMNS.standalone, measured=True)
    if camera in station.cameras and (silence := _silence(station, connection, camera, now)):
        yield Kind.CAMERA_SILENT, silence
    if cause := _cannot_measure(connection, camera, last):
        yield Kind.CANNOT_MEASURE, f"The pictures are kept, but {cause}."
    if cause := _lasting_unreadable(connection, camera, last):
        yield Kind.PLANTS_UNREADABLE, f"Nothing is being measured: {cause}."
    if last is None:
        return
    if now - last.captured_at < 2 * _STEADY_AFTER and _has_moved(connection, last):
        yield Kind.CAMERA_MOVED, "The camera or the raft has shifted. Check the view and the zones."
    flags = [row.flags for row in measurements.of_capture(connection, last.id)]
    hidden = 2 * sum(Flag.BENCH_UNKNOWN.value in each for each in flags) > len(flags)
    settings = cameras.get(connection, camera)
    if hidden and not (settings and settings.typed_distance_m):
        yield (
            Kind.BENCH_UNKNOWN,
            "Leaves hide it, and weights depend on it. Type in how far below the camera it is.",
        )


def _lasting_unreadable(
    connection: Connection, camera: str, measured: Capture | None
) -> str | None:
    """Why the pictures since the last measured one could not be read, once that has lasted."""
    since = [_COLUMNS.captured_at > measured.captured_at] if measured else []
    unreadable = _COLUMNS.failure == Failure.UNREADABLE, ~_COLUMNS.standalone, *since
    span = select(func.count(), func.min(_COLUMNS.captured_at))
    count, first = connection.execute(span.where(_COLUMNS.camera == camera, *unreadable)).one()
    last = captures.latest(connection, camera, *unreadable) if count else None
    lasted = last and has_lasted(count, (last.captured_at - first) / timedelta(days=1))
    return last.cause if last and lasted else None


def _silence(station: Station, connection: Connection, camera: str, now: datetime) -> str | None:
    """Any picture is an answer, and hours without scheduled captures are no silence."""
    live = _COLUMNS.origin != Origin.IMPORT
    last = captures.latest(connection, camera, live)
    if last is None:
        return None
    answer = captures.latest(connection, camera, live, _COLUMNS.width.is_not(None))
    if answer is None:
        return f"No picture has arrived yet: {last.cause}."
    since = f"{answer.captured_at.astimezone(station.settings.zone):%-d %b, %H:%M}"
    schedule = station.settings.schedule_of(camera)
    in_force = cameras.schedule_since(connection, camera, f"{schedule.line} {schedule.zone}", now)
    start = max(answer.captured_at, in_force or answer.captured_at)
    past = _COLUMNS.captured_at <= max(now, utc_now())
    due = list(islice(schedule.runs_after(start), _MISSED_RUNS))
    if (due and due[-1] < now - _CAPTURE_TAKES) or _keeps_failing(connection, camera, answer, past):
        return f"No picture since {since}" + ("." if last.id == answer.id else f": {last.cause}.")
    lit = _COLUMNS.width.is_not(None), _COLUMNS.failure.is_distinct_from(Failure.DARK)
    daylight = captures.latest(connection, camera, ~_COLUMNS.standalone, *lit)
    if daylight and answer.captured_at - daylight.captured_at > _LONGEST_NIGHT:
        return "Every picture has been dark for over a day. Check the lens, lamps and schedule."
    return None


def _cannot_measure(connection: Connection, camera: str, measured: Capture | None) -> str | None:
    """Why the pictures that arrive are not measured, once that has happened twice."""
    faulty = _COLUMNS.origin != Origin.IMPORT, _COLUMNS.failure.in_(_MEASURING_FAULTS)
    if not _keeps_failing(connection, camera, measured, *faulty):
        return None
    last = captures.latest(connection, camera, *faulty)
    return last and last.cause


def _keeps_failing(connection: Connection, camera: str, since: Capture | None, *where: Any) -> bool:
    failed = select(_COLUMNS.id).where(_COLUMNS.camera == camera, _COLUMNS.status == Status.FAILED)
    failed = failed.where(*where, *([_COLUMNS.captured_at > since.captured_at] if since else []))
    return len(connection.execute(failed.limit(_MISSED_RUNS)).all()) == _MISSED_RUNS


def _has_moved(connection: Connection, last: Capture) -> bool:
    recent = select(_COLUMNS.shift_px, _COLUMNS.width, _COLUMNS.bench).where(
        _COLUMNS.camera == last.camera,
        _COLUMNS.captured_at > last.captured_at - _STEADY_AFTER,
        _COLUMNS.shift_px.is_not(None),
    )
    rows = connection.execute(recent).all()
    distances_m = [row.bench["distance_m"] for row in rows if row.bench] or [1.0]
    lifted = max(distances_m) > (1 + _MOVED_SHARE_OF_DISTANCE) * min(distances_m)
    return lifted or any(row.shift_px > _MOVED_SHARE_OF_WIDTH * row.width for row in rows)
