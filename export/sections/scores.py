"""Scores a model on labelled sections, through the code that the bench itself runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge_app.sections.vision.patch import Patch
from edge_app.sections.vision.tissue import Tissue
from export.sections.labelme import LabelledSection

_SIDE_PX = 512


@dataclass(frozen=True)
class Score:
    """One section. Counts are of locules or scars, and the rest of their pixels."""

    name: str
    longitudinal: bool
    kind_right: bool
    axis_error_deg: float | None
    true_count: int | None
    count: int
    hit: int
    false: int
    missed: int


def score(section: LabelledSection, segment: Callable[[np.ndarray, np.ndarray], Tissue]) -> Score:
    tissue = segment(section.picture, section.outline)
    scars = [] if tissue.stem_scar is None else [tissue.stem_scar]
    outlines = scars if section.longitudinal else tissue.locules
    crop = Patch.around(section.outline, _SIDE_PX)
    found, truth = crop.mask(outlines) > 0, crop.mask(section.structures or []) > 0
    axis_error_deg = None
    if section.stemward is not None:
        turn = complex(*tissue.stemward) / complex(*section.stemward)
        axis_error_deg = abs(float(np.angle(turn, deg=True)))
    return Score(
        section.name,
        section.longitudinal,
        (tissue.longitudinal_share > 0.5) == section.longitudinal,
        axis_error_deg,
        None if section.structures is None else len(section.structures),
        len(outlines),
        *(int(pixels.sum()) for pixels in (found & truth, found & ~truth, truth & ~found)),
    )


def overlap(hit: int, false: int, missed: int) -> dict[str, float]:
    """Equations 16 to 19."""
    return {
        "iou": hit / max(hit + false + missed, 1),
        "dice": 2 * hit / max(2 * hit + false + missed, 1),
        "precision": hit / max(hit + false, 1),
        "recall": hit / max(hit + missed, 1),
    }


def summarise(scores: Sequence[Score]) -> dict[str, Any]:
    """Overlaps are means over the sections that show the structure."""
    axis_errors = [one.axis_error_deg for one in scores if one.axis_error_deg is not None]
    summary: dict[str, Any] = {
        "sections": len(scores),
        "kind_right": sum(one.kind_right for one in scores),
        "median_axis_error_deg": round(float(np.median(axis_errors)), 1) if axis_errors else None,
    }
    for structure, longitudinal in (("locule", False), ("stem_scar", True)):
        shown = [one for one in scores if one.longitudinal == longitudinal and one.true_count]
        if shown:
            overlaps = [overlap(one.hit, one.false, one.missed) for one in shown]
            summary[structure] = {
                "sections": len(shown),
                "count_right": sum(one.count == one.true_count for one in shown),
                **{
                    key: round(float(np.mean([o[key] for o in overlaps])), 3) for key in overlaps[0]
                },
            }
    return summary
