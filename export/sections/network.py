"""SegFormer-MLLA: SegFormer with Mamba-like linear attention in its encoder."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEADS = (1, 2, 5, 8)
_PATCHES = ((7, 4), (3, 2), (3, 2), (3, 2))
_DECODER_WIDTH = 256
_DROPOUT = 0.1


@dataclass(frozen=True)
class Variant:
    widths: tuple[int, int, int, int]
    depths: tuple[int, int, int, int]


VARIANTS = {
    "a": Variant((32, 64, 160, 256), (2, 2, 2, 2)),
    "b": Variant((64, 128, 320, 512), (3, 4, 6, 3)),
}


class SegFormerMLLA(nn.Module):
    """RGB from 0 to 255, with a black background, to `maps` logits at a quarter of the size."""

    def __init__(self, variant: str, maps: int, side_px: int) -> None:
        super().__init__()
        shape = VARIANTS[variant]
        self.encoder = nn.ModuleList()
        for before, width, depth, heads, (kernel, stride) in zip(
            (3, *shape.widths), shape.widths, shape.depths, _HEADS, _PATCHES, strict=False
        ):
            side_px = -(-side_px // stride)
            self.encoder.append(Stage(before, width, depth, heads, kernel, stride, side_px))
        self.decoder = Decoder(shape.widths, maps)

    def forward(self, colour: Tensor) -> Tensor:
        # Exposure says nothing about tissue, so each fruit is scaled to the same mean brightness.
        lit = (colour.amax(1, keepdim=True) > 0).to(colour.dtype)
        brightness = colour.mean((1, 2, 3), keepdim=True) / (lit.mean((2, 3), keepdim=True) + 1e-3)
        features = [2 * (colour / (brightness + 1) - lit)]
        for stage in self.encoder:
            features.append(stage(features[-1]))
        return self.decoder(features[1:])


class Stage(nn.Module):
    def __init__(
        self, before: int, width: int, depth: int, heads: int, kernel: int, stride: int, side: int
    ) -> None:
        super().__init__()
        self.embed = nn.Conv2d(before, width, kernel, stride, kernel // 2)
        self.blocks = nn.Sequential(
            nn.LayerNorm(width),
            *(Block(width, heads, side) for _ in range(depth)),
            nn.LayerNorm(width),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return self.blocks(self.embed(maps).permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Block(nn.Module):
    """Attention, then Mix-FFN. Tokens are laid out as batch, row, column, channel."""

    def __init__(self, width: int, heads: int, side: int) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), LinearAttention(width, heads, side))
        self.mix = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            Depthwise(4 * width),
            nn.GELU(),
            nn.Linear(4 * width, width),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.attend(tokens)
        return tokens + self.mix(tokens)


class Depthwise(nn.Conv2d):
    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1, groups=width)

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class LinearAttention(nn.Module):
    """Equations 1 to 7. Keys meet values before queries do, so the cost is linear in the pixels."""

    angles: Tensor

    def __init__(self, width: int, heads: int, side: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key = nn.Linear(width, 2 * width)
        self.lepe = Depthwise(width)
        self.project = nn.Sequential(nn.Linear(width, width), nn.Dropout(_DROPOUT))
        pairs = width // heads // 4
        rates = 10_000 ** -(torch.arange(pairs) / pairs)
        self.register_buffer("angles", torch.arange(side)[:, None] * rates, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key = (functional.elu(self.query_key(tokens)) + 1).chunk(2, dim=-1)
        query, key, value = (self._by_head(part) for part in (query, key, tokens))
        total = query @ key.mean(2, keepdim=True).transpose(2, 3) + 1e-6
        query, key = self._rope(query, key)
        summary = key.transpose(2, 3) @ value / len(self.angles) ** 2
        attended = (query @ summary / total).transpose(1, 2).reshape(tokens.shape)
        return self.project(attended + self.lepe(tokens))

    def _by_head(self, tokens: Tensor) -> Tensor:
        _, rows, columns, width = tokens.shape
        return tokens.reshape(-1, rows * columns, self.heads, width // self.heads).transpose(1, 2)

    def _rope(self, *vectors: Tensor) -> list[Tensor]:
        """Turns each pair of channels: half of them by the token's row, half by its column."""
        by_row = self.angles[:, None].expand(-1, len(self.angles), -1)
        angles = torch.cat([by_row, by_row.transpose(0, 1)], dim=-1).flatten(0, 1)
        cos, sin = angles.cos().to(vectors[0].dtype), angles.sin().to(vectors[0].dtype)
        return [
            torch.cat([real * cos - imaginary * sin, real * sin + imaginary * cos], dim=-1)
            for real, imaginary in (vector.chunk(2, dim=-1) for vector in vectors)
        ]


class Decoder(nn.Module):
    def __init__(self, widths: tuple[int, ...], maps: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, _DECODER_WIDTH, 1, bias=False),
                nn.BatchNorm2d(_DECODER_WIDTH),
                nn.ReLU(),
                # This level's share of the fusing layer. It commutes with enlarging, and costs
                # a third as much before it as after.
                nn.Conv2d(_DECODER_WIDTH, _DECODER_WIDTH, 1, bias=False),
            )
            for width in widths
        )
        self.predict = nn.Sequential(
            nn.BatchNorm2d(_DECODER_WIDTH),
            nn.ReLU(),
            nn.Dropout2d(_DROPOUT),
            nn.Conv2d(_DECODER_WIDTH, maps, 1),
        )

    def forward(self, features: list[Tensor]) -> Tensor:
        *finer, fused = (level(maps) for level, maps in zip(self.levels, features, strict=True))
        for maps in reversed(finer):
            with torch.autocast(maps.device.type, enabled=False):
                fused = maps + functional.interpolate(fused, maps.shape[2:], mode="bilinear")
        return self.predict(fused)
