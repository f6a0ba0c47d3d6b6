"""Where the plants' centres are, from the finder's likelihoods and the places already known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

STRIDE_PX = 4
SURE_CENTRE, CLEAR_CENTRE, FAINT_CENTRE = 0.6, 0.33, 0.15
# A young plant's longest leaf ends this far out, on a stalk too thin to see.
REACH_IN_RADII = 2.8
_STRAY_LEAF_SHARE = 0.65
_DOUBT = 2.5
# Only a closed canopy hides centres; a faint one among seedlings is a hole or a stain.
_SMALLEST_FAINT_RADIUS_PX = 16


@dataclass(frozen=True, order=True)
class Seed:
    """A centre, in cells of STRIDE_PX."""

    row: int
    column: int
    radius_px: float

    def draw(self, cells: np.ndarray, radii: float, value: float) -> None:
        reach = max(round(radii * self.radius_px / STRIDE_PX), 1)
        cv2.circle(cells, (self.column, self.row), reach, value, cv2.FILLED)


def find_seeds(
    logits: np.ndarray, centre_maps: np.ndarray, known_centres_px: Sequence[tuple[float, float]]
) -> list[Seed]:
    """In reading order."""
    likelihood, radii_px = centre_maps[0], np.exp(np.clip(centre_maps[3], 0, 6))
    leaves = np.zeros(likelihood.shape, bool)
    sampled = logits[STRIDE_PX // 2 :: STRIDE_PX, STRIDE_PX // 2 :: STRIDE_PX]
    leaves[: sampled.shape[0], : sampled.shape[1]] = sampled > 0
    peaks = likelihood >= cv2.dilate(likelihood, np.ones((3, 3)))

    def peaks_from(least: float, below: float, allowed: np.ndarray | bool = True) -> list[Seed]:
        chosen = peaks & allowed & (least <= likelihood) & (likelihood < below)
        ranked = np.argwhere(chosen)[np.argsort(-likelihood[chosen], kind="stable")]
        return [Seed(row, column, float(radii_px[row, column])) for row, column in ranked.tolist()]

    in_canopy = leaves & (radii_px > _SMALLEST_FAINT_RADIUS_PX)
    # Candidates, the radii that each must keep from those before it, and whether it may be a leaf.
    tiers = (
        (peaks_from(SURE_CENTRE, math.inf), 0.8, False),
        (_known(known_centres_px, leaves, radii_px), 1.0, False),
        (peaks_from(CLEAR_CENTRE, SURE_CENTRE), 0.9, True),
        (peaks_from(FAINT_CENTRE, CLEAR_CENTRE, in_canopy), 1.25, True),
    )
    seeds: list[Seed] = []
    reaching_px = np.zeros(likelihood.shape, np.float32)
    for candidates, clearance, doubtful in tiers:
        claimed = np.zeros(likelihood.shape, np.uint8)
        for seed in seeds:
            seed.draw(claimed, clearance, 1)
        for seed in candidates:
            cell = seed.row, seed.column
            stray_leaf = doubtful and seed.radius_px < _STRAY_LEAF_SHARE * reaching_px[cell]
            if not (claimed[cell] or stray_leaf):
                seeds.append(seed)
                seed.draw(claimed, clearance, 1)
                seed.draw(reaching_px, REACH_IN_RADII, seed.radius_px)
    return sorted(seeds)


def trusting_known_heads(
    logits: np.ndarray, centre_maps: np.ndarray, known_centres_px: Sequence[tuple[float, float]]
) -> np.ndarray:
    """Logits in which a head that the finder half sees, where one stood, counts as seen."""
    benefit = np.zeros(logits.shape, np.float32)
    for x_px, y_px in known_centres_px:
        x, y = int(x_px), int(y_px)
        if 0 <= y < logits.shape[0] and 0 <= x < logits.shape[1] and -_DOUBT < logits[y, x] <= 0:
            radius_px = math.exp(min(centre_maps[3, y // STRIDE_PX, x // STRIDE_PX], 6))
            if radius_px > _SMALLEST_FAINT_RADIUS_PX:
                cv2.circle(benefit, (x, y), round(1.3 * radius_px), _DOUBT, cv2.FILLED)
    return logits + benefit


def _known(
    centres_px: Sequence[tuple[float, float]], leaves: np.ndarray, radii_px: np.ndarray
) -> list[Seed]:
    """Those that leaves cover. Deep in a canopy, a plant reaches halfway to its neighbour."""
    if len(centres_px) == 0:
        return []
    places_px = np.array([complex(*centre) for centre in centres_px])
    inward_cells = cv2.distanceTransform(leaves.view(np.uint8), cv2.DIST_L2, 3)
    seeds = []
    for place_px in places_px:
        row, column = int(place_px.imag // STRIDE_PX), int(place_px.real // STRIDE_PX)
        if 0 <= row < leaves.shape[0] and 0 <= column < leaves.shape[1] and leaves[row, column]:
            gaps_px = np.abs(places_px - place_px)
            spacing_px = gaps_px[gaps_px > 0].min() if gaps_px.any() else 0
            room_px = min(0.55 * spacing_px, STRIDE_PX * float(inward_cells[row, column]))
            seeds.append(Seed(row, column, float(max(radii_px[row, column], room_px))))
    return seeds
