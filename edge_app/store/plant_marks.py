"""The identifiers and numbers that plants were given, and the grower's corrections of them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, select

from edge_app.records.days import EARLIEST
from edge_app.records.plant import MarkKind, PlantMark, PlantName
from edge_app.store import stale
from edge_app.store.bench_tables import plant_marks, plant_names
from edge_app.store.mapping import Mapper
from edge_app.store.stale import Step
from edge_app.store.tables import captures

Record = TypeVar("Record", PlantMark, PlantName)

_MARKS, _NAMES = Mapper(PlantMark, plant_marks), Mapper(PlantName, plant_names)


def add(connection: Connection, mark: PlantMark) -> None:
    _MARKS.insert_all(connection, [mark])
    _outdate(connection, mark)


def remove(connection: Connection, mark_id: str) -> None:
    for mark in _MARKS.delete(connection, plant_marks.c.id == mark_id):
        _outdate(connection, mark)


def additions_to(connection: Connection, capture_id: str) -> list[PlantMark]:
    """Returns the places in a capture where the grower has said that there is a plant."""
    own = plant_marks.c.capture_id == capture_id, plant_marks.c.kind == MarkKind.PLANT_HERE
    return _MARKS.all(connection, *own)


def under(
    connection: Connection, camera: str, since: datetime | None = None
) -> list[tuple[datetime, PlantMark]]:
    """Returns a camera's plant marks, each with the time of its picture, oldest first."""
    return _with_times(connection, PlantMark, plant_marks, camera, since)


def add_names(connection: Connection, names: Sequence[PlantName]) -> None:
    _NAMES.insert_all(connection, names)


def names_under(
    connection: Connection, camera: str, since: datetime
) -> list[tuple[datetime, PlantName]]:
    """Returns a camera's plant names, each with the time of its picture, oldest first."""
    return _with_times(connection, PlantName, plant_names, camera, since)


def _with_times(
    connection: Connection, kind: type[Record], table: Table, camera: str, since: datetime | None
) -> list[tuple[datetime, Record]]:
    at = captures.c.captured_at
    query = select(at, table).join_from(table, captures, table.c.capture_id == captures.c.id)
    query = query.where(captures.c.camera == camera, at >= (since or EARLIEST))
    rows: Any = connection.execute(query.order_by(at, table.c.id))
    return [(moment, kind(*values)) for moment, *values in rows]


def _outdate(connection: Connection, mark: PlantMark) -> None:
    query = select(*captures.c["camera", "captured_at"]).where(captures.c.id == mark.capture_id)
    camera, at = connection.execute(query).one()
    if mark.kind in (MarkKind.SPLIT, MarkKind.PLANT_HERE):
        stale.mark_picture(connection, camera, at)
    else:
        stale.mark(connection, Step.CROPS, [camera], at)
