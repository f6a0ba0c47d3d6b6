"""What each plant stands on.

That is the highest level that shows on opposite sides of the plants: the gutter and not the
floor below it, the raft and not the tank's rim above it.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_app.frame import Intrinsics
from edge_app.vision.depth import CompletedDepth
from edge_app.vision.finder import Finding
from edge_app.vision.plane import dominant_plane, levels_m, refined, tolerance_m
from edge_app.vision.results import Bench

# Stereo depth smears a plant's edge over the bench, so the ring starts a little way out.
RING_M = (0.015, 0.12)
LEAST_BARE_AREA_M2 = 0.003
LEAST_BARE_POINTS = 20
_MOST_POINTS = 5000


@dataclass(frozen=True, eq=False)
class Footing:
    """The bench in use, and how each plant stands on it.

    `seen` is False when the bench is hidden, and is only remembered. For each plant there is the
    distance to its own patch, whether it is on it, its leaves' median height, and its width.
    """

    bench: Bench
    seen: bool
    distances_m: np.ndarray
    on_bench: np.ndarray
    heights_m: np.ndarray
    widths_m: np.ndarray


@dataclass(frozen=True, eq=False)
class _Canopies:
    """For each plant: a point amid its leaves, and its width. NaN where it has no depth."""

    middles_m: np.ndarray
    widths_m: np.ndarray

    def could_stand_on(self, plane: Bench, lift_m: np.ndarray | float = 0.0) -> np.ndarray:
        heights_m = plane.heights_m(self.middles_m) - lift_m
        lowest_m = -0.02 - 3 * max(plane.noise_m, tolerance_m(plane.distance_m))
        return (heights_m > lowest_m) & (heights_m < 0.1 + 0.8 * self.widths_m + 3 * plane.noise_m)

    def footing(self, bench: Bench, seen: bool, lifts_m: np.ndarray) -> Footing:
        on_bench = self.could_stand_on(bench, lifts_m)
        heights_m = bench.heights_m(self.middles_m) - lifts_m
        return Footing(bench, seen, bench.distance_m - lifts_m, on_bench, heights_m, self.widths_m)


@dataclass(frozen=True, eq=False)
class _Ring:
    """Measured points on no plant, each with the index of the plant nearest to it."""

    points_m: np.ndarray
    plants: np.ndarray
    area_each_m2: float


def find_footing(
    depth: CompletedDepth, lens: Intrinsics, finding: Finding, remembered: Bench | None
) -> Footing | None:
    """None when the bench is neither seen nor remembered."""
    canopies = _canopies(depth, lens, finding)
    ring = _ring(depth, lens, finding.labels)
    seen = _seen_footing(ring, canopies, need_surround=remembered is not None)
    if seen is not None or remembered is None:
        return seen
    return canopies.footing(remembered, False, np.zeros(len(finding.windows)))


def _seen_footing(ring: _Ring, canopies: _Canopies, need_surround: bool) -> Footing | None:
    if len(ring.points_m) < LEAST_BARE_POINTS:
        return None
    plane = dominant_plane(ring.points_m)
    count = len(canopies.widths_m)
    if count == 0:
        return canopies.footing(plane, True, np.zeros(0))

    thickness_m = max(tolerance_m(plane.distance_m), 1.5 * plane.noise_m)
    heights_m = plane.heights_m(ring.points_m)
    lifts_m = levels_m(heights_m, thickness_m)
    members = np.abs(heights_m - lifts_m[:, None]) < 1.5 * thickness_m
    canopy_m2 = np.nan_to_num(canopies.widths_m**2)
    least_area_m2 = max(LEAST_BARE_AREA_M2, 0.01 * canopy_m2.sum())
    plausible = canopies.could_stand_on(plane, lifts_m[:, None])
    plausible &= members.sum(axis=1, keepdims=True) * ring.area_each_m2 >= least_area_m2
    # A fringe of missed leaf tips surrounds a plant too, so a level that is not well beneath the
    # plant must fill more of its ring.
    clearances_m = plane.heights_m(canopies.middles_m) - lifts_m[:, None] + thickness_m
    least_shares = np.interp(clearances_m / canopies.widths_m, (0.15, 0.35), (0.4, 0.08))
    shares = np.array([_surrounding_shares(ring, member, canopies) for member in members])
    surrounds = plausible & (shares > least_shares)

    own_levels, has_own = surrounds.argmax(axis=0), surrounds.any(axis=0)
    votes = np.bincount(own_levels, has_own * canopy_m2, len(lifts_m))
    if votes.max() <= 0.15 * canopy_m2.sum():
        # Only the bench's margin shows. That is better than nothing, but worse than memory.
        votes = members.sum(axis=1) * (plausible @ canopy_m2 > 0.5 * canopy_m2.sum())
        if need_surround or not votes.any():
            return None
    main = votes.argmax()
    bench = refined(replace(plane, distance_m=plane.distance_m - lifts_m[main]), ring.points_m)

    on_higher_tier = has_own & (own_levels < main) & ~surrounds[main]
    plant_lifts_m = np.where(on_higher_tier, lifts_m[own_levels] - lifts_m[main], 0)
    errors_m = bench.heights_m(ring.points_m) - plant_lifts_m[ring.plants]
    close = np.abs(errors_m) < max(3 * bench.noise_m, 0.005)
    # A plant with few points beside it leans on the whole plane.
    nearby = np.bincount(ring.plants, close, count) + 10
    plant_lifts_m += np.bincount(ring.plants, errors_m * close, count) / nearby
    return canopies.footing(bench, True, plant_lifts_m)


def _surrounding_shares(ring: _Ring, member: np.ndarray, canopies: _Canopies) -> np.ndarray:
    """For each plant: the share of its ring that these points fill, or 0 if all on one side."""
    count, plants = len(canopies.widths_m), ring.plants[member]
    middles_m, points_m = canopies.middles_m[plants], ring.points_m[member]
    away = points_m[:, :2] / points_m[:, 2:] - middles_m[:, :2] / middles_m[:, 2:]
    bearings = np.arctan2(away[:, 1], away[:, 0])
    lean = np.hypot(*(np.bincount(plants, part(bearings), count) for part in (np.cos, np.sin)))
    points = np.bincount(plants, minlength=count)
    shares = points / np.maximum(np.bincount(ring.plants, minlength=count), 1)
    return shares * (points >= 3) * (lean < 0.8 * points)


def _canopies(depth: CompletedDepth, lens: Intrinsics, finding: Finding) -> _Canopies:
    places = np.full((len(finding.windows), 4), np.nan)
    for index, (rows, columns) in enumerate(finding.windows):
        depths_m = depth.depth_m[rows, columns][finding.labels[rows, columns] == index + 1]
        known_m = depths_m[depths_m > 0]
        if 2 * len(known_m) > len(depths_m):
            middle_px = (columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2
            median_m = np.partition(known_m, len(known_m) // 2)[len(known_m) // 2]
            places[index] = *middle_px, median_m, 2 * np.sqrt(len(depths_m) / np.pi)
    x_px, y_px, depths_m, widths_px = places.T
    return _Canopies(lens.rays(x_px, y_px) * depths_m[:, None], widths_px * depths_m / lens.fx)


def _ring(depth: CompletedDepth, lens: Intrinsics, labels: np.ndarray) -> _Ring:
    measured_count = np.count_nonzero(depth.measured)
    if measured_count == 0:
        return _Ring(np.zeros((0, 3)), np.zeros(0, int), 0.0)
    step = 2 if measured_count > 4 * _MOST_POINTS else 1
    labels, depth_m = labels[::step, ::step], depth.depth_m[::step, ::step]
    bare, owners = depth_m > 0, np.zeros(labels.shape, int)
    pixel_m = float(np.median(depth_m[bare][::16])) / lens.fx * step
    if labels.any():
        distance_px, nearest = cv2.distanceTransformWithLabels(
            (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        owners = labels[labels > 0][nearest - 1] - 1
        bare &= (distance_px > RING_M[0] / pixel_m + 0.5) & (distance_px < RING_M[1] / pixel_m)
    rows, columns = np.nonzero(bare & depth.measured[::step, ::step])
    if len(rows) > _MOST_POINTS:
        kept = np.random.default_rng(0).choice(len(rows), _MOST_POINTS, replace=False)
        rows, columns = rows[kept], columns[kept]
    points_m = lens.rays(columns * step, rows * step) * depth_m[rows, columns, None]
    area_m2 = np.count_nonzero(bare) * pixel_m**2
    return _Ring(points_m, owners[rows, columns], area_m2 / max(len(rows), 1))
