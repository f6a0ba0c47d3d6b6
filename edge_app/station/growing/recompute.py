"""Bringing stored measurements into line with a changed zone or calibration.

The newest days are done with the change itself, so that every current figure is right at once.
The rest is noted, and follows in small transactions that a crash can interrupt.
"""

import time
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from edge_app.agronomy import zones
from edge_app.agronomy.corrections import Corrections, corrected
from edge_app.agronomy.figures import read_crops
from edge_app.agronomy.report import RECENT
from edge_app.records.capture import Capture, Status
from edge_app.records.crop import Crop
from edge_app.records.places import LineRule, Move
from edge_app.station.growing import assignment
from edge_app.store import cameras, captures, measurements, places, plants, readings, stale
from edge_app.store.database import Connection
from edge_app.store.folder import Store
from edge_app.tracking.identity import place_in_view

_AT_ONCE_MEASUREMENTS = 3000
_CAPTURES_A_STEP = 10
_PAUSE_S = 0.15
_DERIVED = ("crop_id", "fresh_weight_g", "intervals", "flags")


def recompute_since(connection: Connection, camera: str | None, since: datetime | None) -> None:
    last = camera and captures.latest(connection, camera, measured=True)
    if not camera or not last:
        return
    stale.mark(connection, camera, since, last.captured_at + timedelta(seconds=1))
    done = 0
    while until := stale.until(connection, camera):
        if until < last.captured_at - RECENT and done >= _AT_ONCE_MEASUREMENTS:
            return
        done += _step(connection, camera)


def reach_of(connection: Connection, crop: Crop) -> tuple[list[str | None], datetime | None]:
    """The cameras whose captures may show a crop, and from when on."""
    if not crop.moves:
        return [crop.camera], crop.started_at
    eve = (
        None
        if crop.sown_on is None
        else datetime.combine(crop.sown_on - timedelta(days=1), datetime.min.time(), timezone.utc)
    )
    told: list[Move | LineRule] = [
        *places.list_moves(connection, crop.id),
        *places.list_rules(connection),
    ]
    names = {each.camera for each in told} | readings.cameras_of(connection, crop.id)
    return [*(cameras.names(connection) if crop.marker else names)], eve


def catch_up(store: Store, limit_s: float = 120) -> None:
    deadline = time.monotonic() + limit_s
    while time.monotonic() < deadline:
        with store.read() as connection:
            camera = stale.any_camera(connection)
        if camera is None:
            return
        with store.write() as connection:
            _step(connection, camera)
        # Longer than a waiting writer sleeps between its tries, so that a capture gets in.
        time.sleep(_PAUSE_S)


def _step(connection: Connection, camera: str) -> int:
    """Recomputes the newest few stale captures, and returns how many measurements they hold."""
    batch = stale.take_newest(connection, camera, _CAPTURES_A_STEP)
    locator = assignment.locator(connection, camera)
    return sum(
        recompute_capture(connection, capture, locator.in_capture(capture))
        for capture in batch
        if capture.status == Status.MEASURED and not capture.standalone
    )


def recompute_capture(connection: Connection, capture: Capture, standing: list[Crop]) -> int:
    """Returns how many measurements it holds."""
    rows = measurements.of_capture(connection, capture.id)
    owners = plants.with_ids(connection, {row.plant_id for row in rows})
    corrections = {crop.id: Corrections.of(crop) for crop in standing}
    revisions, joined = {}, {}
    for index, row in enumerate(rows):
        plant = owners.get(row.plant_id)
        # By the plant's last place, so that one on a zone's edge does not hop between crops.
        place_px = place_in_view(plant.memory, capture.size_px) if plant else row.centre_px
        crop = zones.crop_at(standing, capture.size_px, place_px)
        crop_id = crop.id if crop else None
        now = corrected(
            replace(row, crop_id=crop_id), corrections.get(crop_id or "", Corrections())
        )
        if now != row:
            rows[index], revisions[row.id] = now, {name: getattr(now, name) for name in _DERIVED}
        if plant and plant.last_seen_at == capture.captured_at and plant.crop_id != crop_id:
            assignment.move_plant(connection, plant, crop)
            joined[crop_id] = crop
    measurements.revise(connection, revisions)
    for crop in filter(None, joined.values()):
        assignment.number_plants(connection, crop)
    shown = standing if capture.status == Status.MEASURED else []
    readings.write(connection, capture.id, read_crops(capture, shown, rows))
    return len(rows)
