"""Laying one frame's plants over the known ones, allowing for a camera or raft that has moved.

Places are complex numbers, x + iy in pixels, so that a turn and a zoom are one multiplication.
"""

from dataclasses import dataclass

import numpy as np

from edge_app.tracking.similarity import similarity

REACH_PITCHES = 0.4
REACH_RADII = 3.0
# A wilted plant keeps more of its area than this; a seedling in a head's place has less.
MIN_AREA_RATIO = 0.4
MAX_AREA_RATIO = 2.5
MAX_AREA_GROWTH_PER_DAY = 0.35
# Silhouettes are compared only while they last. A crowded plant's area hides its growth.
SILHOUETTE_GROWTH = 1.7
SILHOUETTE_CROWDED_DAYS = 1.5
CROWDED_COVER = 0.3
CONVINCING_LIKENESS = 0.6
ABOVE_CHANCE = 0.2
MAX_TURN_AND_ZOOM = 0.15


@dataclass(frozen=True, eq=False)
class Layout:
    """Some plants' places, areas and silhouettes, a row each."""

    places_px: np.ndarray
    areas_px: np.ndarray
    silhouettes: np.ndarray

    def pitch_px(self) -> float:
        """The usual distance to the nearest plant that stands in another place."""
        gaps = np.abs(self.places_px[:, None] - self.places_px)
        gaps[gaps <= np.sqrt(self.areas_px / np.pi)[:, None] / 2] = np.inf
        return float(np.median(gaps.min(axis=1)))


@dataclass(frozen=True)
class Motion:
    """How the whole view moved: a place p is now at `rotation * p + shift_px`."""

    rotation: complex = 1
    shift_px: complex = 0

    def __call__(self, places_px: np.ndarray) -> np.ndarray:
        return self.rotation * places_px + self.shift_px


@dataclass(frozen=True, eq=False)
class Pairs:
    """Indices of the plants that may be the same, and the evidence for each pair.

    `likeness` is NaN where silhouettes say nothing; `chance_likeness` is what other plants reach.
    `strain` is the distance between the two as a share of the farthest allowed.
    """

    now: np.ndarray
    before: np.ndarray
    similarity: np.ndarray
    strain: np.ndarray
    chance_likeness: float
    motion: Motion

    def mean_likeness(self, at_least: int = 3) -> float | None:
        judged = self.similarity[~np.isnan(self.similarity)]
        return float(judged.mean()) if len(judged) >= at_least else None


class Pairing:
    """Pairs plants by place, size and silhouette. `days` is how long each known one was unseen."""

    def __init__(self, now: Layout, before: Layout, days: np.ndarray) -> None:
        self.now, self.before, self.days = now, before, days
        self.pitch_px = before.pitch_px()
        self.growth = now.areas_px[:, None] / before.areas_px
        self.similarity = similarity(now.silhouettes, before.silhouettes)
        radii_px = np.sqrt(np.maximum(now.areas_px[:, None], before.areas_px) / np.pi)
        most_growth = MAX_AREA_RATIO * np.exp(MAX_AREA_GROWTH_PER_DAY * days)
        self.plausible = (self.growth >= MIN_AREA_RATIO) & (self.growth <= most_growth)
        self.reach_px = np.minimum(REACH_PITCHES * self.pitch_px, REACH_RADII * radii_px)

    def best(self) -> Pairs:
        """The pairs in an unmoved view, unless silhouettes show that it moved."""
        best = self._settle(Motion())
        if (best.mean_likeness() or 0) >= CONVINCING_LIKENESS and self._most_paired(best):
            return best
        for shift_px in self._likely_shifts_px():
            moved = self._settle(Motion(shift_px=shift_px))
            # Plants that all look alike would fit any shift by a whole pitch.
            wanted = max(CONVINCING_LIKENESS, moved.chance_likeness + ABOVE_CHANCE)
            convincing = (moved.mean_likeness(at_least=4) or 0) >= wanted
            if convincing and self._most_paired(moved) and _support(moved) > _support(best):
                best = moved
        return best

    def size_agreement(self, pairs: Pairs) -> float:
        """The correlation of the pairs' sizes then and now; 1 if the sizes do not differ."""
        now, before = (
            np.log(self.now.areas_px[pairs.now]),
            np.log(self.before.areas_px[pairs.before]),
        )
        return float(np.corrcoef(now, before)[0, 1]) if min(np.ptp(now), np.ptp(before)) else 1.0

    def odd_growth(self, pairs: Pairs) -> np.ndarray:
        """How far each pair's growth lies from the usual, as a log ratio."""
        growth = np.log(self.growth[pairs.now, pairs.before])
        return np.abs(growth - np.median(growth)) if len(growth) else growth

    def _most_paired(self, pairs: Pairs) -> bool:
        return 2 * len(pairs.now) > min(self.growth.shape)

    def _likely_shifts_px(self) -> np.ndarray:
        """Where the plants that look most alike would put the view."""
        alike = np.where(self.plausible, np.nan_to_num(self.similarity), 0)
        twins = alike.argmax(axis=1)
        surest = np.argsort(-alike.max(axis=1))[:8]
        return self.now.places_px[surest] - self.before.places_px[twins[surest]]

    def _settle(self, motion: Motion) -> Pairs:
        for _ in range(3):
            now, before, _ = self._nearest(motion)
            motion = _fit_motion(self.before.places_px[before], self.now.places_px[now], motion)
        now, before, strain = self._nearest(motion)
        alike = self.similarity[np.ix_(now, before)]
        if not self._silhouettes_last(now, before):
            alike = np.full_like(alike, np.nan)
        others = alike[~np.eye(len(now), dtype=bool) & ~np.isnan(alike)]
        chance = float(others.mean()) if len(others) else 0.0
        return Pairs(now, before, alike.diagonal(), strain, chance, motion)

    def _nearest(self, motion: Motion) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        strain = np.abs(self.now.places_px[:, None] - motion(self.before.places_px)) / self.reach_px
        rows, columns = np.nonzero((strain <= 1) & self.plausible)
        cost = (
            strain[rows, columns]
            + np.abs(np.log(self.growth[rows, columns])) / (1 + self.days[columns])
            - np.nan_to_num(self.similarity[rows, columns]) / 2
        )
        chosen: dict[int, int] = {}
        taken = set()
        for index in np.argsort(cost):
            if rows[index] not in chosen and columns[index] not in taken:
                chosen[rows[index]] = columns[index]
                taken.add(columns[index])
        now, before = np.array(list(chosen), int), np.array(list(chosen.values()), int)
        return now, before, strain[now, before]

    def _silhouettes_last(self, now: np.ndarray, before: np.ndarray) -> bool:
        if not len(now) or np.median(self.growth[now, before]) > SILHOUETTE_GROWTH:
            return False
        crowded = np.median(self.now.areas_px[now]) > CROWDED_COVER * self.pitch_px**2
        return not crowded or bool(np.median(self.days[before]) <= SILHOUETTE_CROWDED_DAYS)


def _support(pairs: Pairs) -> float:
    return float(np.nan_to_num(pairs.similarity, nan=0.3).sum())


def _fit_motion(before_px: np.ndarray, now_px: np.ndarray, fallback: Motion) -> Motion:
    """Least squares; a few plants, or a wild fit, give a plain shift."""
    if len(now_px) < 3:
        return fallback
    old, new = before_px - before_px.mean(), now_px - now_px.mean()
    rotation = complex(np.vdot(old, new) / max(np.vdot(old, old).real, 1))
    if len(now_px) < 6 or abs(rotation - 1) > MAX_TURN_AND_ZOOM:
        rotation = 1
    return Motion(rotation, complex(now_px.mean() - rotation * before_px.mean()))
