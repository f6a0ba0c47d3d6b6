"""What light and a camera do to a scene."""

import cv2
import numpy as np

from edge_app.camera.simulated.sensor import nearest_sample, smooth_noise, stereo_depth
from export.scenes.scene import Scene, log_uniform

CASTS = {"magenta": (1.2, 0.75, 1.2), "warm": (1.2, 1.0, 0.7), "cool": (0.8, 1.0, 1.2)}
_FOCAL_PX = 500


def draw_light(rng: np.random.Generator) -> np.ndarray:
    """Gains for red, green and blue: often daylight, sometimes lamps, at any exposure."""
    cast = np.array(list(CASTS.values())[rng.integers(len(CASTS))]) ** max(
        rng.uniform(-1.8, 1.7), 0
    )
    return (cast * np.exp(rng.normal(0, 0.04, 3) + rng.normal(0, 0.3))).astype(np.float32)


def cast_shadows(scene: Scene, rng: np.random.Generator) -> None:
    plants = (scene.labels > 0).astype(np.float32)
    blur_px = int(log_uniform(rng, 2, 20))
    shadow = np.roll(cv2.blur(plants, (blur_px, blur_px)), rng.integers(-9, 10, 2), (0, 1))
    depth = rng.uniform(0, 0.6) * rng.uniform(0.75, 1, 3).astype(np.float32)
    scene.colour *= 1 - (shadow * (1 - plants))[..., None] * depth


def crinkle(scene: Scene, rng: np.random.Generator) -> None:
    """Frilled leaves: deep, fine shade and small glints, as no plant on the rafts has."""
    shape = scene.labels.shape
    folds = smooth_noise(rng, shape, rng.uniform(2, 5)) + smooth_noise(
        rng, shape, rng.uniform(5, 12)
    )
    shade = np.exp(rng.uniform(0, 0.3) * folds + rng.uniform(0, 0.35))[..., None]
    glints = np.maximum(smooth_noise(rng, shape, 1.7) - 0.8, 0)[..., None] * rng.uniform(0, 45)
    np.copyto(scene.colour, scene.colour * shade + glints, where=scene.labels[..., None] > 0)


def harshly_lit(colour: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Vivid and contrasty, with a white bench burnt out."""
    strength, grey = rng.random(), colour.mean(axis=2, keepdims=True)
    vivid = grey + (1 + 0.4 * strength) * (colour - grey)
    return np.clip((vivid - 20 * strength) * (1 + 0.45 * strength), 0, 255)


def thin(scene: Scene, rng: np.random.Generator) -> None:
    """As if rebuilt from a sparse cloud."""
    sampled = rng.random(scene.labels.shape, np.float32) < rng.uniform(2.5, 6.5) ** -2
    source = nearest_sample(sampled)[:2]
    scene.colour, scene.height_m = scene.colour[source], scene.height_m[source]
    scene.labels = scene.labels[source]


def photograph(colour: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shape = colour.shape[:2]
    if rng.random() < 0.3:
        sun = np.tanh(smooth_noise(rng, shape, rng.uniform(40, 200)) * rng.uniform(1, 8))
        colour = colour * (1 + rng.uniform(0, 0.4) * sun)[..., None]
    if rng.random() < 0.3:
        glare = np.clip(0.5 + 0.5 * smooth_noise(rng, shape, 160), 0, 1) * rng.uniform(0, 0.4)
        colour = colour + glare[..., None] * (255 - colour)
    grey = cv2.cvtColor(colour.astype(np.float32), cv2.COLOR_RGB2GRAY)[..., None]
    colour = (grey + log_uniform(rng, 0.7, 1.35) * (colour - grey)) * draw_light(rng)
    sharpness = rng.uniform(-1, 0.8)
    colour += sharpness * (colour - cv2.GaussianBlur(colour, (0, 0), rng.uniform(0.5, 1.3)))
    colour += rng.uniform(0, 2) ** 2 * smooth_noise(rng, colour.shape, 1.5)
    tones = (255 * np.linspace(0, 1, 256) ** log_uniform(rng, 0.75, 1.35)).astype(np.uint8)
    picture = cv2.LUT(np.clip(colour, 0, 255).astype(np.uint8), tones)
    if rng.random() < 0.25:
        _, jpeg = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))]
        )
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return picture


def sense_depth(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """From sharp to nearly useless, tilted, and sometimes with wide holes."""
    distance_m = max(scene.m_per_px * _FOCAL_PX, 2.5 * float(scene.height_m.max()))
    rows, columns = np.indices(scene.labels.shape, np.float32)
    slope_down, slope_across = rng.normal(0, 0.08, 2).astype(np.float32) / _FOCAL_PX
    depth_m = distance_m * (1 + slope_down * rows + slope_across * columns) - scene.height_m
    poor = rng.random() ** 2
    noise_m = (0.001 + 0.016 * poor * rng.random()) / distance_m
    depth_m = stereo_depth(
        depth_m, _FOCAL_PX, rng, 0.002 + 0.02 * poor, noise_m, 0.05 * rng.random()
    )
    if rng.random() < 0.2:
        depth_m[smooth_noise(rng, depth_m.shape, 120) > rng.uniform(-0.7, 1)] = 0
    return depth_m
