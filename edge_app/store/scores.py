"""Scouting scores and their photographs."""

from pathlib import Path

from sqlalchemy import Connection, func, select

from edge_app.records.score import Score
from edge_app.store.folder import Store
from edge_app.store.mapping import Mapper
from edge_app.store.planning_tables import scores
from edge_app.store.tables import measurements

_SCORES = Mapper(Score, scores)


def add(connection: Connection, score: Score) -> None:
    _SCORES.insert_all(connection, [score])


def remove(connection: Connection, score_id: str) -> Score | None:
    return next(iter(_SCORES.delete(connection, scores.c.id == score_id)), None)


def matching(connection: Connection, crop_id: str | None = None) -> list[Score]:
    """Oldest first. Each follows its measurement, if that has gone to another crop or plant."""
    now = {n: func.coalesce(measurements.c[n], scores.c[n]) for n in ("crop_id", "plant_id")}
    query = select(*(now.get(name, scores.c[name]) for name in _SCORES.names))
    query = query.outerjoin_from(scores, measurements, measurements.c.id == scores.c.measurement_id)
    query = query.where(now["crop_id"] == crop_id) if crop_id else query
    return _SCORES.run(connection, query.order_by(scores.c.id))


def get(connection: Connection, score_id: str) -> Score | None:
    return _SCORES.first(connection, scores.c.id == score_id)


def photo_path(store: Store, score: Score) -> Path:
    return store.folder / "scouting" / f"{score.id}.jpg"
