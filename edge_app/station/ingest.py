"""Stores frames from files, in the order that they were taken."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from itertools import count

from sqlalchemy import Connection

from edge_app.camera.sources import Source
from edge_app.camera.timestamps import picture_time, time_in_name
from edge_app.errors import InputError
from edge_app.frame import Frame
from edge_app.station import clock, intake, scene
from edge_app.station.station import Station
from edge_app.store import cameras, captures
from edge_app.store.captures import Capture, Origin
from edge_app.store.columns import utc_now

# Cameras without a set clock count from 1970, 1980 or 2000.
_UNSET_CLOCK_YEAR = 2000
_UNDATED = datetime.max.replace(tzinfo=timezone.utc)


@dataclass(frozen=True)
class Import:
    """Frames join `camera`'s series, or by default the series that has their size and lens."""

    taken_at: datetime | None = None
    every: timedelta | None = None
    camera: str | None = None
    bench_distance_m: float | None = None

    def __post_init__(self) -> None:
        if self.every is not None and self.taken_at is None:
            raise InputError("--every counts from --taken-at; give that too")
        if self.taken_at is not None:
            _check_plausible(self.taken_at, "--taken-at")


@dataclass(frozen=True)
class Outcome:
    """With neither a capture nor an error, the frame was in the store already."""

    source: str
    capture: Capture | None = None
    error: InputError | None = None


def ingest(station: Station, sources: list[Source], wanted: Import) -> Iterator[Outcome]:
    """One outcome a frame; a bad frame does not stop the rest."""
    zone = station.settings.zone
    if wanted.taken_at is None:
        sources = sorted(sources, key=lambda source: _own_time_or_last(source, zone))
    start = wanted.taken_at and wanted.taken_at.astimezone(timezone.utc)
    steps = count()
    for source in sources:
        # A bad picture uses up its time too, so that the later ones keep theirs.
        step = next(steps)
        first_stamp = None
        try:
            for number, frame in enumerate(source.frames()):
                step = next(steps) if number else step
                first_stamp = first_stamp or frame.taken_at
                if start is None:
                    moment = frame.taken_at or _own_time(source, zone)
                elif wanted.every is None and frame.taken_at and first_stamp:
                    moment = start + (frame.taken_at - first_stamp)
                else:
                    moment = start + step * (wanted.every or timedelta())
                yield _store(station, source, frame, moment, wanted)
        except InputError as error:
            yield Outcome(source.name, error=error)


def _store(
    station: Station, source: Source, frame: Frame, moment: datetime, wanted: Import
) -> Outcome:
    _check_plausible(moment, f"{source.path}: its time")
    with station.turn():
        intake.finish_pending(station)
        with station.store.read() as connection:
            if captures.already_stored(connection, captures.frame_values(frame)["fingerprint"]):
                return Outcome(frame.source)
            camera = wanted.camera or _series_of(connection, frame)
        given = {"standalone": source.standalone, "given_distance_m": wanted.bench_distance_m}
        capture = intake.take_in(station, camera, frame, moment, Origin.IMPORT, **given)
    return Outcome(frame.source, capture)


def _check_plausible(moment: datetime, what: str) -> None:
    if clock.is_set() and moment > utc_now() + timedelta(days=1):
        raise InputError(f"{what}, {moment:%Y-%m-%d %H:%M}, is in the future")
    if moment.year <= _UNSET_CLOCK_YEAR:
        raise InputError(f"{what}, {moment:%Y-%m-%d %H:%M}, is that of a clock that was never set")


def _series_of(connection: Connection, frame: Frame) -> str:
    """Frames from another lens must not be taken for more of the same plants."""
    names = cameras.names(connection)
    for name in names:
        framed = captures.newest_with_frame(connection, name)
        if framed is not None and scene.same_view(framed, frame):
            return name
    numbered = (f"files-{number}" if number > 1 else "files" for number in count(1))
    return next(name for name in numbered if name not in names)


def _own_time(source: Source, zone: tzinfo) -> datetime:
    if not source.is_recording:
        return picture_time(source.path, zone)
    if moment := time_in_name(source.path.stem, zone):
        return moment
    raise InputError(f"{source.path}: no time in the recording or its name; give --taken-at")


def _own_time_or_last(source: Source, zone: tzinfo) -> datetime:
    try:
        return _own_time(source, zone)
    except InputError:
        return _UNDATED
