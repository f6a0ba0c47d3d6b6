"""What goes into the finder network, and how its maps become plants.

The network marks plant pixels, marks each plant's centre, and points every pixel at the centre
of its own plant. That parts rosettes that touch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_app.vision.depth import CompletedDepth
from edge_app.vision.seeds import REACH_IN_RADII, STRIDE_PX, find_seeds, trusting_known_heads

SIZE_MULTIPLE_PX = 32
OFFSET_UNIT_PX = 16
SMALLEST_PLANT_PX = 14
_RELIEF_GAIN = 8
_RIM_PX, _LEAF_LOGIT = 5, 1.3


@dataclass(frozen=True, eq=False)
class Finding:
    """`labels` numbers the plants from 1; `windows[n - 1]` holds plant n, with a margin.

    `logits` is positive on plant pixels. Its zero crossing places an outline between pixels.
    """

    labels: np.ndarray
    logits: np.ndarray
    windows: tuple[tuple[slice, slice], ...]

    def without_doubtful_rims(self) -> np.ndarray:
        """The labels to weigh by. A seedling's plug and shadow lie in the rim that is left out."""
        rim = cv2.dilate((self.labels == 0).view(np.uint8), np.ones((2 * _RIM_PX + 1,) * 2)) > 0
        labels = self.labels * ~(rim & (self.logits < _LEAF_LOGIT))
        for number, window in enumerate(self.windows, 1):
            own = self.labels[window] == number
            if np.count_nonzero(labels[window] == number) < np.count_nonzero(own) / 2:
                labels[window][own] = number
        return labels


def finder_inputs(
    colour: np.ndarray, depth: CompletedDepth | None, level: float = 1.0
) -> dict[str, np.ndarray]:
    """8-bit colour, and at half its size the relief and where depth is known; channels last.

    Relief is height as a share of the typical depth, so the camera's height drops out. Training
    scales that depth by `level`, since the ends of a tilted bench lie well above and below it.
    """
    below, beside = (-side % SIZE_MULTIPLE_PX for side in colour.shape[:2])
    colour = cv2.copyMakeBorder(colour, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    relief = np.zeros((colour.shape[0] // 2, colour.shape[1] // 2, 2), np.float32)
    if depth is not None:
        depth_m = depth.depth_m[::2, ::2]
        known = depth_m > 0
        if (sample_m := depth_m[::4, ::4][known[::4, ::4]]).size:
            raised = np.tanh(_RELIEF_GAIN / 2 * (1 - depth_m / (level * np.median(sample_m))))
            padding = (
                (0, relief.shape[0] - len(known)),
                (0, relief.shape[1] - known.shape[1]),
                (0, 0),
            )
            relief[:] = np.pad(np.dstack([2 * raised * known, known]), padding, "edge")
    return {"colour": colour, "relief": relief}


def seen_both_ways(
    finder: Callable[..., list[np.ndarray]], inputs: dict[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the maps for the picture and for its mirror image, which err differently."""
    (logits,), (centre_maps,) = finder(**{name: part[None] for name, part in inputs.items()})
    (mirrored_logits,), (mirrored_maps,) = finder(
        **{name: part[None, ::-1] for name, part in inputs.items()}
    )
    mirrored_maps[2] *= -1
    return (logits + mirrored_logits[::-1]) / 2, (centre_maps + mirrored_maps[:, ::-1]) / 2


def part_plants(
    logits: np.ndarray, centre_maps: np.ndarray, known_centres_px: Sequence[tuple[float, float]]
) -> Finding:
    """Give each plant pixel to a centre.

    `centre_maps` holds, at STRIDE_PX: centre probability, x and y offset, and log radius.
    """
    height, width = logits.shape
    labels = np.zeros((height, width), np.int32)
    logits = trusting_known_heads(logits, centre_maps, known_centres_px)
    seeds = find_seeds(logits, centre_maps, known_centres_px)
    if not seeds:
        return Finding(labels, logits, ())

    seed_map = np.ones(centre_maps.shape[1:], np.uint8)
    seed_map[[seed.row for seed in seeds], [seed.column for seed in seeds]] = 0
    distance, nearest = cv2.distanceTransformWithLabels(
        seed_map, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    # OpenCV numbers the seeds in reading order, as they are sorted. A vote far from every seed
    # comes from something that is no plant.
    radii_px = np.array([0, *(seed.radius_px for seed in seeds)])
    nearest[distance * STRIDE_PX > REACH_IN_RADII * radii_px[nearest.astype(int)] + STRIDE_PX] = 0
    rows, columns = np.indices(seed_map.shape, np.float32)
    votes = np.dstack([columns, rows]) + np.dstack([*centre_maps[1:3]]) * (
        OFFSET_UNIT_PX / STRIDE_PX
    )
    votes = cv2.resize(votes, None, fx=STRIDE_PX, fy=STRIDE_PX)[:height, :width]
    owners = cv2.remap(
        nearest.astype(np.uint16), votes, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    owners *= logits > 0

    windows: list[tuple[slice, slice]] = []
    for number, seed in enumerate(seeds, 1):
        row, column, radius_px = seed.row, seed.column, seed.radius_px
        reach_px = int((REACH_IN_RADII + 0.5) * radius_px) + 2 * STRIDE_PX
        top, left = max(row * STRIDE_PX - reach_px, 0), max(column * STRIDE_PX - reach_px, 0)
        around = np.s_[top : row * STRIDE_PX + reach_px, left : column * STRIDE_PX + reach_px]
        x, y, across, down = cv2.boundingRect((owners[around] == number).view(np.uint8))
        window = np.s_[
            max(top + y - 1, 0) : min(top + y + down + 1, height),
            max(left + x - 1, 0) : min(left + x + across + 1, width),
        ]
        pixels = _without_specks(owners[window] == number)
        if np.count_nonzero(pixels) >= max(SMALLEST_PLANT_PX, 0.25 * np.pi * radius_px**2):
            windows.append(window)
            labels[window][pixels] = len(windows)
    return Finding(labels, logits, tuple(windows))


def _without_specks(pixels: np.ndarray) -> np.ndarray:
    count, parts = cv2.connectedComponents(pixels.view(np.uint8))
    if count <= 2:
        return pixels
    areas_px = np.bincount(parts[pixels])
    return (areas_px >= 0.03 * areas_px.max())[parts]
