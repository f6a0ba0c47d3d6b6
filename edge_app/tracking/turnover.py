"""Noticing from a crop's readings that it was harvested, or that seedlings took its place."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median

import numpy as np

from edge_app.records.crop import CropFigures, Reading
from edge_app.tracking.identity import has_lasted

# A few heads are often left behind, and a scrap of leaf may pass for a plant.
LEFTOVER_SHARE = 0.15
SEEDLING_SHARE = 0.35
USUAL_OVER = 9
# Once the grower has said that a crop was cut, plants that are smaller than this are others.
_OTHER_PLANTS_SHARE = 0.5


@dataclass(frozen=True)
class HarvestTimes:
    """The times of the last picture of its heads, the first of new plants, and the last of all."""

    heads_at: datetime
    new_plants_at: datetime | None
    newest_at: datetime


def harvested_from(days: Sequence[float], readings: Sequence[CropFigures]) -> int | None:
    """The index from which the bench has stayed empty, once that has lasted."""
    for start in range(len(readings) - 1, 0, -1):
        usual = np.median([reading.seen for reading in readings[:start][-USUAL_OVER:]])
        if usual and all(reading.seen <= LEFTOVER_SHARE * usual for reading in readings[start:]):
            if start > 1 and readings[start - 1].seen <= LEFTOVER_SHARE * usual:
                continue
            return start if _lasted(days, start) else None
    return None


def replanted_from(days: Sequence[float], readings: Sequence[CropFigures]) -> int | None:
    """The index from which only much smaller plants have been seen, once that has lasted."""
    sized = [index for index, reading in enumerate(readings) if reading.plant_share]
    sizes = np.array([readings[index].plant_share for index in sized], float)
    largest_since = np.maximum.accumulate(sizes[::-1])[::-1]
    for start in range(1, len(sized)):
        if largest_since[start] < SEEDLING_SHARE * np.median(sizes[:start][-3:]):
            return sized[start] if _lasted([days[index] for index in sized], start) else None
    return None


def last_with_heads(readings: Sequence[CropFigures]) -> int:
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


def merge_zones(readings: Sequence[Reading]) -> list[Reading]:
    """One a capture, oldest first. The fullest zone speaks for the size of the plants."""
    seen: Counter[datetime] = Counter()
    for reading in readings:
        seen[reading.captured_at] += reading.seen
    fullest = {each.captured_at: each for each in sorted(readings, key=lambda each: each.seen)}
    return [replace(fullest[at], seen=seen[at]) for at in sorted(seen)]


def harvest_times(
    series: Sequence[Reading], whole_at: datetime, heads: int, left: Mapping[datetime, int]
) -> HarvestTimes:
    """Of the `heads` that stood at `whole_at`, later captures show as many as are `left`."""
    heads_at = max((at for at, count in left.items() if 2 * count > heads), default=whole_at)
    seen = {reading.captured_at: reading.seen for reading in series}
    mostly_new = (at for at in seen if at > heads_at and seen[at] > 2 * left.get(at, 0))
    return HarvestTimes(heads_at, min(mostly_new, default=None), max([*seen, *left]))


def _lasted(days: Sequence[float], start: int) -> bool:
    return has_lasted(len(days) - start, days[-1] - days[start - 1])
