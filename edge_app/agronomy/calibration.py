"""Correcting the station's weights with heads weighed on a scale.

A correction is a power law from an estimate to grams. The estimate is the model's weight or, for
a camera without depth, the plant's projected area. No one law holds from seedling to head, so it
is adjusted at each size to the heads that were weighed at about that size.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_app.agronomy.forecast import Z_90
from edge_app.records.enums import StrEnum

MIN_HEADS = 3
# The exponent is fitted only if the weights span this ratio, not counting the two extremes.
MIN_SPAN = 2.5
EXPONENT_FREEDOM = 0.5
MISTYPED_RATIO = 2.2
FAR_OUTSIDE_RATIO = 2.0
# Leaving one out at a time costs a fit a head; beyond this many, heads are left out in groups.
MAX_FOLDS = 20
# In log weight: how far an adjustment reaches, how large one is likely to be, and how far a single
# head strays.
_ADJUSTMENT_REACH, _ADJUSTMENT_SPREAD, _HEAD_SPREAD = 1.0, 0.25, 0.15
_ADJUSTMENT_KNOTS = 13

# Flags that a calibration gives a measurement.
OUTSIDE_WEIGHED_RANGE = "outside_weighed_range"
WEIGHT_FROM_AREA = "weight_from_area"


class Basis(StrEnum):
    MODEL = "model"
    AREA = "area"


# A head that keeps its shape weighs as its area to the power 1.5.
NATURAL_EXPONENT = {Basis.MODEL: 1.0, Basis.AREA: 1.5}


@dataclass(frozen=True)
class Calibration:
    """grams = factor · estimate^exponent · adjustment.

    `adjustments` pairs estimates with their adjustment, which is interpolated in logs.
    `well_weighed_g` holds the ranges of weight that have MIN_HEADS weighed heads near them.

    The errors are mean absolute shares of the true weight; `error_after` is cross-validated, and
    `error_before` is None where there was no weight before. `spread` is the deviation of the
    cross-validated log errors. `mistyped` holds the indices of the heads that were left out.
    """

    basis: Basis
    factor: float
    exponent: float
    adjustments: Sequence[tuple[float, float]]
    factor_only: bool
    heads: int
    lightest_g: float
    heaviest_g: float
    well_weighed_g: Sequence[tuple[float, float]]
    error_before: float | None
    error_after: float
    spread: float
    mistyped: tuple[int, ...]

    @property
    def helps(self) -> bool:
        return self.error_before is None or self.error_after < self.error_before

    def weight_g(self, estimate: float) -> float:
        if estimate <= 0:
            return 0.0
        knots = np.log(self.adjustments or [(1, 1)]).T
        adjustment = float(np.exp(np.interp(np.log(estimate), *knots)))
        return self.factor * estimate**self.exponent * adjustment

    def far_outside(self, weight_g: float) -> bool:
        return not any(low_g <= weight_g <= high_g for low_g, high_g in self.well_weighed_g)

    def spread_at(self, weight_g: float) -> float:
        """The deviation of a log weight, which widens with the distance from the weighed heads."""
        weight_g = max(weight_g, 1e-3)
        beyond = np.log(weight_g / np.clip(weight_g, self.lightest_g, self.heaviest_g))
        # Few heads understate their own scatter.
        return float(np.hypot(max(self.spread, 0.08) * (1 + 2 / self.heads), 0.2 * beyond))

    def interval_g(self, weight_g: float) -> tuple[float, float]:
        """The 90% interval."""
        reach = float(np.exp(Z_90 * self.spread_at(weight_g)))
        return weight_g / reach, weight_g * reach


def calibrate(
    estimates: Sequence[float],
    weights_g: Sequence[float],
    basis: Basis,
    counts: Sequence[float] | None = None,
) -> Calibration | None:
    """Fit a correction to positive pairs. Returns None until MIN_HEADS of them agree.

    `counts` says how much each head counts, where not all count as one.
    """
    if len(estimates) < MIN_HEADS:
        return None
    x, y = np.log(estimates), np.log(weights_g)
    sound = _sound(x, y, basis)
    if sound.sum() < MIN_HEADS:
        return None
    x, y, count = (
        x[sound],
        y[sound],
        (np.ones(len(x)) if counts is None else np.array(counts))[sound],
    )
    folds = np.arange(len(x)) % MAX_FOLDS
    misses = np.empty(len(x))
    for fold in np.unique(folds):
        held = folds == fold
        offset, exponent, knots = _curve(x[~held], y[~held], count[~held], basis)
        misses[held] = offset + exponent * x[held] + np.interp(x[held], *knots) - y[held]
    offset, exponent, knots = _curve(x, y, count, basis)
    return Calibration(
        basis=basis,
        factor=float(np.exp(offset)),
        exponent=exponent,
        adjustments=tuple(map(tuple, np.exp(knots).T.tolist())),
        factor_only=not _spans_sizes(x, basis),
        heads=len(x),
        lightest_g=float(np.exp(y.min())),
        heaviest_g=float(np.exp(y.max())),
        well_weighed_g=_well_weighed_g(np.exp(y)),
        error_before=_mean_error(x - y, count) if basis is Basis.MODEL else None,
        error_after=_mean_error(misses, count),
        spread=float(np.sqrt(np.average(misses**2, weights=count))),
        mistyped=tuple(np.flatnonzero(~sound).tolist()),
    )


def _well_weighed_g(weights_g: np.ndarray) -> tuple[tuple[float, float], ...]:
    ordered_g = np.sort(weights_g).tolist()
    ranges_g: list[tuple[float, float]] = []
    for lightest_g, heaviest_g in zip(ordered_g, ordered_g[MIN_HEADS - 1 :], strict=False):
        low_g, high_g = heaviest_g / FAR_OUTSIDE_RATIO, lightest_g * FAR_OUTSIDE_RATIO
        if ranges_g and low_g <= ranges_g[-1][1]:
            ranges_g[-1] = ranges_g[-1][0], high_g
        elif low_g <= high_g:
            ranges_g.append((low_g, high_g))
    return tuple(ranges_g)


def _mean_error(log_errors: np.ndarray, count: np.ndarray) -> float:
    return float(np.average(np.abs(np.expm1(log_errors)), weights=count))


def _spans_sizes(x: np.ndarray, basis: Basis) -> bool:
    inner = np.sort(x)[1:-1]
    return len(inner) > 1 and bool(np.ptp(inner) * NATURAL_EXPONENT[basis] >= np.log(MIN_SPAN))


def _bounded(exponent: float, basis: Basis) -> float:
    natural = NATURAL_EXPONENT[basis]
    return float(np.clip(exponent, natural - EXPONENT_FREEDOM, natural + EXPONENT_FREEDOM))


def _curve(
    x: np.ndarray, y: np.ndarray, count: np.ndarray, basis: Basis
) -> tuple[float, float, np.ndarray]:
    """The line's offset and slope; and its adjustments, as a row of places over one of values."""
    exponent = NATURAL_EXPONENT[basis]
    if _spans_sizes(x, basis):
        exponent = _bounded(np.polyfit(x, y, 1, w=np.sqrt(count))[0], basis)
    offset = float(np.average(y - exponent * x, weights=count))

    # A Gaussian process for what the line misses, with one value at each knot.
    knots = np.linspace(x.min(), x.max() + 1e-6, _ADJUSTMENT_KNOTS)
    apart = NATURAL_EXPONENT[basis] * (knots[:, None] - knots) / _ADJUSTMENT_REACH
    prior = _ADJUSTMENT_SPREAD**2 * np.exp(-0.5 * apart**2)
    shares = np.maximum(1 - np.abs(x - knots[:, None]) / (knots[1] - knots[0]), 0)
    evidence = prior @ shares * count / _HEAD_SPREAD**2
    values = np.linalg.solve(
        np.eye(len(knots)) + evidence @ shares.T, evidence @ (y - offset - exponent * x)
    )
    return offset, exponent, np.array([knots, values])


def _sound(x: np.ndarray, y: np.ndarray, basis: Basis) -> np.ndarray:
    """Which heads agree with the median line, which one wrong weight cannot move far.

    Where enough heads of one size were weighed, the line passes through their own median.
    """
    exponent = NATURAL_EXPONENT[basis]
    if _spans_sizes(x, basis):
        exponents = exponent + np.linspace(-EXPONENT_FREEDOM, EXPONENT_FREEDOM, 41)
        levels = y - exponents[:, None] * x
        misses = np.abs(levels - np.median(levels, axis=1, keepdims=True))
        exponent = exponents[np.minimum(misses, np.log(MISTYPED_RATIO)).sum(axis=1).argmin()]
    levels = y - exponent * x
    alike = NATURAL_EXPONENT[basis] * np.abs(x[:, None] - x) < np.log(FAR_OUTSIDE_RATIO)
    usual = np.full(len(x), np.median(levels))
    for index in np.flatnonzero(alike.sum(axis=1) >= MIN_HEADS):
        local = np.median(levels[alike[index]])
        # A whole day's weights in the wrong unit agree with each other too.
        if abs(local - usual[index]) < 2 * np.log(MISTYPED_RATIO):
            usual[index] = local
    return np.abs(levels - usual) <= np.log(MISTYPED_RATIO)
