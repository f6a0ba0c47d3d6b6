"""A crop's answers: how heavy it is, and when it will be ready."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from statistics import NormalDist, fmean, median
from typing import Any

from edge_app.agronomy.alert_checks import NO_RESPACING_DAYS, History
from edge_app.agronomy.corrections import Corrections
from edge_app.agronomy.exchange import keeps_being_exchanged
from edge_app.agronomy.figures import WEIGHT_PROJECTED, is_weighable, weigh_heads, yield_kg
from edge_app.agronomy.forecast import (
    LETTUCE,
    Z_90,
    Crossing,
    GrowthPrior,
    Outlook,
    harvest_date,
    respace_date,
)
from edge_app.agronomy.growth import Curve, fit_curve
from edge_app.agronomy.rough_weight import rough_range_g
from edge_app.agronomy.sampling import Average, WeighingReason, heads_to_weigh, reason_to_weigh
from edge_app.agronomy.weight_posterior import HEAD_SPREAD
from edge_app.records.crop import Crop, Reading
from edge_app.records.days import to_day, to_moment
from edge_app.records.frame_result import Flag
from edge_app.records.measurement import Measurement

_DAY = timedelta(days=1)
FORECAST_HISTORY = 45 * _DAY
# As far back as a plant's current weight and the alerts look.
RECENT = 5 * _DAY
# The deviation of the log weights of a crop's heads, for those that the picture's edge cuts.
_HEADS_SPREAD = 0.17
# Heads with doubtful depth err alike, so their average keeps this share of their own spread.
_SHARED_ERROR = 0.7
# Fewer heads than this give a uniformity only if they are most of those in view.
_ENOUGH_HEADS = 10
_LESS_SURE_FLAGS = {Flag.NOISY_DEPTH, Flag.OUTSIDE_TRAINING_RANGE}


@dataclass(frozen=True)
class Forecast:
    """The time at which a level is or was reached. `earliest` to `latest` is the 90% interval."""

    outlook: Outlook = Outlook.TOO_LITTLE_HISTORY
    at: datetime | None = None
    earliest: datetime | None = None
    latest: datetime | None = None

    @classmethod
    def of(cls, crossing: Crossing) -> "Forecast":
        days = crossing.day, crossing.earliest_day, crossing.latest_day
        return cls(crossing.outlook, *(None if day is None else to_moment(day) for day in days))


@dataclass(frozen=True)
class Head:
    """A plant in the crop's last picture. Its weight is its growth curve's, not that picture's."""

    measurement_id: str
    plant_id: str | None
    number: int | None
    fresh_weight_g: float | None
    flags: list[str]


@dataclass(frozen=True)
class Report:
    """A crop's figures, as of its last picture.

    Shares run from 0 to 1, and weights are of the `measured` heads.

    `fresh_weight_low_g` to `fresh_weight_high_g` is the average's 90% range. While the average is
    null, it is the rough range that area gives. Weights are `projected` in a closed canopy without
    depth, where the picture cannot give them, and then have no `uniformity` or `variation`.

    `weighing_reason` says why heads should go on a scale now, and `heads_to_weigh` which plants.
    """

    as_of: datetime | None = None
    capture_id: str | None = None
    seen: int = 0
    measured: int = 0
    cut_by_frame: int = 0
    fresh_weight_g: float | None = None
    fresh_weight_low_g: float | None = None
    fresh_weight_high_g: float | None = None
    projected: bool = False
    gain_g_per_day: float | None = None
    uniformity: float | None = None
    variation: float | None = None
    share_above_target: float | None = None
    canopy_cover: float | None = None
    plants_per_m2: float | None = None
    kg_per_m2: float | None = None
    yield_kg: float | None = None
    yield_at_target_kg: float | None = None
    harvest: Forecast = Forecast()
    respace: Forecast = Forecast()
    weighing_reason: WeighingReason | None = None
    heads_to_weigh: list[str] = field(default_factory=list)
    heads: list[Head] = field(default_factory=list)

    @property
    def spread(self) -> float:
        """Returns the deviation of the average's log weight."""
        if not (self.fresh_weight_g and self.fresh_weight_high_g):
            return 0.0
        return math.log(self.fresh_weight_high_g / self.fresh_weight_g) / Z_90

    @property
    def exchanged(self) -> bool:
        """Says whether the view shows one planting after another, and so no single growth."""
        return self.harvest.outlook is Outlook.PLANTS_EXCHANGED

    @property
    def days_to_harvest(self) -> float | None:
        return (self.harvest.at - self.as_of) / _DAY if self.harvest.at and self.as_of else None

    @property
    def worth_respacing(self) -> bool:
        """Says whether the canopy will close well before the last days of the crop."""
        if not (self.harvest.at and self.respace.at and self.as_of):
            return self.harvest.outlook is not Outlook.REACHED
        return self.harvest.at - max(self.respace.at, self.as_of) > NO_RESPACING_DAYS * _DAY


def make_report(
    crop: Crop,
    series: Sequence[Reading],
    rows: Sequence[Measurement],
    histories: Sequence[History],
    numbers: Mapping[str | None, int | None],
    prior: GrowthPrior = LETTUCE,
    arrivals: Sequence[datetime] = (),
) -> Report:
    """Works out a crop's figures and forecasts as of its last reading.

    `series` goes back by FORECAST_HISTORY, and `rows` are the plants of its last reading.
    `arrivals` are the recent times at which most of the plants in view were new.
    """
    last, days = series[-1], [to_day(reading.captured_at) for reading in series]
    weight = fit_curve(days, [reading.fresh_weight_g for reading in series])
    cover = fit_curve(days, [reading.canopy_cover for reading in series])
    heads = _heads(rows, histories, numbers)
    weights_g = [head.fresh_weight_g for head in heads if head.fresh_weight_g is not None]
    figures: dict[str, Any] = {"respace": Forecast.of(respace_date(cover))}
    if crop.head_count:
        figures["yield_at_target_kg"] = yield_kg(
            crop.target_weight_g, crop.head_count, crop.trim_loss
        )
    corrections, average = Corrections.of(crop), None
    if weight and (whole := weigh_heads(weights_g, crop.target_weight_g)):
        average = Average(whole.mean_g, corrections.mean_spread(last, rows[0].model), weight)
        spread = _spread(average, rows, len(weights_g), last.seen)
        projected = any(WEIGHT_PROJECTED in head.flags for head in heads)
        if not projected and (len(weights_g) >= _ENOUGH_HEADS or 2 * len(weights_g) > last.seen):
            figures |= {"uniformity": whole.uniformity, "variation": whole.variation}
        crossing = harvest_date(weight, crop.target_weight_g, whole.mean_g, spread, prior)
        figures |= {
            "fresh_weight_g": whole.mean_g,
            "fresh_weight_low_g": whole.mean_g / math.exp(Z_90 * spread),
            "fresh_weight_high_g": whole.mean_g * math.exp(Z_90 * spread),
            "projected": projected,
            "gain_g_per_day": weight.gain_per_day(),
            "share_above_target": _likely_share_above(weights_g, crop.target_weight_g)
            if projected
            else whole.share_above_target,
            "kg_per_m2": last.plants_per_m2 and last.plants_per_m2 * whole.mean_g / 1000,
            "yield_kg": crop.head_count and yield_kg(whole.mean_g, crop.head_count, crop.trim_loss),
            "harvest": Forecast.of(crossing),
        }
    elif rough_g := rough_range_g(last.projected_area_cm2):
        figures["fresh_weight_low_g"], figures["fresh_weight_high_g"] = rough_g
    if keeps_being_exchanged(crop, weight, arrivals):
        unknown = Forecast(Outlook.PLANTS_EXCHANGED)
        figures |= {"gain_g_per_day": None, "harvest": unknown, "respace": unknown}
    elif reason := reason_to_weigh(crop, last, rows, average, corrections):
        figures |= {"weighing_reason": reason, "heads_to_weigh": heads_to_weigh(rows, corrections)}
    return Report(
        as_of=last.captured_at,
        capture_id=last.capture_id,
        seen=last.seen,
        measured=len(weights_g),
        cut_by_frame=last.cut_by_frame,
        canopy_cover=_cover_now(cover, last.canopy_cover),
        plants_per_m2=last.plants_per_m2,
        heads=heads,
        **figures,
    )


def _spread(average: Average, rows: Sequence[Measurement], measured: int, seen: int) -> float:
    """Widens the calibration's spread for doubtful depth, and for heads that have no weight."""
    ends_g = [
        row.intervals.get("fresh_weight_g") for row in rows if _LESS_SURE_FLAGS & {*row.flags}
    ]
    own = [math.log(ends[1] / ends[0]) / (2 * Z_90) for ends in ends_g if ends and ends[0] > 0]
    shared = _SHARED_ERROR * median(own) if 2 * len(own) > measured else 0
    unmeasured = _HEADS_SPREAD * math.sqrt(max(1 / measured - 1 / seen, 0))
    return math.hypot(max(average.spread, shared), unmeasured)


def _likely_share_above(projected_g: Sequence[float], target_g: float) -> float:
    """Allows for how much more real heads differ than their projections do."""
    return fmean(NormalDist(0, HEAD_SPREAD).cdf(math.log(g / target_g)) for g in projected_g)


def _cover_now(curve: Curve | None, last: float) -> float:
    """Returns the curve's cover, or the last picture's if that shows a thinning."""
    return min(curve.latest, 1.0) if curve and abs(curve.latest - last) < 0.1 else last


def _heads(
    rows: Sequence[Measurement],
    histories: Sequence[History],
    numbers: Mapping[str | None, int | None],
) -> list[Head]:
    curves = {history.id: history.weight for history in histories}
    heads = []
    for row in rows:
        weight_g = row.fresh_weight_g if is_weighable(row.flags) else None
        curve = curves.get(row.plant_id or "")
        if curve and curve.days[-1] > to_day(row.captured_at) - 1:
            weight_g = curve.latest
        heads.append(Head(row.id, row.plant_id, numbers.get(row.plant_id), weight_g, row.flags))
    return sorted(heads, key=lambda head: head.number or 0)
