"""Fits a crop's calibration, with one Gaussian process over log weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_app.agronomy.calibration import MIN_HEADS, Basis, Calibration, CropDay
from edge_app.agronomy.weight_posterior import CURVE_KNOTS_G, Posterior
from edge_app.agronomy.weight_prior import Course, Head, Picture, SizeCurve

_ROUNDS, _FEW_HEADS = 3, 24
# The exponent is stated as fitted only if the weights span this ratio, without the two extremes.
_MIN_SPAN = 2.5
_FAR_OUTSIDE_RATIO = 2.0


@dataclass(frozen=True)
class Fit:
    """A fitted calibration, with its cross-validated estimates.

    `without_g` holds, for each head, the weight that the other heads gave it.
    """

    calibration: Calibration
    without_g: list[float]


def calibrate(
    estimates: Sequence[float], weights_g: Sequence[float], basis: Basis
) -> Calibration | None:
    """Fits the size curve alone, to heads of one crop."""
    fit = fit_weights(basis, list(map(Head, weights_g, estimates)))
    return fit.calibration if fit else None


def fit_weights(
    basis: Basis, heads: Sequence[Head], pictures: Sequence[Picture] = ()
) -> Fit | None:
    """Fits the model, with `pictures` oldest first. Returns None until MIN_HEADS heads agree."""
    if len(heads) < MIN_HEADS:
        return None
    curve = SizeCurve(basis, heads, pictures)
    posterior = Posterior(curve, _course_for(curve, heads, pictures), heads)
    if posterior.kept.sum() < MIN_HEADS:
        return None
    for index, head in enumerate(heads if len(heads) <= _FEW_HEADS else ()):
        # Among few, a head under a closed canopy also sways the growth that is expected.
        if head.estimate is None:
            course = _course_for(curve, [*heads[:index], *heads[index + 1 :]], pictures)
            without = Posterior(curve, course, heads).log_weights_without[index]
            posterior.log_weights_without[index] = without
    return _summarise(curve, posterior, heads, pictures)


def _course_for(curve: SizeCurve, heads: Sequence[Head], pictures: Sequence[Picture]) -> Course:
    """Returns the prior of the crop's growth, which depends on the weights that it leads to."""
    course = Course(pictures, curve)
    for _ in range(_ROUNDS if pictures else 0):
        course = Course(pictures, curve, Posterior(curve, course, heads).day_weights()[0])
    return course


def _summarise(
    curve: SizeCurve, posterior: Posterior, heads: Sequence[Head], pictures: Sequence[Picture]
) -> Fit:
    kept, basis = posterior.kept, curve.basis
    weights = posterior.log_weights[kept]
    misses = posterior.log_weights_without[kept] - weights
    knots, (at_knots, spreads) = np.log(CURVE_KNOTS_G), posterior.curve()
    log_estimates = np.log(curve.estimates(knots))

    # The power law that is stated is the chord of the size curve over the weighed heads.
    ends = np.interp([weights.min(), weights.max()], np.maximum.accumulate(at_knots), log_estimates)
    at_ends = np.interp(ends, log_estimates, at_knots)
    factor_only = np.ptp(np.sort(weights)[1:-1]) < np.log(_MIN_SPAN) or ends[0] == ends[1]
    exponent = curve.prior.exponent if factor_only else np.ptp(at_ends) / np.ptp(ends)
    level = np.mean(at_ends - exponent * ends)
    adjustments = np.exp([log_estimates, at_knots - level - exponent * log_estimates]).T

    day_weights, day_spreads = posterior.day_weights()
    hidden = day_weights - np.interp(posterior.course.sizes, knots, at_knots)
    days = [
        CropDay(
            day=round(picture.day, 5),
            weight_g=_rounded(weight_g),
            gain_g_per_day=_rounded(weight_g * rate),
            spread=_rounded(spread),
            factor=_rounded(factor),
            projected=picture.closed,
        )
        for picture, weight_g, rate, spread, factor in zip(
            pictures,
            np.exp(day_weights),
            posterior.day_rates(),
            day_spreads,
            np.exp(np.nan_to_num(hidden)),
            strict=True,
        )
    ]
    before = np.log([head.estimate or 1 for head in heads])[kept] - weights
    calibration = Calibration(
        basis=basis,
        factor=_rounded(np.exp(level)),
        exponent=_rounded(exponent),
        adjustments=[(_rounded(estimate), _rounded(ratio)) for estimate, ratio in adjustments],
        spreads=list(map(_rounded, spreads)),
        factor_only=bool(factor_only),
        heads=len(weights),
        lightest_g=_rounded(np.exp(weights.min())),
        heaviest_g=_rounded(np.exp(weights.max())),
        well_weighed_g=_well_weighed_g(np.exp(weights)),
        error_before=_mean_error(before) if basis is Basis.MODEL else None,
        error_after=_mean_error(misses),
        spread=round(float(np.sqrt(np.mean(misses**2))), 4),
        mistyped=tuple(np.flatnonzero(~kept).tolist()),
        days=days,
    )
    return Fit(calibration, np.exp(posterior.log_weights_without).tolist())


def _well_weighed_g(weights_g: np.ndarray) -> list[tuple[float, float]]:
    ordered_g = sorted(map(_rounded, weights_g))
    ranges_g: list[tuple[float, float]] = []
    for lightest_g, heaviest_g in zip(ordered_g, ordered_g[MIN_HEADS - 1 :], strict=False):
        low_g, high_g = heaviest_g / _FAR_OUTSIDE_RATIO, lightest_g * _FAR_OUTSIDE_RATIO
        if ranges_g and low_g <= ranges_g[-1][1]:
            ranges_g[-1] = ranges_g[-1][0], high_g
        elif low_g <= high_g:
            ranges_g.append((low_g, high_g))
    return ranges_g


def _mean_error(log_errors: np.ndarray) -> float:
    return round(float(np.abs(np.expm1(log_errors)).mean()), 4)


def _rounded(value: float) -> float:
    """Keeps five digits, so that the same evidence is stored alike on any day."""
    return float(f"{value:.5g}")
