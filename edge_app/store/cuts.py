"""What was cut from each crop."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection

from edge_app.records.sales import Cut
from edge_app.store.columns import new_id
from edge_app.store.mapping import Mapper
from edge_app.store.planning_tables import cuts

_CUTS = Mapper(Cut, cuts, "cut_on", "id")


def add(connection: Connection, **values: Any) -> Cut:
    return _CUTS.insert(connection, {"id": new_id(), **values})


def change(connection: Connection, cut_id: str, **values: Any) -> Cut:
    return _CUTS.update(connection, cut_id, values)


def of_crops(connection: Connection, crop_ids: Collection[str]) -> list[Cut]:
    return _CUTS.all(connection, cuts.c.crop_id.in_(crop_ids))


def remove(connection: Connection, cut_id: str) -> None:
    _CUTS.delete(connection, cuts.c.id == cut_id)
