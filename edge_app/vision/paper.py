"""The `paper` preset: its Mask R-CNN, run in tiles over the whole frame.

That network knows one plant at a time, from one height. So the finder first locates the bench
and the plants, and a plant is weighed only where both networks outline the same thing.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from edge_app.frame import Frame, Intrinsics
from edge_app.vision.bench import Footing
from edge_app.vision.bundle import Bundle
from edge_app.vision.doubts import cautions, outside_training_range
from edge_app.vision.edge import survey_with
from edge_app.vision.finder import Finding
from edge_app.vision.intervals import intervals_of
from edge_app.vision.paper_detections import Detection, detect, overlap
from edge_app.vision.paper_inputs import completed_depth_m
from edge_app.vision.paper_tiles import Subject, TrainingCamera, plan_tiles
from edge_app.vision.results import TRAITS, Flag, Mask, Plant, Prior, Survey
from edge_app.vision.silhouette import Silhouette
from edge_app.vision.working_view import WorkingView

LEAST_OVERLAP = 0.5
# Rescaling cannot undo perspective, and the paper's plants stand within 10° of the axis.
MOST_DISTANCE_CHANGE = 0.15
MOST_SLANT_DEG = 15.0
_OUTSIDE = (Flag.OUTSIDE_TRAINING_RANGE,)


def measure_with_paper(frame: Frame, bundle: Bundle, prior: Prior) -> Survey:
    return survey_with(partial(_with_traits, frame), frame, bundle, prior)


def _with_traits(
    frame: Frame,
    plants: list[Plant],
    _view: WorkingView,
    finding: Finding,
    footing: Footing,
    bundle: Bundle,
) -> list[Plant]:
    """Estimate every plant that has no flag against it."""
    assert frame.intrinsics is not None
    lens, plants = frame.intrinsics, list(plants)
    camera = TrainingCamera(*(bundle.settings[key] for key in ("side_px", "focal_px", "bench_m")))
    measurable = [index for index, plant in enumerate(plants) if not plant.flags]
    benches = [replace(footing.bench, distance_m=float(own_m)) for own_m in footing.distances_m]
    heights_m = np.clip(footing.heights_m, 0, min(footing.bench.distance_m, camera.bench_m) / 2)
    subjects = [Subject(plants[n].mask, benches[n], heights_m[n]) for n in measurable]
    tiles = plan_tiles(subjects, lens, camera)
    depth_m, all_flags = completed_depth_m(frame), cautions(finding, footing.bench)
    for tile in tiles:
        detections = detect(
            bundle.networks["detector"],
            *tile.inputs(frame.colour, depth_m, lens, camera),
            corner_px=(tile.left_px, tile.top_px),
            zoom=tile.side_px / camera.side_px,
        )
        for number in tile.subjects:
            subject, index = subjects[number], measurable[number]
            if (found := _detection_of(subject, detections)) is None:
                plants[index] = replace(plants[index], flags=_OUTSIDE)
                continue
            strange = () if _seen_as_in_training(subject, lens, camera) else _OUTSIDE
            plants[index] = _weighed(found, subject, lens, bundle, all_flags[index] + strange)
    return plants


def _detection_of(subject: Subject, detections: Sequence[Detection]) -> Detection | None:
    return next((d for d in detections if overlap(d.mask, subject.mask) > LEAST_OVERLAP), None)


def _seen_as_in_training(subject: Subject, lens: Intrinsics, camera: TrainingCamera) -> bool:
    ray = subject.ray(lens)
    upright = ray @ subject.bench.normal / np.linalg.norm(ray) > np.cos(np.radians(MOST_SLANT_DEG))
    change = abs(subject.bench.distance_m / camera.bench_m - 1)
    return bool(upright and change < MOST_DISTANCE_CHANGE)


def _weighed(
    found: Detection, subject: Subject, lens: Intrinsics, bundle: Bundle, flags: tuple[Flag, ...]
) -> Plant:
    """The network cannot tell a variety that it has never seen, so none is named for sure."""
    left, top = found.mask.left_px, found.mask.top_px
    mask = Mask(left, top, found.mask.pixels[: lens.height - top, : lens.width - left].copy())
    shape = Silhouette.of(mask, lens.width, lens.height)
    traits = dict(zip(TRAITS, found.traits.tolist(), strict=True))
    flags = tuple(dict.fromkeys(flags + outside_training_range(traits, bundle.training_ranges)))
    return replace(
        shape.plant(1000 * subject.depth_m(lens) / lens.fx),
        **traits,
        intervals=intervals_of(traits, bundle.spreads, flags, subject.bench.noise_m),
        closest_variety=bundle.varieties[found.variety],
        flags=flags,
    )
