"""Telling plants apart by their silhouettes.

Plants stand on a grid, so place alone cannot tell one raft from the next. The directions in which
a plant's leaves point can: they last until its area has grown by about two thirds.
"""

import numpy as np

from edge_app.records.frame_result import Mask

SECTORS = 24
# Smaller or rounder masks than these have a silhouette that is mostly noise.
MIN_AREA_PX = 300
MIN_RELIEF = 0.04


def silhouette(mask: Mask) -> np.ndarray:
    """How far the plant reaches in each direction, as a unit vector; zeros if it has no shape."""
    rows, columns = np.nonzero(mask.pixels)
    if len(rows) < MIN_AREA_PX:
        return np.zeros(SECTORS)
    turns = np.arctan2(rows - rows.mean(), columns - columns.mean()) / (2 * np.pi)
    sectors = np.floor(turns * SECTORS).astype(int) % SECTORS
    reach = np.sqrt(np.bincount(sectors, minlength=SECTORS) * SECTORS / len(rows))
    relief = reach - reach.mean()
    return relief / np.linalg.norm(relief) if relief.std() >= MIN_RELIEF else np.zeros(SECTORS)


def similarity(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Each silhouette's correlation with each earlier one; NaN where either has no shape."""
    shaped = np.outer(now.any(axis=1), before.any(axis=1))
    return np.where(shaped, now @ before.T, np.nan)
