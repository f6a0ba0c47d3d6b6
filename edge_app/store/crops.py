"""Crops and the notes on their time lines."""

from datetime import datetime
from enum import Enum
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from edge_app.store.columns import new_id
from edge_app.store.crop_tables import crops, notes

Crop = Row[Any]

DEFAULT_TARGET_G = 250.0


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


def get(connection: Connection, crop_id: str | None) -> Crop | None:
    return connection.execute(select(crops).where(crops.c.id == crop_id)).first()


def every(connection: Connection) -> list[Crop]:
    """Oldest first."""
    return list(connection.execute(select(crops).order_by(crops.c.id)))


def standing(connection: Connection) -> list[Crop]:
    """Those that no other has followed yet, oldest first."""
    query = select(crops).where(crops.c.ended_at.is_(None))
    return list(connection.execute(query.order_by(crops.c.id)))


def place_of(crop: Crop) -> str:
    """An identifier that outlasts replanting."""
    return str(crop.place_id or crop.id)


def of_camera(connection: Connection, camera: str | None) -> list[Crop]:
    """Oldest first."""
    query = select(crops).where(crops.c.camera == camera)
    return list(connection.execute(query.order_by(crops.c.id)))


def add_note(
    connection: Connection, crop_id: str, at: datetime, text: str, kind: NoteKind = NoteKind.NOTE
) -> Row[Any]:
    values = {"id": new_id(), "crop_id": crop_id, "at": at, "kind": kind, "text": text}
    return connection.execute(insert(notes).values(values).returning(notes)).one()


def notes_of(connection: Connection, crop_id: str) -> list[Row[Any]]:
    query = select(notes).where(notes.c.crop_id == crop_id)
    return list(connection.execute(query.order_by(notes.c.at, notes.c.id)))


def remove_note(connection: Connection, crop_id: str, note_id: str) -> bool:
    statement = delete(notes).where(notes.c.crop_id == crop_id, notes.c.id == note_id)
    return connection.execute(statement).rowcount > 0
