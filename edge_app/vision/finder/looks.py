"""One pass of the finder's network over a view, at any zoom, in tiles where that is large."""

import math
from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from edge_app.vision.finder.inputs import SIZE_MULTIPLE_PX, STRIDE_PX, Places, finder_inputs
from edge_app.vision.geometry.working_view import LONG_SIDE_PX, WorkingView

# The network needs less memory for a tile of this side than for a whole working view.
_TILE_PX = 15 * SIZE_MULTIPLE_PX
# Each tile also sees this far into its neighbours, so that a head on the seam is whole in both.
_TILE_MARGIN_PX = 3 * SIZE_MULTIPLE_PX

FinderNetwork = Callable[..., list[np.ndarray]]
Window = tuple[slice, ...]


class Look(NamedTuple):
    """What the network saw, in the view's own pixels.

    `logits` are high on leaves. `centre_maps` holds, at STRIDE_PX: the score of a plant's centre,
    the x and y offset to it, and the plant's radius.
    """

    logits: np.ndarray
    centre_maps: np.ndarray


def look(
    view: WorkingView,
    network: FinderNetwork,
    known_centres_px: Places = (),
    zoom: float = 1.0,
    mirrored: bool = False,
) -> Look:
    """Runs the network over a view. A zoom above 1 takes its detail from the frame itself.

    An enlarged view is worked on in tiles, to limit memory.
    """
    shape = view.colour.shape[:2]
    logits = np.empty(shape, np.float32)
    maps = np.empty((4, *(math.ceil(side_px / STRIDE_PX) for side_px in shape)), np.float32)
    for rows, columns in product(*(_tile_spans(side_px, zoom) for side_px in shape)):
        seen, kept, within = zip(rows, columns, strict=True)
        places_px = [(x - seen[1].start, y - seen[0].start) for x, y in known_centres_px]
        own = _look_at_tile(view, seen, network, places_px, zoom, mirrored)
        logits[kept] = own.logits[within]
        maps[(slice(None), *_cells(kept))] = own.centre_maps[(slice(None), *_cells(within))]
    return Look(logits, maps)


def _look_at_tile(
    view: WorkingView,
    tile: Window,
    network: FinderNetwork,
    places_px: Places,
    zoom: float,
    mirrored: bool,
) -> Look:
    height, width = view.colour[tile].shape[:2]
    colour = view.colour[tile] if zoom == 1 else _zoomed(view, tile, zoom)
    down, across = colour.shape[0] / height, colour.shape[1] / width
    places_px = [(across * x_px, down * y_px) for x_px, y_px in places_px]
    inputs = finder_inputs(colour, view.depth.depth_m[tile] if view.depth else None, places_px)
    step = -1 if mirrored else 1
    (logits,), (maps,) = network(**{name: each[None, ::step] for name, each in inputs.items()})
    logits, maps = logits[::step], maps[:, ::step]
    maps[2] *= step

    rows, columns = math.ceil(height / STRIDE_PX), math.ceil(width / STRIDE_PX)
    if zoom == 1:
        return Look(logits[:height, :width], maps[:, :rows, :columns])
    maps = np.stack([_resized(layer, columns, rows) for layer in maps])
    maps[1:] /= np.array([across, down, (across * down) ** 0.5], np.float32)[:, None, None]
    return Look(_resized(logits, width, height), maps)


def _zoomed(view: WorkingView, tile: Window, zoom: float) -> np.ndarray:
    """Resize to sides that need no padding, which would hide the hearts at two of the edges."""
    source = view.frame_colour if zoom > 1 and view.frame_colour is not None else view.colour
    scales = np.divide(source.shape[:2], view.colour.shape[:2]).tolist()
    window = tuple(
        slice(round(scale * span.start), round(scale * span.stop))
        for span, scale in zip(tile, scales, strict=True)
    )
    height, width = (
        SIZE_MULTIPLE_PX * max(round(zoom * (span.stop - span.start) / SIZE_MULTIPLE_PX), 1)
        for span in tile
    )
    return _resized(source[window], width, height)


def _resized(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(picture, (width, height), interpolation=method)


def _tile_spans(side_px: int, zoom: float) -> list[tuple[slice, slice, slice]]:
    """Lists each tile's span, its kept part, and that part in the tile's own pixels."""
    if zoom * side_px <= LONG_SIDE_PX:
        return [(slice(0, side_px),) * 3]
    tile_px = STRIDE_PX * round(_TILE_PX / zoom / STRIDE_PX)
    count = 1 + math.ceil((side_px - tile_px) / (tile_px - 2 * _TILE_MARGIN_PX / zoom))
    firsts_px = STRIDE_PX * np.ceil(np.linspace(0, side_px - tile_px, count) / STRIDE_PX)
    seams_px = STRIDE_PX * ((firsts_px[:-1] + tile_px + firsts_px[1:]) // (2 * STRIDE_PX))
    kept_px = pairwise([0, *seams_px.astype(int).tolist(), side_px])
    return [
        (
            slice(first, min(first + tile_px, side_px)),
            slice(start, stop),
            slice(start - first, stop - first),
        )
        for first, (start, stop) in zip(firsts_px.astype(int).tolist(), kept_px, strict=True)
    ]


def _cells(window: Window) -> Window:
    return tuple(
        slice(span.start // STRIDE_PX, math.ceil(span.stop / STRIDE_PX)) for span in window
    )
