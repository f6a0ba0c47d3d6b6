"""The options by which commands are given pictures and recordings."""

from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edge_app.cli.options import number_between

if TYPE_CHECKING:
    from edge_app.camera.sources import Source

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
Overlay = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save each picture with outlines drawn on it.")
]


def takes_files(command: Callable[..., None]) -> Callable[..., None]:
    """Puts PATH and its options in place of the command's first parameter, `sources`."""
    shared = signature(_find).parameters

    @wraps(command)
    def run(**values: Any) -> None:
        command(_find(**{name: values.pop(name) for name in shared}), **values)

    _, *own = signature(command).parameters.values()
    run.__dict__["__signature__"] = Signature([*shared.values(), *own])
    run.__annotations__ = {each.name: each.annotation for each in (*shared.values(), *own)}
    return run


def _find(
    path: FramePath,
    depth: Depth = None,
    intrinsics: IntrinsicsFile = None,
    mm_per_px: MmPerPx = None,
) -> list["Source"]:
    from edge_app.camera.sources import find_sources

    return find_sources(path, depth, intrinsics, mm_per_px)
