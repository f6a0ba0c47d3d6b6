"""The `edge` preset: find the plants, stand each on its bench, and weigh its canopy map."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from time import perf_counter

import numpy as np

from edge_app.frame import Frame
from edge_app.vision.bench import Footing, find_footing
from edge_app.vision.bundle import Bundle
from edge_app.vision.canopy import bench_colour, canopy_maps
from edge_app.vision.doubts import cautions, obstacles, outside_training_range
from edge_app.vision.finder import Finding, finder_inputs, part_plants, seen_both_ways
from edge_app.vision.intervals import intervals_of
from edge_app.vision.merging import merged
from edge_app.vision.results import TRAITS, Bench, Flag, Plant, Prior, Survey
from edge_app.vision.silhouette import Silhouette, silhouettes
from edge_app.vision.working_view import WorkingView, working_view

# Familiarity is about 0.5 for the plant at the 70th percentile of oddness in its own variety.
NAMING_FAMILIARITY = 0.8
STRANGE_FAMILIARITY = 0.05
_STAGES = ("complete_depth", "find_plants", "find_bench", "estimate_traits")
_PLANTS_A_BATCH = 32

Weigher = Callable[[list[Plant], WorkingView, Finding, Footing, Bundle], list[Plant]]


def measure_with_edge(frame: Frame, bundle: Bundle, prior: Prior) -> Survey:
    return survey_with(_with_traits, frame, bundle, prior)


def survey_with(weigh: Weigher, frame: Frame, bundle: Bundle, prior: Prior) -> Survey:
    """Find the plants and their bench, and let `weigh` fill in those without a flag."""
    moments = [perf_counter()]
    view = working_view(frame)
    moments.append(perf_counter())

    shrink = view.colour.shape[1] / frame.width
    finding = find_plants(view, bundle, [(x * shrink, y * shrink) for x, y in prior.centres_px])
    shapes = silhouettes(finding, frame.width, frame.height)
    moments.append(perf_counter())

    footing = None
    if view.depth is not None and view.intrinsics is not None:
        footing = find_footing(view.depth, view.intrinsics, finding, prior.bench)
    bench = footing.bench if footing else prior.bench
    moments.append(perf_counter())

    plants = [
        replace(shape.plant(_flat_scale(frame, bench, shape, flags)), flags=flags)
        for shape, flags in zip(shapes, obstacles(shapes, view, finding, footing), strict=True)
    ]
    if footing is not None and not all(plant.flags for plant in plants):
        plants = weigh(plants, view, finding, footing, bundle)
    moments.append(perf_counter())

    return Survey(
        plants=tuple(plants),
        model=bundle.name,
        bench=footing.bench if footing and footing.seen else None,
        mm_per_px=_mm_per_px(frame, bench, (frame.width // 2, frame.height // 2)),
        canopy_cover=float(np.count_nonzero(finding.logits > 0) / finding.logits.size),
        stage_seconds={
            stage: end - start
            for stage, (start, end) in zip(_STAGES, pairwise(moments), strict=True)
        },
    )


def find_plants(
    view: WorkingView, bundle: Bundle, known_centres_px: list[tuple[float, float]]
) -> Finding:
    inputs = finder_inputs(view.colour, view.depth)
    logits, centre_maps = seen_both_ways(bundle.networks["finder"], inputs)
    height, width = view.colour.shape[:2]
    finding = part_plants(logits[:height, :width], centre_maps, known_centres_px)
    if view.depth is None or view.intrinsics is None:
        return finding
    return merged(finding, view.depth.depth_m, view.intrinsics.fx)


def _flat_scale(
    frame: Frame, bench: Bench | None, shape: Silhouette, flags: tuple[Flag, ...]
) -> float | None:
    if Flag.CUT_BY_FRAME in flags or Flag.OFF_BENCH in flags:
        return None
    return _mm_per_px(frame, bench, shape.centre_px)


def _mm_per_px(frame: Frame, bench: Bench | None, place_px: tuple[int, int]) -> float | None:
    if bench is None or frame.intrinsics is None:
        return frame.mm_per_px
    ray = frame.intrinsics.rays(*np.array(place_px))
    return 1000 * float(bench.depths_m(ray)) / frame.intrinsics.fx


def _with_traits(
    plants: list[Plant], view: WorkingView, finding: Finding, footing: Footing, bundle: Bundle
) -> list[Plant]:
    """Estimate every plant that has no flag against it."""
    assert view.depth is not None
    assert view.intrinsics is not None
    bench, plants = footing.bench, list(plants)
    canopy = canopy_maps(
        view.colour,
        view.depth.depth_m,
        finding.without_doubtful_rims(),
        view.intrinsics,
        bench.normal,
        footing.distances_m,
        bench_colour(view, finding.labels, bench),
    )
    areas_cm2 = (canopy.projected_areas_m2 * 1e4).tolist()
    all_flags = cautions(finding, bench)
    measurable = [index for index, plant in enumerate(plants) if not plant.flags]
    # Batches keep the network's memory the same for any number of plants.
    for first in range(0, len(measurable), _PLANTS_A_BATCH):
        batch = measurable[first : first + _PLANTS_A_BATCH]
        outputs = bundle.networks["traits"](maps=canopy.maps[batch], context=canopy.context[batch])
        for index, values, varieties, (familiarity,) in zip(batch, *outputs, strict=True):
            traits = dict(zip(TRAITS, values.tolist(), strict=True))
            flags = all_flags[index] + outside_training_range(traits, bundle.training_ranges)
            closest = bundle.varieties[varieties.argmax()] if bundle.varieties else None
            strange = familiarity < STRANGE_FAMILIARITY
            plants[index] = replace(
                plants[index],
                **traits,
                projected_area_cm2=areas_cm2[index],
                intervals=intervals_of(traits, bundle.spreads, flags, bench.noise_m, strange),
                variety=closest if familiarity > NAMING_FAMILIARITY else None,
                closest_variety=closest,
                variety_confidence=float(varieties.max() * familiarity),
                flags=flags,
            )
    return plants
