"""Everything in a greenhouse that is not a plant: floors, crates, hoses, tape and holes."""

import colorsys

import cv2
import numpy as np

from edge_app.camera.simulated.sensor import smooth_noise
from export.scenes.scene import SCENE_PX, Scene, log_uniform

Colour = tuple[float, float, float]


def add_clutter(scene: Scene, rng: np.random.Generator, count: int) -> None:
    """Takes the scene with 8-bit colour, and leaves it with floats."""
    shape = scene.labels.shape
    for _ in range(rng.integers(min(count, 3) + 1)):
        _slab(scene, rng, rng.uniform(80, 340, 2), surface_colour(rng))
    things = (_crate, _crate, _patch, _patch, _hose, _hose, _stain, _heap, _ball, _gutters)
    for _ in range(count):
        things[rng.integers(len(things))](scene, rng)

    # Relief and grime keep flat paint from being the only sign of what is no plant.
    grey = cv2.cvtColor(scene.colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
    wear = rng.uniform(0, 0.003) * (grey - np.roll(cv2.blur(grey, (3, 3)), 2, rng.integers(2)))
    for grain_px, most in ((1.5, 0.04), (5, 0.05), (20, 0.07), (90, 0.12)):
        wear += most * rng.random() ** 2 * smooth_noise(rng, shape, grain_px)
    tint = rng.uniform(0, 0.03) * smooth_noise(rng, (*shape, 3), rng.uniform(20, 150))
    scene.colour = scene.colour * (1 + wear[..., None] + tint)


def hang_cable(scene: Scene, radius_px: float, rng: np.random.Generator) -> None:
    """Lays wires over heads of that radius, often with a sensor. What they hide is still leaf."""
    colour, path_px = cv2.convertScaleAbs(scene.colour), _curve_px(rng)[: rng.integers(8, 25)]
    width_px = max(round(radius_px * log_uniform(rng, 0.02, 0.1)), 1)
    for _ in range(rng.integers(1, 5)):
        wire_px = (path_px + rng.normal(0, width_px, 2)).astype(np.int32)
        cv2.polylines(colour, [wire_px], False, thing_colour(rng), width_px, cv2.LINE_AA)
    size_px, angle_deg = radius_px * rng.uniform(0.1, 0.5, 2), rng.uniform(0, 180)
    for share in (1, 0.7, 0.3)[: rng.integers(4)]:
        corners_px = cv2.boxPoints((tuple(path_px[-1]), tuple(share * size_px), angle_deg))
        cv2.fillPoly(colour, [corners_px.astype(np.int32)], thing_colour(rng), cv2.LINE_AA)
    scene.colour = colour.astype(np.float32)


def surface_colour(rng: np.random.Generator) -> Colour:
    value = rng.uniform(0.7, 1) if rng.random() < 0.55 else rng.uniform(0.08, 0.7)
    return _rgb(rng.random(), 0.35 * rng.random() ** 2, value)


def thing_colour(rng: np.random.Generator) -> Colour:
    if rng.random() < 0.35:
        return _rgb(rng.random(), rng.uniform(0, 0.25), rng.random() ** 1.5)
    hue = rng.uniform(-0.03, 0.15) if rng.random() < 0.55 else rng.random()
    return _rgb(hue % 1, rng.uniform(0.3, 1), rng.uniform(0.3, 1))


def _rgb(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(hue, saturation, value)
    return 255 * red, 255 * green, 255 * blue


def _scaled(colour: Colour, factor: float) -> Colour:
    return colour[0] * factor, colour[1] * factor, colour[2] * factor


def _fill(scene: Scene, corners: np.ndarray, colour: Colour, height_m: float) -> None:
    cv2.fillPoly(scene.colour, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    cv2.fillPoly(scene.height_m, [corners.astype(np.int32)], (height_m,))


def _slab(
    scene: Scene, rng: np.random.Generator, size_px: np.ndarray, colour: Colour
) -> np.ndarray:
    angle_deg = rng.normal(0, 3) if rng.random() < 0.6 else rng.uniform(0, 180)
    corners = cv2.boxPoints((tuple(rng.uniform(0, SCENE_PX, 2)), tuple(size_px), angle_deg))
    _fill(scene, corners, colour, rng.choice([0, 0, rng.uniform(-0.6, 0.08)]))
    rim = _scaled(colour, rng.uniform(0.3, 1.2))
    cv2.polylines(scene.colour, [corners.astype(np.int32)], True, rim, int(rng.integers(1, 4)))
    return corners


def _crate(scene: Scene, rng: np.random.Generator) -> None:
    colour = thing_colour(rng)
    size_px = np.array([log_uniform(rng, 20, 260), log_uniform(rng, 20, 200)])
    corner, first, _, second = _slab(scene, rng, size_px, colour)
    sides = np.array([first - corner, second - corner])
    for _ in range(rng.integers(1, 4)):
        mark = _scaled(colour, rng.choice([0.1, 0.4, 0.7, 1.25]))
        steps = rng.integers(2, 12, 2)
        stroke = rng.choice([0, 0.5, 1]) * rng.integers(-1, 2, 2) / steps @ sides / 2
        thickness = int(rng.integers(1, 5))
        for place in corner + (np.array(list(np.ndindex(*steps))) + 0.5) / steps @ sides:
            start, end = (place - stroke).astype(int), (place + stroke).astype(int)
            cv2.line(scene.colour, start.tolist(), end.tolist(), mark, thickness, cv2.LINE_AA)


def _patch(scene: Scene, rng: np.random.Generator) -> None:
    """Tape, labels and sensors, some with a smaller part on top."""
    size_px = np.array([log_uniform(rng, 4, 24), log_uniform(rng, 5, 70)])
    corners = _slab(scene, rng, size_px, thing_colour(rng))
    if rng.random() < 0.4:
        inner = corners + rng.uniform(0.2, 0.6) * (corners.mean(axis=0) - corners)
        _fill(scene, inner + rng.normal(0, 2, 2), thing_colour(rng), 0.02)


def _curve_px(rng: np.random.Generator) -> np.ndarray:
    along = np.linspace(0, 1, 24)[:, None]
    start, bend, end = rng.uniform(-80, SCENE_PX + 80, (3, 2))
    bend = bend if rng.random() < 0.5 else (start + end) / 2
    return (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end


def _hose(scene: Scene, rng: np.random.Generator) -> None:
    path = [_curve_px(rng).astype(np.int32)]
    colour, width_px = thing_colour(rng), int(log_uniform(rng, 1, 22))
    cv2.polylines(scene.colour, path, False, _scaled(colour, 0.7), width_px, cv2.LINE_AA)
    cv2.polylines(scene.colour, path, False, colour, width_px // 2 + 1, cv2.LINE_AA)


def _stain(scene: Scene, rng: np.random.Generator) -> None:
    """Wet concrete, soil and algae: ragged, dark and flat."""
    size_px = int(log_uniform(rng, 14, 160))
    top, left = rng.integers(SCENE_PX - size_px, size=2)
    edge = np.linspace(-1, 1, size_px, dtype=np.float32) ** 2
    ragged = 1 - 2 * (edge + edge[:, None]) + 0.5 * smooth_noise(rng, (size_px,) * 2, size_px / 5)
    ragged += 0.3 * smooth_noise(rng, ragged.shape, 2)
    alpha = np.clip(ragged * rng.uniform(1, 4), 0, rng.uniform(0.2, 0.85))[..., None]
    dirt = np.array(_rgb(rng.uniform(0.04, 0.6), rng.uniform(0, 0.3), rng.uniform(0.05, 0.4)))
    window = scene.colour[top : top + size_px, left : left + size_px]
    window[:] = window + alpha * (dirt - window)


def _heap(scene: Scene, rng: np.random.Generator) -> None:
    """Shoes, sleeves and bags: raised, smooth-edged and creased."""
    centre, colour = rng.uniform(0, SCENE_PX, 2), thing_colour(rng)
    axes = [int(log_uniform(rng, 4, 60)), int(log_uniform(rng, 4, 30))]
    rim = cv2.ellipse2Poly(centre.astype(int).tolist(), axes, int(rng.integers(180)), 0, 360, 20)
    outline = np.array(rim, float)
    _fill(scene, outline, colour, rng.uniform(-0.3, 0.15))
    for _ in range(rng.integers(5)):
        crease = centre + 0.9 * (rng.choice(outline, 3) - centre)
        shade = _scaled(colour, rng.uniform(0.5, 1.3))
        cv2.fillPoly(scene.colour, [crease.astype(np.int32)], shade, cv2.LINE_AA)


def _ball(scene: Scene, rng: np.random.Generator) -> None:
    """Fruit, knobs and pots: round and shaded, and still no plant."""
    centre, colour = rng.uniform(0, SCENE_PX, 2), thing_colour(rng)
    radius_px, lean = log_uniform(rng, 4, 70), rng.normal(0, 0.2, 2)
    for share in np.linspace(1, 0.15, 8):
        place = (centre + (1 - share) * radius_px * lean).astype(int).tolist()
        shade = _scaled(colour, 1.1 - 0.5 * share**2)
        cv2.circle(scene.colour, place, round(share * radius_px), shade, -1, cv2.LINE_AA)


def _gutters(scene: Scene, rng: np.random.Generator) -> None:
    colour, pitch_px = surface_colour(rng), log_uniform(rng, 25, 160)
    size_px, angle_deg = (3 * SCENE_PX, pitch_px * rng.uniform(0.15, 0.6)), rng.choice((0, 90))
    for place_px in np.arange(-rng.uniform(0, pitch_px), SCENE_PX + pitch_px, pitch_px):
        corners = cv2.boxPoints(((place_px, place_px), size_px, float(angle_deg)))
        _fill(scene, corners, colour, 0.0)
        cv2.polylines(scene.colour, [corners.astype(np.int32)], True, _scaled(colour, 0.6))
