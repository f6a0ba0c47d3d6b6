"""Bringing stored measurements into line with a changed zone or calibration.

The newest days are done with the change itself, so that every current figure is right at once.
The rest is noted, and follows in small transactions that a crash can interrupt.
"""

import time
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from edge_app.agronomy.corrections import Corrections, corrected
from edge_app.station.growing import assignment
from edge_app.store import captures, crops, measurements, plants, readings, tables
from edge_app.store.captures import Capture, Status
from edge_app.store.crop_tables import restatements
from edge_app.store.folder import Store
from edge_app.tracking.identity import place_in_view

# As far back as a plant's current weight and the alerts look.
RECENT = timedelta(days=5)
_AT_ONCE_MEASUREMENTS = 3000
_CAPTURES_A_STEP = 10
_PAUSE_S = 0.15


def restate(connection: Connection, camera: str | None, since: datetime | None) -> None:
    last = camera and captures.latest(connection, camera, measured=True)
    if not camera or not last:
        return
    noted = connection.execute(select(restatements).where(_of(camera))).first()
    if noted is not None:
        since = since and noted.since and min(since, noted.since)
        connection.execute(delete(restatements).where(_of(camera)))
    after_last = last.captured_at + timedelta(seconds=1)
    connection.execute(insert(restatements).values(camera=camera, since=since, until=after_last))
    done = 0
    while until := stale_until(connection, camera):
        if until < last.captured_at - RECENT and done >= _AT_ONCE_MEASUREMENTS:
            return
        done += _step(connection, camera)


def stale_until(connection: Connection, camera: str | None) -> datetime | None:
    return connection.scalar(select(restatements.c.until).where(_of(camera)))


def catch_up(store: Store, limit_s: float = 120) -> None:
    deadline = time.monotonic() + limit_s
    while time.monotonic() < deadline:
        with store.read() as connection:
            camera = connection.scalar(select(restatements.c.camera))
        if camera is None:
            return
        with store.write() as connection:
            _step(connection, camera)
        # Longer than a waiting writer sleeps between its tries, so that a capture gets in.
        time.sleep(_PAUSE_S)


def _of(camera: str | None) -> ColumnElement[bool]:
    return restatements.c.camera == camera


def _step(connection: Connection, camera: str) -> int:
    """Restates the newest few stale captures, and returns how many measurements they hold."""
    noted = connection.execute(select(restatements).where(_of(camera))).first()
    if noted is None:
        return 0
    columns = tables.captures.c
    stale = select(tables.captures).where(
        columns.camera == camera, columns.captured_at < noted.until
    )
    if noted.since is not None:
        stale = stale.where(columns.captured_at >= noted.since)
    stale = stale.order_by(columns.captured_at.desc())
    newest = connection.execute(stale.limit(_CAPTURES_A_STEP)).all()
    if not newest:
        connection.execute(delete(restatements).where(_of(camera)))
        return 0
    reached = newest[-1].captured_at
    connection.execute(update(restatements).where(_of(camera)).values(until=reached))
    # Asked again, since several captures can share the last one's time.
    batch = connection.execute(stale.where(columns.captured_at >= reached)).all()
    known = crops.owners(connection, camera)
    return sum(
        restate_capture(connection, capture, assignment.standing_at(known, capture.captured_at))
        for capture in batch
        if capture.status == Status.MEASURED and not capture.standalone
    )


def restate_capture(connection: Connection, capture: Capture, standing: list[crops.Crop]) -> int:
    """Returns how many measurements it holds."""
    size_px = capture.width, capture.height
    rows = [row._asdict() for row in measurements.of_capture(connection, capture.id)]
    owners = plants.with_ids(connection, {row["plant_id"] for row in rows})
    corrections = {crop.id: Corrections.of(crop) for crop in standing}
    revisions, joined = {}, {}
    for row in rows:
        plant = owners.get(row["plant_id"])
        # By the plant's last place, so that one on a zone's edge does not hop between crops.
        place_px = row["centre_x_px"], row["centre_y_px"]
        if plant and plant.memory:
            place_px = place_in_view(plant.memory, size_px)
        crop = assignment.crop_at(standing, size_px, place_px)
        crop_id = crop.id if crop else None
        values = {"crop_id": crop_id, **corrected(row, corrections.get(crop_id, Corrections()))}
        if any(row[name] != value for name, value in values.items()):
            revisions[row["id"]] = values
            row.update(values)
        if plant and plant.last_seen_at == capture.captured_at and plant.crop_id != crop_id:
            assignment.move_plant(connection, plant, crop)
            joined[crop_id] = crop
    measurements.revise(connection, revisions)
    for crop in filter(None, joined.values()):
        assignment.number_plants(connection, crop)
    readings.write(connection, capture, standing if capture.status == Status.MEASURED else [], rows)
    return len(rows)
