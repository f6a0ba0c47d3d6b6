"""One section as training sees it, whether photographed or drawn."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Example:
    """A square RGB crop and its masks of 0 and 1.

    `structure` is the locules of a transverse section or the stem scar of a longitudinal one,
    and None where nobody outlined them. `stem_half` is None where the axis is unknown.
    Of something that is no `cut_face`, nothing else is known.
    """

    colour: np.ndarray
    fruit: np.ndarray
    longitudinal: bool
    structure: np.ndarray | None
    stem_half: np.ndarray | None = None
    cut_face: bool = True
