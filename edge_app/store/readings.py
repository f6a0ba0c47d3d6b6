"""Each crop's figures in each capture, written with the capture. Lists start with the oldest."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from edge_app.records.crop import Crop, Reading
from edge_app.store import forecasts
from edge_app.store.crop_tables import crop_readings
from edge_app.store.mapping import Mapper
from edge_app.store.tables import captures

_COLUMNS = crop_readings.c
_READINGS = Mapper(Reading, crop_readings, "captured_at")


def write(connection: Connection, capture_id: str, found: Sequence[Reading]) -> None:
    """In place of those that the capture had."""
    before = _READINGS.delete(connection, _COLUMNS.capture_id == capture_id)
    _READINGS.insert_all(connection, found)
    forecasts.drop_summaries(connection, {each.crop_id for each in {*before} ^ {*found}})


def newest(
    connection: Connection, crop_id: str, count: int | None, until: datetime | None = None
) -> list[Reading]:
    bound = [] if until is None else [_COLUMNS.captured_at <= until]
    return _READINGS.last(connection, count, _COLUMNS.crop_id == crop_id, *bound)[::-1]


def first(connection: Connection, crop_id: str) -> Reading | None:
    return _READINGS.first(connection, _COLUMNS.crop_id == crop_id, _COLUMNS.seen > 0)


def last_with_plants(connection: Connection, crop: Crop) -> Reading | None:
    """What the crop's figures stand on: its last sight, or the last before its harvest."""
    return _READINGS.first(connection, *_while_standing(crop), backwards=True)


def with_plants(
    connection: Connection, crop: Crop, since: datetime | None = None, until: datetime | None = None
) -> list[Reading]:
    bounds = [_COLUMNS.captured_at >= since] if since else []
    bounds += [_COLUMNS.captured_at <= until] if until else []
    return _READINGS.all(connection, *_while_standing(crop), *bounds)


def under_camera(
    connection: Connection,
    crop_id: str,
    camera: str | None,
    since: datetime | None,
    until: datetime,
) -> list[Reading]:
    query = _READINGS.select(_COLUMNS.crop_id == crop_id, _COLUMNS.captured_at <= until)
    query = query.where(_COLUMNS.captured_at >= since) if since else query
    return _READINGS.run(connection, query.join(captures).where(captures.c.camera == camera))


def cameras_of(connection: Connection, crop_id: str) -> set[str]:
    query = select(captures.c.camera).join(crop_readings).where(_COLUMNS.crop_id == crop_id)
    return set(connection.scalars(query.distinct()))


def without_model_weights(connection: Connection, crop: Crop) -> list[Reading]:
    """Those in which the model weighed none of its plants."""
    return _READINGS.all(connection, _COLUMNS.raw_weight_g.is_(None), *_while_standing(crop))


def _while_standing(crop: Crop) -> list[Any]:
    until = [_COLUMNS.captured_at < crop.harvested_at] if crop.harvested_at else []
    return [_COLUMNS.crop_id == crop.id, _COLUMNS.seen > 0, *until]
