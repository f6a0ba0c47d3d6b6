"""The paper's phenotype head, up to its pooled features."""

from torch import Tensor, nn
from torch.nn.functional import relu


class ResidualTraitHead(nn.Module):
    """Pairs of 3x3 convolutions, then the mean over the map. The paper has four pairs.

    Without `residual` it is the plain stack of the same size that the paper compares with.
    """

    def __init__(self, width: int, pairs: int, residual: bool = True) -> None:
        super().__init__()
        self.residual = residual
        self.pairs = nn.ModuleList(
            nn.Sequential(*_convolution(width), nn.ReLU(), *_convolution(width))
            for _ in range(pairs)
        )

    def forward(self, maps: Tensor) -> Tensor:
        for pair in self.pairs:
            maps = relu(pair(maps) + maps if self.residual else pair(maps))
        return maps.mean((2, 3))


def _convolution(width: int) -> tuple[nn.Module, nn.Module]:
    return nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width)
