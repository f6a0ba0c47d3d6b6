"""Reads the records that a crop's report, curves and accuracy are worked out from."""

from datetime import datetime, timedelta

from edge_app.agronomy.accuracy import Accuracy, assess
from edge_app.agronomy.alert_checks import History
from edge_app.agronomy.corrections import Corrections, corrected, corrected_reading
from edge_app.agronomy.curves import Growth, crop_curves, plant_curves
from edge_app.agronomy.exchange import ARRIVALS_WITHIN
from edge_app.agronomy.figures import is_weighable
from edge_app.agronomy.forecast import LETTUCE, GrowthPrior
from edge_app.agronomy.report import FORECAST_HISTORY, RECENT, Report, make_report
from edge_app.agronomy.summary import house_prior, summarise_crop
from edge_app.records.crop import Crop, Reading
from edge_app.records.plant import Plant
from edge_app.records.sales import CropSummary
from edge_app.station.growing import recalibration
from edge_app.store import captures, forecasts, histories, measurements, plants, readings, stale
from edge_app.store.database import Connection

_LONGEST_CROP = timedelta(days=120)


def report_on(connection: Connection, crop: Crop) -> Report:
    return report_with_histories(connection, crop)[0]


def report_with_histories(connection: Connection, crop: Crop) -> tuple[Report, list[History]]:
    """Returns a crop's report, and the last days of each whole plant in it."""
    last = readings.last_with_plants(connection, crop)
    if last is None:
        return Report(), []
    rows = [r for r in measurements.of_capture(connection, last.capture_id) if r.crop_id == crop.id]
    series = _series(connection, crop, last.captured_at - FORECAST_HISTORY)
    whole = {r.plant_id: r.centre_px for r in rows if r.plant_id and is_weighable(r.flags)}
    times = [each.captured_at for each in series if each.captured_at >= last.captured_at - RECENT]
    sizes = histories.sizes(connection, crop.id, list(whole), times)
    recent = [History.of(name, centre_px, sizes[name]) for name, centre_px in whole.items()]
    owners = plants.with_ids(connection, {row.plant_id for row in rows})
    numbers = {name: plant.number for name, plant in owners.items()}
    since = max(series[0].captured_at, last.captured_at - ARRIVALS_WITHIN)
    arrivals = plants.arrivals(connection, crop.id, since, max(last.seen / 2, 2))
    prior = prior_for(connection, crop)
    return make_report(crop, series, rows, recent, numbers, prior, arrivals), recent


def crop_growth(
    connection: Connection, crop: Crop, report: Report, since: datetime | None = None
) -> Growth:
    series = _series(connection, crop, since)
    return crop_curves(crop, series, report, prior_for(connection, crop))


def summary_of(connection: Connection, crop: Crop, report: Report) -> CropSummary:
    series = _series(connection, crop, report.as_of and report.as_of - _LONGEST_CROP)
    return summarise_crop(crop, report, series, prior_for(connection, crop))


def prior_for(connection: Connection, crop: Crop | None) -> GrowthPrior:
    """Returns the usual growth rate that a crop's forecast starts from.

    A finished crop keeps the built-in one, so that later crops do not change its figures.
    """
    if crop is None or crop.harvested_at:
        return LETTUCE
    return house_prior(crop.variety, forecasts.finished_slopes(connection))


def plant_growth(connection: Connection, plant: Plant, crop: Crop | None) -> Growth:
    rows = histories.whole(connection, plant.id)
    last = rows and stale.until(connection, plant.camera) and rows[-1].capture_id
    if last and (capture := captures.get(connection, last)):
        corrections = Corrections.of(crop)
        rows = [corrected(row, corrections, capture.size_px) for row in rows]
    return plant_curves(plant, crop, rows, prior_for(connection, crop))


def accuracy_of(connection: Connection, crop: Crop, report: Report | None = None) -> Accuracy:
    """Returns the state of a crop's calibration.

    Give the crop's `report` if it is at hand, to save working it out again.
    """
    heads, fit = recalibration.corrections_of(connection, crop)
    recomputing = stale.until(connection, crop.camera) is not None
    report = report or report_on(connection, crop)
    return assess(heads, fit, report, *_last_and_model(connection, crop), recomputing)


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
