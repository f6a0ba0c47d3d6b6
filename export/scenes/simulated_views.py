"""Canopy maps of one simulated plant from many viewpoints.

Nobody knows its weight, but it is the same in every view. A real plant cannot teach that, since
its cloud lacks the flanks that a view from the side would show.
"""

import cv2
import numpy as np

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import Seedling
from edge_app.camera.simulated.sensor import nearest_sample, smooth_noise
from edge_app.records.frame_result import TRAITS
from edge_app.vision.edge.canopy_maps import CanopyMaps, canopy_maps
from edge_app.vision.geometry.depth import complete_depth
from export.scenes.trait_views import MOST_OFF_AXIS_DEG

_VIEWS_A_RENDERING = 4
_BENCH_COLOUR = np.full(3, 222)


def simulated_views(
    count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Maps, their context, and log traits that are all NaN."""
    # Seeds below 1,000 are left for tests.
    seedling = Seedling(seed=int(rng.integers(1000, 2**31)), frill=rng.uniform(0, 1.2))
    age_days = rng.uniform(2, 34)
    canopies: list[CanopyMaps] = []
    while len(canopies) < count:
        m_per_px, distance_m = rng.uniform(0.0019, 0.004), rng.uniform(0.6, 1.8)
        side_px, tilt_deg = int(0.5 / m_per_px), MOST_OFF_AXIS_DEG * rng.random() ** 1.5
        view = View(side_px, side_px, distance_m, tilt_deg, focal_per_width=distance_m / 0.5)
        truth = render([seedling], age_days, view, int(rng.integers(2**31)))
        assert truth.frame.depth is not None
        depth_m = complete_depth(truth.frame.depth * np.float32(0.001)).depth_m
        bench = view.bench
        for _ in range(_VIEWS_A_RENDERING):
            seen = truth.frame.colour, depth_m, truth.labels
            if rng.random() < 0.25:
                sampled = rng.random(depth_m.shape) < (m_per_px / rng.uniform(0.007, 0.016)) ** 2
                source = nearest_sample(sampled)[:2]
                seen = seen[0][source], seen[1][source], seen[2][source]
            soft = cv2.GaussianBlur(seen[2].astype(np.float32), (0, 0), rng.uniform(0.7, 1.8))
            mask = soft > np.clip(
                rng.normal(0.5, 0.1) + 0.1 * smooth_noise(rng, soft.shape, 5), 0.1, 0.8
            )
            stand = view.intrinsics, bench.normal, np.array([bench.distance_m]), _BENCH_COLOUR
            canopies.append(canopy_maps(seen[0], seen[1], mask.astype(np.int32), *stand))
    maps = np.concatenate([canopy.maps for canopy in canopies[:count]], dtype=np.float16)
    context = np.concatenate([canopy.context for canopy in canopies[:count]])
    return maps, context, np.full((count, len(TRAITS)), np.nan, np.float32)
