"""Measures the frames of many files for `rosette measure`, two at a time where that is faster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2

from edge_app import allocator
from edge_app.camera.decoding import MOST_MEASURED_PIXELS, reduction_for
from edge_app.camera.pictures import open_picture
from edge_app.camera.sources import Source
from edge_app.errors import InputError, UnreadableFrameError
from edge_app.records.frame import Frame
from edge_app.records.frame_result import FrameResult, Prior
from edge_app.settings.schema import Settings
from edge_app.station import measuring
from edge_app.station.measuring import Measurer, correct_depth
from edge_app.vision.bundle import SHIPPED, read_manifest
from edge_app.vision.parallel import in_order

# Each further frame would take another 40 MB.
_FRAMES_AT_ONCE = 2
# Two larger frames of a closed canopy would take over 250 MB.
_MOST_PIXELS_TWO_AT_ONCE = 3_500_000
# Getting smaller blocks afresh for each frame would cost more time than it saves memory.
_LARGE_PICTURE_BYTES = 8_000_000

Outcome = tuple[Frame, FrameResult] | str


def measure_sources(
    sources: Sequence[Source], model: Path | None, settings: Settings, prior: Prior
) -> Iterator[Outcome]:
    """Yields each frame with its result, or else a message, in order. Raises ModelError."""
    cores = settings.threads or cv2.getNumberOfCPUs()
    # The paper's network needs a gigabyte for one frame.
    is_small = read_manifest(model or SHIPPED).preset == "edge" and all(
        _measured_pixels(source) <= _MOST_PIXELS_TWO_AT_ONCE for source in sources
    )
    workers = min(_FRAMES_AT_ONCE, cores, len(sources)) if is_small else 1
    allocator.share_freed_memory(arenas=1)
    allocator.return_large_blocks(_LARGE_PICTURE_BYTES)
    cv2.setNumThreads(cores // workers)
    _, measurer = measuring.load_measurer(model, cores // workers)
    work = partial(_measure, measurer, settings.depth_correction, prior)
    return in_order(work, _readers(sources), workers)


def _measured_pixels(source: Source) -> int:
    """Returns a picture's pixel count once reduced, or 0 for a recording or a bad file."""
    with suppress(InputError), open_picture(source.path) as picture:
        reduction = reduction_for(picture.size, MOST_MEASURED_PIXELS)
        return picture.width * picture.height // reduction**2
    return 0


def _readers(sources: Sequence[Source]) -> Iterator[Callable[[], Frame | str]]:
    """Yields a function for each frame. A picture takes no memory until its function is called."""
    for source in sources:
        if source.is_recording:
            yield from (partial(next, iter([frame])) for frame in _frames(source))
        else:
            yield partial(next, _frames(source))


def _frames(source: Source) -> Iterator[Frame | str]:
    try:
        yield from source.frames(MOST_MEASURED_PIXELS)
    except InputError as error:
        yield str(error)


def _measure(
    measurer: Measurer, correction: Path | None, prior: Prior, read: Callable[[], Frame | str]
) -> Outcome:
    if isinstance(frame := read(), str):
        return frame
    try:
        return frame, measurer(correct_depth(frame, correction)[0], prior)
    except (UnreadableFrameError, InputError) as error:
        return f"{frame.source}: {error}"
