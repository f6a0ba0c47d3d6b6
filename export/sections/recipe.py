"""The settings of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """`drawn` is how many drawn sections join the labelled ones."""

    variant: str
    side_px: int
    batch: int
    steps: int
    encoder_rate: float
    head_rate: float
    drawn: int
    seed: int = 0


RECIPES = {
    "edge": Recipe("a", 192, 8, 2000, encoder_rate=1e-3, head_rate=1e-3, drawn=1600),
    "paper": Recipe("a", 512, 4, 320_000, encoder_rate=1e-4, head_rate=1e-3, drawn=0),
}
