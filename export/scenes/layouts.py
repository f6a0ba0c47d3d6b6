"""The kinds of scene that the finder learns from, before light and sensor have their say."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import Leaves, plant_crop
from edge_app.camera.simulated.sensor import smooth_noise
from export.data.photographs import UNOWNED, UNSURE, Photograph, centres_of
from export.data.wageningen import WeighedPlant
from export.scenes.cutouts import Cutout, paste, weighed_heights_m
from export.scenes.exposure import cast_shadows, crinkle, sense_depth, thin
from export.scenes.grounds import ground, planting_holes, taped_tray
from export.scenes.pigments import Pigment
from export.scenes.scene import SCENE_PX, SCENE_SIZE, Scene, any_of, log_uniform

_SMALLEST_RADIUS_PX, _LARGEST_RADIUS_PX = 4.0, 300


def pasted_scene(
    cutouts: Sequence[Cutout],
    real_ground: np.ndarray | None,
    radius_px: float,
    closed: bool,
    repaint: bool,
    rng: np.random.Generator,
    decoys: Sequence[Cutout] = (),
) -> Scene:
    """Pastes a crop of like plants on a grid. In a `closed` one they overlap.

    Each of `decoys` lies beside the plants, and in their place where one is missing. Without
    `cutouts`, nothing is planted.
    """
    scene = ground(real_ground, _m_per_px(radius_px, rng), rng)
    pitch_px = radius_px * (rng.triangular(1.15, 1.6, 2.2) if closed else log_uniform(rng, 2.1, 7))
    pitch_px = max(pitch_px, 16 if closed else log_uniform(rng, 17, 36))
    places_px = _grid_px(pitch_px, radius_px, rng)
    layout = rng.random()
    if layout < 0.15:
        middle_px, reach_px = rng.uniform(0.1, 0.9, 2) * SCENE_PX, rng.uniform(0.6, 3, 2) * pitch_px
        places_px = places_px[np.all(np.abs(places_px - middle_px) < reach_px, axis=1)]
    elif not closed and (layout < 0.3 or radius_px > 60):
        places_px = rng.normal(SCENE_PX / 2, max(radius_px / 3, 35), (1, 2))
    if rng.random() < 0.6:
        spare_px = places_px + rng.uniform(0.25, 0.5, 2) * pitch_px
        hole_px = rng.uniform(0.008, 0.022) / scene.m_per_px
        planting_holes(scene, [*places_px, *spare_px], min(hole_px, pitch_px / 5), rng)

    planted = rng.random(len(places_px)) < rng.uniform(0.55, 1.4) + 0.4 * closed
    planted = (planted | (len(places_px) == 1)) & bool(cutouts)
    scene.vacancies_px = list(places_px[~planted])
    for decoy in decoys:
        size_px = min(pitch_px * log_uniform(rng, 0.08, 0.38), 90)
        spots_px = places_px + rng.choice([0, 1]) * rng.uniform(-0.5, 0.5, 2) * pitch_px
        _scatter(
            scene, decoy, spots_px[rng.random(len(spots_px)) < rng.uniform(0.2, 2)], size_px, rng
        )
    if planted.any():
        _plant(scene, cutouts, places_px[planted], radius_px, pitch_px, repaint, rng)
    cast_shadows(scene, rng, radius_px)
    if rng.random() < 0.15:
        crinkle(scene, rng)
    return scene


def _plant(
    scene: Scene,
    cutouts: Sequence[Cutout],
    places_px: np.ndarray,
    radius_px: float,
    pitch_px: float,
    repaint: bool,
    rng: np.random.Generator,
) -> None:
    chosen = [any_of(cutouts, rng).no_larger_than(radius_px) for _ in range(min(len(places_px), 5))]
    varieties = [chosen, chosen]
    # A dark speck could as well be a hole.
    for index in range(repaint and radius_px > 7 and int(rng.integers(1, 3))):
        pigment = Pigment.draw(rng)
        varieties[index] = [cutout.repainted(pigment, rng) for cutout in chosen]
    border_px, closed = rng.uniform(-100, 600), pitch_px < 2.1 * radius_px
    unevenness = rng.uniform(0.03, 0.15 if closed else 0.28)
    # An older head is much like a young one with further whorls of leaves.
    shares = (0.55, 0.3, 0.15) if closed else (0.7, 0.2, 0.1)
    whorls = 1 + (radius_px > 16) * int(rng.choice(3, p=shares))
    for number, place_px in enumerate(rng.permutation(places_px), 1):
        own_px = radius_px * np.exp(rng.normal(0, unevenness))
        own_px *= 0.55 if rng.random() < 0.03 else 1
        scene.hearts_px[number] = *place_px.tolist(), min(own_px, 0.6 * pitch_px)
        for whorl in range(whorls):
            cutout = any_of(varieties[int(place_px[0] > border_px)], rng)
            lean_px = (whorls - 1 - whorl) * rng.normal(0, 0.07 * own_px, 2)
            paste(scene, cutout, place_px + lean_px, own_px * 0.7**whorl, number, rng, whorl)
    scene.height_m[scene.labels > 0] /= whorls**0.5


def _scatter(
    scene: Scene, decoy: Cutout, places_px: np.ndarray, radius_px: float, rng: np.random.Generator
) -> None:
    """Paste a thing that is no plant at each place, with its shadow."""
    decoy = decoy.no_larger_than(radius_px)
    for place_px in places_px:
        paste(scene, decoy, place_px + rng.normal(0, 0.2 * radius_px, 2), radius_px, 1, rng)
    cast_shadows(scene, rng, radius_px)
    scene.labels[:] = 0


def litter_scene(
    cutouts: Sequence[Cutout],
    real_ground: np.ndarray | None,
    radius_px: float,
    rng: np.random.Generator,
) -> Scene:
    """Leaves that make no plants, so that the finder learns to mark no centre in them."""
    scene = pasted_scene(cutouts, real_ground, radius_px, True, rng.random() < 0.2, rng)
    jumps_px = [np.sign(smooth_noise(rng, SCENE_SIZE, radius_px / 3)) * radius_px for _ in "xy"]
    rows, columns = np.indices(SCENE_SIZE, np.float32)
    jumped_px = rows + 0.7 * jumps_px[0], columns + 0.45 * jumps_px[1]
    source = tuple(np.floor(jumped_px).astype(int) % SCENE_PX)
    labels = UNOWNED * (scene.labels[source] > 0).astype(np.int32)
    return Scene(scene.colour[source], scene.height_m[source], labels, scene.m_per_px)


def fill_gaps(scene: Scene, litter: Scene, rng: np.random.Generator) -> None:
    """Hides the ground between heads under lower leaves, which have no heart of their own."""
    gaps = (scene.labels == 0) & (litter.labels > 0)
    scene.colour[gaps] = litter.colour[gaps] * rng.uniform(0.6, 1)
    scene.height_m[gaps] = litter.height_m[gaps] * 0.5 * scene.m_per_px / litter.m_per_px
    scene.labels[gaps] = UNOWNED


def blurred(scene: Scene, radius_px: float, rng: np.random.Generator) -> Scene:
    """Blurs a scene as a fogged lens does, which leaves no plants to measure."""
    colour = cv2.GaussianBlur(scene.colour, (0, 0), min(radius_px, 40) * rng.uniform(0.3, 0.6) + 2)
    return replace(scene, colour=colour, labels=UNOWNED * (scene.labels > 0).astype(np.int32))


def slanted(scene: Scene, rng: np.random.Generator) -> Scene:
    """Bend a scene as a wide lens, a tilted camera and uneven growth do."""
    rows, columns = np.indices(SCENE_SIZE, np.float32)
    grain_px = log_uniform(rng, 25, 130)
    bends_px = 0.06 * grain_px * smooth_noise(rng, (*SCENE_SIZE, 2), grain_px)
    stretch = rng.uniform(0.72, 1, 2).astype(np.float32)
    source = (np.dstack([columns, rows]) + bends_px - SCENE_PX / 2) * stretch + SCENE_PX / 2

    def bent(picture: np.ndarray, interpolation: int = cv2.INTER_NEAREST) -> np.ndarray:
        return cv2.remap(picture, source, None, interpolation, borderMode=cv2.BORDER_REPLICATE)

    def moved(place_px: Sequence[float] | np.ndarray) -> np.ndarray:
        place_px = np.subtract(place_px, SCENE_PX / 2) / stretch + SCENE_PX / 2
        column, row = np.clip(place_px, 0, SCENE_PX - 1).astype(int)
        return place_px - bends_px[row, column]

    zoom = float(stretch.prod() ** -0.5)
    return Scene(
        bent(scene.colour.astype(np.float32), cv2.INTER_CUBIC),
        bent(scene.height_m),
        bent(scene.labels.astype(np.uint16)).astype(np.int32),
        scene.m_per_px / zoom,
        {n: (*moved(heart[:2]).tolist(), zoom * heart[2]) for n, heart in scene.hearts_px.items()},
        [moved(place_px) for place_px in scene.vacancies_px],
    )


def photograph_scene(photograph: Photograph, radius_px: float, rng: np.random.Generator) -> Scene:
    """Makes a scene of a real picture, zoomed towards plants of that radius."""
    own_px = photograph.typical_radius_px
    least_zoom = min(130 / min(photograph.labels.shape), 1)
    zoom = float(np.clip(radius_px / own_px, max(least_zoom, _SMALLEST_RADIUS_PX / own_px), 1.6))
    size_px = np.array(photograph.labels.shape[::-1])
    margin_px = np.minimum(0.45 * SCENE_PX / zoom, size_px / 2)
    centre_px = rng.uniform(margin_px, size_px - margin_px)
    move = _random_crop(centre_px, zoom, rng)
    labels = cv2.warpAffine(photograph.labels, move, SCENE_SIZE, flags=cv2.INTER_NEAREST)
    # Drawn larger and then averaged, since a warp alone would alias.
    finer = min(round(1 / zoom + 0.2), 4) or 1
    fine_move = finer * move + [[0, 0, (finer - 1) / 2]] * 2
    colour = cv2.warpAffine(photograph.colour, fine_move, (finer * SCENE_PX,) * 2)
    colour = cv2.resize(colour, SCENE_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)

    plants = (labels > 0) & (labels != UNSURE)
    if plants.any() and zoom * own_px > 7 and rng.random() < 0.25:
        alpha = cv2.GaussianBlur(plants.astype(np.float32), (3, 3), 0.6)[..., None]
        colour += alpha * (Pigment.draw(rng).paint(colour, plants, rng) - colour)
    m_per_px = _m_per_px(zoom * own_px, rng)
    inward_px = np.minimum(cv2.distanceTransform(plants.view(np.uint8), cv2.DIST_L2, 3), 60)
    height_m = 0.015 * plants + 0.3 * np.sqrt(inward_px * m_per_px)
    hearts_px = {
        number: (*(move @ (x_px, y_px, 1)).tolist(), zoom * radius_px)
        for number, (x_px, y_px, radius_px) in photograph.hearts_px.items()
    }
    return Scene(colour, height_m.astype(np.float32), labels.astype(np.int32), m_per_px, hearts_px)


def simulated_scene(rng: np.random.Generator) -> Scene:
    gutter_m = rng.uniform(0.07, 0.14) if rng.random() < 0.3 else None
    distance_m, age_days = rng.uniform(0.7, 1.7), rng.uniform(0, 44)
    view = View(*SCENE_SIZE, distance_m, rng.uniform(-15, 15), gutter_m, focal_per_width=1.8)
    pitch_m = max(rng.uniform(0.1, 0.27), 0.06 + 0.0028 * age_days)
    (x_m, y_m), seed = rng.uniform(-0.1, 0.1, 2), int(rng.integers(1000, 2**31))
    rows, columns = np.minimum(int(0.56 * distance_m / pitch_m) + 2, rng.integers(1, 12, 2))
    crop = plant_crop(rows, columns, pitch_m, seed, (int(rng.integers(30)),), int(rng.integers(3)))
    crop = tuple(replace(plant, x_m=plant.x_m + x_m, y_m=plant.y_m + y_m) for plant in crop)
    truth = render(crop, age_days, view)
    height_m = view.level(0)[2] - truth.true_depth_m
    m_per_px = view.distance_m / view.intrinsics.fx
    feet_x_m, feet_y_m = np.array([(plant.x_m, plant.y_m) for plant in crop]).T
    hearts = Leaves(feet_x_m, feet_y_m, np.array(truth.heights_cm) / 150)
    right_m, down_m, depth_m = view.to_camera(hearts)
    radii_m = np.minimum(np.array(truth.diameters_cm) / 240, 0.6 * pitch_m)
    hearts_px = (np.array([right_m, down_m, radii_m]) * view.intrinsics.fx / depth_m).T
    hearts_px[:, :2] += (SCENE_PX - 1) / 2
    numbered = dict(enumerate(map(tuple, hearts_px.tolist()), 1))
    return Scene(truth.frame.colour.astype(np.float32), height_m, truth.labels, m_per_px, numbered)


def sparse_cloud_scene(cutout: Cutout, rng: np.random.Generator) -> tuple[Scene, np.ndarray]:
    """Returns one plant on a taped tray, as if rebuilt from a point cloud, and its depth."""
    radius_px = log_uniform(rng, 14, 80)
    scene = taped_tray(log_uniform(rng, 0.0017, 0.003), rng)
    place_px = rng.normal(SCENE_PX / 2, 10, 2)
    paste(scene, cutout.no_larger_than(radius_px), place_px, radius_px, 1, rng)
    crinkle(scene, rng)
    thin(scene, rng)
    depth_m = np.where(scene.height_m >= 0, 0.9 - scene.height_m, 0)
    return scene, depth_m + (depth_m > 0) * 0.003 * smooth_noise(rng, SCENE_SIZE, 5)


def tray_scene(
    plant: WeighedPlant, real_ground: np.ndarray | None, rng: np.random.Generator
) -> tuple[Scene, np.ndarray]:
    """Returns a weighed plant on its own tray, often amid clutter, and its depth."""
    assert plant.view.depth is not None
    centre_px = np.argwhere(plant.mask).mean(axis=0)[::-1] + rng.uniform(-50, 50, 2)
    zoom = log_uniform(rng, 0.6, 1.2)
    move = _random_crop(centre_px, zoom, rng)

    def cropped(picture: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(
            picture.astype("f"), move, SCENE_SIZE, borderMode=cv2.BORDER_REPLICATE
        )

    labels = (cropped(plant.mask) > 0.5).astype(np.int32)
    m_per_px = plant.bench.distance_m / plant.lens.fx / zoom
    scene = Scene(cropped(plant.view.colour), cropped(weighed_heights_m(plant)), labels, m_per_px)
    depth_m = cropped(plant.depth_m) * (cropped(plant.depth_m > 0) > 0.99)
    if rng.random() < 0.45:
        around = ground(real_ground, m_per_px, rng)
        # The spread of the rebuilt outline goes too, and frills come, as in a photograph.
        measured = (cropped(plant.view.depth.measured) > 0.99).view(np.uint8)
        solid = cv2.morphologyEx(measured, cv2.MORPH_CLOSE, np.ones((13, 13)))
        kept = (cv2.erode(solid, np.ones((7, 7))) > 0) | (labels > 0)
        crinkle(scene, rng)
        scene.colour = np.where(kept[..., None], scene.colour, around.colour)
        if rng.random() < 0.4:
            scene.height_m = np.where(kept, scene.height_m, around.height_m - rng.uniform(0, 0.3))
            depth_m = sense_depth(scene, rng)
    return scene, depth_m


def any_radius_px(rng: np.random.Generator) -> float:
    """Draws a plant's radius: mostly what a station sees, and sometimes filling the picture."""
    if rng.random() < 0.14:
        return log_uniform(rng, 70, _LARGEST_RADIUS_PX)
    return log_uniform(rng, _SMALLEST_RADIUS_PX, 75)


def remembered_places_px(scene: Scene, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Simulates a station's known places: drifted, some stale, and at times all wrong."""
    places_px, radii_px = np.hsplit(np.reshape([*centres_of(scene.labels).values()], (-1, 3)), [2])
    places_px += rng.normal(0, 1, places_px.shape) * (rng.uniform(0.03, 0.22) * radii_px + 1)
    places_px = places_px[rng.random(len(places_px)) < rng.uniform(0.75, 1.2)]
    places_px = np.vstack([places_px, *scene.vacancies_px])
    if rng.random() < 0.15:
        places_px = (places_px + rng.uniform(0, SCENE_PX, 2)) % SCENE_PX
    stale_px = rng.uniform(0, SCENE_PX, (rng.poisson(0.3 + 0.04 * len(places_px)), 2))
    return [(x, y) for x, y in np.concatenate([places_px, stale_px]).tolist()]


def _m_per_px(radius_px: float, rng: np.random.Generator) -> float:
    """Small plants are young ones, more often than far ones."""
    return float(np.clip(log_uniform(rng, 0.0016, 0.005), 0.012 / radius_px, 0.17 / radius_px))


def _grid_px(pitch_px: float, radius_px: float, rng: np.random.Generator) -> np.ndarray:
    reach = int(0.9 * SCENE_PX / pitch_px) + 2
    places = np.array(list(np.ndindex(2 * reach, 2 * reach)), float) - reach
    places[:, 0] += rng.choice([0, 0.5]) * (places[:, 1] % 2)
    places[:, 1] *= rng.choice([0.9, 1, rng.uniform(1, 1.3), rng.uniform(1, 1.6)])
    places += rng.normal(0, rng.uniform(0.01, 0.13), places.shape) + rng.random(2)
    turn = cv2.getRotationMatrix2D((0, 0), rng.choice([0, 90, rng.uniform(0, 90)]), pitch_px)
    places = places @ turn[:, :2]
    return places[np.abs(places).max(axis=1) < SCENE_PX / 2 + 0.8 * radius_px] + SCENE_PX / 2


def _random_crop(centre_px: np.ndarray, zoom: float, rng: np.random.Generator) -> np.ndarray:
    angle_deg = 90 * rng.integers(4) + rng.choice([0, 0, rng.uniform(-45, 45)])
    move = cv2.getRotationMatrix2D(tuple(centre_px), angle_deg, zoom)
    move[:, 2] += SCENE_PX / 2 - centre_px
    return move
