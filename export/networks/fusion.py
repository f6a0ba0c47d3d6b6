"""How the colour and depth streams correct each other (FRM) and merge (SEF)."""

import torch
from torch import Tensor, nn


class FeatureRectification(nn.Module):
    """FRM, the paper's equations 1 to 4: each stream gains a gated share of the other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channel_gate = _gate(4 * width, width, 2 * width)
        self.spatial_gate = _gate(2 * width, width // 2, 2)

    def forward(self, colour: Tensor, depth: Tensor) -> tuple[Tensor, Tensor]:
        both = torch.cat([colour, depth], 1)
        pooled = torch.cat([both.mean((2, 3), keepdim=True), both.amax((2, 3), keepdim=True)], 1)
        colour_channels, depth_channels = (0.5 * self.channel_gate(pooled)).chunk(2, 1)
        colour_places, depth_places = (0.5 * self.spatial_gate(both)).chunk(2, 1)
        return (
            colour + depth * (depth_channels + depth_places),
            depth + colour * (colour_channels + colour_places),
        )


class SqueezeExciteFusion(nn.Module):
    """SEF, equations 5 and 6: each stream is weighted by the other's attention, then merged."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.colour_attention = _gate(width, width // 4, width)
        self.depth_attention = _gate(width, width // 4, width)
        self.refine = nn.Sequential(
            SpatialReconstruction(width),
            ChannelReconstruction(width),
            nn.Conv2d(width, width, 1, bias=False),
            nn.BatchNorm2d(width),
            nn.SiLU(),
        )
        self.shortcut = nn.BatchNorm2d(width)

    def forward(self, colour: Tensor, depth: Tensor) -> Tensor:
        mixed = colour * self.depth_attention(depth.mean((2, 3), keepdim=True))
        mixed = mixed + depth * self.colour_attention(colour.mean((2, 3), keepdim=True))
        return self.refine(mixed) + self.shortcut(mixed)


class SpatialReconstruction(nn.Module):
    """SCConv's SRU (Li et al. 2023): parts rich features from poor, and adds them crosswise."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(4, width)

    def forward(self, maps: Tensor) -> Tensor:
        importance = (self.norm.weight / self.norm.weight.sum())[:, None, None]
        # A sigmoid passes 0.5 exactly where its argument passes 0.
        rich = maps * (self.norm(maps) * importance > 0).to(maps.dtype)
        first_poor, second_poor = (maps - rich).chunk(2, 1)
        return rich + torch.cat([second_poor, first_poor], 1)


class ChannelReconstruction(nn.Module):
    """SCConv's CRU: a costly and a cheap transform of half the channels each, softly chosen."""

    def __init__(self, width: int) -> None:
        super().__init__()
        half, squeezed = width // 2, width // 4
        self.squeeze_upper = nn.Conv2d(half, squeezed, 1, bias=False)
        self.squeeze_lower = nn.Conv2d(half, squeezed, 1, bias=False)
        self.grouped = nn.Conv2d(squeezed, width, 3, padding=1, groups=2)
        self.point_upper = nn.Conv2d(squeezed, width, 1, bias=False)
        self.point_lower = nn.Conv2d(squeezed, width - squeezed, 1, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        upper, lower = maps.chunk(2, 1)
        upper, lower = self.squeeze_upper(upper), self.squeeze_lower(lower)
        both = torch.cat(
            [self.grouped(upper) + self.point_upper(upper), self.point_lower(lower), lower], 1
        )
        costly, cheap = (both * both.mean((2, 3), keepdim=True).softmax(1)).chunk(2, 1)
        return costly + cheap


def _gate(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, hidden, 1), nn.SiLU(), nn.Conv2d(hidden, outputs, 1), nn.Sigmoid()
    )
