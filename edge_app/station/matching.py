"""Gives a capture's measurements their plants, inside the capture's transaction."""

from typing import Any

from sqlalchemy import Connection, insert, select, update

from edge_app.crop.identity import Memory, expected_centres_px, match_plants
from edge_app.store import captures, tables
from edge_app.store.captures import Capture
from edge_app.store.columns import new_id
from edge_app.store.measurements import Values
from edge_app.store.tables import plants
from edge_app.vision.results import Survey


def known_centres_px(connection: Connection, capture: Capture) -> tuple[tuple[float, float], ...]:
    """Where this capture's plants should stand, for its prior."""
    if not _continues_series(connection, capture):
        return ()
    return expected_centres_px(_open_plants(connection, capture.camera))


def assign(connection: Connection, capture: Capture, survey: Survey, rows: list[Values]) -> None:
    """Fills in the rows, one for each of the survey's plants, before they are stored."""
    follows = _continues_series(connection, capture)
    known = _open_plants(connection, capture.camera) if follows else {}
    now = capture.captured_at
    matching = match_plants(known, survey.plants, now, (capture.width, capture.height))
    for row, plant_id, memory in zip(rows, matching.ids, matching.memories, strict=True):
        row["plant_id"] = plant_id or new_id()
        if plant_id is None:
            values = {"id": row["plant_id"], "camera": capture.camera, "memory": memory}
            times = {
                "first_seen_at": now,
                "last_seen_at": now,
                "closed_at": None if follows else now,
            }
            connection.execute(insert(plants), values | times)
        else:
            _change(connection, plant_id, memory=memory, last_seen_at=now)
    for plant_id, memory in matching.missed.items():
        _change(connection, plant_id, memory=memory)
    for plant_id, ending in matching.closed.items():
        _change(connection, plant_id, closed_at=now, closed_reason=ending)


def reassign(connection: Connection, capture: Capture, rows: list[Values]) -> None:
    """The same for a capture that was measured again.

    A row that revises an earlier measurement has its `plant_id` and `crop_id` already.
    """


def _continues_series(connection: Connection, capture: Capture) -> bool:
    columns = tables.captures.c
    newest = captures.latest(connection, capture.camera, ~columns.standalone, measured=True)
    return not capture.standalone and (newest is None or newest.captured_at < capture.captured_at)


def _open_plants(connection: Connection, camera: str) -> dict[str, Memory]:
    query = select(plants.c.id, plants.c.memory)
    query = query.where(plants.c.camera == camera, plants.c.closed_at.is_(None))
    return {plant.id: plant.memory for plant in connection.execute(query)}


def _change(connection: Connection, plant_id: str, **values: Any) -> None:
    connection.execute(update(plants).where(plants.c.id == plant_id).values(values))
