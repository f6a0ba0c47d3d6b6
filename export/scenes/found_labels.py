"""Replaces the true outlines of plants in a scene with those that the finder draws."""

import numpy as np

from edge_app.vision.finder.inference import Finder, find_plants
from edge_app.vision.geometry.working_view import WorkingView

_LEAST_OVERLAP = 0.5


def found_labels(
    view: WorkingView, finder: Finder, labels: np.ndarray, count: int
) -> np.ndarray | None:
    """Returns the finder's outlines of plants 1 to `count`, with its other finds numbered next.

    Returns None if it misses one of those plants.
    """
    found = find_plants(view, finder, ()).labels
    renumbered = np.where(found > 0, np.int32(count + 1), 0)
    for number in range(1, count + 1):
        known = labels == number
        own = found == np.bincount(found[known], minlength=1).argmax()
        if (own & known).sum() <= _LEAST_OVERLAP * (own | known).sum():
            return None
        renumbered[own] = number
    return renumbered
