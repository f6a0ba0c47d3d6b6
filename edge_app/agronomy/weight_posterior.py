"""A crop's log weights, given its weighed heads and its pictures.

Each weighed head and each day's picture is evidence, with its own error. A day is judged by all
the heads, and by the pictures up to that day or up to the last weighing. So a new picture never
revises an earlier day.
"""

from collections.abc import Sequence

import numpy as np

from edge_app.agronomy.weight_prior import (
    Course,
    Head,
    SizeCurve,
    predecessors,
    same_pairs,
    seedling_share,
)

# Every spread is the deviation of a natural log, so 0.1 is about 10%.
# One head about the size curve, of which a part stays with the plant from weighing to weighing.
HEAD_SPREAD, _PLANT_SPREAD = 0.14, 0.10
_SEEDLING_HEAD_SPREAD = 0.2
# One day's picture of the average head.
_PICTURE_SPREAD = 0.04
# A head is mistyped if it is off by this ratio, and by this many deviations.
_MISTYPED_RATIO, _MISTYPED_DEVIATIONS = 2.0, 3.5

CURVE_KNOTS_G = np.geomspace(0.5, 2000, 21)


class Posterior:
    """The likely log weights of a crop, given its weighed heads and its pictures.

    The unknowns are the size curve at each head, each picture and each of its own knots, followed
    by the course. Each piece of evidence is a sum of unknowns: the heads first, then the pictures.
    """

    def __init__(self, curve: SizeCurve, course: Course, heads: Sequence[Head]) -> None:
        self.course, count, days = course, len(heads), len(course.days)
        head_sizes = curve.sizes([head.estimate for head in heads])
        sizes = np.concatenate([head_sizes, course.sizes, np.log(CURVE_KNOTS_G)])
        crops = [head.crop for head in heads] + [None] * (len(sizes) - count)
        self._mean = np.append(np.nan_to_num(sizes), course.mean)
        self._covariance = np.zeros((len(self._mean), len(self._mean)))
        self._covariance[: len(sizes), : len(sizes)] = curve.covariance(sizes, crops)
        self._covariance[len(sizes) :, len(sizes) :] = course.covariance
        at_heads, at_pictures, self._at_knots, self._weights, self._hidden = np.split(
            np.eye(len(self._mean)), np.cumsum([count, days, len(CURVE_KNOTS_G), days])
        )

        head_sums, offsets, last_weighed = self._head_sums(heads, at_heads)
        pictured = np.flatnonzero(np.isfinite(course.sizes))
        sums = np.vstack([head_sums, (at_pictures + self._hidden - self._weights)[pictured]])
        self.log_weights = np.log([head.weight_g for head in heads])
        misses = np.append(self.log_weights - offsets, np.zeros(len(pictured))) - sums @ self._mean
        across = sums @ self._covariance
        shared = across @ sums.T
        errors = _PICTURE_SPREAD**2 * np.eye(len(sums))
        errors[:count, :count] = _head_errors(heads, head_sizes)

        weighed = count + np.count_nonzero(pictured <= last_weighed)
        block = np.s_[:weighed, :weighed]
        self.kept, misses_without = _check_heads(
            shared[block], errors[block], misses[:weighed], count
        )
        self.log_weights_without = self.log_weights - misses_without
        used = np.append(self.kept, np.ones(len(pictured), bool))
        # With a Cholesky factor, the first rows give the posterior from the first evidence alone.
        lower = np.linalg.cholesky((shared + errors)[np.ix_(used, used)])
        whitened = np.linalg.solve(lower, np.column_stack([misses[used], across[used]]))
        self._surprises, self._gains = whitened[:, 0], whitened[:, 1:]
        known_on = np.maximum(np.arange(days), last_weighed)
        self._rows_by_day = self.kept.sum() + np.searchsorted(pictured, known_on, side="right")
        self._rows_weighed = weighed - count + self.kept.sum()

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the log weight at each knot of the size curve, and its deviation."""
        return self._given(self._at_knots, np.full(len(self._at_knots), self._rows_weighed))

    def day_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the average head's log weight on each day, and its deviation."""
        return self._given(self._weights, self._rows_by_day)

    def day_rates(self) -> np.ndarray:
        """Returns the growth in log weight a day, at the pace of the step up to each day."""
        steps = self._weights - predecessors(self._weights)
        usual = steps @ self._mean
        found = self._given(steps, self._rows_by_day)[0]
        paces = np.divide(found, usual, out=np.ones(len(usual)), where=usual > 0)
        return self.course.rates * np.clip(paces, 0, 2)

    def _given(self, sums: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gains = (sums @ self._gains.T) * (np.arange(len(self._gains)) < rows[:, None])
        variances = (sums @ self._covariance * sums).sum(axis=1) - (gains**2).sum(axis=1)
        return sums @ self._mean + gains @ self._surprises, np.sqrt(np.maximum(variances, 0))

    def _head_sums(
        self, heads: Sequence[Head], at_heads: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Returns each head's sum of unknowns, what is added to it, and the last day weighed."""
        sums, offsets, last_weighed = at_heads.copy(), np.zeros(len(heads)), -1
        for index, head in enumerate(heads):
            day = int(np.searchsorted(self.course.days, head.seen_day, side="right")) - 1
            if head.crop or day < 0:
                continue
            last_weighed, rate = max(last_weighed, day), self.course.rates[day]
            if head.estimate:
                sums[index] += self._hidden[day]
                offsets[index] = rate * (head.day - head.seen_day)
            else:
                sums[index] = self._weights[day]
                offsets[index] = np.log(head.share) + rate * (head.day - self.course.days[day])
        return sums, offsets, last_weighed


def _check_heads(
    shared: np.ndarray, errors: np.ndarray, misses: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns which heads are not mistyped, and how far each lies from what the others give.

    The first `count` rows are heads. The worst is dropped first, since it distorts the others.
    """
    precision, kept = np.linalg.inv(shared + errors), np.ones(count, bool)
    while True:
        pulls, sureness = precision @ misses, np.where(kept, precision.diagonal()[:count], 1)
        off = np.abs(pulls[:count]) / sureness
        deviations = np.where(kept & (off > np.log(_MISTYPED_RATIO)), off * sureness**0.5, 0)
        if deviations.max() <= _MISTYPED_DEVIATIONS:
            break
        worst = deviations.argmax()
        kept[worst] = False
        precision = precision - np.outer(precision[worst], precision[worst]) / sureness[worst]
    without = pulls - precision[:count] * (kept * pulls[:count] / sureness)[:, None]
    return kept, misses[:count] - (shared[:count] * without).sum(axis=1)


def _head_errors(heads: Sequence[Head], sizes: np.ndarray) -> np.ndarray:
    plants = [head.plant or index for index, head in enumerate(heads)]
    seedling = _SEEDLING_HEAD_SPREAD * np.nan_to_num(seedling_share(sizes))
    return _PLANT_SPREAD**2 * same_pairs(plants) + np.diag(
        HEAD_SPREAD**2 - _PLANT_SPREAD**2 + seedling**2
    )
