"""Identities in a frame that is not its camera's newest: imported late, or measured again.

What the station remembers of its plants is of today, so such a frame is compared with the stored
capture that is nearest to it in time.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from sqlalchemy import Connection, Row

from edge_app.records.frame_result import Mask, Plant
from edge_app.store import captures, measurements, plants
from edge_app.store.captures import Capture
from edge_app.store.measurements import Values
from edge_app.tracking.identity import Ending, Matching, Memory, match_plants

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


def same_plants(connection: Connection, earlier: Capture, later: Capture) -> list[tuple[str, str]]:
    """The plants that two captures show alike, each as the earlier and the later one knows it."""
    before, after = _identified(connection, earlier), _identified(connection, later)
    pairs = _pairs(earlier, before, later, after)
    return [(before[one]["plant_id"], after[other]["plant_id"]) for one, other in pairs]


def memory_of(connection: Connection, measurement: Row[Any]) -> Memory:
    capture = captures.get(connection, measurement.capture_id)
    assert capture is not None
    memory = _match({}, capture, [measurement._mapping]).memories[0]
    return memory | {"area_px": measurement.area_px}


def _twins(connection: Connection, capture: Capture, rows: Rows) -> dict[int, str]:
    """The plant in the nearest capture that each row shows, by the row's index."""
    both = filter(None, captures.neighbours(connection, capture))
    other = min(both, key=lambda other: abs(other.captured_at - capture.captured_at), default=None)
    if other is None:
        return {}
    theirs = _identified(connection, other)
    if other.captured_at <= capture.captured_at:
        pairs = [(own, their) for their, own in _pairs(other, theirs, capture, rows)]
    else:
        pairs = _pairs(capture, rows, other, theirs)
    return {own: theirs[their]["plant_id"] for own, their in pairs}


def _identified(connection: Connection, capture: Capture) -> Rows:
    return [row._mapping for row in measurements.of_capture(connection, capture.id) if row.plant_id]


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
