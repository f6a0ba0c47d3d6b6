"""Captures: each attempt to take and measure a frame, whether or not it worked."""

import hashlib
from dataclasses import asdict
from datetime import datetime
from enum import Enum
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, insert, select, update

from edge_app.records.frame import Frame
from edge_app.store import cameras
from edge_app.store.columns import new_id, utc_now
from edge_app.store.tables import captures

Capture = Row[Any]

_HASH_BYTES = 16

HAS_PICTURES = (captures.c.picture_bytes > 0) & captures.c.pictures_pruned_at.is_(None)


class Origin(str, Enum):
    SCHEDULE = "schedule"
    REQUEST = "request"
    IMPORT = "import"


class Status(str, Enum):
    """A pending capture is being saved or measured. Neither it nor a deleted one is shown."""

    PENDING = "pending"
    MEASURED = "measured"
    FAILED = "failed"
    DELETED = "deleted"


# The concatenation keeps SQLite from choosing the status index over a better one.
FINISHED = (captures.c.status + "").in_([Status.MEASURED, Status.FAILED])
_MEASURED = (captures.c.status + "") == Status.MEASURED.value


class Failure(str, Enum):
    """Why a capture has no measurements. Its `cause` says the same to a person."""

    DARK = "dark"
    UNREADABLE = "unreadable"
    NO_CAMERA = "no_camera"
    CAMERA_BUSY = "camera_busy"
    CAMERA_HUNG = "camera_hung"
    CAMERA_FROZEN = "camera_frozen"
    CAMERA_FAULT = "camera_fault"
    MODEL = "model"
    MEASURING = "measuring"
    DISK_FULL = "disk_full"
    STORAGE = "storage"
    CLOCK = "clock"
    MISSED = "missed"
    INTERRUPTED = "interrupted"
    EXCLUDED = "excluded"


# These say that the station worked, and what was thought of the picture.
VERDICTS = (Failure.DARK, Failure.UNREADABLE, Failure.EXCLUDED)


def add(
    connection: Connection, camera: str, captured_at: datetime, origin: Origin, **values: Any
) -> Capture:
    """A new capture, pending unless `values` say otherwise."""
    cameras.register(connection, camera)
    row = {"id": new_id(), "camera": camera, "captured_at": captured_at, "origin": origin}
    statement = insert(captures).values({"status": Status.PENDING, **row, **values})
    return connection.execute(statement.returning(captures)).one()


def change(connection: Connection, capture_id: str, **values: Any) -> Capture:
    statement = update(captures).where(captures.c.id == capture_id).values(values)
    return connection.execute(statement.returning(captures)).one()


def get(connection: Connection, capture_id: str) -> Capture | None:
    return connection.execute(select(captures).where(captures.c.id == capture_id)).first()


def finished(connection: Connection, capture_id: str) -> Capture | None:
    return next(iter(_where(connection, captures.c.id == capture_id, FINISHED)), None)


def named(connection: Connection, identifier: str) -> list[Capture]:
    """The finished capture with that identifier, or those of that import, oldest first."""
    either = (captures.c.id == identifier) | (captures.c.import_id == identifier)
    return _where(connection, either, FINISHED)


def measured_after(connection: Connection, moment: datetime) -> list[Capture]:
    return _where(connection, captures.c.captured_at > moment, _MEASURED)


def of_unconfirmed_time(connection: Connection, boot_id: str) -> list[Capture]:
    return _where(connection, captures.c.boot_id == boot_id, FINISHED)


def excluded_for(connection: Connection, reason: str) -> list[Capture]:
    return _where(connection, captures.c.status == Status.FAILED, captures.c.cause == reason)


def neighbours(connection: Connection, capture: Capture) -> tuple[Capture | None, Capture | None]:
    """The measured captures of its series just before and just after it."""
    time = captures.c.captured_at
    series = select(captures).where(
        captures.c.camera == capture.camera,
        captures.c.id != capture.id,
        ~captures.c.standalone,
        _MEASURED,
    )
    before = series.where(time <= capture.captured_at).order_by(time.desc())
    after = series.where(time > capture.captured_at).order_by(time)
    return connection.execute(before.limit(1)).first(), connection.execute(after.limit(1)).first()


def newest_in_series(
    connection: Connection, camera: str | None, until: datetime | None = None
) -> Capture | None:
    bound = [] if until is None else [captures.c.captured_at <= until]
    return latest(connection, camera, ~captures.c.standalone, *bound, measured=True)


def pending(connection: Connection) -> list[Capture]:
    return _where(connection, captures.c.status == Status.PENDING)


def latest(
    connection: Connection, camera: str | None = None, *where: Any, measured: bool = False
) -> Capture | None:
    """The newest finished capture. One dated in the future, by a clock that ran wild, is not."""
    query = select(captures).where(captures.c.captured_at <= utc_now(), *where)
    query = query.where(_MEASURED if measured else FINISHED)
    if camera is not None:
        query = query.where(captures.c.camera == camera)
    newest_first = captures.c.captured_at.desc(), captures.c.id.desc()
    return connection.execute(query.order_by(*newest_first).limit(1)).first()


def newest_with_frame(connection: Connection, camera: str) -> Capture | None:
    framed = captures.c.width.is_not(None), captures.c.status + "" != Status.DELETED.value
    query = select(captures).where(captures.c.camera == camera, *framed)
    return connection.execute(query.order_by(captures.c.captured_at.desc()).limit(1)).first()


def with_same_colour(connection: Connection, fingerprint: str) -> list[Capture]:
    """Whatever their depth. Deleted ones too."""
    colour = fingerprint[: 2 * _HASH_BYTES]
    return _where(connection, captures.c.fingerprint.between(colour, f"{colour}g"))


def has_verdict(capture: Capture) -> bool:
    return bool(capture.status == Status.MEASURED or capture.failure in VERDICTS)


def has_pictures(capture: Capture) -> bool:
    return capture.picture_bytes > 0 and capture.pictures_pruned_at is None


def frame_values(frame: Frame) -> dict[str, Any]:
    """The columns that describe a frame."""
    return {
        "source": frame.source.encode(errors="replace").decode(),
        "simulated": frame.simulated,
        "fingerprint": _hash(frame.colour) + ("" if frame.depth is None else _hash(frame.depth)),
        "width": frame.width,
        "height": frame.height,
        "intrinsics": frame.intrinsics and asdict(frame.intrinsics),
        "given_mm_per_px": frame.mm_per_px,
        "has_depth": frame.depth is not None,
    }


def same_colour(capture: Capture, frame: Frame) -> bool:
    """Sensor noise sees to it that two real exposures never are."""
    return bool(capture.fingerprint.startswith(_hash(frame.colour)))


def _where(connection: Connection, *conditions: Any) -> list[Capture]:
    query = select(captures).where(*conditions).order_by(*captures.c["captured_at", "id"])
    return list(connection.execute(query))


def _hash(pixels: np.ndarray) -> str:
    return hashlib.blake2b(np.ascontiguousarray(pixels).data, digest_size=_HASH_BYTES).hexdigest()
