"""Weights for a camera without depth, once the canopy has closed and area no longer grows.

The mean head follows the heads weighed on a scale, and goes on from the last at an even gain.
Each plant keeps the share of that mean which it had while it could still be measured.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge_app.agronomy.calibration import MIN_HEADS, MISTYPED_RATIO
from edge_app.agronomy.forecast import LETTUCE, MAX_DAYS_AHEAD, Z_90
from edge_app.tracking.identity import has_lasted

# Round heads on a square grid touch at 79%.
CLOSES_AT_COVER, OPENS_AT_COVER = 0.85, 0.7
# One head's log weight lies about this far from the crop's mean times its share.
_HEAD_SPREAD = 0.15
# How far the root wanders from its line in a day, in √g.
_WANDER = 0.12
_DAYS_AHEAD = (2, 5, 10, 20, 40, MAX_DAYS_AHEAD)
_UNKNOWN_ROOT, _UNKNOWN_ROOT_SPREAD = 9.0, 10.0


@dataclass(frozen=True)
class ClosedPeriod:
    """From the first picture of a closed canopy until it opened again, if it did."""

    first_day: float
    open_day: float | None = None

    def covers(self, day: float) -> bool:
        return self.first_day <= day and (self.open_day is None or day < self.open_day)


@dataclass(frozen=True)
class Start:
    """The mean head at closing, the spread of its log, and the slope of its root until then."""

    weight_g: float
    spread: float
    slope: float


@dataclass(frozen=True)
class ScaleWeight:
    day: float
    plant_id: str | None
    weight_g: float


@dataclass(frozen=True)
class ProjectedGrowth:
    """The root of the mean head on `days`, with its deviation. `shares` are by plant.

    `mistyped` holds the indices of the heads that were left out.
    """

    period: ClosedPeriod
    days: Sequence[float]
    roots: Sequence[float]
    deviations: Sequence[float]
    shares: Mapping[str, float]
    mistyped: Sequence[int] = ()

    def weight_g(self, day: float, plant_id: str | None = None) -> float:
        return float(
            np.interp(day, self.days, self.roots) ** 2 * self.shares.get(plant_id or "", 1)
        )

    def spread(self, day: float) -> float:
        """Of the mean head's log."""
        return float(2 * np.interp(day, self.days, self.deviations) / self.weight_g(day) ** 0.5)

    def interval_g(self, day: float, plant_id: str | None) -> tuple[float, float]:
        reach = float(np.exp(Z_90 * np.hypot(self.spread(day), _HEAD_SPREAD)))
        return self.weight_g(day, plant_id) / reach, self.weight_g(day, plant_id) * reach


def closed_periods(days: Sequence[float], covers: Sequence[float]) -> list[ClosedPeriod]:
    """Thinning and respacing open a canopy. One picture with an arm in it does not."""
    periods: list[ClosedPeriod] = []
    first_day, last_closed = None, 0
    for index, (day, cover) in enumerate(zip(days, covers, strict=True)):
        if cover >= (CLOSES_AT_COVER if first_day is None else OPENS_AT_COVER):
            first_day, last_closed = day if first_day is None else first_day, index
        elif first_day is not None and has_lasted(index - last_closed, day - days[last_closed]):
            periods.append(ClosedPeriod(first_day, days[last_closed + 1]))
            first_day = None
    return periods if first_day is None else [*periods, ClosedPeriod(first_day)]


def project_growth(
    period: ClosedPeriod,
    start: Start | None,
    shares: Mapping[str, float],
    heads: Sequence[ScaleWeight],
) -> ProjectedGrowth | None:
    """`heads` were weighed during the period. Without a start, it takes MIN_HEADS of them."""
    ages = np.array([head.day - period.first_day for head in heads])
    roots = np.sqrt([head.weight_g / shares.get(head.plant_id or "", 1) for head in heads])
    course = _Course(start)
    kept = course.agreeing(ages, roots)
    if start is None and len(kept) < MIN_HEADS:
        return None
    # Heads weighed within hours of each other need only one knot.
    knots = np.unique([0, *ages[kept].round(1)])
    knots = np.append(knots, knots[-1] + np.array(_DAYS_AHEAD))
    means, deviations = course.given(ages[kept], roots[kept], knots)
    means = np.maximum.accumulate(np.maximum(means, 1))
    checked = -len(_DAYS_AHEAD) - 1
    # A closed canopy catches no more light as it grows, so it gains the same weight each day.
    means[checked:] = np.sqrt(means[checked] * (2 * means[checked:] - means[checked]))

    own = {
        heads[i].plant_id: heads[i].weight_g / np.interp(ages[i], knots, means) ** 2 for i in kept
    }
    return ProjectedGrowth(
        period,
        (period.first_day + knots).tolist(),
        means.tolist(),
        deviations.tolist(),
        {**shares, **{name: float(share) for name, share in own.items() if name}},
        sorted(set(range(len(heads))) - set(kept)),
    )


class _Course:
    """A Gaussian process for the root: an uncertain line, and a random walk about it."""

    def __init__(self, start: Start | None) -> None:
        self.root = start.weight_g**0.5 if start else _UNKNOWN_ROOT
        self.root_spread = self.root * start.spread / 2 if start else _UNKNOWN_ROOT_SPREAD
        self.slope = start.slope if start else LETTUCE.slope

    def given(
        self, ages: np.ndarray, roots: np.ndarray, wanted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and deviation at the wanted ages."""
        across = self._covariance(wanted, ages)
        gains = across @ self._precision(ages, roots)
        variances = self._covariance(wanted, wanted).diagonal() - (gains * across).sum(axis=1)
        means = self._line(wanted) + gains @ (roots - self._line(ages))
        return means, np.sqrt(np.maximum(variances, 0))

    def agreeing(self, ages: np.ndarray, roots: np.ndarray) -> list[int]:
        """Drops, the worst first, heads that lie far from what all the others foretell."""
        kept = list(range(len(ages)))
        while kept:
            precision = self._precision(ages[kept], roots[kept])
            misses = precision @ (roots[kept] - self._line(ages[kept])) / precision.diagonal()
            ratios = 2 * np.abs(np.log(roots[kept] / np.maximum(roots[kept] - misses, 0.1)))
            if ratios.max() <= np.log(MISTYPED_RATIO):
                break
            del kept[int(ratios.argmax())]
        return kept

    def _line(self, ages: np.ndarray) -> np.ndarray:
        return self.root + self.slope * ages

    def _covariance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        tilt = (LETTUCE.slope_spread * self.slope) ** 2 * np.outer(first, second)
        return self.root_spread**2 + tilt + _WANDER**2 * np.minimum.outer(first, second)

    def _precision(self, ages: np.ndarray, roots: np.ndarray) -> np.ndarray:
        noise = (_HEAD_SPREAD / 2 * (np.median(roots) if len(roots) else 1)) ** 2
        return np.linalg.inv(self._covariance(ages, ages) + noise * np.eye(len(ages)))
