"""Single plants' measurements, looked up by plant, time and place."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from edge_app.records.measurement import Measurement, OutlinedMeasurement, PlantSize
from edge_app.store.measurements import MEASUREMENTS, OUTLINED
from edge_app.store.tables import measurements

_COLUMNS = measurements.c
# A capture every minute would otherwise bring half a million rows into memory.
_MOST_TIMES = 250


def whole(connection: Connection, plant_id: str) -> list[Measurement]:
    return MEASUREMENTS.all(connection, _COLUMNS.plant_id == plant_id)


def between(
    connection: Connection, plant_id: str, first: datetime, last: datetime
) -> list[Measurement]:
    """Returns a plant's measurements between two times, oldest first."""
    during = _COLUMNS.captured_at.between(first, last)
    return MEASUREMENTS.all(connection, _COLUMNS.plant_id == plant_id, during)


def first(
    connection: Connection, plant_id: str, since: datetime | None = None
) -> Measurement | None:
    bound = [] if since is None else [_COLUMNS.captured_at >= since]
    return MEASUREMENTS.first(connection, _COLUMNS.plant_id == plant_id, *bound)


def last(
    connection: Connection, plant_id: str, before: datetime | None = None
) -> OutlinedMeasurement | None:
    bound = [] if before is None else [_COLUMNS.captured_at < before]
    return OUTLINED.first(connection, _COLUMNS.plant_id == plant_id, *bound, backwards=True)


def sizes(
    connection: Connection, crop_id: str, plant_ids: Collection[str], times: Sequence[datetime]
) -> dict[str, list[PlantSize]]:
    """Returns each plant's sizes in one crop between these times. A long series is thinned."""
    wanted: ColumnElement[bool] = _COLUMNS.captured_at.between(times[0], times[-1])
    if len(times) > _MOST_TIMES:
        step = len(times) // _MOST_TIMES + 1
        wanted = _COLUMNS.captured_at.in_({*times[::step], *times[-3:]})
    sized = _COLUMNS["captured_at", "fresh_weight_g", "projected_area_cm2", "height_cm"]
    query = select(_COLUMNS.plant_id, _COLUMNS.crop_id, *sized)
    query = query.where(_COLUMNS.plant_id.in_(plant_ids), wanted)
    series: dict[str, list[PlantSize]] = {name: [] for name in plant_ids}
    for row in connection.execute(query.order_by(_COLUMNS.plant_id, _COLUMNS.captured_at)).all():
        # Asking SQLite for the crop would make it choose a slower index.
        if row[1] == crop_id:
            series[row[0]].append((row[2], row[3], row[4], row[5]))
    return series


def seen_together(connection: Connection, plant_id: str, other_id: str) -> bool:
    theirs = select(_COLUMNS.capture_id).where(_COLUMNS.plant_id == other_id)
    both = select(_COLUMNS.id).where(_COLUMNS.plant_id == plant_id, _COLUMNS.capture_id.in_(theirs))
    return connection.scalar(both.limit(1)) is not None


def columns_of(
    connection: Connection, plant_id: str, names: Sequence[str]
) -> Sequence[Sequence[Any]]:
    """Returns the named columns of a plant's whole history, oldest first."""
    query = select(*_COLUMNS[tuple(names)]).where(_COLUMNS.plant_id == plant_id)
    return connection.execute(query.order_by(_COLUMNS.captured_at)).all()
