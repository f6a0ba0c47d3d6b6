"""What a crop gave, beside what had been forecast."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo

import numpy as np

from edge_app.agronomy.forecast import MAX_DAYS_AHEAD, Outlook, Projection
from edge_app.agronomy.report import Forecast
from edge_app.records.crop import Crop
from edge_app.records.days import to_day
from edge_app.records.sales import Cut, KeptForecast


@dataclass(frozen=True)
class PastForecast:
    """An earlier forecast of the harvest date, and of a head's weight on the day it was cut."""

    made_at: datetime
    target_weight_g: float
    harvest: Forecast
    weight_g: float | None = None
    weight_low_g: float | None = None
    weight_high_g: float | None = None


@dataclass(frozen=True)
class HarvestRecord:
    """The sum of a crop's cuts, with the forecasts that were made before them.

    `cut_on` is the day of the middle head. `head_g` is the mean head before trimming.

    Where no cut was weighed, `head_g` is the camera's last, and not `from_scale`.
    """

    heads: int
    weight_kg: float | None
    rejects: dict[str, int]
    cut_on: date | None
    head_g: float | None
    from_scale: bool
    forecasts: list[PastForecast]


def mean_head_g(cuts: Sequence[Cut], crop: Crop) -> float | None:
    """Returns the mean weight of the cut heads before trimming, as the camera weighs them."""
    weighed = [cut for cut in cuts if cut.weight_kg and cut.heads]
    grams = 1000 * sum(cut.weight_kg or 0 for cut in weighed) / (1 - crop.trim_loss)
    return grams / sum(cut.heads for cut in weighed) if weighed else None


def harvest_record(
    crop: Crop,
    cuts: Sequence[Cut],
    kept: Sequence[KeptForecast],
    last_g: float | None,
    zone: tzinfo,
) -> HarvestRecord:
    """Sums a crop's cuts, which come in the order of their days, beside its forecasts."""
    cut_on = crop.harvested_on or (
        crop.harvested_at.astimezone(zone).date() if crop.harvested_at else None
    )
    if cuts:
        so_far = np.cumsum([cut.all_heads for cut in cuts])
        cut_on = cuts[np.searchsorted(so_far, so_far[-1] / 2)].cut_on
    scale_g = mean_head_g(cuts, crop)
    cut_day = to_day(datetime.combine(cut_on, time(12), zone)) if cut_on else None
    before = (each for each in kept if each.made_at <= (crop.harvested_at or each.made_at))
    return HarvestRecord(
        heads=sum(cut.heads for cut in cuts),
        weight_kg=sum(cut.weight_kg or 0 for cut in cuts) or None,
        rejects=dict(sum((Counter(cut.rejects) for cut in cuts), Counter())),
        cut_on=cut_on,
        head_g=scale_g or (last_g if crop.harvested_at else None),
        from_scale=scale_g is not None,
        forecasts=[_looking_back(forecast, cut_day) for forecast in before],
    )


def _looking_back(forecast: KeptForecast, cut_day: float | None) -> PastForecast:
    projection, target_g = Projection(**forecast.projection), forecast.target_weight_g
    harvest = Forecast.of(projection.crossing(target_g))
    if projection.root**2 >= target_g:
        harvest = Forecast(Outlook.REACHED)
    if cut_day is None or not -0.5 <= cut_day - projection.day <= MAX_DAYS_AHEAD:
        return PastForecast(forecast.made_at, target_g, harvest)
    low_g, weight_g, high_g = map(float, projection.values(np.array(cut_day - projection.day)))
    return PastForecast(forecast.made_at, target_g, harvest, weight_g, low_g, high_g)
