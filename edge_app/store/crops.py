"""Crops, as they were last derived from their entries and the pictures."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from edge_app.records.crop import Crop
from edge_app.store.crop_tables import crops
from edge_app.store.mapping import Mapper

_CROPS = Mapper(Crop, crops, "id")
_EXISTS = crops.c.merged_into.is_(None)
_LIVE = crops.c.deleted_at.is_(None) & _EXISTS


def with_ids(connection: Connection, crop_ids: Sequence[str | None]) -> dict[str, Crop]:
    """Returns these crops by identifier, deleted and merged ones included."""
    return {crop.id: crop for crop in _CROPS.with_keys(connection, crop_ids)}


def replace(connection: Connection, old: Sequence[Crop], new: Sequence[Crop]) -> list[Crop]:
    """Returns those that differ."""
    return [now for _, now in _CROPS.sync(connection, old, new) if now]


def set_calibrations(connection: Connection, crop_id: str, calibrations: dict[str, Any]) -> None:
    _CROPS.update(connection, crop_id, {"calibrations": calibrations})


def get(connection: Connection, crop_id: str | None, even_deleted: bool = False) -> Crop | None:
    return _CROPS.first(connection, crops.c.id == crop_id, _EXISTS if even_deleted else _LIVE)


def after_merges(connection: Connection, crop_id: str) -> Crop | None:
    """Returns a crop or, while the harvest before it is undone, the one that has its plants."""
    crop = with_ids(connection, [crop_id]).get(crop_id)
    return get(connection, crop.merged_into or crop.id) if crop else None


def every(connection: Connection) -> list[Crop]:
    return _CROPS.all(connection, _LIVE)


def standing(connection: Connection) -> list[Crop]:
    """Returns the crops that no other has followed yet."""
    return _CROPS.all(connection, _LIVE, crops.c.ended_at.is_(None))


def of_camera(connection: Connection, camera: str | None) -> list[Crop]:
    """Returns the crops that have a fixed place under a camera."""
    return _CROPS.all(connection, crops.c.camera == camera, ~crops.c.moves, _LIVE)


def in_trial_with(connection: Connection, crop: Crop) -> list[Crop]:
    """Returns all crops of this crop's trial, itself included."""
    return (
        _CROPS.all(connection, _LIVE, crops.c.trial_id == crop.trial_id)
        if crop.trial_id
        else [crop]
    )


def deleted(connection: Connection) -> list[Crop]:
    return _CROPS.all(connection, crops.c.deleted_at.is_not(None))


def owners(connection: Connection, since: datetime | None = None) -> list[Crop]:
    """Returns the crops that measurements can belong to.

    A crop that was cut or moved away keeps its past when it is deleted.
    """
    lasting = [crops.c.ended_at.is_(None) | (crops.c.ended_at >= since)] if since else []
    return _CROPS.all(connection, _EXISTS, *lasting)


def moving(connection: Connection) -> list[Crop]:
    """Returns the crops that move between places, without those deleted before their harvest."""
    cut = _EXISTS & crops.c.harvested_at.is_not(None)
    return _CROPS.all(connection, _LIVE | cut, crops.c.moves)
