"""What is expected of a crop's log weights before any head is weighed.

A size curve leads from a picture's estimate to grams: it is a power law of uncertain level and
exponent, with smooth departures, and crops of one variety share most of it. Without depth there
is also the crop's growth from day to day, of uncertain pace. The share of that growth which area
shows falls as the canopy closes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_app.agronomy.calibration import MIN_HEADS, Basis
from edge_app.agronomy.rough_weight import ANY_SITE

# Every spread is the deviation of a natural log, so 0.1 is about 10%.
# The uncalibrated model's average head at a new site, as with a variety left out of its training.
MODEL_SPREAD = 0.18

# The size curve's departures from a power law, how far in log weight one reaches, and how much one
# crop's curve differs from another's.
_BEND_SPREAD, _BEND_REACH, _CROP_SPREAD = 0.13, 1.0, 0.08
# Seedlings have a level of their own. On a scale, their wet plug may weigh as much as they do.
_SEEDLING_G, _SEEDLING_SPREAD, _PLUG_SPREAD = 7.0, 0.2, 0.8
_GROWN_G = 100.0
_UNKNOWN_SPREAD = 10.0

# Grams a day for a plant of one gram. This fits six Wageningen compartments.
_GAIN_OF_ONE_GRAM = 0.47
# The pace of growth against the usual one: over the whole crop, and from week to week.
_PACE_SPREAD, _WEEK_PACE_SPREAD, _WEEK_DAYS = 0.15, 0.45, 5.0
_DAY_GROWTH_SPREAD = 0.01
# The drift, in a day, of a closed canopy's areas.
_CLOSED_DRIFT = 0.12
# A larger step between two pictures is no growth: a thinning, or an arm in the picture.
_JUMP = 0.25
# The growth that a canopy had hidden by its first picture, if it was closed by then.
_HIDDEN_AT_START_SPREAD = 0.5
# Plants that drop below this share of their size for two pictures are new, or were cut back.
_REGROWN_SHARE = 1 / 3


@dataclass(frozen=True)
class _PowerLawPrior:
    factor: float
    exponent: float
    level_spread: float
    exponent_spread: float


_PRIORS = {
    Basis.MODEL: _PowerLawPrior(1.0, 1.0, MODEL_SPREAD, 0.08),
    Basis.AREA: _PowerLawPrior(ANY_SITE.factor, ANY_SITE.exponent, ANY_SITE.spread, 0.35),
    Basis.PIXELS: _PowerLawPrior(1.0, ANY_SITE.exponent, _UNKNOWN_SPREAD, 0.35),
}


@dataclass(frozen=True)
class Head:
    """A weighed head, and the `estimate` that the picture of `seen_day` gave it.

    In a closed canopy it has no estimate, and is taken to weigh `share` of the average head.
    `crop` is None for the crop that is being fitted.
    """

    weight_g: float
    estimate: float | None
    share: float = 1.0
    day: float = 0.0
    seen_day: float = 0.0
    plant: str | None = None
    crop: str | None = None


@dataclass(frozen=True)
class Picture:
    """The crop on one day. `estimate` is its average whole head's, if any head is whole."""

    day: float
    estimate: float | None
    cover: float
    closed: bool


class SizeCurve:
    """The prior of the size curve. A size is the log weight that the power law gives."""

    def __init__(self, basis: Basis, heads: Sequence[Head], pictures: Sequence[Picture]) -> None:
        self.basis, self.prior = basis, _PRIORS[basis]
        self.level, self.level_spread = np.log(self.prior.factor), self.prior.level_spread
        grown = [head for head in heads if head.weight_g > 2 * _SEEDLING_G]
        self.seedling_spread = _SEEDLING_SPREAD if len(grown) == len(heads) else _PLUG_SPREAD
        if len(grown) >= MIN_HEADS or basis is Basis.PIXELS:
            # The heads alone set the level, however far it lies from that of other sites.
            self.level_spread = _UNKNOWN_SPREAD
            pairs = [(h.weight_g, h.estimate or _shown(h, pictures)) for h in grown or heads]
            levels = [np.log(g / size**self.prior.exponent) for g, size in pairs if size]
            self.level = np.median(levels) if levels else self.level

    def sizes(self, estimates: Sequence[float | None]) -> np.ndarray:
        """Returns the log weight that the power law gives each estimate, or NaN without one."""
        return self.level + self.prior.exponent * np.log(np.array(estimates, float))

    def estimates(self, sizes: np.ndarray) -> np.ndarray:
        return np.exp((sizes - self.level) / self.prior.exponent)

    def covariance(self, sizes: np.ndarray, crops: Sequence[str | None]) -> np.ndarray:
        """Returns the size curve's covariance between points, with 0 where one has no size."""
        known, sizes = np.isfinite(sizes), np.nan_to_num(sizes)
        tilt = (sizes - np.log(_GROWN_G)) * self.prior.exponent_spread / self.prior.exponent
        seedling = self.seedling_spread * seedling_share(sizes)
        near = np.exp(-0.5 * ((sizes[:, None] - sizes) / _BEND_REACH) ** 2)
        return np.outer(known, known) * (
            self.level_spread**2
            + np.outer(tilt, tilt)
            + np.outer(seedling, seedling)
            + _BEND_SPREAD**2 * near
            + _CROP_SPREAD**2 * same_pairs(crops) * (1 + near)
        )


class Course:
    """The prior of the crop's growth, about a guess of its log weight on each day.

    `mean` and `covariance` are of the average head's log weight on each day, followed by the
    hidden growth up to each day: the part of the log weight that the size curve does not give.
    Both start afresh where seedlings take the place of heads.
    """

    def __init__(
        self, pictures: Sequence[Picture], curve: SizeCurve, guess: np.ndarray | None = None
    ) -> None:
        self.days = np.array([picture.day for picture in pictures])
        self.sizes = curve.sizes([picture.estimate for picture in pictures])
        if guess is None:
            guess = np.nan_to_num(self.sizes, nan=np.log(_GROWN_G))
        # Round heads begin to overlap at about half cover, and at full cover area shows nothing.
        hiding = np.array([picture.cover for picture in pictures]) ** 4
        first = _first_of_each_planting(pictures)
        before = np.maximum(np.arange(len(pictures)) - 1, first)
        gaps = self.days - self.days[before]
        hides, hid = (hiding + hiding[before]) / 2, np.maximum(hiding, hiding[before])
        growth, self.rates = _usual_growth(guess, gaps, hides)

        step = np.nan_to_num(self.sizes - self.sizes[before])
        jumps = np.maximum(np.abs(step - (1 - hides) * growth) - _JUMP - growth / 2, 0)
        weeks_apart = np.abs(self.days[:, None] - self.days) / _WEEK_DAYS
        steps = np.outer(growth, growth) * (
            _PACE_SPREAD**2 + _WEEK_PACE_SPREAD**2 * np.exp(-weeks_apart)
        ) + np.diag(_DAY_GROWTH_SPREAD**2 * gaps + ((1 - hid) * jumps) ** 2)
        # Heads that are set apart spread their leaves, and gain area without weight.
        drifts = hid**2 * (_CLOSED_DRIFT**2 * gaps + jumps**2 + (hid - hiding) ** 2)
        drifts[first] = (_HIDDEN_AT_START_SPREAD * hiding[first]) ** 2

        count, together = len(pictures), first[:, None] == first
        so_far = np.tri(count) * together
        sums = np.vstack([so_far, so_far * hides])
        self.mean, self.covariance = sums @ growth, sums @ steps @ sums.T
        self.mean[:count] += guess[first]
        self.covariance[:count, :count] += _UNKNOWN_SPREAD**2 * together
        self.covariance[count:, count:] += so_far * drifts @ so_far.T


def _first_of_each_planting(pictures: Sequence[Picture]) -> np.ndarray:
    """Returns, for each picture, the index of the first picture of the same planting."""
    estimates = np.array([picture.estimate for picture in pictures], float)
    # One picture alone may be of an arm, or of heads that were found in pieces.
    lasting = np.maximum(estimates, np.append(estimates[1:], np.nan))
    shrunk = lasting < _REGROWN_SHARE * predecessors(estimates)
    return np.maximum.accumulate(np.arange(len(pictures)) * shrunk)


def _usual_growth(
    log_weights: np.ndarray, gaps_days: np.ndarray, hides: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the growth in log weight up to each day, and its rate a day from then on.

    A head gains weight in step with the light that it catches, and so with the area that it shows.
    In a closed canopy that is the same gain each day.
    """
    growth, rates, hidden = np.zeros(len(gaps_days)), np.zeros(len(gaps_days)), 0.0
    for day, weight_g in enumerate(np.exp(log_weights)):
        growth[day] = 2 * np.log1p(rates[day - 1] * gaps_days[day] / 2)
        hidden = hidden + hides[day] * growth[day] if gaps_days[day] else 0.0
        shown_g = weight_g * np.exp(-hidden)
        rates[day] = _GAIN_OF_ONE_GRAM * shown_g ** (1 / ANY_SITE.exponent) / weight_g
    return growth, rates


def _shown(head: Head, pictures: Sequence[Picture]) -> float | None:
    """Returns the average head's estimate in the last picture that had one, up to the head's."""
    earlier = (each.estimate for each in reversed(pictures) if each.day <= head.seen_day)
    return next(filter(None, earlier), None)


def seedling_share(sizes: np.ndarray) -> np.ndarray:
    """Returns 1 for the smallest plants, falling to 0 for those well past the seedling stage."""
    return 1 / (1 + (np.exp(sizes) / _SEEDLING_G) ** 2)


def predecessors(values: np.ndarray) -> np.ndarray:
    """Returns each row's predecessor, with the first row as its own."""
    return np.concatenate([values[:1], values[:-1]])


def same_pairs(names: Sequence[object]) -> np.ndarray:
    """Returns a square matrix that is true where two of the names are equal."""
    numbers = {name: number for number, name in enumerate(names)}
    numbered = np.array([numbers[name] for name in names])
    return numbered[:, None] == numbered
