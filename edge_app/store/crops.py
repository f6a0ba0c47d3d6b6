"""Crops and the notes on their time lines. A deleted crop is only hidden, and can come back."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, exists, func, select, update

from edge_app.records.crop import Crop, Note, NoteKind
from edge_app.store import forecasts
from edge_app.store.columns import new_id
from edge_app.store.crop_tables import crop_readings, crops, notes
from edge_app.store.mapping import Mapper
from edge_app.store.planning_tables import cuts, scores
from edge_app.store.trial_tables import hand_measurements

DEFAULT_TARGET_G = 250.0

_CROPS, _NOTES = Mapper(Crop, crops, "id"), Mapper(Note, notes, "at", "id")
_LIVE = crops.c.deleted_at.is_(None)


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
    return _CROPS.insert(connection, defaults | values)


def change(connection: Connection, crop_id: str, **values: Any) -> Crop:
    forecasts.drop_summaries(connection, [crop_id])
    if values.keys() & {"harvested_at", "deleted_at"}:
        # Their forecasts lean on the finished crops.
        forecasts.drop_growing_summaries(connection)
    return _CROPS.update(connection, crop_id, values)


def remove(connection: Connection, crop_id: str) -> None:
    connection.execute(delete(crops).where(crops.c.id == crop_id))


def get(connection: Connection, crop_id: str | None, even_deleted: bool = False) -> Crop | None:
    return _CROPS.first(connection, crops.c.id == crop_id, *([] if even_deleted else [_LIVE]))


def every(connection: Connection) -> list[Crop]:
    return _CROPS.all(connection, _LIVE)


def standing(connection: Connection) -> list[Crop]:
    """Those that no other has followed yet."""
    return _CROPS.all(connection, _LIVE, crops.c.ended_at.is_(None))


def of_camera(connection: Connection, camera: str | None, even_deleted: bool = False) -> list[Crop]:
    """Those that have their own place under it."""
    live = [] if even_deleted else [_LIVE]
    return _CROPS.all(connection, crops.c.camera == camera, ~crops.c.moves, *live)


def in_trial_with(connection: Connection, crop: Crop) -> list[Crop]:
    """Itself too."""
    return (
        _CROPS.all(connection, _LIVE, crops.c.trial_id == crop.trial_id)
        if crop.trial_id
        else [crop]
    )


def deleted(connection: Connection) -> list[Crop]:
    return _CROPS.all(connection, ~_LIVE)


def owners(connection: Connection, camera: str | None = None) -> list[Crop]:
    """Those that measurements belong to. Cut heads stay with their crop when it is deleted."""
    wanted = [] if camera is None else [crops.c.camera == camera]
    return _CROPS.all(connection, _LIVE | crops.c.harvested_at.is_not(None), *wanted)


def moving(connection: Connection) -> list[Crop]:
    """The `owners` that move."""
    return _CROPS.all(connection, _LIVE | crops.c.harvested_at.is_not(None), crops.c.moves)


def add_note(
    connection: Connection, crop_id: str, at: datetime, text: str, kind: NoteKind = NoteKind.NOTE
) -> Note:
    values = {"id": new_id(), "crop_id": crop_id, "at": at, "kind": kind, "text": text}
    return _NOTES.insert(connection, values)


def notes_of(connection: Connection, crop_id: str) -> list[Note]:
    """What the station noticed in a picture goes and comes with that picture."""
    readings = crop_readings.c
    pictured = exists().where(readings.crop_id == crop_id, readings.captured_at == notes.c.at)
    shown = notes.c.kind.not_in([NoteKind.THINNED, NoteKind.RESPACED]) | pictured
    return _NOTES.all(connection, notes.c.crop_id == crop_id, shown)


def move_entries(connection: Connection, crop_id: str, to_id: str) -> None:
    """All that a person entered on a crop: notes, cuts, scores and measurements."""
    typed = notes.c.crop_id == crop_id, notes.c.kind == NoteKind.NOTE
    connection.execute(update(notes).where(*typed).values(crop_id=to_id))
    for table in (cuts, scores, hand_measurements):
        connection.execute(update(table).where(table.c.crop_id == crop_id).values(crop_id=to_id))


def with_entries(connection: Connection) -> set[str]:
    """The crops on which a person has written a note or recorded a cut."""
    typed = select(notes.c.crop_id).where(notes.c.kind == NoteKind.NOTE)
    return set(connection.scalars(typed.union(select(cuts.c.crop_id))))


def remove_note(connection: Connection, crop_id: str, note_id: str) -> bool:
    statement = delete(notes).where(notes.c.crop_id == crop_id, notes.c.id == note_id)
    return connection.execute(statement).rowcount > 0


def remove_notes(
    connection: Connection, crop_id: str, kind: NoteKind, at: datetime | None = None
) -> None:
    statement = delete(notes).where(notes.c.crop_id == crop_id, notes.c.kind == kind)
    connection.execute(statement if at is None else statement.where(notes.c.at == at))
