"""Many canopy maps of one weighed plant, each with the errors that a real bench brings.

A plant's neighbours are copies of itself, so its views tell nothing of any other plant, and one
set of views serves every fold.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge_app.camera.simulated.sensor import smooth_noise
from edge_app.records.frame import Intrinsics
from edge_app.records.frame_result import Bench
from edge_app.vision.edge.canopy_maps import canopy_maps
from edge_app.vision.finder.inference import Finder
from edge_app.vision.finder.instances import in_contact
from edge_app.vision.geometry.depth import CompletedDepth
from edge_app.vision.geometry.working_view import WorkingView
from export.data.wageningen import WeighedPlant
from export.scenes.exposure import draw_light
from export.scenes.found_labels import found_labels
from export.scenes.staging import Specimen, stage

# How each of TRAITS grows with a plant's linear size.
ALLOMETRY = np.array([2.8, 2.6, 1.0, 1.0, 2.3])
MOST_OFF_AXIS_DEG = 38
_MARGIN_PX = 24
_AS_SEEN_SHARE = 0.42
_RING = np.exp(2j * np.pi * np.arange(8) / 8) * np.tile([1, np.sqrt(2)], 4)


@dataclass(frozen=True, eq=False)
class _Shot:
    """A view, and the scale of those of its plants, numbered from 1, that are to be mapped."""

    colour: np.ndarray
    depth_m: np.ndarray
    labels: np.ndarray
    lens: Intrinsics
    bench: Bench
    scales: np.ndarray

    @property
    def view(self) -> WorkingView:
        return WorkingView(self.colour, CompletedDepth(self.depth_m, self.depth_m > 0), self.lens)


def trait_views(
    plant: WeighedPlant, finder: Finder, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Maps, their context, and the log traits that go with them. `finder` parts crowded plants."""
    bench_colour, plant = plant.bench_colour, _cropped(plant)
    # Neighbours hide part of such a head, so it would be too small to stand anywhere else.
    touched = bool(in_contact(_labels(plant)).any())
    views: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    while len(views) < count:
        outlined = replace(plant, mask=_reoutlined(plant, rng))
        kind = rng.random()
        # It is the heavy heads that stand crowded.
        crowded = kind > np.interp(plant.traits[0], (20, 100), (0.88, 0.7))
        alone = kind >= _AS_SEEN_SHARE and not touched
        shot = _staged(outlined, crowded, bench_colour, rng) if alone else _as_seen(outlined)
        if alone and crowded:
            # True borders are twice as long as a finder's, and their length tells what is hidden.
            if (labels := found_labels(shot.view, finder, shot.labels, len(shot.scales))) is None:
                continue
            shot = replace(shot, labels=labels)
        light = draw_light(rng) ** rng.choice([0.3, 1])
        error_m = rng.normal(0, rng.choice([0.002, 0.002, 0.007]))
        tint = np.exp(rng.normal(0, 0.015, 3) + rng.normal(0, 0.05))
        canopy = canopy_maps(
            _relit(shot, light, rng),
            _blurred(shot, rng),
            shot.labels,
            shot.lens,
            shot.bench.normal,
            np.full(max(shot.labels.max(), len(shot.scales)), shot.bench.distance_m + error_m),
            np.minimum(bench_colour * light * tint, 255),
        )
        log_traits = np.log(plant.traits) + np.log(shot.scales)[:, None] * ALLOMETRY
        views += zip(canopy.maps, canopy.context, log_traits, strict=False)
    maps, context, targets = (np.stack(part) for part in zip(*views[:count], strict=True))
    return maps.astype(np.float16), context, targets.astype(np.float32)


def _cropped(plant: WeighedPlant) -> WeighedPlant:
    assert plant.view.depth is not None
    left, top, width, height = cv2.boundingRect(plant.mask.view(np.uint8))
    right, bottom = left + width + _MARGIN_PX, top + height + _MARGIN_PX
    left, top = max(left - _MARGIN_PX, 0), max(top - _MARGIN_PX, 0)
    window, lens = np.s_[top:bottom, left:right], plant.lens
    mask = plant.mask[window].copy()
    lens = replace(
        lens, width=mask.shape[1], height=mask.shape[0], ppx=lens.ppx - left, ppy=lens.ppy - top
    )
    depth = CompletedDepth(plant.depth_m[window], plant.view.depth.measured[window])
    view = WorkingView(plant.view.colour[window], depth, lens)
    neighbours = None if plant.neighbours is None else plant.neighbours[window]
    return replace(plant, view=view, mask=mask, neighbours=neighbours)


def _labels(plant: WeighedPlant) -> np.ndarray:
    """Number the plant 1, and all its neighbours 2."""
    others = 0 if plant.neighbours is None else 2 * plant.neighbours
    return np.where(plant.mask, 1, others).astype(np.int32)


def _reoutlined(plant: WeighedPlant, rng: np.random.Generator) -> np.ndarray:
    """The mask as a finder might draw it: smoother, and a little wide here and narrow there."""
    soft = cv2.GaussianBlur(plant.mask.astype(np.float32), (0, 0), rng.uniform(0.4, 1.5))
    level = 0.5 + rng.normal(0, 0.07) + rng.uniform(0, 0.2) * smooth_noise(rng, soft.shape, 5)
    return soft > np.clip(level, 0.1, 0.85)


def _as_seen(plant: WeighedPlant) -> _Shot:
    depth_m = np.where(plant.depth_m > 0, plant.depth_m, np.float32(plant.bench.distance_m))
    return _Shot(plant.view.colour, depth_m, _labels(plant), plant.lens, plant.bench, np.ones(1))


def _staged(
    plant: WeighedPlant, crowded: bool, bench_colour: np.ndarray, rng: np.random.Generator
) -> _Shot:
    specimen = Specimen.of(plant)
    scale = np.exp(np.clip(rng.normal(0, rng.choice([0.06, 0.06, 0.16])), -0.35, 0.25))
    width_m = 2.9 * scale * float(specimen.plan_m.std())
    distance_m = rng.uniform(0.8, 1.4)
    off_axis_rad = np.radians(MOST_OFF_AXIS_DEG) * rng.random() ** 1.3
    middle_m = distance_m * np.tan(off_axis_rad) * np.exp(2j * np.pi * rng.random())

    places_m = np.zeros(1)
    if crowded:
        pitch_m = min(width_m * rng.uniform(0.75, 1.05), max(rng.uniform(0.15, 0.27), width_m / 2))
        ring_m = rng.permutation(_RING)[: rng.integers(4, 12)] * np.exp(6.3j * rng.random())
        places_m = np.append(0, ring_m * pitch_m)
    scales = scale * np.exp(rng.normal(0, 0.08 * crowded, len(places_m)))
    specimens = [
        specimen.placed(middle_m + place_m, rng.uniform(0, 2 * np.pi), own_scale)
        for place_m, own_scale in zip(places_m, scales, strict=True)
    ]

    m_per_px = scale * plant.bench.distance_m / plant.lens.fx * rng.uniform(1.1, 1.5)
    focal_px = distance_m / m_per_px
    seen_px = np.concatenate([s.plan_m / (distance_m - s.height_m) for s in specimens]) * focal_px
    width, height = (int(np.ptp(axis)) + 16 for axis in (seen_px.real, seen_px.imag))
    corner_px = float(8 - seen_px.real.min()), float(8 - seen_px.imag.min())
    lens = Intrinsics(width, height, float(focal_px), float(focal_px), *corner_px)
    colour, depth_m, labels = stage(specimens, lens, distance_m, bench_colour)
    return _Shot(colour, depth_m, labels, lens, Bench(distance_m), scales[:2])


def _blurred(shot: _Shot, rng: np.random.Generator) -> np.ndarray:
    px_per_m = shot.lens.fx / shot.bench.distance_m
    poor = rng.random() ** 6
    depth_m = cv2.GaussianBlur(shot.depth_m, (0, 0), 0.2 + 0.018 * poor * px_per_m)
    waves = smooth_noise(rng, depth_m.shape, 0.02 * px_per_m)
    return depth_m + (0.001 + 0.007 * poor * rng.random()) * waves


def _relit(shot: _Shot, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A sparse cloud's colours are blotchier than a photograph's, so some views are calmed."""
    mask = (shot.labels > 0).astype(np.float32)
    colour = shot.colour.astype(np.float32)
    calm = cv2.blur(colour * mask[..., None], (11, 11)) / (
        cv2.blur(mask, (11, 11))[..., None] + 1e-4
    )
    return np.clip((colour + rng.uniform(-0.1, 0.5) * (calm - colour)) * light, 0, 255)
