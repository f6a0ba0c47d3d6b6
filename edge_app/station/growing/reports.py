"""Reads the records that a crop's report, curves and accuracy are worked out from."""

from datetime import datetime

from edge_app.agronomy.accuracy import Accuracy, assess, needs_weighing
from edge_app.agronomy.alert_checks import History
from edge_app.agronomy.corrections import Corrections, corrected, corrected_reading
from edge_app.agronomy.curves import Growth, crop_curves, plant_curves
from edge_app.agronomy.figures import is_weighable
from edge_app.agronomy.report import FORECAST_HISTORY, RECENT, Report, make_report
from edge_app.records.crop import Crop, Reading
from edge_app.records.plant import Plant
from edge_app.station.growing import recalibration
from edge_app.store import captures, histories, measurements, plants, readings, stale
from edge_app.store.database import Connection


def report_on(connection: Connection, crop: Crop) -> Report:
    return report_with_histories(connection, crop)[0]


def report_with_histories(connection: Connection, crop: Crop) -> tuple[Report, list[History]]:
    """The report, and the last days of each whole plant in it."""
    last = readings.last_with_plants(connection, crop)
    if last is None:
        return Report(), []
    rows = [r for r in measurements.of_capture(connection, last.capture_id) if r.crop_id == crop.id]
    series = _series(connection, crop, last.captured_at - FORECAST_HISTORY)
    whole = {r.plant_id: r.centre_px for r in rows if r.plant_id and is_weighable(r.flags)}
    times = [each.captured_at for each in series if each.captured_at >= last.captured_at - RECENT]
    sizes = histories.sizes(connection, list(whole), times)
    recent = [History.of(name, centre_px, sizes[name]) for name, centre_px in whole.items()]
    owners = plants.with_ids(connection, {row.plant_id for row in rows})
    numbers = {name: plant.number for name, plant in owners.items()}
    return make_report(crop, series, rows, recent, numbers), recent


def crop_growth(
    connection: Connection, crop: Crop, weight_g: float | None, since: datetime | None = None
) -> Growth:
    return crop_curves(crop, _series(connection, crop, since), weight_g)


def plant_growth(connection: Connection, plant: Plant, crop: Crop | None) -> Growth:
    rows = histories.whole(connection, plant.id)
    if stale.until(connection, plant.camera):
        corrections = Corrections.of(crop)
        rows = [corrected(row, corrections) for row in rows]
    return plant_curves(plant, crop, rows)


def accuracy_of(connection: Connection, crop: Crop) -> Accuracy:
    heads, corrections = next(recalibration.fit(connection, [crop]))
    recomputing = stale.until(connection, crop.camera) is not None
    return assess(crop, heads, corrections, *_last_and_model(connection, crop), recomputing)


def wants_more_heads(connection: Connection, crop: Crop) -> bool:
    return needs_weighing(crop, *_last_and_model(connection, crop))


def _last_and_model(connection: Connection, crop: Crop) -> tuple[Reading | None, str]:
    last = readings.last_with_plants(connection, crop)
    capture = last and captures.get(connection, last.capture_id)
    return last, (capture and capture.model) or ""


def _series(connection: Connection, crop: Crop, since: datetime | None) -> list[Reading]:
    series = readings.with_plants(connection, crop, since)
    until = stale.until(connection, crop.camera)
    last = until and captures.latest(connection, crop.camera, measured=True)
    if not (until and last and last.model):
        return series
    corrections = Corrections.of(crop)
    return [
        corrected_reading(each, corrections, last.model) if each.captured_at < until else each
        for each in series
    ]
