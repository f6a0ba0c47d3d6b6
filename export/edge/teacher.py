"""DINOv2 as the finder's teacher.

Labels from a dozen sites leave the finder free to forget whatever those sites do not need. So its
encoder also learns to predict the features of a network that has seen far more.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, interpolate

from export.edge.finder_targets import finder_loss
from export.networks.dinov2 import FEATURES, PATCH_PX, Dinov2
from export.networks.finder import ENCODER_WIDTHS, Finder
from export.training.loop import Job, half_precision

_HIDDEN_WIDTH = 512
# The teacher is slow, so it sees only part of each batch.
_TAUGHT_SCENES_A_BATCH = 3


class TaughtFinder(Finder):
    """A finder whose first layers learn too, with a head that predicts the teacher's features."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__(pretrained)
        self.stem.requires_grad_(True)
        self.feature_head = nn.Sequential(
            nn.Conv2d(sum(ENCODER_WIDTHS[2:]), _HIDDEN_WIDTH, 1),
            nn.GELU(),
            nn.Conv2d(_HIDDEN_WIDTH, FEATURES, 1),
        )

    def predicted_features(self, levels: list[Tensor]) -> Tensor:
        coarsest = interpolate(levels[3], scale_factor=2.0, mode="bilinear")
        return self.feature_head(torch.cat([levels[2], coarsest], 1))


def with_teacher(job: Job, finder: TaughtFinder, weight: float, device: torch.device) -> Job:
    """Returns the finder's job, with its distance from the teacher added to the loss."""
    teacher = Dinov2().to(device)

    def loss(colour: Tensor, hints: Tensor, plant: Tensor, targets: Tensor) -> Tensor:
        with half_precision(device):
            plant_logits, centres, levels = finder.logits_and_levels(colour, hints)
            predicted = finder.predicted_features(
                [each[:_TAUGHT_SCENES_A_BATCH] for each in levels]
            )
            side_px = PATCH_PX * predicted.shape[-1]
            pixels = colour[:_TAUGHT_SCENES_A_BATCH].permute(0, 3, 1, 2)
            taught = teacher(interpolate(pixels, side_px, mode="bilinear")).float()
        # What all patches share is easy to predict, and says nothing.
        taught = taught - taught.mean((0, 2, 3), keepdim=True)
        distance = 1 - cosine_similarity(predicted.float(), taught).mean()
        return finder_loss(plant_logits, centres, plant, targets) + weight * distance

    return replace(job, loss=loss)
