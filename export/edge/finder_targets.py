"""What the finder should say about a labelled scene, and how wrong it was."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import interpolate

from edge_app.vision.finder.inputs import STRIDE_PX
from export.data.photographs import UNOWNED, UNSURE, Hearts, centres_of

SMALLEST_PLANT_PX = 14
_UNSURE_PIXEL = 2


def plant_targets(labels: np.ndarray) -> np.ndarray:
    """Returns the finder's pixel targets: 1 on leaves, 0 elsewhere, and 2 where unknown."""
    return (labels > 0).astype(np.uint8) + (labels == UNSURE)


def centre_targets(labels: np.ndarray, hearts_px: Hearts | None = None) -> np.ndarray:
    """Returns the centre likelihood, x and y offset, radius and weight of each STRIDE_PX cell.

    A plant's centre is its heart, where that is known, or the nearest place in the picture.
    """
    labels = labels * (labels < UNOWNED)
    areas_px = np.bincount(labels.ravel()) * (np.arange(labels.max() + 1) > 0)
    hearts = np.ones((len(areas_px), 3))
    for number, heart in (hearts_px or centres_of(labels)).items():
        if number < len(hearts):
            hearts[number] = heart
    x_px, y_px = np.clip(hearts[:, :2], 2, np.subtract(labels.shape[::-1], 3)).T
    radii_px = np.maximum(hearts[:, 2], 1)
    # A leaf that reaches in from outside is no plant to count.
    beyond_radii = np.hypot(x_px - hearts[:, 0], y_px - hearts[:, 1]) / radii_px
    peaks = np.clip(1.3 - 2.6 * beyond_radii, 0, 1)

    # Cells just outside a plant point to it too, because offsets are interpolated at its edge.
    grown = cv2.dilate(labels.astype(np.uint16), np.ones((2 * STRIDE_PX + 1,) * 2))
    cells = np.where(labels > 0, labels, grown)[
        STRIDE_PX // 2 :: STRIDE_PX, STRIDE_PX // 2 :: STRIDE_PX
    ]
    cell_y_px, cell_x_px = np.indices(cells.shape) * STRIDE_PX + (STRIDE_PX - 1) / 2
    right_px, down_px, radius_px = x_px[cells] - cell_x_px, y_px[cells] - cell_y_px, radii_px[cells]
    on_plant = areas_px[cells] >= SMALLEST_PLANT_PX
    spread_px = np.maximum(0.3 * radius_px, 0.85 * STRIDE_PX)
    likelihood = peaks[cells] * np.exp(-0.5 * (right_px**2 + down_px**2) / spread_px**2)
    # A seedling matters as much as a head that covers a hundred times the cells, or nearly.
    weight = np.clip(20 / radius_px, 0.2, 3)
    layers = likelihood, right_px, down_px, radius_px, weight
    return (np.stack(layers) * on_plant).astype(np.float16)


def finder_loss(plant_logits: Tensor, centres: Tensor, plant: Tensor, targets: Tensor) -> Tensor:
    sure, plant = (plant != _UNSURE_PIXEL).float(), (plant == 1).float()
    likelihood, right_px, down_px, radius_px, weight = targets.float().unbind(1)

    found = plant_logits.float().sigmoid() * sure
    overlap = (2 * (found * plant).sum((1, 2)) + 200) / ((found + plant).sum((1, 2)) + 200)
    # A small plant's outline is nearly all that there is of it.
    emphasis = sure * (1 + 3 * interpolate(weight[:, None], scale_factor=STRIDE_PX)[:, 0])
    mask_loss = 5 * cross_entropy(plant_logits.float(), plant, emphasis) + (1 - overlap).mean()

    # Without this, scenes packed with plants would drown those with a few.
    share = (weight.sum((1, 2), keepdim=True) + 400).rsqrt()
    total_weight = (weight * share).sum() + 1
    miss = (centres[:, 0].sigmoid() - likelihood).abs()
    surprise = cross_entropy(centres[:, 0], likelihood, reduction="none") * miss**2
    counted = torch.where(weight > 0, weight, sure[:, ::STRIDE_PX, ::STRIDE_PX])
    centre_loss = (surprise * counted * share).sum() / total_weight
    offset_px = (centres[:, 1] - right_px).abs() + (centres[:, 2] - down_px).abs()
    misfit = offset_px / (radius_px + 3) + (centres[:, 3] - radius_px.clamp(min=1).log()).abs()
    return mask_loss + 20 * centre_loss + (misfit * weight * share).sum() / total_weight
