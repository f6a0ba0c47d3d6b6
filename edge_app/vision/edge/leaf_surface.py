"""The plants' pixels as points over the bench, each with the patch of bench that it shades."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_app.records.frame import Intrinsics

TALLEST_M = 0.6
_SHEET_SMOOTHING_M = 0.008
_POINTS_A_PLANT = 900


@dataclass(frozen=True, eq=False)
class LeafSurface:
    """One value a point. `plants` count from 0, and x and y from the spot beneath the camera.

    `silhouette_m2` is a point's area if its leaf were level. `plan_m2` allows for the slope: from
    the side, a head's near flank fills many pixels and its far flank few.
    """

    rows: np.ndarray
    columns: np.ndarray
    plants: np.ndarray
    x_m: np.ndarray
    y_m: np.ndarray
    height_m: np.ndarray
    silhouette_m2: np.ndarray
    plan_m2: np.ndarray


def leaf_surface(
    depth_m: np.ndarray,
    labels: np.ndarray,
    lens: Intrinsics,
    normal: tuple[float, float, float],
    distances_m: np.ndarray,
) -> LeafSurface:
    rows, columns, plants, pixels_each = _sample_pixels(labels, len(distances_m))
    down = np.array(normal, np.float32)
    sideways = np.cross([0, 1, 0], down) / np.hypot(down[0], down[2])
    axes = np.stack([sideways, np.cross(down, sideways), down]).astype(np.float32)
    rays = lens.rays(columns, rows)
    ray_x, ray_y, ray_down = (rays[:, 0] * x + rays[:, 1] * y + z for x, y, z in axes)
    bench_m = distances_m.astype(np.float32)[plants]

    # A leaf's edge may carry the depth of the floor behind it, or none.
    seen_m = depth_m[rows, columns]
    known = seen_m > 0
    height_m = np.clip(bench_m - seen_m * ray_down, 0, np.minimum(TALLEST_M, 0.8 * bench_m))
    typical_m = np.bincount(plants, height_m * known) / np.maximum(np.bincount(plants, known), 1)
    height_m = np.where(known, height_m, typical_m.astype(np.float32)[plants])

    # Slopes and places both come from one smooth sheet, so the patches tile without gaps.
    blur_px = _SHEET_SMOOTHING_M * lens.fx / float(np.median(distances_m))
    depths_m = (bench_m - height_m) / ray_down
    sheet_m = _sheet(labels.shape, rows, columns, depths_m, pixels_each, blur_px)
    z_m = sheet_m[rows, columns]
    tilt = down[2]
    for axis, focal_px in enumerate((lens.fx, lens.fy)):
        slope_m = cv2.Sobel(sheet_m, -1, 1 - axis, axis, ksize=1, scale=focal_px / 2)
        tilt = tilt + slope_m[rows, columns] / z_m * (rays[:, axis] * down[2] - down[axis])
    pixel_m2 = pixels_each * z_m**2 / np.float32(lens.fx * lens.fy)
    areas_m2 = pixel_m2 / ray_down, pixel_m2 * np.clip(tilt, 0.02, 6)
    return LeafSurface(rows, columns, plants, ray_x * z_m, ray_y * z_m, height_m, *areas_m2)


def _sheet(
    shape: tuple[int, ...],
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    blur_px: float,
) -> np.ndarray:
    """The values' weighted mean around each pixel near them."""
    sums = np.zeros((2, *shape), np.float32)
    sums[:, rows, columns] = values * weights, weights
    sigma_px = min(max(blur_px, 1.5), 12)
    size = (2 * round(2.5 * sigma_px) + 1,) * 2
    weighted, total = (cv2.GaussianBlur(layer, size, sigma_px) for layer in sums)
    return weighted / (total + np.float32(1e-9))


def _sample_pixels(
    labels: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and plant indices of enough pixels, and how many each one stands for."""
    coarse = labels[::2, ::2]
    large = np.bincount(coarse.ravel(), minlength=count + 1) > _POINTS_A_PLANT
    small = ~large
    large[0] = small[0] = False
    chosen = small.take(labels)
    chosen[::2, ::2] |= large.take(coarse)
    rows, columns = np.divmod(np.flatnonzero(chosen), labels.shape[1])
    numbers = labels[rows, columns]
    return rows, columns, numbers.astype(int) - 1, np.float32(1) + np.float32(3) * large[numbers]
