"""The `edge` preset's first step: find and part the plants in a whole frame."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle

from edge_app.vision.seeds import STRIDE_PX
from export.networks.backbone import FusedBackbone, Stage
from export.networks.pyramid import TransposedPyramid
from export.networks.repvgg import RepVggBlock, depth_stem

# FRM and SEF touch every value many times, so they fuse only the small, coarse maps.
STAGES = (
    Stage(24, colour_blocks=1, depth_blocks=1, frm=False, sef=False),
    Stage(40, colour_blocks=2, depth_blocks=1, frm=False, sef=False),
    Stage(64, colour_blocks=3, depth_blocks=1),
    Stage(96, colour_blocks=4, depth_blocks=1),
)
PYRAMID_WIDTHS = (24, 32, 64, 96)
_RARE_CENTRE_LOGIT = -4.0


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.colour_stem = RepVggBlock(3, 16, stride=2)
        self.depth_stem = depth_stem(2, 8)
        self.backbone = FusedBackbone(16, 8, STAGES)
        self.pyramid = TransposedPyramid(self.backbone.widths, PYRAMID_WIDTHS)
        self.refiners = nn.ModuleList(RepVggBlock(width, width) for width in PYRAMID_WIDTHS)
        self.plant_head = nn.Conv2d(PYRAMID_WIDTHS[0], STRIDE_PX**2, 1)
        self.centre_head = nn.Conv2d(PYRAMID_WIDTHS[0], 4, 1)
        # Long offsets are smooth, so they are read off a coarse level and only refined here.
        self.coarse_centre_head = nn.Sequential(
            nn.Conv2d(PYRAMID_WIDTHS[1], 4, 1), nn.Upsample(scale_factor=2, mode="bilinear")
        )
        self.centre_bias = nn.Parameter(torch.tensor([_RARE_CENTRE_LOGIT, 0, 0, 3]).view(4, 1, 1))

    def logits(self, colour: Tensor, relief: Tensor) -> tuple[Tensor, Tensor]:
        """Plant logits at full size; centre logit, offsets and log radius at STRIDE_PX."""
        colour = colour.permute(0, 3, 1, 2).float() / 64 - 2
        relief = relief.permute(0, 3, 1, 2).float()
        levels = self.backbone(self.colour_stem(colour), self.depth_stem(relief))
        fine, coarse, *_ = self.pyramid(levels, self.refiners)
        centres = self.centre_head(fine).float() + self.coarse_centre_head(coarse).float()
        return pixel_shuffle(self.plant_head(fine), STRIDE_PX)[:, 0], centres + self.centre_bias

    def forward(self, colour: Tensor, relief: Tensor) -> tuple[Tensor, Tensor]:
        plant, centres = self.logits(colour, relief)
        return plant, torch.cat([centres[:, :1].sigmoid(), centres[:, 1:]], 1)
