"""The sizes of the paper's network, and the parts that its ablation switches off."""

from dataclasses import dataclass
from enum import Enum

from edge_app.errors import InputError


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
    """The defaults are RepVGG-A0's and torchvision's."""

    side_px: int = 800
    stage_widths: tuple[int, ...] = (48, 96, 192, 1280)
    stage_blocks: tuple[int, ...] = (2, 4, 14, 1)
    head_width: int = 256
    box_features: int = 1024
    proposals: int = 1000
    boxes_a_picture: int = 512


_DIMENSIONS = {
    Size.FULL: Dimensions(),
    Size.NARROW: Dimensions(160, (8, 16, 32, 64), (1, 1, 2, 1), 16, 64, 50, 32),
}


@dataclass(frozen=True)
class Design:
    """Raises InputError when both streams are switched off."""

    varieties: tuple[str, ...]
    size: Size = Size.FULL
    without: frozenset[Part] = frozenset()

    def __post_init__(self) -> None:
        if {Part.RGB, Part.DEPTH} <= self.without:
            raise InputError("the network needs a stream: leave out rgb or depth, not both")

    @property
    def dimensions(self) -> Dimensions:
        return self.size.dimensions

    def has(self, part: Part) -> bool:
        return part not in self.without
