"""Gives a capture's measurements their plants, crops and calibration, inside its transaction."""

from collections.abc import Sequence
from dataclasses import replace

from edge_app.agronomy import zones
from edge_app.agronomy.corrections import Corrections, corrected
from edge_app.agronomy.figures import read_crops
from edge_app.records.capture import Capture, Status
from edge_app.records.crop import Crop
from edge_app.records.frame_result import FrameResult, MeasuredPlant
from edge_app.records.measurement import OutlinedMeasurement
from edge_app.records.plant import Plant
from edge_app.station.growing import assignment, backfill
from edge_app.store import captures, crops, plants, readings
from edge_app.store.captures import Filter
from edge_app.store.database import Connection
from edge_app.tracking import events
from edge_app.tracking.identity import expected_centres_px, match_plants
from edge_app.tracking.stored_frames import Rows


def known_centres_px(connection: Connection, capture: Capture) -> tuple[tuple[float, float], ...]:
    """Where this capture's plants should stand, for its prior."""
    if not continues_series(connection, capture):
        return ()
    known = _followed_plants(connection, capture, assignment.crops_in(connection, capture))
    return expected_centres_px({name: plant.memory for name, plant in known.items()})


def continues_series(connection: Connection, capture: Capture) -> bool:
    """False for a frame that stands alone, and for one that is older than the camera's newest."""
    others = Filter(capture.camera, Status.MEASURED, other_than=capture.id, in_series=True)
    newest = captures.newest(connection, others)
    return not capture.standalone and (newest is None or newest.captured_at < capture.captured_at)


def assign(
    connection: Connection, capture: Capture, result: FrameResult, rows: Rows, again: bool = False
) -> list[OutlinedMeasurement]:
    """Completes the rows, one for each of the result's plants, before they are stored.

    In a capture that is measured `again`, those that revise a measurement have its plant and crop.
    """
    if not (capture.standalone or again):
        assignment.ensure_crop(connection, capture.camera)
    standing = assignment.crops_in(connection, capture)
    placed = [row if row.crop_id else _in_its_crop(capture, standing, row) for row in rows]
    travelling = {crop.id for crop in standing if crop.figures_only}
    followed = [index for index, row in enumerate(placed) if row.crop_id not in travelling]
    own = [placed[index] for index in followed]
    if not again and continues_series(connection, capture):
        own = _follow(connection, capture, standing, [result.plants[i] for i in followed], own)
    else:
        ids = backfill.identify(connection, capture, own)
        own = [replace(row, plant_id=name) for row, name in zip(own, ids, strict=True)]
    for index, row in zip(followed, own, strict=True):
        placed[index] = row
    for crop in standing:
        assignment.number_plants(connection, crop)
        corrections = Corrections.of(crop)
        placed = [corrected(row, corrections) if row.crop_id == crop.id else row for row in placed]
    readings.write(connection, capture.id, read_crops(capture, standing, placed))
    return placed


def _in_its_crop(
    capture: Capture, standing: Sequence[Crop], row: OutlinedMeasurement
) -> OutlinedMeasurement:
    crop = zones.crop_at(standing, capture.size_px, row.centre_px)
    return replace(row, crop_id=crop.id) if crop else row


def _followed_plants(
    connection: Connection, capture: Capture, standing: Sequence[Crop]
) -> dict[str, Plant]:
    """Those of a travelling crop stay as they were, in case it is told to follow them again."""
    travelling = {crop.id for crop in standing if crop.figures_only}
    known = plants.open_under(connection, capture.camera)
    return {name: plant for name, plant in known.items() if plant.crop_id not in travelling}


def _follow(
    connection: Connection,
    capture: Capture,
    standing: Sequence[Crop],
    found: Sequence[MeasuredPlant],
    rows: Rows,
) -> list[OutlinedMeasurement]:
    now, known = capture.captured_at, _followed_plants(connection, capture, standing)
    memories = {name: plant.memory for name, plant in known.items()}
    matching = match_plants(memories, found, now, capture.size_px)
    by_id = {crop.id: crop for crop in standing}
    followed = []
    for row, name, memory in zip(rows, matching.ids, matching.memories, strict=True):
        seen, crop_id = {"memory": memory, "last_seen_at": now}, row.crop_id
        if name is None:
            new = {"camera": capture.camera, "crop_id": row.crop_id, "first_seen_at": now}
            name = plants.add(connection, **new, **seen).id
        elif known[name].crop_id in by_id:
            # It stays in its crop when it leans, or the view slips, over the zone's edge.
            crop_id = known[name].crop_id
            plants.change(connection, name, **seen)
        else:
            plants.change(connection, name, **seen)
            assignment.move_plant(connection, known[name], by_id.get(crop_id or ""))
        followed.append(replace(row, plant_id=name, crop_id=crop_id))
    for name, memory in matching.missed.items():
        plants.change(connection, name, memory=memory)
    for name, reason in matching.closed.items():
        plants.change(connection, name, closed_at=now, closed_reason=reason)
    captures.change(connection, capture.id, shift_px=abs(complex(*matching.shift_px)))
    for crop in standing:
        own = [plant for plant in known.values() if plant.crop_id == crop.id]
        if change := events.notice_change(own, matching.closed):
            crops.add_note(connection, crop.id, now, *change)
    return followed
