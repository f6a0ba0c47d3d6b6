"""The sizes of the paper's network, and the parts that its ablation switches off."""

from dataclasses import dataclass, replace
from enum import Enum

from edge_app.errors import InputError

_COARSEST_STRIDE = 32


class Part(str, Enum):
    """The columns of the paper's Table 6."""

    RGB = "rgb"
    DEPTH = "depth"
    FRM = "frm"
    SEF = "sef"
    D_PRE = "d-pre"
    I_FPN = "i-fpn"
    R_HEAD = "r-head"


class Size(str, Enum):
    FULL = "full"
    NARROW = "narrow"

    @property
    def dimensions(self) -> "Dimensions":
        return _DIMENSIONS[self]


@dataclass(frozen=True)
class Dimensions:
    """The sizes of the paper's network.

    The default widths are RepVGG-A0's and torchvision's.

    A picture shows one plant, so it needs few of torchvision's proposals and boxes. The box head
    learns from `boxes_a_picture`, and the mask and phenotype heads from `plant_boxes`.

    Layers without batch norm learn no faster than `most_plain_rate`. At the paper's first rate,
    Adam silences nearly all units of the full-width box head, and it cannot learn the varieties.
    """

    side_px: int = 800
    stage_widths: tuple[int, ...] = (48, 96, 192, 1280)
    stage_blocks: tuple[int, ...] = (2, 4, 14, 1)
    head_width: int = 256
    box_features: int = 1024
    proposals: int = 100
    boxes_a_picture: int = 16
    plant_boxes: int = 3
    most_plain_rate: float = 1.2e-4


_DIMENSIONS = {
    Size.FULL: Dimensions(),
    Size.NARROW: Dimensions(160, (8, 16, 32, 64), (1, 1, 2, 1), 16, 64, 50, 32, 8, 1.2e-3),
}


@dataclass(frozen=True)
class Design:
    """`side_px` overrides the size's own. Raises InputError for a network that cannot be built."""

    varieties: tuple[str, ...]
    size: Size = Size.FULL
    without: frozenset[Part] = frozenset()
    side_px: int | None = None

    def __post_init__(self) -> None:
        if {Part.RGB, Part.DEPTH} <= self.without:
            raise InputError("the network needs a stream: leave out rgb or depth, not both")
        if self.dimensions.side_px % _COARSEST_STRIDE:
            raise InputError(f"--side-px must be a multiple of {_COARSEST_STRIDE}")

    @property
    def dimensions(self) -> Dimensions:
        own = self.size.dimensions
        return replace(own, side_px=self.side_px or own.side_px)

    def has(self, part: Part) -> bool:
        return part not in self.without
