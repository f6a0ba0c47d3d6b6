"""Single plants' measurements, looked up by plant, time and place."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, func, select

from edge_app.store.tables import measurements

_COLUMNS = measurements.c


def between(
    connection: Connection, plant_id: str, first: datetime, last: datetime
) -> list[Row[Any]]:
    """Oldest first."""
    wanted = _COLUMNS.plant_id == plant_id, _COLUMNS.captured_at.between(first, last)
    query = select(measurements).where(*wanted).order_by(_COLUMNS.captured_at)
    return list(connection.execute(query))


def first(connection: Connection, plant_id: str, since: datetime | None = None) -> Row[Any] | None:
    query = select(measurements).where(_COLUMNS.plant_id == plant_id)
    query = query if since is None else query.where(_COLUMNS.captured_at >= since)
    return connection.execute(query.order_by(_COLUMNS.captured_at).limit(1)).first()


def last(connection: Connection, plant_id: str, before: datetime | None = None) -> Row[Any] | None:
    query = select(measurements).where(_COLUMNS.plant_id == plant_id)
    query = query if before is None else query.where(_COLUMNS.captured_at < before)
    return connection.execute(query.order_by(_COLUMNS.captured_at.desc()).limit(1)).first()


def seen_together(connection: Connection, plant_id: str, other_id: str) -> bool:
    theirs = select(_COLUMNS.capture_id).where(_COLUMNS.plant_id == other_id)
    both = select(_COLUMNS.id).where(_COLUMNS.plant_id == plant_id, _COLUMNS.capture_id.in_(theirs))
    return connection.scalar(both.limit(1)) is not None


def count_by_time(
    connection: Connection, plant_ids: Collection[str], after: datetime
) -> dict[datetime, int]:
    """How many of these plants each later capture shows, if it shows any."""
    query = select(_COLUMNS.captured_at, func.count()).group_by(_COLUMNS.captured_at)
    query = query.where(_COLUMNS.plant_id.in_(plant_ids), _COLUMNS.captured_at > after)
    return dict(connection.execute(query).all())
