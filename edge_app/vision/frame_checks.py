"""Frames that get a reason and advice in place of plants."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_app.errors import DarkFrameError, DepthUnitError, InputError, UnreadableFrameError
from edge_app.records.frame import Frame
from edge_app.records.frame_result import MeasuredPlant
from edge_app.vision.finder.inputs import Places
from edge_app.vision.finder.instances import InstanceMasks
from edge_app.vision.finder.thresholds import Thresholds

DARKEST_LEVEL = 28
_LEAST_LIT_SHARE = 0.1
_PATCH_PX = 16
# As discs of their area, the smallest seedlings are twice the first across, and the largest heads
# two thirds of the second.
_NARROWEST_HEAD_CM, _WIDEST_HEAD_CM = 0.15, 70


def require_light(colour: np.ndarray) -> None:
    """Raises DarkFrameError unless a tenth of the picture is lit."""
    level = float(np.quantile(colour[::16, ::16].max(axis=2), 1 - _LEAST_LIT_SHARE))
    if level < DARKEST_LEVEL:
        raise DarkFrameError(
            f"the frame is too dark to measure (brightness {level:.0f} of 255, "
            f"{DARKEST_LEVEL} needed)"
        )


def require_credible(
    colour: np.ndarray, masks: InstanceMasks, known_centres_px: Places, limits: Thresholds
) -> None:
    """Raises DarkFrameError or UnreadableFrameError."""
    if _bench_is_unlit(colour, masks, known_centres_px):
        raise DarkFrameError(
            "the frame is too dark to measure: a lamp lights only part of it, and not the crop"
        )
    if masks.cover >= limits.least_judged_cover and _is_unsure(colour, masks, limits):
        raise UnreadableFrameError(
            f"leaves seem to cover {masks.cover:.0%} of the picture, but no plants stand out in "
            "them. Check that the lens is clean and in focus, and that it looks straight down on "
            "whole heads; if it is close to the leaves, hang it higher"
        )


def require_possible_sizes(plants: Sequence[MeasuredPlant], frame: Frame) -> None:
    """Raises InputError if the depth's unit or the stated scale must be wrong."""
    weighed = [plant for plant in plants if plant.height_cm is not None]
    judged = weighed or (plants if frame.mm_per_px else ())
    # Area is measured, where a network's diameter falls short for heads that it never saw.
    areas_cm2 = filter(None, (plant.projected_area_cm2 for plant in judged))
    widths_cm = [2 * (area_cm2 / np.pi) ** 0.5 for area_cm2 in areas_cm2]
    if not widths_cm or _NARROWEST_HEAD_CM <= (usual_cm := np.median(widths_cm)) <= _WIDEST_HEAD_CM:
        return
    size = f"the heads would be {usual_cm:.{0 if usual_cm > 1 else 2}f} cm across"
    if weighed:
        raise DepthUnitError(size)
    raise InputError(f"at that scale {size}; give the millimetres that one pixel covers")


def _is_unsure(colour: np.ndarray, masks: InstanceMasks, limits: Thresholds) -> bool:
    return masks.confidence < limits.least_confidence or (
        masks.confidence < limits.blurred_least_confidence
        and _sharpness(colour, masks.logits > 0) < limits.blurred_sharpness
    )


def _sharpness(colour: np.ndarray, leaves: np.ndarray) -> float:
    """Divides the leaves' fine detail by their coarser detail: 0.5 to 0.9 when in focus."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
    levels = [cv2.GaussianBlur(grey, (0, 0), blur_px)[leaves] for blur_px in (1, 2, 4)]
    fine, coarse = np.abs(np.diff(levels, axis=0)).sum(axis=1)
    return float(fine / (coarse + 1))


def _bench_is_unlit(colour: np.ndarray, masks: InstanceMasks, known_centres_px: Places) -> bool:
    """A lit plant on black cloth is mostly dark too, so the plants decide."""
    if np.median(colour[::8, ::8].max(axis=2)) >= DARKEST_LEVEL:
        return False
    lit = cv2.blur(colour, (_PATCH_PX, _PATCH_PX)).max(axis=2) >= DARKEST_LEVEL
    if len(known_centres_px):
        last_px = np.subtract(lit.shape[::-1], 1)
        columns, rows = np.clip(np.array(known_centres_px, int), 0, last_px).T
        on_plants = lit[rows, columns]
    else:
        on_plants = lit[masks.labels > 0]
    return bool(2 * np.count_nonzero(on_plants) <= len(on_plants))
