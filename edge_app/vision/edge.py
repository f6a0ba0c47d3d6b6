"""The `edge` preset: find the plants, stand each on its bench, and weigh its canopy map."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from time import perf_counter

from edge_app.frame import Frame
from edge_app.vision.bench import Footing, find_footing
from edge_app.vision.bundle import Bundle
from edge_app.vision.canopy import bench_colour, canopy_maps
from edge_app.vision.credibility import require_credible
from edge_app.vision.doubts import cautions, obstacles, outside_training_range
from edge_app.vision.finding import find_plants
from edge_app.vision.flat_sizes import mm_per_px, sized_plant
from edge_app.vision.instances import InstanceMasks
from edge_app.vision.intervals import intervals_of
from edge_app.vision.results import TRAITS, Bench, Flag, Plant, Prior, Survey
from edge_app.vision.silhouette import Silhouette, silhouettes
from edge_app.vision.working_view import WorkingView, working_view

# Familiarity is about 0.5 for the plant at the 70th percentile of oddness in its own variety.
NAMING_FAMILIARITY = 0.8
STRANGE_FAMILIARITY = 0.05
_STAGES = ("complete_depth", "find_plants", "find_bench", "estimate_traits")
_PLANTS_A_BATCH = 32

Weigher = Callable[[list[Plant], WorkingView, InstanceMasks, Footing, Bundle], list[Plant]]


def measure_with_edge(frame: Frame, bundle: Bundle, prior: Prior) -> Survey:
    return survey_with(_with_traits, frame, bundle, prior)


def survey_with(weigh: Weigher, frame: Frame, bundle: Bundle, prior: Prior) -> Survey:
    """Find the plants and their bench, and let `weigh` fill in those without a flag."""
    moments = [perf_counter()]
    view = working_view(frame)
    moments.append(perf_counter())

    shrink = view.colour.shape[1] / frame.width
    known_px = [(x_px * shrink, y_px * shrink) for x_px, y_px in prior.centres_px]
    masks = find_plants(view, bundle, known_px)
    require_credible(view.colour, masks, known_px, bundle.thresholds)
    shapes = silhouettes(masks, frame.width, frame.height)
    moments.append(perf_counter())

    footing = None
    if view.depth is not None and view.intrinsics is not None:
        footing = find_footing(view.depth, view.intrinsics, masks, prior.bench)
    bench = footing.bench if footing else prior.bench
    moments.append(perf_counter())

    plants = [
        Plant(shape.centre_px, shape.mask, shape.outline_px, flags=flags)
        for shape, flags in zip(shapes, obstacles(shapes, view, masks, footing), strict=True)
    ]
    if footing is not None and not all(plant.flags for plant in plants):
        plants = weigh(plants, view, masks, footing, bundle)
    plants = [_sized(*pair, frame, bench) for pair in zip(plants, shapes, strict=True)]
    moments.append(perf_counter())

    return Survey(
        plants=tuple(plants),
        model=bundle.name,
        bench=footing.bench if footing and footing.seen else None,
        mm_per_px=mm_per_px(frame, bench, (frame.width // 2, frame.height // 2)),
        canopy_cover=masks.cover,
        stage_seconds={
            stage: end - start
            for stage, (start, end) in zip(_STAGES, pairwise(moments), strict=True)
        },
    )


def _sized(plant: Plant, shape: Silhouette, frame: Frame, bench: Bench | None) -> Plant:
    """A whole plant that could not be weighed still has the sizes of its outline."""
    if plant.fresh_weight_g or Flag.CUT_BY_FRAME in plant.flags or Flag.OFF_BENCH in plant.flags:
        return plant
    return replace(sized_plant(shape, frame, bench), flags=plant.flags)


def _with_traits(
    plants: list[Plant], view: WorkingView, masks: InstanceMasks, footing: Footing, bundle: Bundle
) -> list[Plant]:
    """Estimate every plant that has no flag against it."""
    assert view.depth is not None
    assert view.intrinsics is not None
    bench, plants = footing.bench, list(plants)
    canopy = canopy_maps(
        view.colour,
        view.depth.depth_m,
        masks.labels,
        view.intrinsics,
        bench.normal,
        footing.distances_m,
        bench_colour(view, masks.labels, bench),
    )
    areas_cm2 = (canopy.projected_areas_m2 * 1e4).tolist()
    all_flags = cautions(masks, bench)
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
