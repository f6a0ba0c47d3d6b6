"""The picture that the finder's scenes are built up in."""

from dataclasses import dataclass

import numpy as np

SCENE_PX = 320


@dataclass(eq=False)
class Scene:
    """Colour as floats from 0 to 255, height above the bench, and the plants numbered from 1."""

    colour: np.ndarray
    height_m: np.ndarray
    labels: np.ndarray
    m_per_px: float


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
