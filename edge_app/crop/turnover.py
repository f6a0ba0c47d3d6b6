"""Noticing from a crop's readings that it was harvested, or that seedlings took its place."""

from collections.abc import Sequence

import numpy as np

from edge_app.crop.figures import Reading
from edge_app.crop.identity import has_lasted

# A few heads are often left behind, and a scrap of leaf may pass for a plant.
LEFTOVER_SHARE = 0.15
SEEDLING_SHARE = 0.35
USUAL_OVER = 9


def harvested_from(days: Sequence[float], readings: Sequence[Reading]) -> int | None:
    """The index from which the bench has stayed empty, once that has lasted."""
    for start in range(len(readings) - 1, 0, -1):
        usual = np.median([reading.seen for reading in readings[:start][-USUAL_OVER:]])
        if usual and all(reading.seen <= LEFTOVER_SHARE * usual for reading in readings[start:]):
            if start > 1 and readings[start - 1].seen <= LEFTOVER_SHARE * usual:
                continue
            return start if _lasted(days, start) else None
    return None


def replanted_from(days: Sequence[float], readings: Sequence[Reading]) -> int | None:
    """The index from which only much smaller plants have been seen, once that has lasted."""
    sized = [index for index, reading in enumerate(readings) if reading.plant_share]
    sizes = np.array([readings[index].plant_share for index in sized], float)
    largest_since = np.maximum.accumulate(sizes[::-1])[::-1]
    for start in range(1, len(sized)):
        if largest_since[start] < SEEDLING_SHARE * np.median(sizes[:start][-3:]):
            return sized[start] if _lasted([days[index] for index in sized], start) else None
    return None


def _lasted(days: Sequence[float], start: int) -> bool:
    return has_lasted(len(days) - start, days[-1] - days[start - 1])
