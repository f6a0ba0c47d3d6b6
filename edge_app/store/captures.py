"""Captures: each attempt to take and measure a frame, whether or not it worked."""

import hashlib
from dataclasses import asdict
from datetime import datetime
from enum import Enum
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, insert, select, update

from edge_app.frame import Frame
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
    """A pending capture is being saved or measured, and is shown to nobody."""

    PENDING = "pending"
    MEASURED = "measured"
    FAILED = "failed"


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


# These say that the station worked, and what it thought of the picture.
VERDICTS = (Failure.DARK, Failure.UNREADABLE)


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


def pending(connection: Connection) -> list[Capture]:
    query = select(captures).where(captures.c.status == Status.PENDING)
    return list(connection.execute(query.order_by(captures.c.captured_at)))


def latest(
    connection: Connection, camera: str | None = None, *where: Any, measured: bool = False
) -> Capture | None:
    """The newest finished capture. One dated in the future, by a clock that ran wild, is not."""
    wanted = [Status.MEASURED] if measured else [Status.MEASURED, Status.FAILED]
    query = select(captures).where(captures.c.captured_at <= utc_now(), *where)
    # The concatenation keeps SQLite from choosing the status index over the camera's.
    query = query.where((captures.c.status + "").in_(wanted))
    if camera is not None:
        query = query.where(captures.c.camera == camera)
    newest_first = captures.c.captured_at.desc(), captures.c.id.desc()
    return connection.execute(query.order_by(*newest_first).limit(1)).first()


def newest_with_frame(connection: Connection, camera: str) -> Capture | None:
    query = select(captures).where(captures.c.camera == camera, captures.c.width.is_not(None))
    return connection.execute(query.order_by(captures.c.captured_at.desc()).limit(1)).first()


def already_stored(connection: Connection, fingerprint: str) -> bool:
    """Whether these pixels were stored and got their verdict: measured, dark or unreadable."""
    query = select(captures.c.status, captures.c.failure)
    rows = connection.execute(query.where(captures.c.fingerprint == fingerprint))
    return any(row.status == Status.MEASURED or row.failure in VERDICTS for row in rows)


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


def _hash(pixels: np.ndarray) -> str:
    return hashlib.blake2b(np.ascontiguousarray(pixels).data, digest_size=_HASH_BYTES).hexdigest()
