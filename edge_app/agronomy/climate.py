"""A day's light and warmth from samples, and a crop's from its days."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from statistics import fmean
from zoneinfo import ZoneInfo

import numpy as np

from edge_app.records.climate import QUANTITIES, ClimateDay, ClimateSample
from edge_app.records.days import DAY_S

# Lettuce hardly grows below this.
BASE_C = 4.0
# Samples further apart say nothing of the time between them.
LONGEST_GAP = timedelta(minutes=90)
LEAST_COVERED = 0.9


@dataclass(frozen=True)
class CropClimate:
    """Over the crop's whole days. A mean is of those that have a figure, and a sum is of all.

    Missing days count as average ones; with over a fifth missing, there is no sum.
    """

    days: int
    daily_light_mol_m2: float | None
    light_mol_m2: float | None
    degree_days: float | None
    temperature_c: float | None
    humidity_percent: float | None
    co2_ppm: float | None


def bounds_of(day: date, zone: tzinfo) -> tuple[datetime, datetime]:
    start, end = (datetime.combine(day + timedelta(days), time(), zone) for days in (0, 1))
    return start.astimezone(timezone.utc), end.astimezone(timezone.utc)


def climate_day(day: date, zone: ZoneInfo, samples: Sequence[ClimateSample]) -> ClimateDay | None:
    """`samples` reach LONGEST_GAP beyond the day. Of two with one time, the later counts."""
    start, end = (moment.timestamp() for moment in bounds_of(day, zone))
    minutes = np.arange(start + 30, end, 60)
    light, warmth, humidity, co2 = (_by_minute(samples, name, minutes) for name in QUANTITIES)

    def mean(values: np.ndarray | None, factor: float = 1) -> float | None:
        return None if values is None else round(float(values.mean() * factor), 2)

    figures = (
        mean(None if light is None else np.maximum(light, 0), (end - start) / 1e6),
        mean(None if warmth is None else np.maximum(warmth - BASE_C, 0), (end - start) / DAY_S),
        *map(mean, (warmth, humidity, co2)),
    )
    return ClimateDay(day, zone.key, *figures) if samples else None


def crop_climate(days: Sequence[ClimateDay], first: date, last: date) -> CropClimate:
    own = [each for each in days if first <= each.day <= last]
    count = max((last - first).days + 1, 0)

    def known(name: str) -> list[float]:
        return [value for each in own if (value := getattr(each, name)) is not None]

    def mean(name: str) -> float | None:
        return round(fmean(values), 2) if (values := known(name)) else None

    def total(name: str) -> float | None:
        values = known(name)
        return round(fmean(values) * count, 1) if values and len(values) >= 0.8 * count else None

    means = map(mean, ("temperature_c", "humidity_percent", "co2_ppm"))
    return CropClimate(
        count, mean("light_mol_m2"), total("light_mol_m2"), total("degree_days"), *means
    )


def _by_minute(
    samples: Sequence[ClimateSample], name: str, minutes: np.ndarray
) -> np.ndarray | None:
    """The covered minutes' values, if they are nearly all."""
    known = {s.at.timestamp(): value for s in samples if (value := getattr(s, name)) is not None}
    if not known:
        return None
    times = np.array(list(known))
    gaps_s = np.diff(times, prepend=-np.inf, append=np.inf)[np.searchsorted(times, minutes)]
    covered = gaps_s <= LONGEST_GAP.total_seconds()
    values = np.interp(minutes[covered], times, list(known.values()))
    return values if covered.mean() >= LEAST_COVERED else None
