"""The grower's corrections of who is who."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, select

from edge_app.crop.identity import Ending
from edge_app.errors import InputError
from edge_app.station.crops import membership
from edge_app.store import measurements, plants, tables
from edge_app.store.plants import Plant

_COLUMNS = tables.measurements.c


def join(connection: Connection, one: Plant, other: Plant) -> str:
    """Makes one history of two. Returns the older plant's identifier, which it keeps."""
    if one.id == other.id:
        raise InputError("that is this plant itself")
    if (one.camera, one.crop_id) != (other.camera, other.crop_id):
        raise InputError("the two plants are not of the same crop")
    theirs = select(_COLUMNS.capture_id).where(_COLUMNS.plant_id == other.id)
    together = select(_COLUMNS.id).where(
        _COLUMNS.plant_id == one.id, _COLUMNS.capture_id.in_(theirs)
    )
    if connection.scalar(together.limit(1)):
        raise InputError("the two were seen in the same picture, so they are different plants")
    older, newer = sorted((one, other), key=lambda plant: plant.first_seen_at)
    last = max(one, other, key=lambda plant: plant.last_seen_at)
    _hand_over(connection, newer, older.id)
    state = ("memory", "last_seen_at", "closed_at", "closed_reason")
    plants.change(connection, older.id, **{name: getattr(last, name) for name in state})
    connection.execute(delete(tables.plants).where(tables.plants.c.id == newer.id))
    return str(older.id)


def split(connection: Connection, plant: Plant, since: datetime) -> str:
    """Makes a new plant of what was seen from `since` on, and returns its identifier."""
    own = _COLUMNS.plant_id == plant.id
    last = connection.scalar(
        select(func.max(_COLUMNS.captured_at)).where(own, _COLUMNS.captured_at < since)
    )
    first = connection.scalar(
        select(func.min(_COLUMNS.captured_at)).where(own, _COLUMNS.captured_at >= since)
    )
    if last is None or first is None:
        raise InputError("the plant must have been seen both before and after that time")
    state = ("camera", "crop_id", "memory", "last_seen_at", "closed_at", "closed_reason")
    new = plants.add(connection, first_seen_at=first, **{n: getattr(plant, n) for n in state})
    _hand_over(connection, plant, new.id, _COLUMNS.captured_at >= since)
    ending = {"last_seen_at": last, "closed_at": first, "closed_reason": Ending.CORRECTED}
    plants.change(connection, plant.id, **ending)
    if plant.crop_id:
        membership.number_plants(connection, plant.crop_id)
    return str(new.id)


def _hand_over(
    connection: Connection, plant: Plant, to_id: str, *where: ColumnElement[bool]
) -> None:
    ids = connection.scalars(select(_COLUMNS.id).where(_COLUMNS.plant_id == plant.id, *where)).all()
    measurements.revise(connection, {id_: {"plant_id": to_id} for id_ in ids})
