"""Corrections of who is who."""

from datetime import datetime

from edge_app.errors import InputError
from edge_app.records.plant import ClosedReason, Plant
from edge_app.station.growing import assignment, weighed_heads
from edge_app.station.growing.recalibration import recalibrate
from edge_app.store import crops, histories, measurements, plants, weighings
from edge_app.store.database import Connection

_STATE = ("crop_id", "memory", "last_seen_at", "closed_at", "closed_reason")


def join(connection: Connection, one: Plant, other: Plant) -> str:
    """Makes one history of two. Returns the older plant's identifier, which it keeps."""
    if one.id == other.id:
        raise InputError("that is this plant itself")
    if (one.camera, one.crop_id) != (other.camera, other.crop_id):
        raise InputError("the two plants are not of the same crop")
    if histories.seen_together(connection, one.id, other.id):
        raise InputError("the two were seen in the same picture, so they are different plants")
    older, newer = sorted((one, other), key=lambda plant: plant.first_seen_at)
    merge(connection, older, newer)
    _weigh_again(connection, older.id, newer.id)
    return str(older.id)


def split(connection: Connection, plant: Plant, since: datetime) -> str:
    """Makes a new plant of what was seen from `since` on, and returns its identifier."""
    new = plants.add(connection, camera=plant.camera, first_seen_at=since, last_seen_at=since)
    if not split_off(connection, plant, new, ClosedReason.CORRECTED):
        raise InputError("the plant must have been seen both before and after that time")
    if crop := crops.get(connection, plant.crop_id, even_deleted=True):
        assignment.number_plants(connection, crop)
    _weigh_again(connection, plant.id)
    return str(new.id)


def merge(connection: Connection, older: Plant, newer: Plant, without: str | None = None) -> None:
    """`without` is the capture that had parted them."""
    last = max(older, newer, key=lambda plant: plant.last_seen_at)
    measurements.reassign_plant(connection, newer.id, older.id, None)
    plants.change(connection, older.id, **{name: getattr(last, name) for name in _STATE})
    plants.change(connection, newer.id, hidden=True, joined_to=older.id, joined_without=without)


def split_off(connection: Connection, plant: Plant, later: Plant, reason: ClosedReason) -> bool:
    """Gives `later` the history from its `first_seen_at` on. False unless there is some of both."""
    last = histories.last(connection, plant.id, before=later.first_seen_at)
    first = histories.first(connection, plant.id, since=later.first_seen_at)
    if last is None or first is None:
        return False
    measurements.reassign_plant(connection, plant.id, later.id, later.first_seen_at)
    own = {"first_seen_at": first.captured_at, "joined_to": None, "joined_without": None}
    plants.change(
        connection, later.id, **own, hidden=False, **{n: getattr(plant, n) for n in _STATE}
    )
    closed = {"closed_at": first.captured_at, "closed_reason": reason}
    plants.change(
        connection, plant.id, crop_id=last.crop_id, last_seen_at=last.captured_at, **closed
    )
    return True


def _weigh_again(connection: Connection, *plant_ids: str) -> None:
    if weighed_heads.link(connection, weighings.of_plants(connection, set(plant_ids))):
        recalibrate(connection)
