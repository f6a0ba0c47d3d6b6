"""Captures: each attempt to take and measure a frame, whether or not it worked."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, literal, select, tuple_, update
from typing_extensions import Unpack

from edge_app.records.capture import Capture, CaptureFiles, Failure, Origin, Status
from edge_app.records.frame import Frame
from edge_app.store import cameras, stale
from edge_app.store.column_values import CaptureValues
from edge_app.store.columns import UtcTime, new_id, utc_now
from edge_app.store.crop_tables import crop_readings
from edge_app.store.mapping import Mapper
from edge_app.store.tables import captures, measurements

_HASH_BYTES = 16

_COLUMNS = captures.c
CAPTURES = Mapper(Capture, captures, "captured_at", "id")
FILES = Mapper(CaptureFiles, captures)

HAS_PICTURES = (_COLUMNS.picture_bytes > 0) & _COLUMNS.pictures_pruned_at.is_(None)
# The concatenation keeps SQLite from choosing the status index over a better one.
_STATUS = _COLUMNS.status + ""
FINISHED = _STATUS.in_([Status.MEASURED, Status.FAILED])


@dataclass(frozen=True)
class Filter:
    """Narrows the finished captures. `after` is left out, and `until` is included."""

    camera: str | None = None
    status: Status | None = None
    failures: Collection[Failure] = ()
    after: datetime | None = None
    until: datetime | None = None
    other_than: str | None = None
    live: bool = False
    in_series: bool = False
    has_frame: bool = False
    has_pictures: bool = False
    lit: bool = False

    def conditions(self) -> list[ColumnElement[bool]]:
        given = [
            self.camera is not None and _COLUMNS.camera == self.camera,
            _STATUS.in_([self.status]) if self.status else FINISHED,
            bool(self.failures) and _COLUMNS.failure.in_(self.failures),
            self.after is not None and _COLUMNS.captured_at > self.after,
            self.until is not None and _COLUMNS.captured_at <= self.until,
            self.other_than is not None and _COLUMNS.id != self.other_than,
            self.live and _COLUMNS.origin != Origin.IMPORT,
            self.in_series and ~_COLUMNS.standalone,
            self.has_frame and _COLUMNS.width.is_not(None),
            self.has_pictures and HAS_PICTURES,
            self.lit and _COLUMNS.failure.is_distinct_from(Failure.DARK),
        ]
        return [condition for condition in given if condition is not False]


def add(
    connection: Connection,
    camera: str,
    captured_at: datetime,
    origin: Origin,
    **values: Unpack[CaptureValues],
) -> Capture:
    """Stores a new capture, which is pending unless `values` say otherwise."""
    cameras.register(connection, camera)
    row = {"id": new_id(), "camera": camera, "captured_at": captured_at, "origin": origin}
    return CAPTURES.insert(connection, {"status": Status.PENDING, **row, **values})


def change(connection: Connection, capture_id: str, **values: Unpack[CaptureValues]) -> Capture:
    return CAPTURES.update(connection, capture_id, values)


def set_exclusions(
    connection: Connection, capture: Capture, own: str | None, of_import: str | None
) -> Capture:
    """Stores the reasons why a measured capture does not count. Without any it counts again."""
    cause = own or of_import
    status, failure = (Status.FAILED, Failure.EXCLUDED) if cause else (Status.MEASURED, None)
    stale.mark_picture(connection, capture.camera, capture.captured_at)
    return change(
        connection,
        capture.id,
        status=status,
        failure=failure,
        cause=cause,
        own_exclusion=own,
        import_exclusion=of_import,
    )


def delete(connection: Connection, capture: Capture) -> None:
    """Marks a capture as deleted. Its row stays, since the station's health is judged by it."""
    stale.mark_picture(connection, capture.camera, capture.captured_at)
    change(connection, capture.id, status=Status.DELETED, pictures_pruned_at=utc_now())


def relocate(connection: Connection, old: Capture, new: Capture) -> None:
    """Stores its new camera and time."""
    CAPTURES.update(connection, old.id, {"camera": new.camera, "captured_at": new.captured_at})
    for each in (old, new):
        stale.mark_picture(connection, each.camera, each.captured_at)


def keep_pictures(connection: Connection, capture_id: str) -> None:
    wanted = _COLUMNS.id == capture_id, ~_COLUMNS.keep_pictures
    connection.execute(update(captures).where(*wanted).values(keep_pictures=True))


def get(connection: Connection, capture_id: str) -> Capture | None:
    return CAPTURES.first(connection, _COLUMNS.id == capture_id)


def finished(connection: Connection, capture_id: str) -> Capture | None:
    return CAPTURES.first(connection, _COLUMNS.id == capture_id, FINISHED)


def named(connection: Connection, identifier: str) -> list[Capture]:
    """Returns the finished capture with that identifier, or those of that import, oldest first."""
    either = (_COLUMNS.id == identifier) | (_COLUMNS.import_id == identifier)
    return CAPTURES.all(connection, either, FINISHED)


def matching(connection: Connection, wanted: Filter, limit: int | None = None) -> list[Capture]:
    """Returns the captures that match, newest first."""
    return CAPTURES.last(connection, limit, *wanted.conditions())


def has_more(connection: Connection, wanted: Filter, count: int) -> bool:
    query = select(_COLUMNS.id).where(*wanted.conditions()).offset(count).limit(1)
    return connection.scalar(query) is not None


def newest(connection: Connection, wanted: Filter) -> Capture | None:
    """Returns the newest capture that matches, ignoring any that is dated in the future."""
    until = min(filter(None, (wanted.until, utc_now())))
    return CAPTURES.first(connection, *replace(wanted, until=until).conditions(), backwards=True)


def latest(
    connection: Connection, camera: str | None = None, measured: bool = False
) -> Capture | None:
    return newest(connection, Filter(camera, Status.MEASURED if measured else None))


def camera_names(connection: Connection) -> list[str]:
    """Returns the cameras that have a capture to show."""
    return [name for name in cameras.names(connection) if latest(connection, name)]


def newest_in_series(
    connection: Connection, camera: str | None, until: datetime | None = None
) -> Capture | None:
    return newest(connection, Filter(camera, Status.MEASURED, until=until, in_series=True))


def next_to(
    connection: Connection, start: Capture | None, wanted: Filter, older: bool, limit: int = 1
) -> list[Capture]:
    """Returns the matching captures before or after `start`, nearest first."""
    query = CAPTURES.select(*wanted.conditions(), backwards=older)
    if start is not None:
        each = tuple_(_COLUMNS.captured_at, _COLUMNS.id)
        here = tuple_(literal(start.captured_at, UtcTime), literal(start.id))
        query = query.where(each < here if older else each > here)
    return CAPTURES.run(connection, query.limit(limit))


def count_and_start(connection: Connection, wanted: Filter) -> tuple[int, datetime]:
    """Returns the number of matching captures, and the time of the first if there is one."""
    query = select(func.count(), func.min(_COLUMNS.captured_at)).where(*wanted.conditions())
    count, start = connection.execute(query).one()
    return count, start


def shifts(
    connection: Connection, camera: str, after: datetime
) -> list[tuple[float, float | None]]:
    """Returns each view's shift, as a share of its width, and the bench's distance in it."""
    query = select(_COLUMNS.shift_px / _COLUMNS.width, _COLUMNS.bench["distance_m"].as_float())
    since = _COLUMNS.camera == camera, _COLUMNS.captured_at > after, _COLUMNS.shift_px.is_not(None)
    return [(share, distance_m) for share, distance_m in connection.execute(query.where(*since))]


def written_between(
    connection: Connection, after_id: str, before_id: str, also: Collection[str]
) -> Iterator[Capture]:
    """Yields the captures of any status between two identifiers, and those in `also`.

    Identifiers rise with the time of writing.
    """
    yield from CAPTURES.all(connection, _COLUMNS.id.in_(also))
    query = (
        select(*CAPTURES.columns).where(_COLUMNS.id < before_id).order_by(_COLUMNS.id).limit(500)
    )
    while page := CAPTURES.run(connection, query.where(_COLUMNS.id > after_id)):
        yield from page
        after_id = page[-1].id


def of_unconfirmed_time(connection: Connection, boot_id: str) -> list[Capture]:
    return CAPTURES.all(connection, _COLUMNS.boot_id == boot_id, FINISHED)


def excluded_for(connection: Connection, reason: str) -> list[Capture]:
    return CAPTURES.all(connection, _COLUMNS.status == Status.FAILED, _COLUMNS.cause == reason)


def pending(connection: Connection) -> list[Capture]:
    return CAPTURES.all(connection, _COLUMNS.status == Status.PENDING)


def newest_with_frame(connection: Connection, camera: str) -> Capture | None:
    """Returns a camera's newest capture with a frame, even if pending or dated in the future."""
    framed = _COLUMNS.width.is_not(None), _STATUS.not_in([Status.DELETED])
    return CAPTURES.first(connection, _COLUMNS.camera == camera, *framed, backwards=True)


def measured_at(connection: Connection, camera: str, moment: datetime) -> list[Capture]:
    """Returns the measured captures of a camera's series that have exactly this time."""
    series = Filter(camera, Status.MEASURED, in_series=True)
    return CAPTURES.all(connection, *series.conditions(), _COLUMNS.captured_at == moment)


def frame_times(connection: Connection, camera: str) -> list[datetime]:
    """Returns the time of each of a camera's frames, deleted ones included."""
    framed = _COLUMNS.camera == camera, _COLUMNS.width.is_not(None)
    return list(connection.scalars(select(_COLUMNS.captured_at).where(*framed)))


def measured_with_mark(connection: Connection, mark_id: str) -> list[str]:
    """Returns the captures in which the finder was told of this added plant, oldest first."""
    told = _COLUMNS.prior["marks"].as_string().contains(mark_id)
    query = select(_COLUMNS.id).where(told).order_by(_COLUMNS.captured_at)
    return list(connection.scalars(query))


def with_same_colour(connection: Connection, fingerprint: str) -> list[Capture]:
    """Returns the captures with the same colour picture, deleted ones included."""
    colour = fingerprint[: 2 * _HASH_BYTES]
    return CAPTURES.all(connection, _COLUMNS.fingerprint.between(colour, f"{colour}g"))


def frame_values(frame: Frame) -> CaptureValues:
    """Returns the columns that describe a frame."""
    return {
        "source": frame.source.encode(errors="replace").decode(),
        "simulated": frame.simulated,
        "fingerprint": _hash(frame.colour) + ("" if frame.depth is None else _hash(frame.depth)),
        "width": frame.width,
        "height": frame.height,
        "intrinsics": asdict(frame.intrinsics) if frame.intrinsics else None,
        "given_mm_per_px": frame.mm_per_px,
        "has_depth": frame.depth is not None,
    }


def same_colour(capture: Capture, frame: Frame) -> bool:
    """Says whether a frame repeats a capture's colour picture exactly.

    Two real exposures never do, because of sensor noise.
    """
    return (capture.fingerprint or "").startswith(_hash(frame.colour))


def _hash(pixels: np.ndarray) -> str:
    return hashlib.blake2b(np.ascontiguousarray(pixels).data, digest_size=_HASH_BYTES).hexdigest()


def sources_of(connection: Connection, capture_ids: Collection[str]) -> dict[str, str | None]:
    query = select(_COLUMNS.id, _COLUMNS.source).where(_COLUMNS.id.in_(capture_ids))
    return dict(connection.execute(query).all())


def plant_counts(connection: Connection, capture_ids: Collection[str]) -> dict[str, int]:
    """Counts each capture's plants, without the finds that the grower marked as no plant."""
    capture_id = measurements.c.capture_id
    query = select(capture_id, func.count()).where(capture_id.in_(capture_ids)).group_by(capture_id)
    return {row[0]: row[1] for row in connection.execute(query)}


def showing(connection: Connection, crop_id: str) -> list[Capture]:
    """Returns the captures in which a crop had plants, oldest first."""
    seen = select(crop_readings.c.capture_id).where(
        crop_readings.c.crop_id == crop_id, crop_readings.c.seen > 0
    )
    return CAPTURES.all(connection, _COLUMNS.id.in_(seen))
