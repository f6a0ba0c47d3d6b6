"""What each plant stands on.

That is the highest level that shows on opposite sides of the plants: the gutter and not the
floor below it, the raft and not the tank's rim above it.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_app.records.frame import Intrinsics
from edge_app.records.frame_result import Bench
from edge_app.vision.finder.instances import InstanceMasks
from edge_app.vision.geometry.depth import CompletedDepth
from edge_app.vision.geometry.plane import bent, dominant_plane, levels_m, refined, tolerance_m
from edge_app.vision.intervals import QUIET_BENCH_M

# Stereo depth smears a plant's edge over the bench, so the ring starts a little way out.
RING_M = (0.015, 0.12)
LEAST_BARE_AREA_M2 = 0.003
LEAST_BARE_POINTS = 20
_MOST_POINTS = 5000
_BLUR_A_NOISE = 2
# In noisy depth, a remembered bench beats a new fit above the first cover, and the crop's own
# tilt beats that of any noisy fit above the second.
_MOST_COVER_IN_NOISE, _MOST_COVER_FOR_TILT = 0.25, 0.4


@dataclass(frozen=True, eq=False)
class BenchFit:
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

    def lifts_m(self, bench: Bench) -> np.ndarray:
        return np.nan_to_num(bench.lifts_m(self.middles_m))

    def bench_fit(self, bench: Bench, seen: bool, lifts_m: np.ndarray) -> BenchFit:
        on_bench = self.could_stand_on(bench, lifts_m)
        heights_m = bench.heights_m(self.middles_m) - lifts_m
        return BenchFit(bench, seen, bench.distance_m - lifts_m, on_bench, heights_m, self.widths_m)


@dataclass(frozen=True, eq=False)
class _Ring:
    """Measured points on no plant, each with the index of the plant nearest to it."""

    points_m: np.ndarray
    plants: np.ndarray
    area_m2: float


def fit_bench(
    depth: CompletedDepth, lens: Intrinsics, masks: InstanceMasks, remembered: Bench | None
) -> BenchFit | None:
    """Fits the bench under the plants. Returns None if it is neither seen nor remembered."""
    canopies = _canopies(depth, lens, masks)
    ring = _ring(depth, lens, masks.labels)
    seen = _fit_visible_bench(ring, canopies, remembered)
    if seen is not None and seen.bench.noise_m > QUIET_BENCH_M:
        # Depth that is this noisy is blurred too, and fills the gaps between heads.
        noise_m = seen.bench.noise_m
        clear = _ring(depth, lens, masks.labels, _BLUR_A_NOISE * noise_m)
        if remembered and remembered.noise_m and masks.cover > _MOST_COVER_IN_NOISE:
            if remembered.noise_m > QUIET_BENCH_M and masks.cover > _MOST_COVER_FOR_TILT:
                known = canopies.bench_fit(remembered, False, canopies.lifts_m(remembered))
                remembered = _parallel_to_crop(known, canopies)
            remembered, seen = _levelled(remembered, clear, noise_m), None
        elif not remembered and masks.cover > _MOST_COVER_FOR_TILT:
            bench = _levelled(_parallel_to_crop(seen, canopies), clear, noise_m)
            seen = canopies.bench_fit(bench, True, canopies.lifts_m(bench))
        elif better := _fit_visible_bench(clear, canopies, remembered):
            seen = replace(better, bench=replace(better.bench, noise_m=noise_m))
        elif remembered:
            seen = None
    if seen is not None or remembered is None:
        return seen
    return canopies.bench_fit(remembered, False, canopies.lifts_m(remembered))


def _parallel_to_crop(blurred: BenchFit, canopies: _Canopies) -> Bench:
    """Tilt a bench as its crop lies. Blurred gaps say less about that than the heads' tops do."""
    bench, standing = blurred.bench, blurred.on_bench
    if not standing.any():
        return bench
    widths_m = canopies.widths_m[standing]
    height_a_width = np.median(blurred.heights_m[standing] / widths_m)
    feet_m = canopies.middles_m[standing] + height_a_width * np.outer(widths_m, bench.normal)
    return replace(refined(bench, feet_m), noise_m=bench.noise_m)


def _levelled(remembered: Bench, ring: _Ring, noise_m: float) -> Bench:
    """Blurred gaps would tilt a new fit, but can still say how far a raft has risen or sunk."""
    misses_m = remembered.heights_m(ring.points_m) - remembered.lifts_m(ring.points_m)
    risen_m = float(np.median(misses_m)) if len(misses_m) >= LEAST_BARE_POINTS else 0.0
    risen_m = risen_m if abs(risen_m) < _BLUR_A_NOISE * noise_m else 0.0
    return replace(remembered, distance_m=remembered.distance_m - risen_m, noise_m=noise_m)


def _fit_visible_bench(
    ring: _Ring, canopies: _Canopies, remembered: Bench | None
) -> BenchFit | None:
    if len(ring.points_m) < LEAST_BARE_POINTS:
        return None
    plane = dominant_plane(ring.points_m)
    count = len(canopies.widths_m)
    if count == 0:
        return canopies.bench_fit(bent(plane, ring.points_m, ring.area_m2, None), True, np.zeros(0))

    thickness_m = max(tolerance_m(plane.distance_m), 1.5 * plane.noise_m)
    heights_m = plane.heights_m(ring.points_m)
    lifts_m = levels_m(heights_m, thickness_m)
    members = np.abs(heights_m - lifts_m[:, None]) < 1.5 * thickness_m
    canopy_m2 = np.nan_to_num(canopies.widths_m**2)
    least_area_m2 = max(LEAST_BARE_AREA_M2, 0.01 * canopy_m2.sum())
    plausible = canopies.could_stand_on(plane, lifts_m[:, None])
    plausible &= members.mean(axis=1, keepdims=True) * ring.area_m2 >= least_area_m2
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
        if remembered or not votes.any():
            return None
    main = votes.argmax()
    bench = refined(replace(plane, distance_m=plane.distance_m - lifts_m[main]), ring.points_m)
    bench = bent(bench, ring.points_m, ring.area_m2, remembered)

    on_higher_tier = has_own & (own_levels < main) & ~surrounds[main]
    tier_m = lifts_m[own_levels] - lifts_m[main]
    plant_lifts_m = np.where(on_higher_tier, tier_m, canopies.lifts_m(bench))
    beneath_m = np.where(
        on_higher_tier[ring.plants], tier_m[ring.plants], bench.lifts_m(ring.points_m)
    )
    errors_m = bench.heights_m(ring.points_m) - beneath_m
    close = np.abs(errors_m) < max(3 * bench.noise_m, 0.005)
    # A plant leans on the whole bench where the points beside it are few, or noisy.
    nearby = (
        np.bincount(ring.plants, close, count) + 10 * max(bench.noise_m / QUIET_BENCH_M, 1) ** 4
    )
    plant_lifts_m += np.bincount(ring.plants, errors_m * close, count) / nearby
    return canopies.bench_fit(bench, True, plant_lifts_m)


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


def _canopies(depth: CompletedDepth, lens: Intrinsics, masks: InstanceMasks) -> _Canopies:
    places = np.full((len(masks.windows), 4), np.nan)
    for index, (rows, columns) in enumerate(masks.windows):
        depths_m = depth.depth_m[rows, columns][masks.labels[rows, columns] == index + 1]
        known_m = depths_m[depths_m > 0]
        if 2 * len(known_m) > len(depths_m):
            middle_px = (columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2
            median_m = np.partition(known_m, len(known_m) // 2)[len(known_m) // 2]
            places[index] = *middle_px, median_m, 2 * np.sqrt(len(depths_m) / np.pi)
    x_px, y_px, depths_m, widths_px = places.T
    return _Canopies(lens.rays(x_px, y_px) * depths_m[:, None], widths_px * depths_m / lens.fx)


def _ring(depth: CompletedDepth, lens: Intrinsics, labels: np.ndarray, blur_m: float = 0) -> _Ring:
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
        inner_px, outer_px = (np.array(RING_M) + blur_m) / pixel_m
        bare &= (distance_px > inner_px + 0.5) & (distance_px < outer_px)
    if blur_m:
        # The bench's own edge is blurred into the floor just as far.
        reach = np.ones((2 * round(blur_m / pixel_m) + 1,) * 2, np.uint8)
        bare &= cv2.dilate(depth_m, reach) - depth_m < 2 * blur_m
    rows, columns = np.nonzero(bare & depth.measured[::step, ::step])
    if len(rows) > _MOST_POINTS:
        kept = np.random.default_rng(0).choice(len(rows), _MOST_POINTS, replace=False)
        rows, columns = rows[kept], columns[kept]
    points_m = lens.rays(columns * step, rows * step) * depth_m[rows, columns, None]
    area_m2 = np.count_nonzero(bare) * pixel_m**2
    return _Ring(points_m, owners[rows, columns], area_m2)
