"""From a frame of a tray to each fruit's traits. No database, clock or web."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from edge_app.camera.depth_correction import DepthCorrection
from edge_app.records.frame import Frame
from edge_app.sections.results import Flag, Fruit, Placement, Section, Traits
from edge_app.sections.vision import geometry
from edge_app.sections.vision.finder import find_fruits
from edge_app.sections.vision.longitudinal import measure_longitudinal
from edge_app.sections.vision.patch import Patch
from edge_app.sections.vision.scale import Face, locate_face
from edge_app.sections.vision.tissue import Tissue
from edge_app.sections.vision.transverse import measure_transverse

_UNSURE_WITHIN = 0.25


def measure_tray(
    frame: Frame,
    segment: Callable[[np.ndarray, np.ndarray], Tissue],
    correction: DepthCorrection | None = None,
    scan_mm_per_px: float | None = None,
) -> list[Fruit]:
    """The fruits in reading order. `segment` takes the picture and one fruit's outline."""
    fruits = []
    outlines = find_fruits(frame.colour)
    touching = _touching(outlines)
    for number, outline_px in enumerate(outlines, 1):
        face = locate_face(frame, outline_px, correction, scan_mm_per_px)
        if number in touching:
            face = replace(face, flags=(*face.flags, Flag.TOUCHING))
        tissue = segment(frame.colour, outline_px)
        section = Section.LONGITUDINAL if tissue.longitudinal_share > 0.5 else Section.TRANSVERSE
        readings = _read_both_ways(frame, outline_px, tissue, face)
        if abs(tissue.longitudinal_share - 0.5) < _UNSURE_WITHIN:
            flags = (*readings[section].flags, Flag.SECTION_UNSURE)
            readings[section] = replace(readings[section], flags=flags)
        fruits.append(Fruit(number, _placement(outline_px, face), section, readings))
    return fruits


def _touching(outlines: list[np.ndarray]) -> set[int]:
    """The numbers of the fruits with no tray to be seen between them and a neighbour."""
    crops = [Patch.around(outline, 1) for outline in outlines]
    numbers = set()
    for first, second in combinations(range(len(outlines)), 2):
        reach_px = (crops[first].span_px + crops[second].span_px) / 2
        if math.dist(crops[first].centre_px, crops[second].centre_px) < reach_px:
            gaps_px = np.linalg.norm(outlines[first][::4, None] - outlines[second][::4], axis=2)
            if gaps_px.min() < 2 + reach_px / 100:
                numbers |= {first + 1, second + 1}
    return numbers


def _read_both_ways(
    frame: Frame, outline_px: np.ndarray, tissue: Tissue, face: Face
) -> dict[Section, Traits]:
    if (outline_px < 1).any() or (outline_px > (frame.width - 2, frame.height - 2)).any():
        return {section: Traits(section, flags=(Flag.CUT_BY_FRAME,)) for section in Section}
    return {
        Section.TRANSVERSE: measure_transverse(frame.colour, outline_px, tissue.locules, face),
        Section.LONGITUDINAL: measure_longitudinal(
            outline_px, tissue.stem_scar, tissue.stemward, face
        ),
    }


def _placement(outline_px: np.ndarray, face: Face) -> Placement:
    x, y = geometry.centroid(outline_px)
    scale = geometry.radius(face.flatten(outline_px)) / geometry.radius(outline_px)
    return Placement(
        (round(x), round(y)),
        geometry.for_output(outline_px),
        face.source,
        face.in_mm(scale, 5),
        face.camera_depth_mm,
        face.tilt_deg,
    )
