"""Heads weighed on a scale. Each is tied to a place and a time, and outlives all else."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, exists, insert, select, update

from edge_app.store.captures import Capture
from edge_app.store.columns import new_id
from edge_app.store.crop_tables import weighings
from edge_app.store.tables import measurements


@dataclass(frozen=True)
class Weighing:
    """The head stood at (`x_px`, `y_px`) in that capture. `dated` if its day was typed too.

    The fields from `plant_id` on are derived, and say what the camera made of it: `model` gave
    it `raw_weight_g`, and `other_models_g` holds the same for each other model that has run here.
    """

    id: str
    weight_g: float
    weighed_at: datetime
    dated: bool
    upload_id: str | None
    upload_name: str | None
    camera: str
    capture_id: str
    captured_at: datetime
    x_px: int
    y_px: int
    width: int
    height: int
    plant_id: str | None
    measurement_id: str | None
    model: str | None
    raw_weight_g: float | None
    projected_area_cm2: float | None
    other_models_g: dict[str, float | None]


def add(connection: Connection, **values: Any) -> Weighing:
    statement = insert(weighings).values(id=new_id(), other_models_g={}, **values)
    return Weighing(**connection.execute(statement.returning(weighings)).one()._asdict())


def change(connection: Connection, weighing_id: str, **values: Any) -> None:
    connection.execute(update(weighings).where(weighings.c.id == weighing_id), values)


def remove(connection: Connection, weighing_id: str) -> bool:
    return connection.execute(delete(weighings).where(weighings.c.id == weighing_id)).rowcount > 0


def remove_upload(connection: Connection, upload_id: str) -> bool:
    statement = delete(weighings).where(weighings.c.upload_id == upload_id)
    return connection.execute(statement).rowcount > 0


def every(connection: Connection) -> list[Weighing]:
    """By the time of their pictures, and then in the order that they were entered."""
    return _where(connection)


def between(connection: Connection, camera: str, first: datetime, last: datetime) -> list[Weighing]:
    during = weighings.c.captured_at.between(first, last)
    return _where(connection, weighings.c.camera == camera, during)


def of_capture(connection: Connection, capture_id: str) -> list[Weighing]:
    return _where(connection, weighings.c.capture_id == capture_id)


def of_plants(connection: Connection, plant_ids: set[str]) -> list[Weighing]:
    return _where(connection, weighings.c.plant_id.in_(plant_ids))


def outdated(connection: Connection) -> list[Weighing]:
    """Those that are not compared with their own capture's present measurement."""
    same = [measurements.c[name] == weighings.c[name] for name in ("capture_id", "model")]
    return _where(
        connection, ~exists().where(measurements.c.id == weighings.c.measurement_id, *same)
    )


def follow_capture(connection: Connection, capture_id: str, now: Capture) -> None:
    """Their picture has turned out to be `now`'s. A day that was typed stands."""
    own = update(weighings).where(weighings.c.capture_id == capture_id)
    undated = own.where(~weighings.c.dated)
    connection.execute(undated.values(captured_at=now.captured_at, weighed_at=now.captured_at))
    connection.execute(own.values(camera=now.camera, capture_id=now.id, measurement_id=None))


def _where(connection: Connection, *conditions: Any) -> list[Weighing]:
    query = select(weighings).where(*conditions).order_by(*weighings.c["captured_at", "id"])
    return [Weighing(*row) for row in connection.execute(query)]
