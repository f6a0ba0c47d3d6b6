"""Identities in a frame that is not its camera's newest: imported late, or measured again.

What the station remembers of its plants is of today, so such a frame is compared with the stored
capture that is nearest to it in time.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from sqlalchemy import Connection, select

from edge_app.crop.identity import Ending, Matching, Memory, match_plants
from edge_app.store import measurements, plants, tables
from edge_app.store.captures import Capture, Status
from edge_app.store.measurements import Values
from edge_app.vision.results import Mask, Plant

Rows = Sequence[Mapping[Any, Any]]


def identify(connection: Connection, capture: Capture, rows: Sequence[Values]) -> None:
    """Gives a plant to each row that has none. A new plant here is closed from the start."""
    taken = {row["plant_id"] for row in rows}
    if None not in taken:
        return
    now = capture.captured_at
    twins = {} if capture.standalone else _twins(connection, capture, rows)
    known = plants.with_ids(connection, set(twins.values()) - taken)
    for index, (row, memory) in enumerate(
        zip(rows, _match({}, capture, rows).memories, strict=True)
    ):
        if row["plant_id"] is not None:
            continue
        plant = known.get(twins.get(index, ""))
        if plant is None or plant.crop_id != row["crop_id"]:
            plant = plants.add(
                connection,
                camera=capture.camera,
                crop_id=row["crop_id"],
                memory=memory,
                closed_reason=None if capture.standalone else Ending.LOST,
                **dict.fromkeys(("first_seen_at", "last_seen_at", "closed_at"), now),
            )
        elif now < plant.first_seen_at:
            plants.change(connection, plant.id, first_seen_at=now)
        elif now > plant.last_seen_at:
            closed_at = plant.closed_at and max(plant.closed_at, now)
            plants.change(connection, plant.id, last_seen_at=now, closed_at=closed_at)
        row["plant_id"] = plant.id


def _twins(connection: Connection, capture: Capture, rows: Rows) -> dict[int, str]:
    """The plant in the nearest capture that each row shows, by the row's index."""
    other = _nearest_capture(connection, capture)
    if other is None:
        return {}
    theirs = [row._mapping for row in measurements.of_capture(connection, other.id) if row.plant_id]
    if other.captured_at <= capture.captured_at:
        pairs = [(own, their) for their, own in _pairs(other, theirs, capture, rows)]
    else:
        pairs = _pairs(capture, rows, other, theirs)
    return {own: theirs[their]["plant_id"] for own, their in pairs}


def _nearest_capture(connection: Connection, capture: Capture) -> Capture | None:
    columns = tables.captures.c
    series = select(tables.captures).where(
        columns.camera == capture.camera,
        columns.id != capture.id,
        ~columns.standalone,
        # The concatenation keeps SQLite from choosing the status index over the camera's.
        (columns.status + "") == Status.MEASURED.value,
    )
    before = series.where(columns.captured_at <= capture.captured_at)
    after = series.where(columns.captured_at > capture.captured_at)
    both = [
        *connection.execute(before.order_by(columns.captured_at.desc()).limit(1)),
        *connection.execute(after.order_by(columns.captured_at).limit(1)),
    ]
    return min(both, key=lambda other: abs(other.captured_at - capture.captured_at), default=None)


def _pairs(
    earlier: Capture, earlier_rows: Rows, later: Capture, later_rows: Rows
) -> list[tuple[int, int]]:
    memories = _match({}, earlier, earlier_rows).memories
    ids = _match({str(n): memory for n, memory in enumerate(memories)}, later, later_rows).ids
    return [(int(name), index) for index, name in enumerate(ids) if name is not None]


def _match(known: Mapping[str, Memory], capture: Capture, rows: Rows) -> Matching:
    found = [_from_outline(row) for row in rows]
    return match_plants(known, found, capture.captured_at, (capture.width, capture.height))


def _from_outline(row: Mapping[Any, Any]) -> Plant:
    centre_px = row["centre_x_px"], row["centre_y_px"]
    corners = np.array(row["outline_px"] or [centre_px], np.int32)
    left, top, width, height = cv2.boundingRect(corners)
    pixels = cv2.fillPoly(
        np.zeros((height, width), np.uint8), [corners], (1,), offset=(-left, -top)
    )
    return Plant(centre_px, Mask(left, top, pixels > 0), ())
