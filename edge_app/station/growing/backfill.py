"""Identities in a frame that is not its camera's newest: imported late, or measured again.

What the station remembers of its plants is of today, so such a frame is compared with the stored
capture that is nearest to it in time.
"""

from edge_app.records.capture import Capture
from edge_app.records.measurement import OutlinedMeasurement
from edge_app.records.plant import ClosedReason, TrackState
from edge_app.store import captures, measurements, plants
from edge_app.store.database import Connection
from edge_app.tracking.stored_frames import Rows, pair_captures, states_in


def identify(connection: Connection, capture: Capture, rows: Rows) -> list[str | None]:
    """Each row's plant: its own, if it has one. A new plant here is closed from the start."""
    ids = [row.plant_id for row in rows]
    if None not in ids:
        return ids
    now = capture.captured_at
    twins = {} if capture.standalone else _twins(connection, capture, rows)
    known = plants.with_ids(connection, set(twins.values()) - set(ids))
    for index, (row, memory) in enumerate(zip(rows, states_in(capture, rows), strict=True)):
        if row.plant_id is not None:
            continue
        plant = known.get(twins.get(index))
        if plant is None or plant.crop_id != row.crop_id:
            plant = plants.add(
                connection,
                camera=capture.camera,
                crop_id=row.crop_id,
                memory=memory,
                closed_reason=None if capture.standalone else ClosedReason.LOST,
                **dict.fromkeys(("first_seen_at", "last_seen_at", "closed_at"), now),
            )
        elif now < plant.first_seen_at:
            plants.change(connection, plant.id, first_seen_at=now)
        elif now > plant.last_seen_at:
            closed_at = plant.closed_at and max(plant.closed_at, now)
            plants.change(connection, plant.id, last_seen_at=now, closed_at=closed_at)
        ids[index] = plant.id
    return ids


def same_plants(
    connection: Connection, earlier: Capture, later: Capture
) -> list[tuple[str | None, str | None]]:
    """The plants that two captures show alike, each as the earlier and the later one knows it."""
    before, after = _identified(connection, earlier), _identified(connection, later)
    pairs = pair_captures(earlier, before, later, after)
    return [(before[one].plant_id, after[other].plant_id) for one, other in pairs]


def memory_of(connection: Connection, measurement: OutlinedMeasurement) -> TrackState:
    capture = captures.get(connection, measurement.capture_id)
    assert capture is not None
    return states_in(capture, [measurement])[0] | {"area_px": measurement.area_px}


def _twins(connection: Connection, capture: Capture, rows: Rows) -> dict[int, str | None]:
    """The plant in the nearest capture that each row shows, by the row's index."""
    both = filter(None, captures.neighbours(connection, capture))
    other = min(both, key=lambda other: abs(other.captured_at - capture.captured_at), default=None)
    if other is None:
        return {}
    theirs = _identified(connection, other)
    if other.captured_at <= capture.captured_at:
        pairs = [(own, their) for their, own in pair_captures(other, theirs, capture, rows)]
    else:
        pairs = pair_captures(capture, rows, other, theirs)
    return {own: theirs[their].plant_id for own, their in pairs}


def _identified(connection: Connection, capture: Capture) -> Rows:
    return [row for row in measurements.of_capture(connection, capture.id) if row.plant_id]
