"""The `edge` preset's second step: five traits from each plant's canopy map."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from edge_app.records.frame_result import TRAITS
from export.networks.backbone import FusedBackbone, Stage
from export.networks.features import COLOUR_FEATURES, SHAPE_FEATURES, CanopyFeatures, log_colours
from export.networks.kernel import KernelRegression
from export.networks.repvgg import RepVggBlock, depth_stem
from export.networks.trait_head import ResidualTraitHead
from export.networks.variety import VarietyModel

_LANDMARKS = 512
_LEARNT_SHARE = 0.25
# For each of TRAITS. Colour tells how dense a head is, but little of its size.
_COLOUR_SHARES = (1.0, 1.0, 0.5, 0.3, 0.8)
# A plant need not be familiar enough to name for its colour to help. This multiplies the odds.
_TRUST_ODDS = 8
# Area, the three heights, the two measures of contact and the overall colour matter most.
_SHAPE_SCALES = (1.2, 1.6, 2.7, 2.7) + (6.7,) * (SHAPE_FEATURES - 8) + (2.5, 3.0, 6.7, 6.7)
_COLOUR_SCALES = (3.1, 2.4, 3.1) + (5.7,) * (COLOUR_FEATURES - 3)
_STEM_WIDTH = 8
_WIDTHS = (16, 32, 48)


@dataclass(frozen=True)
class TraitDesign:
    """Which parts the network has. Without `features` it is the convolutions alone."""

    colour: bool = True
    depth: bool = True
    frm: bool = True
    sef: bool = True
    features: bool = True


ABLATIONS = {
    "colour-only": TraitDesign(depth=False, features=False),
    "depth-only": TraitDesign(colour=False, features=False),
    "plain-sum": TraitDesign(frm=False, sef=False, features=False),
    "with-frm": TraitDesign(sef=False, features=False),
    "with-frm-and-sef": TraitDesign(features=False),
}


class FusedRegressor(nn.Module):
    """Two streams over the map, and a head that also reads `extras` numbers a plant."""

    def __init__(self, design: TraitDesign, extras: int) -> None:
        super().__init__()
        self.colour_stem = RepVggBlock(4, _STEM_WIDTH)
        self.depth_stem = depth_stem(3, _STEM_WIDTH)
        stages = [
            Stage(
                width,
                colour_blocks=int(design.colour),
                depth_blocks=int(design.depth) * (2 if index == 1 else 1),
                frm=design.frm and index > 0,
                sef=design.sef and index == len(_WIDTHS) - 1,
            )
            for index, width in enumerate(_WIDTHS)
        ]
        self.backbone = FusedBackbone(_STEM_WIDTH, _STEM_WIDTH, stages)
        self.head = ResidualTraitHead(_WIDTHS[-1], pairs=1)
        self.readout = nn.Sequential(
            nn.Linear(_WIDTHS[-1] + extras, 96), nn.SiLU(), nn.Linear(96, len(TRAITS))
        )

    def forward(self, colour: Tensor, depth: Tensor, extras: Tensor) -> Tensor:
        fused = self.backbone(self.colour_stem(colour), self.depth_stem(depth))[-1]
        return 0.3 * self.readout(torch.cat([self.head(fused), extras], 1))


class TraitNetwork(nn.Module):
    """A weighted mean, in logs, of the fused network and a kernel regression on the map's features.

    Colour tells the known varieties apart, which helps, and misleads on any other. So both parts
    use it only as far as the plant looks familiar, and otherwise go by shape.
    """

    centre: Tensor
    spread: Tensor
    trend: Tensor
    colour_shares: Tensor

    def __init__(self, varieties: int, design: TraitDesign = TraitDesign()) -> None:
        super().__init__()
        self.design, self.trend_features = design, SHAPE_FEATURES if design.features else 1
        every = SHAPE_FEATURES + COLOUR_FEATURES
        self.features = CanopyFeatures()
        self.register_buffer("centre", torch.zeros(every))
        self.register_buffer("spread", torch.ones(every))
        self.register_buffer("trend", torch.zeros(self.trend_features + 1, len(TRAITS)))
        self.register_buffer("colour_shares", torch.tensor(_COLOUR_SHARES), persistent=False)
        self.variety = VarietyModel(COLOUR_FEATURES, varieties)
        self.shape_kernel = KernelRegression(_SHAPE_SCALES, len(TRAITS), _LANDMARKS)
        self.colour_kernel = KernelRegression(
            _SHAPE_SCALES + _COLOUR_SCALES, len(TRAITS), _LANDMARKS
        )
        self.regressor = FusedRegressor(design, (every if design.features else 1) + 1)

    def forward(self, maps: Tensor, context: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns TRAITS in their units, each variety's probability, and familiarity."""
        features = self.standardised(torch.cat(self.features(maps, context), 1))
        varieties, familiarity = self.variety(*colour_and_size(features))
        trust = _TRUST_ODDS * familiarity / (1 + (_TRUST_ODDS - 1) * familiarity)
        return self.log_traits(maps, context, features, trust).exp(), varieties, familiarity

    def standardised(self, features: Tensor) -> Tensor:
        return ((features - self.centre) / self.spread).clamp(-8, 8)

    def log_traits(self, maps: Tensor, context: Tensor, features: Tensor, trust: Tensor) -> Tensor:
        learnt = self.learnt(maps, context, features, trust)
        if not self.design.features:
            return learnt
        return _LEARNT_SHARE * learnt + (1 - _LEARNT_SHARE) * self.kernel(features, trust)

    def kernel(self, features: Tensor, trust: Tensor) -> Tensor:
        by_shape = self.shape_kernel(features[:, :SHAPE_FEATURES])
        return by_shape + self.colour_shares * trust * (self.colour_kernel(features) - by_shape)

    def learnt(self, maps: Tensor, context: Tensor, features: Tensor, trust: Tensor) -> Tensor:
        """Returns the fused network's estimate, which corrects a linear trend in the features."""
        cover, height_m, contact = maps[:, :1], maps[:, 1:2], maps[:, 2:3]
        lightness, redness, blueness = log_colours(maps, context).clamp(-4, 4).chunk(3, 1)
        tones = torch.cat([lightness + 1, 2 * redness, 2 * blueness + 1], 1)
        colour = torch.cat([tones * cover * trust[:, :, None, None], cover], 1)
        height = height_m * cover / (10 * context[:, :1, None, None])
        depth = torch.cat([height, cover, contact * cover], 1)
        shape = features[:, : self.trend_features]
        colours = [trust * features[:, SHAPE_FEATURES:]] if self.design.features else []
        extras = torch.cat([shape, *colours, trust], 1)
        return shape @ self.trend[1:] + self.trend[0] + self.regressor(colour, depth, extras)


def colour_and_size(features: Tensor) -> tuple[Tensor, Tensor]:
    return features[:, SHAPE_FEATURES:], features[:, :2].mean(1, keepdim=True)
