"""Which plant in this frame is which known plant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from typing import Any

import numpy as np

from edge_app.vision.results import Plant

Memory = dict[str, Any]
"""What is remembered of a plant between captures. It is plain JSON."""


class Ending(str, Enum):
    """Why a plant's history ended."""

    REMOVED = "removed"
    REPLACED = "replaced"
    REARRANGED = "rearranged"


@dataclass(frozen=True)
class Matching:
    """`ids` and `memories` have one entry for each plant found; a new plant's id is None.

    `missed` holds the new memory of each known plant that was not found but stays open.
    `shift_px` is how far the whole view moved.
    """

    ids: tuple[str | None, ...]
    memories: tuple[Memory, ...]
    missed: dict[str, Memory]
    closed: dict[str, Ending]
    shift_px: tuple[float, float] = (0.0, 0.0)


def expected_centres_px(known: Mapping[str, Memory]) -> tuple[tuple[float, float], ...]:
    """Where plants should stand, for `Prior.centres_px`."""
    return tuple((m["centre_px"][0], m["centre_px"][1]) for m in known.values() if not m["misses"])


def match_plants(
    known: Mapping[str, Memory],
    found: Sequence[Plant],
    taken_at: datetime,
    frame_size_px: tuple[int, int],
) -> Matching:
    """Match a frame's plants to the open plants of its camera. Frames come in time order."""
    names = list(known)
    ids: list[str | None] = [None] * len(found)
    if names and found:
        before = np.array([known[name]["centre_px"] for name in names], float)
        now = np.array([plant.centre_px for plant in found], float)
        distances = np.linalg.norm(now[:, None] - before, axis=2)
        for index, nearest in enumerate(distances.argmin(axis=1)):
            mutual = distances[:, nearest].argmin() == index
            if mutual and distances[index, nearest] < found[index].mask.area_px ** 0.5:
                ids[index] = names[nearest]
    unseen = {n: {**known[n], "misses": known[n]["misses"] + 1} for n in names if n not in ids}
    return Matching(
        ids=tuple(ids),
        memories=tuple({"centre_px": list(plant.centre_px), "misses": 0} for plant in found),
        missed={name: memory for name, memory in unseen.items() if memory["misses"] < 3},
        closed={name: Ending.REMOVED for name, memory in unseen.items() if memory["misses"] >= 3},
    )
