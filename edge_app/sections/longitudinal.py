"""The traits of a cut from the stem end to the blossom end."""

import numpy as np

from edge_app.sections import shapes
from edge_app.sections.results import Flag, Section, Traits
from edge_app.sections.scale import Face

_TURNS_DEG = np.arange(-45, 46)
# Asymmetry, as a share of the radius, that a turn of 45° from the network's axis must remove.
_COST_OF_TURNING = 0.03


def measure_longitudinal(
    outline_px: np.ndarray, stem_scar_px: np.ndarray | None, stemward: np.ndarray, face: Face
) -> Traits:
    """Sizes are those of bounding rectangles along the fruit's own axis."""
    centre = shapes.centroid(outline_px)
    along_px = _mirror_axis(outline_px, stemward)
    ahead = (outline_px - centre) @ along_px
    axis_px = centre + np.outer((ahead.max(), ahead.min()), along_px)

    along = np.subtract(*face.flatten(axis_px))
    along /= np.linalg.norm(along)
    across = np.array([-along[1], along[0]])
    rim = face.flatten(outline_px)
    length, width = shapes.extent(rim, along), shapes.extent(rim, across)
    scar = None if stem_scar_px is None else face.flatten(stem_scar_px)
    return Traits(
        Section.LONGITUDINAL,
        transverse_diameter_mm=face.in_mm(width),
        longitudinal_diameter_mm=face.in_mm(length),
        shape_index=None if Flag.TOO_TILTED in face.flags else round(length / width, 3),
        stem_scar_width_mm=None if scar is None else face.in_mm(shapes.extent(scar, across)),
        stem_scar_depth_mm=None if scar is None else face.in_mm(shapes.extent(scar, along)),
        flags=(*face.flags, Flag.NO_STEM_SCAR) if scar is None else face.flags,
        stem_scar_outline_px=None if stem_scar_px is None else shapes.for_output(stem_scar_px),
        axis_px=shapes.rounded(axis_px),
    )


def _mirror_axis(outline: np.ndarray, stemward: np.ndarray) -> np.ndarray:
    """The direction near `stemward` about which the outline is most nearly its own mirror image."""
    offsets = (outline - shapes.centroid(outline)) @ np.array([1, 1j])
    guesses_deg = np.degrees(np.arctan2(stemward[1], stemward[0])) + _TURNS_DEG
    sweep_deg = np.arange(0, 180, 2)

    def radii(angles_deg: np.ndarray) -> np.ndarray:
        return np.interp(angles_deg, np.angle(offsets, deg=True), np.abs(offsets), period=360)

    mismatch = radii(guesses_deg[:, None] + sweep_deg) - radii(guesses_deg[:, None] - sweep_deg)
    asymmetry = np.abs(mismatch).mean(axis=1) / np.abs(offsets).mean()
    best = np.radians(guesses_deg[np.argmin(asymmetry + _COST_OF_TURNING * (_TURNS_DEG / 45) ** 2)])
    return np.array([np.cos(best), np.sin(best)])
