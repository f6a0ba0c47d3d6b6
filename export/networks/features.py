"""Measures of a canopy map that need no learning, computed inside the exported graph."""

import torch
from torch import Tensor, nn

from edge_app.vision.edge.canopy_maps import MAP_CELLS

SHAPE_FEATURES = 20
COLOUR_FEATURES = 10
_RING_RADII = (0.0, 0.35, 0.6, 0.85)
_DIRECTIONS = 24
_FLOOR_M = 0.01


def log_colours(maps: Tensor, context: Tensor) -> Tensor:
    """Lightness, red less green, and blue less green: logs, against the bench's own colour."""
    red, green, blue = ((maps[:, 3:] + 0.02) / (context[:, 3:, None, None] + 0.02)).log().unbind(1)
    return torch.stack([(red + green + blue) / 3, red - green, blue - green], 1)


class CanopyFeatures(nn.Module):
    """Shape features, of which the first two are log area and log mean height; and colour ones."""

    radii: Tensor
    ring_radii: Tensor
    reaches: Tensor
    blur: Tensor

    def __init__(self) -> None:
        super().__init__()
        steps = torch.arange(MAP_CELLS) - (MAP_CELLS - 1) / 2
        places = torch.cartesian_prod(steps, steps)
        angles = torch.arange(_DIRECTIONS) * 2 * torch.pi / _DIRECTIONS
        blur = torch.exp(-0.5 * ((steps[:, None] - steps) / 1.5) ** 2)
        for name, constant in {
            "radii": places.norm(dim=1).view(1, 1, -1),
            "ring_radii": torch.tensor(_RING_RADII).view(1, -1, 1),
            "reaches": torch.exp(2 * places @ torch.stack([angles.cos(), angles.sin()])),
            "blur": blur * (blur > 1e-4) / blur.sum(1).max(),
        }.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, maps: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        cell_m, silhouette_m2, off_axis = context[:, 0:1], context[:, 1:2], context[:, 2:3]
        cover = maps[:, :1]
        layers = torch.cat([maps[:, 1:2], log_colours(maps, context)], 1)
        smooth = self._blurred(layers[:, :2] * cover) / (self._blurred(cover) + 1e-3)
        grain = (layers[:, :2] - smooth).abs().flatten(2)
        cover, layers, contact = cover.flatten(2), layers.flatten(2), maps[:, 2:3].flatten(2)
        height_m, colours, core = layers[:, :1], layers[:, 1:], (cover * cover) * (cover * cover)

        cells = cover.sum(2) + 1e-3
        radius = (cells / torch.pi).sqrt()
        outward = self.radii / radius[:, :, None]
        rings = cover * torch.exp(-((outward - self.ring_radii) / 0.2).square().clamp(max=30))
        mean_m = _mean(height_m, cover)
        spread_m = (_mean((height_m - mean_m[:, :, None]).square(), cover) + 1e-8).sqrt()
        tops_m = [
            soft * _mean((height_m / soft).exp(), cover).clamp(min=1).log()
            for soft in (0.008, 0.02)
        ]
        solid = (2 * cover[:, 0] - 0.4).clamp(0, 1)
        ahead, behind = (solid @ self.reaches + 1).log().chunk(2, 1)
        widths = (ahead + behind) / 2 + 0.1
        grains = _mean(grain, core)
        touching = _mean(contact, cover) * radius * cell_m * 100
        shape_ratios = [
            cells * cell_m.square(),
            *(metres + _FLOOR_M for metres in (mean_m, *tops_m)),
            (_mean(height_m, rings) + _FLOOR_M) / (mean_m + _FLOOR_M),
            widths.amax(1, keepdim=True) * cell_m,
            widths.amin(1, keepdim=True) * cell_m,
            widths.mean(1, keepdim=True) / radius,
            _mean(cover, cover),
            _mean(outward.square(), cover),
            grains[:, :1] + 1e-4,
            silhouette_m2 / (cells * cell_m.square()),
        ]
        shape = [
            torch.cat(shape_ratios, 1).clamp(min=1e-6).log(),
            spread_m / (mean_m + _FLOOR_M),
            touching,
            _mean(height_m * contact, cover) / (mean_m + _FLOOR_M) * radius * cell_m * 100,
            off_axis.square(),
            touching * off_axis,
        ]

        overall = _mean(colours, core)
        pattern = (colours - overall[:, :, None])[:, :2]
        heart, inner, _, rim = (rings * core).chunk(4, 1)
        colour = [
            overall,
            (_mean(pattern.square(), core) + 1e-4).log(),
            _mean(pattern, heart),
            _mean(pattern, inner) - _mean(pattern, rim),
            (grains[:, 1:] + 1e-2).log(),
        ]
        return torch.cat(shape, 1), torch.cat(colour, 1)

    def _blurred(self, maps: Tensor) -> Tensor:
        return ((maps @ self.blur).transpose(2, 3) @ self.blur).transpose(2, 3)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(2) / (weights.sum(2) + 1e-4)
