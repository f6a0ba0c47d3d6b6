"""Canopy maps: each plant as seen from straight above, on a metric grid over its bench.

The camera's height, lens and tilt drop out, and about 1 cm of smoothing makes a dense frame look
like the sparse clouds that the network learnt from.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_app.frame import Intrinsics
from edge_app.vision.results import Bench
from edge_app.vision.working_view import WorkingView

MAP_CELLS = 32
CHANNELS = ("cover", "height_m", "contact", "red", "green", "blue")
CONTEXT = ("cell_m", "silhouette_m2", "off_axis_tangent", "bench_red", "bench_green", "bench_blue")
FINEST_CELL_M = 0.006
SMOOTHING_M = 0.005
TALLEST_M = 0.6
CONTACT_REACH_PX = 3
_SPAN_IN_RADII_OF_GYRATION = 4.0
_TOP_BIAS_M = 0.03
_POINTS_A_PLANT = 1500


@dataclass(frozen=True, eq=False)
class CanopyMaps:
    """`maps` is plants x CHANNELS x cells x cells, and `context` is plants x CONTEXT.

    `cover` is 1 where leaves fill a cell, and more where the camera sees a flank too.
    `contact` marks where a neighbour touches, and so may hide leaves.
    """

    maps: np.ndarray
    context: np.ndarray

    @property
    def projected_areas_m2(self) -> np.ndarray:
        """From the side, a silhouette gains the near flank and a map loses the far one."""
        cell_m, silhouette_m2 = self.context.T[:2]
        mapped_m2 = np.minimum(self.maps[:, 0], 1).sum(axis=(1, 2)) * cell_m**2
        return (silhouette_m2 + mapped_m2) / 2


def canopy_maps(
    colour: np.ndarray,
    depth_m: np.ndarray,
    labels: np.ndarray,
    lens: Intrinsics,
    normal: tuple[float, float, float],
    distances_m: np.ndarray,
    light: np.ndarray,
) -> CanopyMaps:
    """Map plants 1 to n of `labels`, whose benches share a normal and lie at `distances_m`.

    `light` is the bench's colour.
    """
    count = len(distances_m)
    rows, columns, plants, pixels_each = _sample_pixels(labels, count)

    def plant_sums(values: np.ndarray) -> np.ndarray:
        return np.bincount(plants, values, count)

    down = np.array(normal, np.float32)
    sideways = np.cross([0, 1, 0], down) / np.hypot(down[0], down[2])
    axes = np.stack([sideways, np.cross(down, sideways), down]).astype(np.float32)
    ray_x, ray_y, ray_down = axes @ lens.rays(columns, rows).T
    bench_m, seen_m = distances_m.astype(np.float32)[plants], depth_m[rows, columns]
    # A leaf's edge may carry the depth of the floor behind it, or none.
    known = seen_m > 0
    height_m = np.clip(bench_m - seen_m * ray_down, 0, np.minimum(TALLEST_M, 0.8 * bench_m))
    typical_m = plant_sums(height_m * known) / np.maximum(plant_sums(known), 1)
    height_m = np.where(known, height_m, typical_m[plants]).astype(np.float32)
    z_m = (bench_m - height_m) / ray_down
    area_m2 = pixels_each * z_m**2 / (lens.fx * lens.fy * ray_down)

    silhouette_m2 = np.maximum(plant_sums(area_m2), 1e-9)
    x_m, y_m = ray_x * z_m, ray_y * z_m
    middle_x_m, middle_y_m = (plant_sums(area_m2 * axis) / silhouette_m2 for axis in (x_m, y_m))
    x_m, y_m = x_m - middle_x_m[plants], y_m - middle_y_m[plants]
    gyration_m = np.sqrt(plant_sums(area_m2 * (x_m**2 + y_m**2)) / silhouette_m2)
    cell_m = np.maximum(_SPAN_IN_RADII_OF_GYRATION * gyration_m / MAP_CELLS, FINEST_CELL_M)
    across, along = (
        np.clip(axis / cell_m[plants] + MAP_CELLS / 2, 0, MAP_CELLS - 1).astype(int)
        for axis in (x_m, y_m)
    )
    cells = (plants * MAP_CELLS + along) * MAP_CELLS + across

    def cell_sums(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(cells, values, count * MAP_CELLS**2)
        return sums.astype(np.float32).reshape(count, MAP_CELLS, MAP_CELLS)

    cover = cell_sums(area_m2) / np.square(cell_m, dtype=np.float32)[:, None, None]
    # Where the camera sees under a leaf, the top one is what a view from above would show.
    on_top = np.exp(height_m / _TOP_BIAS_M)
    scale = np.minimum(cover, 1) / np.maximum(cell_sums(on_top), 1e-9)
    values = height_m, in_contact(labels)[rows, columns], *(colour[rows, columns].T / 255)
    layers = [cover, np.minimum(cover, 1), *(cell_sums(on_top * value) * scale for value in values)]
    smoothed = _smoothed(np.stack(layers, axis=1), SMOOTHING_M / cell_m)
    maps = np.concatenate([smoothed[:, :1], smoothed[:, 2:] / (smoothed[:, 1:2] + 1e-3)], axis=1)

    off_axis = np.hypot(middle_x_m, middle_y_m) / (distances_m - typical_m)
    context = np.column_stack([cell_m, silhouette_m2, off_axis, np.tile(light / 255, (count, 1))])
    return CanopyMaps(maps, context.astype(np.float32))


def bench_colour(view: WorkingView, labels: np.ndarray, bench: Bench) -> np.ndarray:
    """The bare bench's 8-bit colour, which tells that of the light. Black when it is hidden."""
    assert view.depth is not None
    assert view.intrinsics is not None
    bare = view.depth.measured[::3, ::3] & (labels[::3, ::3] == 0)
    rows, columns = (3 * index[:: len(index) // 2000 + 1] for index in np.nonzero(bare))
    points_m = view.intrinsics.rays(columns, rows) * view.depth.depth_m[rows, columns, None]
    colours = view.colour[rows, columns][np.abs(bench.heights_m(points_m)) < 0.025]
    return np.median(colours, axis=0) if len(colours) else np.zeros(3)


def _sample_pixels(
    labels: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and plant indices of enough pixels, and how many each one stands for."""
    coarse = labels[::2, ::2]
    large = np.bincount(coarse.ravel(), minlength=count + 1) > _POINTS_A_PLANT
    small = ~large
    large[0] = small[0] = False
    chosen = small[labels]
    chosen[::2, ::2] |= large[coarse]
    rows, columns = np.nonzero(chosen)
    numbers = labels[rows, columns]
    return rows, columns, numbers.astype(int) - 1, np.float32(1) + np.float32(3) * large[numbers]


def in_contact(labels: np.ndarray) -> np.ndarray:
    """Where two plants are within reach."""
    numbers, reach = labels.astype(np.uint16), np.ones((2 * CONTACT_REACH_PX + 1,) * 2, np.uint8)
    # Subtracting 1 wraps the background round to the largest value, out of the minimum's way.
    return cv2.dilate(numbers, reach) - 1 != cv2.erode(numbers - 1, reach)


def _smoothed(maps: np.ndarray, sigma_cells: np.ndarray) -> np.ndarray:
    steps = np.arange(MAP_CELLS)
    sigma_cells = np.maximum(sigma_cells, 0.7)[:, None, None, None]
    blur = np.exp(-0.5 * np.minimum((steps[:, None] - steps) ** 2 / sigma_cells**2, 60))
    blur = (blur / blur.sum(axis=-1, keepdims=True)).astype(np.float32)
    return blur @ maps @ blur.swapaxes(-1, -2)
