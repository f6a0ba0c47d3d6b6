"""Options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from edge_app.errors import InputError


def number_between(option: str, least: float, most: float) -> Callable[[str], float]:
    """A parser that takes a decimal comma too."""

    def parse(text: str) -> float:
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            number = math.nan
        if not least <= number <= most:
            raise InputError(f"{option} needs a number from {least:g} to {most:g}, not {text!r}")
        return number

    return parse


FramePath = Annotated[
    Path,
    typer.Argument(
        metavar="PATH",
        readable=False,
        help="A picture, a RealSense recording, or a folder: of pictures, of rgb/ and depth/ "
        "pairs, or in the Wageningen layout.",
    ),
]
Depth = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The picture's 16-bit depth, aligned to it.")
]
IntrinsicsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="JSON with width, height, fx, fy, ppx, ppy, depth_scale."),
]
MmPerPx = Annotated[
    float | None,
    typer.Option(
        metavar="N",
        parser=number_between("--mm-per-px", 0.001, 100),
        help="The scale at bench level, for pictures without depth.",
    ),
]
Model = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A model bundle, in place of the model setting.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Since = Annotated[str | None, typer.Option(metavar="ISO", help="From this time on.")]
Until = Annotated[str | None, typer.Option(metavar="ISO", help="Before this time.")]
