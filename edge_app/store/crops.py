"""Crops and the notes on their time lines. A deleted crop is only hidden, and can come back."""

from datetime import datetime
from enum import Enum
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, func, insert, select, update

from edge_app.store.columns import new_id
from edge_app.store.crop_tables import crop_readings, crops, notes

Crop = Row[Any]

DEFAULT_TARGET_G = 250.0

_LIVE = crops.c.deleted_at.is_(None)


class NoteKind(str, Enum):
    NOTE = "note"
    THINNED = "thinned"
    RESPACED = "respaced"
    HARVESTED = "harvested"
    REPLANTED = "replanted"


def add(connection: Connection, camera: str | None, **values: Any) -> Crop:
    count = connection.execute(select(func.count()).select_from(crops)).scalar_one()
    defaults: dict[str, Any] = {
        "id": new_id(),
        "camera": camera,
        "name": f"Crop {count + 1}",
        "variety": "",
        "target_weight_g": DEFAULT_TARGET_G,
        "figures_only": False,
        "trim_loss": 0.0,
        "automatic": True,
        "calibrations": {},
    }
    return connection.execute(insert(crops).values(defaults | values).returning(crops)).one()


def change(connection: Connection, crop_id: str, **values: Any) -> Crop:
    statement = update(crops).where(crops.c.id == crop_id).values(values)
    return connection.execute(statement.returning(crops)).one()


def remove(connection: Connection, crop_id: str) -> None:
    connection.execute(delete(crops).where(crops.c.id == crop_id))


def get(connection: Connection, crop_id: str | None, even_deleted: bool = False) -> Crop | None:
    found = _where(connection, crops.c.id == crop_id, *([] if even_deleted else [_LIVE]))
    return found[0] if found else None


def every(connection: Connection) -> list[Crop]:
    return _where(connection, _LIVE)


def standing(connection: Connection) -> list[Crop]:
    """Those that no other has followed yet."""
    return _where(connection, _LIVE, crops.c.ended_at.is_(None))


def of_camera(connection: Connection, camera: str | None, even_deleted: bool = False) -> list[Crop]:
    return _where(connection, crops.c.camera == camera, *([] if even_deleted else [_LIVE]))


def deleted(connection: Connection) -> list[Crop]:
    return _where(connection, ~_LIVE)


def owners(connection: Connection, camera: str | None = None) -> list[Crop]:
    """Those that measurements belong to. Cut heads stay with their crop when it is deleted."""
    wanted = [] if camera is None else [crops.c.camera == camera]
    return _where(connection, _LIVE | crops.c.harvested_at.is_not(None), *wanted)


def place_of(crop: Crop) -> str:
    """An identifier that outlasts replanting."""
    return str(crop.place_id or crop.id)


def add_note(
    connection: Connection, crop_id: str, at: datetime, text: str, kind: NoteKind = NoteKind.NOTE
) -> Row[Any]:
    values = {"id": new_id(), "crop_id": crop_id, "at": at, "kind": kind, "text": text}
    return connection.execute(insert(notes).values(values).returning(notes)).one()


def notes_of(connection: Connection, crop_id: str) -> list[Row[Any]]:
    """What the station noticed in a picture goes and comes with that picture."""
    readings = crop_readings.c
    pictured = exists().where(readings.crop_id == crop_id, readings.captured_at == notes.c.at)
    shown = notes.c.kind.not_in([NoteKind.THINNED, NoteKind.RESPACED]) | pictured
    query = select(notes).where(notes.c.crop_id == crop_id, shown)
    return list(connection.execute(query.order_by(notes.c.at, notes.c.id)))


def move_notes(connection: Connection, crop_id: str, to_id: str) -> None:
    """Only those that a person wrote."""
    typed = notes.c.crop_id == crop_id, notes.c.kind == NoteKind.NOTE
    connection.execute(update(notes).where(*typed).values(crop_id=to_id))


def remove_note(connection: Connection, crop_id: str, note_id: str) -> bool:
    statement = delete(notes).where(notes.c.crop_id == crop_id, notes.c.id == note_id)
    return connection.execute(statement).rowcount > 0


def remove_notes(
    connection: Connection, crop_id: str, kind: NoteKind, at: datetime | None = None
) -> None:
    statement = delete(notes).where(notes.c.crop_id == crop_id, notes.c.kind == kind)
    connection.execute(statement if at is None else statement.where(notes.c.at == at))


def _where(connection: Connection, *conditions: Any) -> list[Crop]:
    """Oldest first."""
    return list(connection.execute(select(crops).where(*conditions).order_by(crops.c.id)))
