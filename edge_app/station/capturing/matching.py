"""Gives a capture's measurements their plants, crops and calibration, inside its transaction."""

from collections.abc import Sequence

from sqlalchemy import Connection

from edge_app.agronomy.corrections import Corrections, corrected
from edge_app.records.frame_result import Plant, Survey
from edge_app.station.growing import assignment, backfill
from edge_app.store import captures, plants, readings, tables
from edge_app.store.captures import Capture
from edge_app.store.crops import Crop
from edge_app.store.measurements import Values
from edge_app.tracking import events
from edge_app.tracking.identity import expected_centres_px, match_plants


def known_centres_px(connection: Connection, capture: Capture) -> tuple[tuple[float, float], ...]:
    """Where this capture's plants should stand, for its prior."""
    if not continues_series(connection, capture):
        return ()
    known = _followed_plants(connection, capture, assignment.crops_in(connection, capture))
    return expected_centres_px({name: plant.memory for name, plant in known.items()})


def continues_series(connection: Connection, capture: Capture) -> bool:
    """False for a frame that stands alone, and for one that is older than the camera's newest."""
    columns = tables.captures.c
    others = ~columns.standalone, columns.id != capture.id
    newest = captures.latest(connection, capture.camera, *others, measured=True)
    return not capture.standalone and (newest is None or newest.captured_at < capture.captured_at)


def assign(connection: Connection, capture: Capture, survey: Survey, rows: list[Values]) -> None:
    """Fills in the rows, one for each of the survey's plants, before they are stored."""
    if not capture.standalone:
        assignment.ensure_crop(connection, capture.camera)
    standing = assignment.crops_in(connection, capture)
    followed = _place_in_crops(capture, standing, rows)
    if continues_series(connection, capture):
        found = [survey.plants[index] for index in followed]
        _follow(connection, capture, standing, found, [rows[index] for index in followed])
    else:
        backfill.identify(connection, capture, [rows[index] for index in followed])
    _complete(connection, capture, standing, rows)


def reassign(connection: Connection, capture: Capture, rows: list[Values]) -> None:
    """The same for a capture that was measured again.

    A row that revises an earlier measurement has its `plant_id` and `crop_id` already.
    """
    standing = assignment.crops_in(connection, capture)
    followed = _place_in_crops(capture, standing, rows)
    backfill.identify(connection, capture, [rows[index] for index in followed])
    _complete(connection, capture, standing, rows)


def _place_in_crops(capture: Capture, standing: Sequence[Crop], rows: list[Values]) -> list[int]:
    """Returns the indices of the rows whose plants are followed one by one."""
    for row in rows:
        if row["crop_id"] is None:
            place_px = row["centre_x_px"], row["centre_y_px"]
            crop = assignment.crop_at(standing, (capture.width, capture.height), place_px)
            row["crop_id"] = crop.id if crop else None
    travelling = {crop.id for crop in standing if crop.figures_only}
    return [index for index, row in enumerate(rows) if row["crop_id"] not in travelling]


def _followed_plants(
    connection: Connection, capture: Capture, standing: Sequence[Crop]
) -> dict[str, plants.Plant]:
    """Those of a travelling crop stay as they were, in case it is told to follow them again."""
    travelling = {crop.id for crop in standing if crop.figures_only}
    known = plants.open_under(connection, capture.camera)
    return {name: plant for name, plant in known.items() if plant.crop_id not in travelling}


def _follow(
    connection: Connection,
    capture: Capture,
    standing: Sequence[Crop],
    found: Sequence[Plant],
    rows: Sequence[Values],
) -> None:
    now, known = capture.captured_at, _followed_plants(connection, capture, standing)
    memories = {name: plant.memory for name, plant in known.items()}
    matching = match_plants(memories, found, now, (capture.width, capture.height))
    by_id = {crop.id: crop for crop in standing}
    for row, name, memory in zip(rows, matching.ids, matching.memories, strict=True):
        seen = {"memory": memory, "last_seen_at": now}
        if name is None:
            new = {"camera": capture.camera, "crop_id": row["crop_id"], "first_seen_at": now}
            name = plants.add(connection, **new, **seen).id
        elif known[name].crop_id in by_id:
            # It stays in its crop when it leans, or the view slips, over the zone's edge.
            row["crop_id"] = known[name].crop_id
            plants.change(connection, name, **seen)
        else:
            plants.change(connection, name, **seen)
            assignment.move_plant(connection, known[name], by_id.get(row["crop_id"]))
        row["plant_id"] = name
    for name, memory in matching.missed.items():
        plants.change(connection, name, memory=memory)
    for name, ending in matching.closed.items():
        plants.change(connection, name, closed_at=now, closed_reason=ending)
    captures.change(connection, capture.id, shift_px=abs(complex(*matching.shift_px)))
    for crop in standing:
        own = [plant for plant in known.values() if plant.crop_id == crop.id]
        events.note_changes(connection, crop, now, own, matching.closed)


def _complete(
    connection: Connection, capture: Capture, standing: Sequence[Crop], rows: list[Values]
) -> None:
    for crop in standing:
        assignment.number_plants(connection, crop)
        corrections = Corrections.of(crop)
        for row in rows:
            if row["crop_id"] == crop.id:
                row.update(corrected(row, corrections))
    readings.write(connection, capture, standing, rows)
