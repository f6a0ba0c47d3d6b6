"""Correcting the station's weights with heads weighed on a scale.

A correction is a power law from an estimate to grams. The estimate is the model's weight or, for
a camera without depth, the plant's projected area.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from edge_app.crop.forecast import Z_90

MIN_HEADS = 3
# The exponent is fitted only if the weights span this ratio, not counting the two extremes.
MIN_SPAN = 2.5
EXPONENT_FREEDOM = 0.5
MISTYPED_RATIO = 2.2
FAR_OUTSIDE_RATIO = 2.0
# Leaving one out at a time costs a fit a head; beyond this many, heads are left out in groups.
MAX_FOLDS = 20

# Flags that a calibration gives a measurement.
OUTSIDE_WEIGHED_RANGE = "outside_weighed_range"
WEIGHT_FROM_AREA = "weight_from_area"


class Basis(str, Enum):
    MODEL = "model"
    AREA = "area"


# A head that keeps its shape weighs as its area to the power 1.5.
NATURAL_EXPONENT = {Basis.MODEL: 1.0, Basis.AREA: 1.5}


@dataclass(frozen=True)
class Calibration:
    """grams = factor · estimate^exponent.

    The errors are mean absolute shares of the true weight; `error_after` is cross-validated, and
    `error_before` is None where there was no weight before. `spread` is the deviation of the
    cross-validated log errors. `mistyped` holds the indices of the heads that were left out.
    """

    basis: Basis
    factor: float
    exponent: float
    factor_only: bool
    heads: int
    lightest_g: float
    heaviest_g: float
    error_before: float | None
    error_after: float
    spread: float
    mistyped: tuple[int, ...]

    @property
    def helps(self) -> bool:
        return self.error_before is None or self.error_after < self.error_before

    def weight_g(self, estimate: float) -> float:
        return self.factor * max(estimate, 0.0) ** self.exponent

    def far_outside(self, weight_g: float) -> bool:
        ratio = FAR_OUTSIDE_RATIO
        return not self.lightest_g / ratio <= weight_g <= self.heaviest_g * ratio

    def interval_g(self, weight_g: float) -> tuple[float, float]:
        """The 90% interval, which widens with the distance from the weighed heads."""
        weight_g = max(weight_g, 1e-3)
        beyond = np.log(weight_g / np.clip(weight_g, self.lightest_g, self.heaviest_g))
        # Few heads understate their own scatter.
        spread = np.hypot(max(self.spread, 0.08) * (1 + 2 / self.heads), 0.2 * beyond)
        reach = float(np.exp(Z_90 * spread))
        return weight_g / reach, weight_g * reach


def calibrate(
    estimates: Sequence[float], weights_g: Sequence[float], basis: Basis
) -> Calibration | None:
    """Fit a correction to positive pairs. Returns None until MIN_HEADS of them agree."""
    if len(estimates) < MIN_HEADS:
        return None
    x, y = np.log(estimates), np.log(weights_g)
    sound = _sound(x, y, basis)
    if sound.sum() < MIN_HEADS:
        return None
    x, y = x[sound], y[sound]
    offset, exponent = _line(x, y, basis)
    folds = np.arange(len(x)) % MAX_FOLDS
    misses = np.empty(len(x))
    for fold in np.unique(folds):
        held = folds == fold
        fold_offset, fold_exponent = _line(x[~held], y[~held], basis)
        misses[held] = fold_offset + fold_exponent * x[held] - y[held]
    return Calibration(
        basis=basis,
        factor=float(np.exp(offset)),
        exponent=exponent,
        factor_only=not _spans_sizes(x, basis),
        heads=len(x),
        lightest_g=float(np.exp(y.min())),
        heaviest_g=float(np.exp(y.max())),
        error_before=_mean_error(x - y) if basis is Basis.MODEL else None,
        error_after=_mean_error(misses),
        spread=float(np.sqrt(np.mean(misses**2))),
        mistyped=tuple(np.flatnonzero(~sound).tolist()),
    )


def _mean_error(log_errors: np.ndarray) -> float:
    return float(np.abs(np.expm1(log_errors)).mean())


def _spans_sizes(x: np.ndarray, basis: Basis) -> bool:
    inner = np.sort(x)[1:-1]
    return len(inner) > 1 and bool(np.ptp(inner) * NATURAL_EXPONENT[basis] >= np.log(MIN_SPAN))


def _bounded(exponent: float, basis: Basis) -> float:
    natural = NATURAL_EXPONENT[basis]
    return float(np.clip(exponent, natural - EXPONENT_FREEDOM, natural + EXPONENT_FREEDOM))


def _line(x: np.ndarray, y: np.ndarray, basis: Basis) -> tuple[float, float]:
    exponent = NATURAL_EXPONENT[basis]
    if _spans_sizes(x, basis):
        exponent = _bounded(np.polyfit(x, y, 1)[0], basis)
    return float(np.mean(y - exponent * x)), exponent


def _sound(x: np.ndarray, y: np.ndarray, basis: Basis) -> np.ndarray:
    """Which heads agree with the median line, which one wrong weight cannot move far."""
    exponent = NATURAL_EXPONENT[basis]
    if _spans_sizes(x, basis):
        exponents = exponent + np.linspace(-EXPONENT_FREEDOM, EXPONENT_FREEDOM, 41)
        levels = y - exponents[:, None] * x
        misses = np.abs(levels - np.median(levels, axis=1, keepdims=True))
        exponent = exponents[np.minimum(misses, np.log(MISTYPED_RATIO)).sum(axis=1).argmin()]
    misses = np.abs(y - exponent * x - np.median(y - exponent * x))
    return misses <= np.log(MISTYPED_RATIO)
