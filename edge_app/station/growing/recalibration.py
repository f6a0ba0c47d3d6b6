"""Keeps each crop's corrections in step with the weighed heads."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from edge_app.agronomy.closed_canopy import ClosedPeriod, closed_periods
from edge_app.agronomy.corrections import BY_AREA, Corrections
from edge_app.agronomy.fitting import Closing, fit_crop, heads_for
from edge_app.records.crop import Crop
from edge_app.records.days import to_day
from edge_app.records.weighing import CropWeighing
from edge_app.station.growing import recompute, weighed_heads
from edge_app.store import crops, measurements, readings
from edge_app.store.database import Connection


def fit(
    connection: Connection, wanted: Sequence[Crop]
) -> Iterator[tuple[list[CropWeighing], Corrections]]:
    """For each crop its heads, and the corrections that those not `replaced` give."""
    every_head, known = weighed_heads.every(connection), crops.owners(connection)
    periods: dict[str | None, list[ClosedPeriod]] = {}
    for crop in wanted:
        heads = heads_for(crop, known, every_head)
        used = [head for head in heads if not head.replaced]
        if not used:
            yield heads, Corrections()
            continue
        involved = {crop.id, *(head.crop_id for head in used)} - periods.keys()
        periods |= {
            each.id: closed_periods_of(connection, each) for each in known if each.id in involved
        }
        closings = [_closing(connection, crop, period) for period in periods[crop.id]]
        yield heads, fit_crop(crop, used, periods, closings)


def closed_periods_of(connection: Connection, crop: Crop) -> list[ClosedPeriod]:
    """When the crop's canopy was closed, and the model could not weigh it."""
    series = readings.without_model_weights(connection, crop)
    return closed_periods([to_day(r.captured_at) for r in series], [r.canopy_cover for r in series])


def follow_canopy(connection: Connection, crop: Crop) -> None:
    """Refits when a calibrated crop's canopy has just closed, or opened again."""
    corrections = Corrections.of(crop)
    if BY_AREA in corrections.calibrations or corrections.projections:
        projected = [projection.period for projection in corrections.projections]
        if projected != closed_periods_of(connection, crop):
            recalibrate(connection)


def recalibrate(connection: Connection) -> bool:
    """Fits every crop afresh and recomputes those that changed. Returns whether any did."""
    weighed_heads.link_outdated(connection)
    known = crops.owners(connection)
    changed: dict[str | None, list[datetime | None]] = {}
    for crop, (_, corrections) in zip(known, fit(connection, known), strict=True):
        fitted = corrections.to_json()
        if fitted != crop.calibrations:
            crops.change(connection, crop.id, calibrations=fitted)
            names, since = recompute.reach_of(connection, crop)
            for camera in names:
                changed.setdefault(camera, []).append(since)
    for camera, starts in changed.items():
        recompute.recompute_since(
            connection, camera, min(filter(None, starts)) if all(starts) else None
        )
    return bool(changed)


def _closing(connection: Connection, crop: Crop, period: ClosedPeriod) -> Closing:
    before = readings.with_plants(connection, crop, *Closing.span(period))
    daily = [
        [row for row in measurements.of_capture(connection, capture_id) if row.crop_id == crop.id]
        for capture_id in {each.captured_at.date(): each.capture_id for each in before}.values()
    ]
    return Closing(period, before, daily)
