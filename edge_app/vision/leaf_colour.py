"""The colour of a plant's leaves, as the camera saw it."""

import math

import cv2
import numpy as np

from edge_app.records.frame_result import COLOUR_TRAITS, Mask

_MOST_PIXELS = 2500
# Deep shade between the leaves and glare on them have the light's colour.
_LIGHTNESS = (10, 95)
_LEAST_CHROMA = 5
# CIELAB hue angles. A RealSense shows healthy leaves as olive, down to about 100.
# Red takes in brown and purple, and blue is no leaf.
_HUES_DEG = {"green_share": (95, 200), "yellow_share": (70, 95), "red_share": (-60, 70)}

_LEVELS = np.arange(256, dtype=np.float32) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
# From linear sRGB to XYZ, as shares of D65's white.
_TO_XYZ = np.array(
    [[0.43395, 0.37621, 0.18984], [0.21267, 0.71516, 0.07217], [0.01776, 0.10948, 0.87276]],
    np.float32,
)


def leaf_colour(colour: np.ndarray, mask: Mask) -> dict[str, float]:
    """Mean CIELAB, and the shares of the coloured pixels. Empty if no pixel can be read."""
    step = math.ceil(math.sqrt(mask.pixels.size / _MOST_PIXELS))
    sampled = mask.pixels[::step, ::step].astype(np.uint8)
    # The rim mixes leaf and bench.
    inner = cv2.erode(sampled, np.ones((3, 3), np.uint8), borderValue=0)
    lab = _to_lab(colour[mask.window][::step, ::step][(inner if inner.any() else sampled) > 0])
    lab = lab[:, (lab[0] > _LIGHTNESS[0]) & (lab[0] < _LIGHTNESS[1])]
    if not lab.size:
        return {}
    traits = dict(
        zip(COLOUR_TRAITS, (round(mean, 1) for mean in lab.mean(axis=1).tolist()), strict=False)
    )
    _, a, b = lab[:, np.hypot(lab[1], lab[2]) >= _LEAST_CHROMA]
    hues_deg = (np.degrees(np.arctan2(b, a)) + 60) % 360 - 60
    counts = {
        name: int(((hues_deg >= low) & (hues_deg < high)).sum())
        for name, (low, high) in _HUES_DEG.items()
    }
    total = sum(counts.values())
    return traits | {name: round(count / total, 3) for name, count in counts.items() if total}


def _to_lab(pixels: np.ndarray) -> np.ndarray:
    """OpenCV's own first builds a table, which takes longer than measuring a frame does."""
    xyz = np.einsum("ij,nj->in", _TO_XYZ, _LINEAR[pixels])
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
