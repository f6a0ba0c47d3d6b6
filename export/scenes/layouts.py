"""The kinds of scene that the finder learns from, before light and sensor have their say."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from edge_app.camera.simulated import Seedling, View, plant_crop, render
from edge_app.camera.simulated.sensor import smooth_noise
from edge_app.vision.depth import complete_depth
from edge_app.vision.finder import finder_inputs
from export.data.rafts import MM_PER_PX, Raft
from export.data.wageningen import WeighedPlant
from export.scenes.clutter import cluttered_bench, planting_hole
from export.scenes.cutouts import (
    Cutout,
    Pigment,
    dome_heights_m,
    paste,
    weighed_cutout,
    weighed_heights_m,
)
from export.scenes.exposure import cast_shadows, photograph, sense_depth
from export.scenes.scene import SCENE_PX, Scene, log_uniform

_SIZE = (SCENE_PX, SCENE_PX)

Item = TypeVar("Item")


def typical_radius_px(cutouts: Sequence[Cutout]) -> float:
    return float(np.median([cutout.radius_px for cutout in cutouts]))


def any_of(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def like_one(cutouts: Sequence[Cutout], rng: np.random.Generator) -> list[Cutout]:
    model = any_of(cutouts, rng)
    return sorted(cutouts, key=lambda cutout: abs(cutout.radius_px - model.radius_px))[:6]


def of_like_size(plants: Sequence[WeighedPlant], rng: np.random.Generator) -> list[Cutout]:
    weight_g = any_of(plants, rng).traits[0]
    nearest = sorted(plants, key=lambda plant: abs(np.log(plant.traits[0] / weight_g)))
    return [weighed_cutout(plant) for plant in nearest[:3]]


def pasted_scene(
    cutouts: Sequence[Cutout],
    rng: np.random.Generator,
    repaint: bool,
    closed: bool = False,
    in_a_block: bool = False,
) -> Scene:
    typical_px = typical_radius_px(cutouts)
    # Seedlings stay small and heads large, as they would from any sensible height.
    zoom = cutouts[0].m_per_px / log_uniform(rng, 0.0009, 0.0052)
    zoom = float(np.clip(zoom, 4.5 / typical_px, 135 / typical_px))
    if closed:
        zoom = log_uniform(rng, 20, 55) / typical_px
    radius_px = zoom * typical_px
    scene = cluttered_bench(rng, cutouts[0].m_per_px / zoom)

    touching = radius_px > 17 and (closed or rng.random() < 0.6)
    pitch_px = radius_px * (rng.triangular(1.1, 1.8, 2.3) if touching else log_uniform(rng, 2.3, 9))
    places_px = _grid_px(max(pitch_px, log_uniform(rng, 22, 60)), rng)
    if in_a_block:
        if rng.random() < 0.5:
            scene.colour[:] = scene.colour[0, 0]
            scene.height_m[:] = 0
        places_px = _grid_px(max(min(pitch_px, radius_px * rng.uniform(2.2, 5)), 16), rng)
        middle_px, reach_px = rng.uniform(0.1, 0.9, 2) * SCENE_PX, rng.uniform(30, 110, 2)
        places_px = places_px[np.all(np.abs(places_px - middle_px) < reach_px, axis=1)]
    elif not closed and rng.random() < 0.15:
        places_px = rng.uniform(0.1, 0.9, (rng.integers(2), 2)) * SCENE_PX
    if rng.random() < 0.6:
        hole_px, colour = rng.uniform(0.008, 0.022) / scene.m_per_px, rng.uniform(0, 1, 3) * 25
        colour += np.array([1, rng.uniform(0.5, 1), rng.uniform(0.4, 1)]) * rng.uniform(0, 70)
        for place_px in (*places_px, *(places_px + rng.uniform(0.25, 0.5, 2) * pitch_px)):
            planting_hole(scene, place_px, hole_px, colour)

    pigments = [Pigment.draw(rng) if repaint else None for _ in range(2)]
    border_px, planted_share = rng.uniform(-200, 520), min(rng.uniform(0.55, 1.3) + 0.2 * closed, 1)
    unevenness = rng.uniform(0.03, 0.17)
    for x_px, y_px in rng.permutation(places_px):
        if rng.random() < planted_share:
            cutout = any_of(cutouts, rng)
            own_zoom = zoom * np.exp(rng.normal(0, unevenness))
            paste(scene, cutout, (x_px, y_px), own_zoom, pigments[int(x_px > border_px)], rng)
    cast_shadows(scene, rng)
    return scene


def _grid_px(pitch_px: float, rng: np.random.Generator) -> np.ndarray:
    reach = int(0.9 * SCENE_PX / pitch_px) + 2
    places = np.array(list(np.ndindex(2 * reach, 2 * reach)), float) - reach
    places[:, 0] += rng.choice([0, 0.5]) * (places[:, 1] % 2)
    places[:, 1] *= rng.choice([0.9, 1, 1, rng.uniform(1, 1.8)])
    places += rng.normal(0, rng.uniform(0.01, 0.08), places.shape) + rng.random(2)
    turn = cv2.getRotationMatrix2D((0, 0), rng.choice([0, 90, rng.uniform(0, 90)]), pitch_px)
    places = places @ turn[:, :2]
    return places[np.abs(places).max(axis=1) < (SCENE_PX + pitch_px) / 2] + SCENE_PX / 2


def _random_crop(centre_px: np.ndarray, zoom: float, rng: np.random.Generator) -> np.ndarray:
    angle_deg = 90 * rng.integers(4) + rng.choice([0, rng.uniform(-45, 45)])
    move = cv2.getRotationMatrix2D(tuple(centre_px), angle_deg, zoom)
    move[:, 2] += SCENE_PX / 2 - centre_px
    return move


def raft_scene(raft: Raft, rng: np.random.Generator) -> Scene:
    zoom = log_uniform(rng, 0.26, 0.45) if rng.random() < 0.7 else log_uniform(rng, 0.2, 1.0)
    colour = cv2.resize(raft.colour, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    size = colour.shape[1::-1]
    labels = cv2.resize(raft.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    move = _random_crop(rng.uniform(0.2, 0.8, 2) * size, 1, rng).round(6)
    move[:, 2] = move[:, 2].round()
    colour = cv2.warpAffine(colour, move, _SIZE).astype(np.float32)
    labels = cv2.warpAffine(labels, move, _SIZE, flags=cv2.INTER_NEAREST).astype(np.int32)
    m_per_px, plants = MM_PER_PX / 1000 / zoom, labels > 0
    if plants.any() and rng.random() < 0.35:
        alpha = cv2.GaussianBlur(plants.astype(np.float32), (3, 3), 0.6)[..., None]
        colour += alpha * (Pigment.draw(rng).paint(colour, plants, rng) - colour)
    return Scene(colour, dome_heights_m(plants, m_per_px), labels, m_per_px)


def simulated_scene(rng: np.random.Generator) -> Scene:
    gutter_m = rng.uniform(0.07, 0.14) if rng.random() < 0.3 else None
    view = View(*_SIZE, rng.uniform(0.4, 0.9), rng.uniform(-12, 12), gutter_m)
    pitch_m, (x_m, y_m) = rng.uniform(0.16, 0.28), rng.uniform(-0.1, 0.1, 2)
    most, seed, lagging, red_columns = rng.integers((1, 0, 0, 0), (9, 2**31, 30, 3)).tolist()
    side = min(int(1.4 * view.distance_m / pitch_m) + 1, most)
    crop = plant_crop(side, side, pitch_m, seed, (lagging,), red_columns)
    crop = tuple(replace(plant, x_m=plant.x_m + x_m, y_m=plant.y_m + y_m) for plant in crop)
    return _rendered(crop, rng.uniform(0, 40), view)


def hidden_bench_scene(rng: np.random.Generator) -> Scene:
    view = View(*_SIZE, rng.uniform(0.7, 1.4), rng.uniform(-20, 20), focal_per_width=1.5)
    pitch_m, (x_m, y_m) = rng.uniform(0.14, 0.22), rng.uniform(-0.1, 0.1, 2)
    side = int(0.62 * view.distance_m / pitch_m) + 2
    crop = plant_crop(side, side, pitch_m, int(rng.integers(2**31)), (), int(rng.integers(4)))
    crop = tuple(replace(plant, x_m=plant.x_m + x_m, y_m=plant.y_m + y_m) for plant in crop)
    return _rendered(crop, rng.uniform(26, 38), view)


def _rendered(crop: Sequence[Seedling], age_days: float, view: View) -> Scene:
    truth = render(crop, age_days, view)
    height_m = view.level(0)[2] - truth.true_depth_m
    m_per_px = view.distance_m / view.intrinsics.fx
    return Scene(truth.frame.colour.astype(np.float32), height_m, truth.labels, m_per_px)


def tray_scene(
    plant: WeighedPlant, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """A weighed plant on its own tray, often amid clutter that has no depth."""
    assert plant.view.depth is not None
    centre_px = np.argwhere(plant.mask).mean(axis=0)[::-1] + rng.uniform(-70, 70, 2)
    zoom = log_uniform(rng, 0.75, 1.3)
    move = _random_crop(centre_px, zoom, rng)

    def cropped(picture: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(picture.astype("f"), move, _SIZE, borderMode=cv2.BORDER_REPLICATE)

    colour, labels = cropped(plant.view.colour), (cropped(plant.mask) > 0.5).astype(np.int32)
    measured = cropped(plant.view.depth.measured) > 0.99
    m_per_px = plant.bench.distance_m / plant.lens.fx / zoom
    depth_m = cropped(plant.depth_m) * measured
    if rng.random() < 0.55:
        clutter = cluttered_bench(rng, m_per_px)
        # The spread of the rebuilt outline goes too, and frills come, as in a photograph.
        solid = cv2.morphologyEx(measured.view(np.uint8), cv2.MORPH_CLOSE, np.ones((13, 13)))
        kept = (cv2.erode(solid, np.ones((7, 7))) > 0) | (labels > 0)
        frills = rng.uniform(0, 0.25) * smooth_noise(rng, _SIZE, rng.uniform(1.5, 3)) * labels
        colour = np.where(kept[..., None], colour * np.exp(frills)[..., None], clutter.colour)
        if rng.random() < 0.4:
            around_m = clutter.height_m - rng.uniform(0.04, 0.3)
            height_m = np.where(kept, cropped(weighed_heights_m(plant)), around_m)
            depth_m = sense_depth(Scene(colour, height_m, labels, m_per_px), rng)
    depth = complete_depth(depth_m) if rng.random() < 0.88 else None
    return finder_inputs(photograph(colour.astype(np.float32), rng), depth), labels
