"""What the finder should say about a labelled scene, and how wrong it was."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from edge_app.vision.finder import OFFSET_UNIT_PX, SMALLEST_PLANT_PX
from edge_app.vision.seeds import STRIDE_PX


def centre_targets(labels: np.ndarray) -> np.ndarray:
    """At STRIDE_PX: centre likelihood, x and y offset, log radius, and the cell's weight."""
    rows, columns = np.nonzero(labels)
    numbers = labels[rows, columns]
    areas_px = np.bincount(numbers, minlength=1)
    x_px, y_px = (
        np.bincount(numbers, axis, 1) / np.maximum(areas_px, 1) for axis in (columns, rows)
    )
    radii_px = np.sqrt(np.maximum(areas_px, 1) / np.pi)

    # Cells just outside a plant point to it too, because offsets are interpolated at its edge.
    grown = cv2.dilate(labels.astype(np.uint16), np.ones((2 * STRIDE_PX + 1,) * 2))
    cells = np.where(labels > 0, labels, grown)[
        STRIDE_PX // 2 :: STRIDE_PX, STRIDE_PX // 2 :: STRIDE_PX
    ]
    cell_y_px, cell_x_px = np.indices(cells.shape) * STRIDE_PX + (STRIDE_PX - 1) / 2
    right_px, down_px, radius_px = x_px[cells] - cell_x_px, y_px[cells] - cell_y_px, radii_px[cells]
    on_plant = areas_px[cells] >= SMALLEST_PLANT_PX
    spread_px = np.maximum(0.3 * radius_px, 0.85 * STRIDE_PX)
    likelihood = np.exp(-0.5 * (right_px**2 + down_px**2) / spread_px**2)
    # A seedling matters as much as a head that covers a hundred times the cells, or nearly.
    weight = np.clip((20 / radius_px) ** 1.4, 0, 3)
    layers = (
        likelihood,
        right_px / OFFSET_UNIT_PX,
        down_px / OFFSET_UNIT_PX,
        np.log(radius_px),
        weight,
    )
    return (np.stack(layers) * on_plant).astype(np.float16)


def finder_loss(plant_logits: Tensor, centres: Tensor, plant: Tensor, targets: Tensor) -> Tensor:
    plant_logits, plant = plant_logits.float(), plant.float()
    likelihood, right, down, log_radius, weight = targets.float().unbind(1)

    beside = torch.stack([plant.roll(step, axis) for step in (-2, 2) for axis in (1, 2)])
    near_edge = (plant - beside).abs().sum(0)
    found = plant_logits.sigmoid()
    overlap = (2 * (found * plant).sum((1, 2)) + 200) / ((found + plant).sum((1, 2)) + 200)
    mask_loss = 2 * cross_entropy(plant_logits, plant, 1 + near_edge / 2) + (1 - overlap).mean()

    # Without this, scenes packed with plants would drown those with a few.
    share = (weight.sum((1, 2), keepdim=True) + 600).rsqrt()
    total_weight = (weight * share).sum() + 1
    miss = (centres[:, 0].sigmoid() - likelihood).abs()
    surprise = cross_entropy(centres[:, 0], likelihood, reduction="none") * miss**2
    centre_loss = (surprise * torch.where(weight > 0, weight, 1.0) * share).sum() / total_weight
    offset_px = OFFSET_UNIT_PX * ((centres[:, 1] - right).abs() + (centres[:, 2] - down).abs())
    misfit = offset_px / (log_radius.exp() + 3) + 0.7 * (centres[:, 3] - log_radius).abs()
    return mask_loss + 20 * centre_loss + (misfit * weight * share).sum() / total_weight
