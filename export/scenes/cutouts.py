"""Single plants, lifted out of their pictures so that they can be pasted into others."""

import colorsys
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from edge_app.camera.simulated import Seedling, View, render
from edge_app.camera.simulated.sensor import smooth_noise
from export.data.rafts import MM_PER_PX, Raft
from export.data.wageningen import WeighedPlant
from export.scenes.scene import Scene


@dataclass(frozen=True, eq=False)
class Cutout:
    """`rgba` has the mask as its alpha. `radius_px` is that of a disc of the same area."""

    rgba: np.ndarray
    height_m: np.ndarray
    m_per_px: float
    radius_px: float

    @classmethod
    def of(
        cls, colour: np.ndarray, height_m: np.ndarray, mask: np.ndarray, m_per_px: float
    ) -> "Cutout":
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        window = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
        rgba = np.dstack([colour[window], mask[window].astype(np.uint8) * 255])
        radius_px = float(np.sqrt(mask.sum() / np.pi))
        return cls(rgba, height_m[window].astype(np.float32), m_per_px, radius_px)


def raft_cutouts(raft: Raft) -> Iterator[Cutout]:
    """Rafts have no depth, so each plant gets a likely dome."""
    height_m = dome_heights_m(raft.labels > 0, MM_PER_PX / 1000)
    for number in range(1, int(raft.labels.max()) + 1):
        mask = raft.labels == number
        if not (mask[[0, -1]].any() or mask[:, [0, -1]].any()):
            yield Cutout.of(raft.colour, height_m, mask, MM_PER_PX / 1000)


def simulated_cutout(seed: int) -> Cutout:
    rng = np.random.default_rng(seed)
    seedling = Seedling(seed=seed, frill=rng.uniform(0, 1.6), redness=max(rng.uniform(-1.5, 1), 0))
    view = View(200, 200, distance_m=0.34, tilt_deg=rng.uniform(0, 25))
    truth = render([seedling], rng.uniform(0, 38), view)
    height_m = view.level(0)[2] - truth.true_depth_m
    m_per_px = (view.distance_m - 0.05) / view.intrinsics.fx
    return Cutout.of(truth.frame.colour, height_m, truth.labels > 0, m_per_px)


def weighed_cutout(plant: WeighedPlant) -> Cutout:
    height_m = weighed_heights_m(plant)
    m_per_px = float(np.median(plant.depth_m[plant.mask])) / plant.lens.fx
    return Cutout.of(plant.view.colour, height_m, plant.mask, m_per_px)


def weighed_heights_m(plant: WeighedPlant) -> np.ndarray:
    columns, rows = np.meshgrid(np.arange(plant.lens.width), np.arange(plant.lens.height))
    points_m = plant.lens.rays(columns, rows) * plant.depth_m[..., None]
    return np.where(plant.depth_m > 0, plant.bench.heights_m(points_m), 0).astype(np.float32)


def dome_heights_m(mask: np.ndarray, m_per_px: float) -> np.ndarray:
    inward_m = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3) * m_per_px
    return (0.015 * mask + 0.3 * np.sqrt(inward_m)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Pigment:
    """A variety's look: leaf and heart colours, and how mottled and contrasty its leaves are."""

    leaf: np.ndarray
    heart: np.ndarray
    mottling: float
    contrast: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Pigment":
        def colour(hue_deg: float, saturation: float, value: float) -> np.ndarray:
            return 255 * np.array(colorsys.hsv_to_rgb(hue_deg / 360 % 1, saturation, value), "f")

        green = colour(*rng.uniform((56, 0.4, 0.3), (112, 0.92, 0.75)))
        red = colour(*rng.uniform((-28, 0.25, 0.13), (24, 0.68, 0.52)))
        leaf = red if rng.random() < 0.6 else green
        heart = leaf + max(rng.uniform(-0.8, 1), 0) * (green - leaf)
        return cls(leaf, heart, max(rng.uniform(-0.12, 0.3), 0), rng.uniform(0.5, 1.3))

    def paint(self, colour: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The picture's light and shade in this variety's colours."""
        grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY) + 4
        shade = np.minimum(grey / cv2.mean(grey, mask.view(np.uint8))[0], 2.2) ** self.contrast
        inward = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
        frills = smooth_noise(rng, mask.shape, rng.uniform(1.5, 4))
        heartness = np.clip(1.8 * inward / (inward.max() + 1) - 0.6 + self.mottling * frills, 0, 1)
        shade *= np.exp(self.mottling * frills)
        return shade[..., None] * (self.leaf + heartness[..., None] * (self.heart - self.leaf))


def paste(
    scene: Scene,
    cutout: Cutout,
    centre_px: tuple[float, float],
    zoom: float,
    pigment: Pigment | None,
    rng: np.random.Generator,
) -> None:
    """Add a plant, turned at random. Wherever plants overlap, the higher leaf shows."""
    rgba, height_m = cutout.rgba, cutout.height_m
    lift = zoom * scene.m_per_px / cutout.m_per_px * rng.uniform(0.85, 1.15)
    if zoom < 0.7:
        rgba = cv2.resize(rgba, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        height_m, zoom = cv2.resize(height_m, rgba.shape[1::-1]), 1.0
    reach_px = 0.62 * zoom * max(rgba.shape[:2])
    left, top = (max(int(centre - reach_px), 0) for centre in centre_px)
    window = np.s_[
        top : max(int(centre_px[1] + reach_px), 0), left : max(int(centre_px[0] + reach_px), 0)
    ]
    size = scene.labels[window].shape[::-1]
    if min(size) < 2:
        return
    middle = np.array(rgba.shape[1::-1]) / 2
    move = cv2.getRotationMatrix2D(tuple(middle), rng.uniform(0, 360), zoom)
    move[:, 2] += np.subtract(centre_px, (left, top)) - middle
    rgba = cv2.warpAffine(rgba, move, size).astype(np.float32)
    height_m = lift * cv2.warpAffine(height_m, move, size)
    colour, mask = np.ascontiguousarray(rgba[..., :3]), rgba[..., 3] > 127
    if not mask.any():
        return
    if pigment is not None:
        colour = pigment.paint(colour, mask, rng)

    on_top = (scene.labels[window] == 0) | (height_m > scene.height_m[window])
    alpha = (np.clip(rgba[..., 3] / 200 - 0.14, 0, 1) * on_top)[..., None]
    scene.colour[window] += alpha * (colour * rng.uniform(0.9, 1.1) - scene.colour[window])
    np.copyto(scene.height_m[window], height_m, where=mask & on_top)
    scene.labels[window][mask & on_top] = scene.labels.max() + 1
