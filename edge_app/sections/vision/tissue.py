"""Reads the network's maps of one fruit as outlines in the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_app.sections.vision import geometry
from edge_app.sections.vision.patch import Patch

MAPS = ("locule", "stem_scar", "longitudinal", "stem_half")

_MIN_LOCULE_SHARE = 0.004
_MIN_SCAR_SHARE = 0.0008
_SURE = 0.9


@dataclass(frozen=True, eq=False)
class Tissue:
    """What a fruit shows if it is transverse, what if longitudinal, and the odds of the latter.

    `stemward` is a unit vector from the blossom end towards the stem end.
    """

    locules: list[np.ndarray]
    stem_scar: np.ndarray | None
    stemward: np.ndarray
    longitudinal_share: float


def read_maps(logits: np.ndarray, patch: Patch, outline_px: np.ndarray) -> Tissue:
    """`logits` holds the MAPS, at any resolution."""
    size = (patch.side_px, patch.side_px)
    locule, scar, longitudinal, stem_half = (
        0.5 + 0.5 * np.tanh(cv2.resize(plane, size) / 2) for plane in logits
    )
    fruit = patch.mask([outline_px]) > 0
    places = np.argwhere(fruit)[:, ::-1]
    offsets = (places - places.mean(axis=0)) / patch.side_px
    # Where the network cannot tell, the fruit is taken to lie upright.
    stemward = (stem_half[fruit] - 0.5) @ offsets / len(places) + (0, -0.003)
    scars = _blobs((scar > 0.5) & fruit, _MIN_SCAR_SHARE * len(places))
    locules = _blobs(_parted(locule * fruit, len(places)), _MIN_LOCULE_SHARE * len(places))
    return Tissue(
        [patch.to_picture(outline) for outline in locules],
        patch.to_picture(max(scars, key=geometry.area)) if scars else None,
        stemward / np.linalg.norm(stemward),
        float(longitudinal[fruit].mean()),
    )


def _parted(locule: np.ndarray, fruit_area_px: int) -> np.ndarray:
    """The gel, cut where two sure locules are joined only by a doubtful bridge over a septum."""
    gel = locule > 0.5
    _, cores, sizes, _ = cv2.connectedComponentsWithStats((locule > _SURE).astype(np.uint8))
    large = sizes[:, cv2.CC_STAT_AREA] >= 2 * _MIN_LOCULE_SHARE * fruit_area_px
    owner = np.where(large[cores.astype(int)], cores, 0).astype(np.float32)
    around = np.ones((3, 3), np.uint8)
    while (grown := gel & (owner == 0) & ((reach := cv2.dilate(owner, around)) > 0)).any():
        owner[grown] = reach[grown]
    return gel & ~((owner > 0) & (cv2.dilate(owner, around) > owner))


def _blobs(mask: np.ndarray, min_area_px: float) -> list[np.ndarray]:
    # Traced at three times the size, since a contour runs half a pixel inside its blob.
    fine = cv2.resize(mask.astype(np.uint8), None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
    outlines = [(outline - 1) / 3 for outline in geometry.outlines_of(fine)]
    return [outline for outline in outlines if geometry.area(outline) >= min_area_px]
