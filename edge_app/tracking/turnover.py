"""Noticing from a crop's readings that it was harvested, or that seedlings took its place."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from edge_app.agronomy.figures import Reading
from edge_app.tracking.identity import has_lasted

# A few heads are often left behind, and a scrap of leaf may pass for a plant.
LEFTOVER_SHARE = 0.15
SEEDLING_SHARE = 0.35
USUAL_OVER = 9
# Once the grower has said that a crop was cut, plants that are smaller than this are others.
_OTHER_PLANTS_SHARE = 0.5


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


def last_with_heads(readings: Sequence[Reading]) -> int:
    """For a crop that is known to have been cut: the last reading that still shows its heads."""
    planted = [index for index, reading in enumerate(readings) if reading.plant_share]
    for count, index in enumerate(planted, 1):
        recent = [readings[each] for each in planted[max(count - USUAL_OVER, 0) : count]]
        most_left = LEFTOVER_SHARE * median(reading.seen for reading in recent)
        least_size = _OTHER_PLANTS_SHARE * median(r.plant_share or 0 for r in recent[-3:])
        later = (readings[each] for each in planted[count:])
        if all(r.seen <= most_left or (r.plant_share or 0) < least_size for r in later):
            return index
    return len(readings) - 1


def _lasted(days: Sequence[float], start: int) -> bool:
    return has_lasted(len(days) - start, days[-1] - days[start - 1])
