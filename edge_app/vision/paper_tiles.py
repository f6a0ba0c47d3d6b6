"""Cut a frame into tiles that look as if the paper's camera had taken them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_app.errors import InputError
from edge_app.frame import Intrinsics
from edge_app.vision.paper_inputs import resized
from edge_app.vision.results import Bench, Mask

MOST_TILES = 64
_MARGIN_SHARE = 0.02
_SAME_SCALE = 0.1
_SAME_LEVEL_M = 0.02


@dataclass(frozen=True)
class TrainingCamera:
    """The one camera that the network knows. `focal_px` is in pixels of its square input."""

    side_px: int
    focal_px: float
    bench_m: float


@dataclass(frozen=True, eq=False)
class Subject:
    """A plant to weigh: its pixels, the bench under it, and how high its leaves stand."""

    mask: Mask
    bench: Bench
    height_m: float

    @property
    def box_px(self) -> tuple[int, int, int, int]:
        rows, columns = self.mask.window
        return columns.start, rows.start, columns.stop, rows.stop

    def ray(self, lens: Intrinsics) -> np.ndarray:
        left, top, right, bottom = self.box_px
        return lens.rays(np.array((left + right) / 2), np.array((top + bottom) / 2))

    def depth_m(self, lens: Intrinsics) -> float:
        share = 1 - self.height_m / self.bench.distance_m
        return float(share * self.bench.depths_m(self.ray(lens)))


@dataclass(frozen=True)
class Tile:
    """A square of the frame, which may reach past its right and lower edges.

    `subjects` index the plants that are weighed in it, and in no other.
    """

    left_px: int
    top_px: int
    side_px: int
    bench: Bench
    subjects: tuple[int, ...]

    def inputs(
        self, colour: np.ndarray, depth_m: np.ndarray, lens: Intrinsics, camera: TrainingCamera
    ) -> tuple[np.ndarray, np.ndarray]:
        """At the network's size, with the bench level and as far away as it was in training."""
        window = np.s_[
            self.top_px : self.top_px + self.side_px, self.left_px : self.left_px + self.side_px
        ]
        below, beside = (self.side_px - side for side in depth_m[window].shape)
        colour, depth_m = (
            cv2.copyMakeBorder(part[window], 0, below, 0, beside, cv2.BORDER_CONSTANT, value=blank)
            for part, blank in ((colour, (120,) * 3), (depth_m, (0,)))
        )
        colour, depth_m = resized(colour, depth_m, (camera.side_px,) * 2)
        steps_px = (np.arange(camera.side_px) + 0.5) * self.side_px / camera.side_px - 0.5
        rays = lens.rays(*np.meshgrid(self.left_px + steps_px, self.top_px + steps_px))
        levelled_m = camera.bench_m - self.bench.heights_m(rays * depth_m[..., None])
        return colour, np.where(depth_m > 0, levelled_m, 0).astype(np.float32)


def plan_tiles(subjects: Sequence[Subject], lens: Intrinsics, camera: TrainingCamera) -> list[Tile]:
    """Few tiles, such that each plant lies whole in one. Raises InputError past MOST_TILES."""
    boxes_px = np.array([subject.box_px for subject in subjects])
    sides_px = np.array([_side_px(subject, lens, camera) for subject in subjects])[:, None]
    distances_m = np.array([subject.bench.distance_m for subject in subjects])

    # Each candidate is centred on a plant, as in training. They are rows, and plants columns.
    frame_px = np.array([lens.width, lens.height])
    corners_px = (boxes_px[:, :2] + boxes_px[:, 2:] - sides_px) // 2
    corners_px = np.clip(corners_px, 0, np.maximum(frame_px - sides_px, 0))
    margins_px = (_MARGIN_SHARE * sides_px)[:, None]
    firsts_px = np.maximum(boxes_px[:, :2] - margins_px, 0)
    lasts_px = np.minimum(boxes_px[:, 2:] + margins_px, frame_px)
    holds = np.all(firsts_px >= corners_px[:, None], axis=2)
    holds &= np.all(lasts_px <= (corners_px + sides_px)[:, None], axis=2)
    holds &= np.abs(sides_px.T / sides_px - 1) < _SAME_SCALE
    holds &= np.abs(distances_m - distances_m[:, None]) < _SAME_LEVEL_M
    np.fill_diagonal(holds, True)

    tiles: list[Tile] = []
    waiting = np.ones(len(subjects), bool)
    while waiting.any():
        if len(tiles) == MOST_TILES:
            raise InputError(
                f"the paper model would need over {MOST_TILES} tiles for this frame; "
                "hang the camera lower, or use the shipped model"
            )
        best = int(np.argmax((holds & waiting).sum(axis=1) + 0.5 * waiting))
        held = np.flatnonzero(holds[best] & waiting)
        left, top = corners_px[best].tolist()
        tiles.append(
            Tile(left, top, int(sides_px[best, 0]), subjects[best].bench, tuple(held.tolist()))
        )
        waiting[held] = False
    return tiles


def _side_px(subject: Subject, lens: Intrinsics, camera: TrainingCamera) -> int:
    """Matches the scale at the leaves, which perspective enlarges more than the bench."""
    span_m = camera.side_px * (camera.bench_m - subject.height_m) / camera.focal_px
    return round(span_m * lens.fx / subject.depth_m(lens))
