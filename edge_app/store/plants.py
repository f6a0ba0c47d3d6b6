"""Plants: the identities that measurements are filed under."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from edge_app.store.columns import new_id
from edge_app.store.tables import measurements, plants

Plant = Row[Any]


def add(connection: Connection, **values: Any) -> Plant:
    statement = insert(plants).values(id=new_id(), **values)
    return connection.execute(statement.returning(plants)).one()


def change(connection: Connection, plant_id: str, **values: Any) -> None:
    connection.execute(update(plants).where(plants.c.id == plant_id), values)


def get(connection: Connection, plant_id: str) -> Plant | None:
    return where(connection, plants.c.id == plant_id).get(plant_id)


def with_ids(connection: Connection, plant_ids: Iterable[str | None]) -> dict[str, Plant]:
    return where(connection, plants.c.id.in_(set(plant_ids) - {None}))


def open_under(connection: Connection, camera: str) -> dict[str, Plant]:
    return where(connection, plants.c.camera == camera, plants.c.closed_at.is_(None))


def of_crop(connection: Connection, crop_id: str) -> dict[str, Plant]:
    return where(connection, plants.c.crop_id == crop_id)


def sighting(connection: Connection, measurement_id: str | None) -> Row[Any] | None:
    query = select(measurements).where(measurements.c.id == measurement_id)
    return connection.execute(query).first()


def where(connection: Connection, *conditions: Any) -> dict[str, Plant]:
    return {plant.id: plant for plant in connection.execute(select(plants).where(*conditions))}
