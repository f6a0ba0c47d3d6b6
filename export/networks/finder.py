"""The `edge` preset's first step: find and part the plants in a whole frame."""

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_shuffle

from edge_app.vision.finder.inputs import HINTS, STRIDE_PX

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
_ENCODER_WIDTHS = (32, 64, 96, 128)
_WIDTHS = (24, 48, 96, 128)
_IMAGENET_MEAN, _IMAGENET_SPREAD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
_RARE_CENTRE_LOGIT = -4.0
_LARGEST_LOG_RADIUS = 6.0


class Finder(nn.Module):
    """A pyramid over MobileNetV4, whose first layers stay as ImageNet left them.

    With `pretrained`, the encoder's weights come from the model hub.
    """

    mean: Tensor
    spread: Tensor
    centre_bias: Tensor

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        whole = timm.create_model(ENCODER, pretrained=pretrained)
        stem, norm, blocks = map(whole.get_submodule, ("conv_stem", "bn1", "blocks"))
        first, *later, _classifier = blocks.children()
        self.stem = nn.Sequential(stem, norm, first).requires_grad_(False)
        self.encoder = nn.ModuleList(later)
        self.detail = _convolution(3, _WIDTHS[0], STRIDE_PX, STRIDE_PX)
        self.hints = _convolution(len(HINTS), 8, 3)
        self.hints_to_encoder = nn.Conv2d(8, _ENCODER_WIDTHS[1], 3, 2, 1)
        self.hints_to_detail = nn.Conv2d(8, _WIDTHS[0], 1, bias=False)
        for parameter in self.hints_to_encoder.parameters():
            nn.init.zeros_(parameter)
        self.sideways = nn.ModuleList(map(_convolution, _ENCODER_WIDTHS, _WIDTHS))
        self.narrowers = nn.ModuleList(map(_convolution, _WIDTHS[1:], _WIDTHS))
        self.mixers = nn.ModuleList(
            [
                _convolution(_WIDTHS[0], _WIDTHS[0], 3),
                _convolution(_WIDTHS[1], _WIDTHS[1], 3),
                nn.Sequential(*(_convolution(_WIDTHS[2], _WIDTHS[2], 3) for _ in range(2))),
                _convolution(_WIDTHS[3], _WIDTHS[3], 3),
            ]
        )
        self.plant_head = nn.Conv2d(_WIDTHS[0], STRIDE_PX**2, 1)
        # Long offsets are smooth, so they are read off the coarse levels and only refined here.
        self.centre_heads = nn.ModuleList(nn.Conv2d(width, 4, 1) for width in _WIDTHS[:3])
        for module in self.modules():
            # Scenes differ so much that the last few batches' statistics would sway the result.
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 0.015
            if isinstance(module, nn.Conv2d) and module.groups > 1:
                module.__class__ = _DepthwiseConv2d
        for name, constant in {
            "mean": _IMAGENET_MEAN,
            "spread": _IMAGENET_SPREAD,
            "centre_bias": (_RARE_CENTRE_LOGIT, 0.0, 0.0, 3.0),
        }.items():
            self.register_buffer(name, torch.tensor(constant).view(-1, 1, 1), persistent=False)

    def train(self, mode: bool = True) -> "Finder":
        super().train(mode)
        self.stem.eval()
        return self

    def logits(self, colour: Tensor, hints: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the raw maps: plants at full size, and centres, offsets and radii at STRIDE_PX.

        Plants and centres are logits, and the radius is a logarithm.
        """
        colour = (colour.permute(0, 3, 1, 2).float() - self.mean) / self.spread
        hints = self.hints(hints.permute(0, 3, 1, 2).float())
        levels = [self.stem(colour)]
        for index, stage in enumerate(self.encoder):
            level = stage(levels[-1])
            levels.append(level if index else level + self.hints_to_encoder(hints))

        levels = [sideways(level) for sideways, level in zip(self.sideways, levels, strict=True)]
        levels[0] = levels[0] + self.detail(colour) + self.hints_to_detail(hints)
        maps, centres = self.mixers[3](levels[3]), None
        for index in (2, 1, 0):
            coarser = interpolate(self.narrowers[index](maps), scale_factor=2.0)
            maps = self.mixers[index](levels[index] + coarser)
            own = self.centre_heads[index](maps).float()
            centres = own if centres is None else own + _doubled(centres)
        assert centres is not None
        score, offset_radii, log_radius = (centres + self.centre_bias).split([1, 2, 1], 1)
        radius_px = log_radius.detach().clamp(0, _LARGEST_LOG_RADIUS).exp()
        plant = pixel_shuffle(self.plant_head(maps), STRIDE_PX)[:, 0]
        return plant, torch.cat([score, offset_radii * radius_px, log_radius], 1)

    def forward(self, colour: Tensor, hints: Tensor) -> tuple[Tensor, Tensor]:
        plant, centres = self.logits(colour, hints)
        score, offsets_px, log_radius = centres.split([1, 2, 1], 1)
        radius_px = log_radius.clamp(0, _LARGEST_LOG_RADIUS).exp()
        return plant, torch.cat([score.sigmoid(), offsets_px, radius_px], 1)


class _DepthwiseConv2d(nn.Conv2d):
    """Stays in float32 on a CPU, where its bfloat16 gradients would take half of each step."""

    def forward(self, maps: Tensor) -> Tensor:
        # A cast here would keep the export from folding the batch norm that follows.
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(maps)
        with torch.autocast("cpu", enabled=False):
            return super().forward(maps.float()).to(maps.dtype)


def _convolution(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - stride) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(maps: Tensor) -> Tensor:
    return interpolate(maps, scale_factor=2.0, mode="bilinear")
