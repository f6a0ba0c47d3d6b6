"""Moves a rough outline onto the fruit's edge, at the picture's full resolution."""

import cv2
import numpy as np

from edge_app.sections import shapes
from edge_app.sections.crop import Crop

_SIDE_PX = 448
_BAND_PX = 6


def trace_edge(colour: np.ndarray, rough: np.ndarray, neighbours: list[np.ndarray]) -> np.ndarray:
    """The line where the colour is halfway between the rim's and that of the tray beside it.

    Both are local, so a dark rim next to its own shadow is placed as well as a bright one.
    """
    crop = Crop.around(rough, _SIDE_PX)
    view = crop.cut(colour).astype(np.float32)
    chroma = _chroma(view)
    near = [
        other
        for other in neighbours
        if np.abs(other - crop.centre_px).max(axis=1).min() < crop.span_px / 2
    ]
    taken = crop.mask(near)
    clear = 1 - cv2.dilate(taken, shapes.disc(3))
    mask = crop.mask([rough])
    for _ in range(2):
        core = cv2.erode(mask, shapes.disc(_BAND_PX))
        reach = cv2.dilate(mask, shapes.disc(_BAND_PX))
        rim = _local_mean(view, cv2.erode(mask, shapes.disc(2)) - cv2.erode(core, shapes.disc(3)))
        tray = _local_mean(view, (cv2.dilate(reach, shapes.disc(3)) - reach) * clear)
        fruitlike = np.einsum("yxc,yxc->yx", view - (rim + tray) / 2, rim - tray) > 0
        # The dark well that a fruit sits in is nearer to the rim's colour than to the tray's.
        fruitlike &= chroma > 0.22 * _chroma(rim)
        mask = ((core | (reach & fruitlike)) & ~taken).astype(np.uint8)
        mask = (cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 2) > 0.5).astype(np.uint8)
    # Glare bites into the rim, and tags of skin hang from it.
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, shapes.disc(8))
    outline = shapes.largest_outline(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, shapes.disc(12)))
    if outline is None:
        return rough
    # A contour runs through the centres of the outermost pixels, half a pixel inside the edge.
    outward = outline - shapes.centroid(outline)
    outline += 0.5 * outward / np.linalg.norm(outward, axis=1, keepdims=True)
    return crop.to_picture(outline)


def _chroma(view: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(view)
    return np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)


def _local_mean(view: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Each place's mean of the nearby pixels in `where`, or of them all if none is near."""
    weighted = cv2.merge([*cv2.split(view * where[..., None]), where.astype(np.float32)])
    coarse = cv2.resize(weighted, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    sums = cv2.GaussianBlur(coarse, (0, 0), 2) + 1e-3 * coarse.mean(axis=(0, 1)) + 1e-9
    return cv2.resize(sums[..., :3] / sums[..., 3:], view.shape[1::-1]).astype(np.float32)
