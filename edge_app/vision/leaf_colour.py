"""The colour of a plant's leaves, as the camera saw it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edge_app.records.frame_result import COLOUR_TRAITS, Mask

_MOST_PIXELS = 2500
# One plant at a time is slow, and a wide canopy all at once takes 20 MB.
_PLANTS_AT_ONCE = 32
# Deep shade between the leaves and glare on them have the light's colour.
_LIGHTNESS = (10, 95)
_LEAST_CHROMA = 5
# CIELAB hue angles. A RealSense shows healthy leaves as olive, down to about 100.
# Red takes in brown and purple, and blue is no leaf.
_HUES_DEG = {"green_share": (95, 200), "yellow_share": (70, 95), "red_share": (-60, 70)}

_ERODER = np.ones((3, 3), np.uint8)
_LEVELS = np.arange(256, dtype=np.float32) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
_LINEAR_BELOW = 0.008856
# From linear sRGB to XYZ, as shares of D65's white.
_TO_XYZ = np.array(
    [[0.43395, 0.37621, 0.18984], [0.21267, 0.71516, 0.07217], [0.01776, 0.10948, 0.87276]],
    np.float32,
)


def leaf_colours(colour: np.ndarray, masks: Sequence[Mask]) -> list[dict[str, float]]:
    """Returns each plant's mean CIELAB, and the shares of its coloured pixels.

    A plant of which no pixel can be read gets an empty dictionary.
    """
    return [
        traits
        for first in range(0, len(masks), _PLANTS_AT_ONCE)
        for traits in _colours(colour, masks[first : first + _PLANTS_AT_ONCE])
    ]


def _colours(colour: np.ndarray, masks: Sequence[Mask]) -> list[dict[str, float]]:
    samples = [_sampled(colour, mask) for mask in masks]
    firsts = np.cumsum([0, *map(len, samples[:-1])])
    lightness, a, b = lab = _to_lab(np.concatenate(samples))
    readable = (lightness > _LIGHTNESS[0]) & (lightness < _LIGHTNESS[1])
    coloured = readable & (a * a + b * b >= _LEAST_CHROMA**2)
    hues_deg = np.degrees(np.arctan2(b, a))
    hues_deg += np.float32(360) * (hues_deg < -60)
    hues = [coloured & (hues_deg >= low) & (hues_deg < high) for low, high in _HUES_DEG.values()]
    layers = np.vstack([readable, lab * readable, *hues])
    sums = np.add.reduceat(layers, firsts, axis=1).T.tolist()
    return [_traits(pixels, rest[:3], rest[3:]) for pixels, *rest in sums]


def _traits(pixels: float, lab_sums: list[float], hue_counts: list[float]) -> dict[str, float]:
    means = [round(total / pixels, 1) for total in lab_sums if pixels]
    shares = [round(count / sum(hue_counts), 3) for count in hue_counts if any(hue_counts)]
    return dict(zip(COLOUR_TRAITS, means + shares, strict=False))


def _sampled(colour: np.ndarray, mask: Mask) -> np.ndarray:
    """Take an even sample of a plant's pixels, without the rim, which mixes leaf and bench."""
    step = math.ceil(math.sqrt(mask.pixels.size / _MOST_PIXELS))
    sampled = mask.pixels[::step, ::step].astype(np.uint8)
    chosen = np.flatnonzero(cv2.erode(sampled, _ERODER, borderValue=0).view(bool))
    if not len(chosen):
        chosen = np.flatnonzero(sampled)
    if not len(chosen):
        # A black pixel stands for a plant that the sample misses, and is too dark to count.
        return np.zeros((1, 3), np.uint8)
    return colour[mask.window][::step, ::step].reshape(-1, 3).take(chosen, axis=0)


def _to_lab(pixels: np.ndarray) -> np.ndarray:
    """Convert to CIELAB. OpenCV's own first builds a table, which takes longer than a frame."""
    xyz = cv2.transform(cv2.LUT(pixels[None], _LINEAR), _TO_XYZ)[0].T.copy()
    # NumPy's cube root is three times as slow on most processors.
    roots = np.exp(np.log(np.maximum(xyz, _LINEAR_BELOW)) / 3)
    x, y, z = np.where(xyz > _LINEAR_BELOW, roots, 7.787 * xyz + 16 / 116)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
