"""A crop's answers: how heavy it is, and when it will be ready."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from edge_app.agronomy.alert_checks import NO_RESPACING_DAYS, History
from edge_app.agronomy.corrections import Corrections
from edge_app.agronomy.exchange import keeps_being_exchanged
from edge_app.agronomy.figures import WEIGHT_PROJECTED, is_weighable, weigh_heads, yield_kg
from edge_app.agronomy.forecast import (
    LETTUCE,
    Crossing,
    GrowthPrior,
    Outlook,
    harvest_date,
    respace_date,
)
from edge_app.agronomy.growth import Curve, fit_curve
from edge_app.records.crop import Crop, Reading
from edge_app.records.days import to_day, to_moment
from edge_app.records.measurement import Measurement

_DAY = timedelta(days=1)
FORECAST_HISTORY = 45 * _DAY
# As far back as a plant's current weight and the alerts look.
RECENT = 5 * _DAY


@dataclass(frozen=True)
class Forecast:
    """When a level is or was reached. `earliest` to `latest` is the 90% interval."""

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
    """As of the crop's last picture. Shares run from 0 to 1; weights are of `measured` heads.

    They are `projected` in a closed canopy without depth, where the picture cannot give them.
    """

    as_of: datetime | None = None
    capture_id: str | None = None
    seen: int = 0
    measured: int = 0
    cut_by_frame: int = 0
    fresh_weight_g: float | None = None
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
    heads: list[Head] = field(default_factory=list)

    @property
    def exchanged(self) -> bool:
        """Its view shows one planting after another, so it has no growth of its own."""
        return self.harvest.outlook is Outlook.PLANTS_EXCHANGED

    @property
    def days_to_harvest(self) -> float | None:
        return (self.harvest.at - self.as_of) / _DAY if self.harvest.at and self.as_of else None

    @property
    def worth_respacing(self) -> bool:
        """False when the canopy will close only in the last days before the harvest."""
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
    """`series` goes back by FORECAST_HISTORY, and `rows` are the plants of its last reading.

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
    if whole := weigh_heads(weights_g, crop.target_weight_g):
        spread = Corrections.of(crop).spread_on(to_day(last.captured_at))
        crossing = harvest_date(weight, crop.target_weight_g, whole.mean_g, spread, prior)
        figures |= {
            "fresh_weight_g": whole.mean_g,
            "projected": any(WEIGHT_PROJECTED in head.flags for head in heads),
            "gain_g_per_day": weight and weight.gain_per_day(),
            "uniformity": whole.uniformity,
            "variation": whole.variation,
            "share_above_target": whole.share_above_target,
            "kg_per_m2": last.plants_per_m2 and last.plants_per_m2 * whole.mean_g / 1000,
            "yield_kg": crop.head_count and yield_kg(whole.mean_g, crop.head_count, crop.trim_loss),
            "harvest": Forecast.of(crossing),
        }
    if keeps_being_exchanged(crop, weight, arrivals):
        unknown = Forecast(Outlook.PLANTS_EXCHANGED)
        figures |= {"gain_g_per_day": None, "harvest": unknown, "respace": unknown}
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


def _cover_now(curve: Curve | None, last: float) -> float:
    """The curve needs days to believe a thinning, which the last picture shows at once."""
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
