"""Plants: the identities that measurements are filed under.

A plant without measurements is hidden, and keeps its number for when they come back.
"""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, insert, select, update

from edge_app.store.columns import new_id
from edge_app.store.tables import measurements, plants, withdrawn_measurements

Plant = Row[Any]

VISIBLE = ~plants.c.hidden


def add(connection: Connection, **values: Any) -> Plant:
    statement = insert(plants).values(id=new_id(), **values)
    return connection.execute(statement.returning(plants)).one()


def change(connection: Connection, plant_id: str, **values: Any) -> None:
    connection.execute(update(plants).where(plants.c.id == plant_id), values)


def remove_unmeasured(connection: Connection, plant_ids: Collection[str]) -> None:
    """Of these, removes the hidden ones that have nothing left to come back to."""
    withdrawn = exists().where(withdrawn_measurements.c.plant_id == plants.c.id)
    wanted = plants.c.id.in_(plant_ids), plants.c.hidden, ~withdrawn
    connection.execute(delete(plants).where(*wanted))


def get(connection: Connection, plant_id: str) -> Plant | None:
    return where(connection, plants.c.id == plant_id, VISIBLE).get(plant_id)


def after_joins(connection: Connection, plant_id: str) -> Plant | None:
    """That plant, or the one whose history it has become part of."""
    plant = with_ids(connection, [plant_id]).get(plant_id)
    if plant and plant.joined_to:
        return after_joins(connection, plant.joined_to)
    return plant if plant and not plant.hidden else None


def with_ids(connection: Connection, plant_ids: Iterable[str | None]) -> dict[str, Plant]:
    """Hidden ones too."""
    return where(connection, plants.c.id.in_(set(plant_ids) - {None}))


def open_under(connection: Connection, camera: str) -> dict[str, Plant]:
    return where(connection, plants.c.camera == camera, plants.c.closed_at.is_(None), VISIBLE)


def closed_after(connection: Connection, camera: str, moment: datetime) -> dict[str, Plant]:
    return where(connection, plants.c.camera == camera, plants.c.closed_at > moment, VISIBLE)


def of_crop(connection: Connection, crop_id: str) -> dict[str, Plant]:
    """Hidden ones too."""
    return where(connection, plants.c.crop_id == crop_id)


def has_open(connection: Connection, crop_id: str) -> bool:
    wanted = plants.c.crop_id == crop_id, plants.c.closed_at.is_(None), VISIBLE
    return bool(connection.scalar(select(exists().where(*wanted))))


def unnumbered(connection: Connection, crop_id: str) -> list[Plant]:
    return list(where(connection, plants.c.crop_id == crop_id, plants.c.number.is_(None)).values())


def numbers_in(connection: Connection, crop_ids: Collection[str]) -> set[int | None]:
    return set(connection.scalars(select(plants.c.number).where(plants.c.crop_id.in_(crop_ids))))


def joined_without(connection: Connection, camera: str, capture_id: str) -> list[Plant]:
    """Those that were joined to an earlier history when that capture was excluded."""
    wanted = plants.c.camera == camera, plants.c.joined_without == capture_id
    return list(where(connection, *wanted).values())


def sighting(connection: Connection, measurement_id: str | None) -> Row[Any] | None:
    query = select(measurements).where(measurements.c.id == measurement_id)
    return connection.execute(query).first()


def where(connection: Connection, *conditions: Any) -> dict[str, Plant]:
    return {plant.id: plant for plant in connection.execute(select(plants).where(*conditions))}
