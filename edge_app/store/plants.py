"""Plants: the identities that measurements are filed under.

A plant without measurements is hidden, and keeps its number for when they come back.
"""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, exists, func, select, update

from edge_app.records.plant import Plant
from edge_app.store.columns import new_id
from edge_app.store.mapping import Mapper
from edge_app.store.tables import plants, withdrawn_measurements

PLANTS = Mapper(Plant, plants)
VISIBLE = ~plants.c.hidden


def add(connection: Connection, **values: Any) -> Plant:
    return PLANTS.insert(connection, {"id": new_id(), **values})


def change(connection: Connection, plant_id: str, **values: Any) -> None:
    connection.execute(update(plants).where(plants.c.id == plant_id), values)


def remove_unmeasured(connection: Connection, plant_ids: Collection[str]) -> None:
    """Of these, removes the hidden ones that have nothing left to come back to."""
    withdrawn = exists().where(withdrawn_measurements.c.plant_id == plants.c.id)
    wanted = plants.c.id.in_(plant_ids), plants.c.hidden, ~withdrawn
    connection.execute(delete(plants).where(*wanted))


def get(connection: Connection, plant_id: str) -> Plant | None:
    return _by_id(connection, plants.c.id == plant_id, VISIBLE).get(plant_id)


def after_joins(connection: Connection, plant_id: str) -> Plant | None:
    """That plant, or the one whose history it has become part of."""
    plant = with_ids(connection, [plant_id]).get(plant_id)
    if plant and plant.joined_to:
        return after_joins(connection, plant.joined_to)
    return plant if plant and not plant.hidden else None


def with_ids(connection: Connection, plant_ids: Iterable[str | None]) -> dict[str | None, Plant]:
    """Hidden ones too."""
    return {p.id: p for p in PLANTS.all(connection, plants.c.id.in_(set(plant_ids) - {None}))}


def open_under(connection: Connection, camera: str) -> dict[str, Plant]:
    return _by_id(connection, plants.c.camera == camera, plants.c.closed_at.is_(None), VISIBLE)


def closed_after(connection: Connection, camera: str, moment: datetime) -> dict[str, Plant]:
    return _by_id(connection, plants.c.camera == camera, plants.c.closed_at > moment, VISIBLE)


def of_crop(connection: Connection, crop_id: str) -> dict[str, Plant]:
    """Hidden ones too."""
    return _by_id(connection, plants.c.crop_id == crop_id)


def has_open(connection: Connection, crop_id: str) -> bool:
    wanted = plants.c.crop_id == crop_id, plants.c.closed_at.is_(None), VISIBLE
    return bool(connection.scalar(select(exists().where(*wanted))))


def unnumbered(connection: Connection, crop_id: str) -> list[Plant]:
    return PLANTS.all(connection, plants.c.crop_id == crop_id, plants.c.number.is_(None))


def numbers_in(connection: Connection, crop_ids: Collection[str]) -> set[int | None]:
    return set(connection.scalars(select(plants.c.number).where(plants.c.crop_id.in_(crop_ids))))


def joined_without(connection: Connection, camera: str, capture_id: str) -> list[Plant]:
    """Those that were joined to an earlier history when that capture was excluded."""
    wanted = plants.c.camera == camera, plants.c.joined_without == capture_id
    return PLANTS.all(connection, *wanted)


def last_to_go(
    connection: Connection, crop_id: str, but: Collection[str | None], limit: int
) -> list[Plant]:
    query = PLANTS.select(plants.c.crop_id == crop_id, plants.c.id.not_in({*but} - {None}), VISIBLE)
    return PLANTS.run(connection, query.order_by(plants.c.last_seen_at.desc()).limit(limit))


def never_seen_with(connection: Connection, plant: Plant) -> list[Plant]:
    """Those of its crop that had gone before it came, or came after it had gone."""
    before = plants.c.last_seen_at < plant.first_seen_at
    apart = before | (plants.c.first_seen_at > plant.last_seen_at)
    return PLANTS.all(connection, plants.c.crop_id == plant.crop_id, apart, VISIBLE)


def _by_id(connection: Connection, *conditions: Any) -> dict[str, Plant]:
    return {plant.id: plant for plant in PLANTS.all(connection, *conditions)}


def arrivals(connection: Connection, crop_id: str, after: datetime, least: float) -> list[datetime]:
    """The times at which at least so many of a crop's plants were first seen."""
    time = plants.c.first_seen_at
    query = select(time).where(plants.c.crop_id == crop_id, time > after, VISIBLE).group_by(time)
    return list(connection.scalars(query.having(func.count() >= least)))
