"""A crop's figures: what one capture says of it, and what its heads weigh as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_app.agronomy.canopy import Point, Polygon, canopy_cover, ground_per_plant_px
from edge_app.records.frame_result import Flag

# Two heads found as one, or a stray leaf, may pull a mean only this far.
MAX_RATIO_TO_MEDIAN = 3.0
UNIFORM_WITHIN = 0.2
# The flag of a weight that goes on from earlier ones, in a closed canopy without depth.
WEIGHT_PROJECTED = "weight_projected"


@dataclass(frozen=True)
class Sighting:
    """One plant in one capture."""

    centre_px: Point
    outline_px: Polygon
    area_px: float
    flags: Sequence[str] = ()
    fresh_weight_g: float | None = None
    raw_fresh_weight_g: float | None = None
    height_cm: float | None = None
    diameter_cm: float | None = None
    projected_area_cm2: float | None = None


@dataclass(frozen=True)
class Reading:
    """A crop in one capture. Means are over whole plants; `measured` of them had a weight.

    `light_g` and `heavy_g` enclose the middle 80% of the heads. `plant_share` is the usual
    plant's share of the picture, a size that needs neither depth nor a scale.
    """

    seen: int = 0
    cut_by_frame: int = 0
    measured: int = 0
    fresh_weight_g: float | None = None
    light_g: float | None = None
    heavy_g: float | None = None
    raw_weight_g: float | None = None
    projected_area_cm2: float | None = None
    height_cm: float | None = None
    diameter_cm: float | None = None
    plant_share: float | None = None
    canopy_cover: float = 0.0
    plants_per_m2: float | None = None


@dataclass(frozen=True)
class Heads:
    """The weights of a crop's heads. `uniformity` is the share within 20% of the median head."""

    mean_g: float
    uniformity: float
    variation: float
    share_above_target: float


def is_whole(flags: Sequence[str]) -> bool:
    return Flag.CUT_BY_FRAME.value not in flags and Flag.OFF_BENCH.value not in flags


def is_weighable(flags: Sequence[str]) -> bool:
    """A projected weight needs no sight of the whole plant."""
    return is_whole(flags) or WEIGHT_PROJECTED in flags


def read_crop(sightings: Sequence[Sighting], zone_px: Polygon, frame_area_px: int) -> Reading:
    plants = [plant for plant in sightings if Flag.OFF_BENCH.value not in plant.flags]
    if not plants:
        return Reading()
    whole = [plant for plant in plants if is_whole(plant.flags)]
    weighable = (plant for plant in plants if is_weighable(plant.flags))
    weights_g = [plant.fresh_weight_g for plant in weighable if plant.fresh_weight_g is not None]
    light_g, heavy_g = np.percentile(weights_g, [10, 90]).tolist() if weights_g else (None, None)
    centres_px = [plant.centre_px for plant in plants]
    # The plants' own scale, since their tops are nearer to the camera than the bench is.
    cm2_per_px = [p.projected_area_cm2 / p.area_px for p in whole if p.projected_area_cm2]
    ground_px = ground_per_plant_px(centres_px, zone_px)
    return Reading(
        seen=len(plants),
        cut_by_frame=len(plants) - len(whole),
        measured=len(weights_g),
        fresh_weight_g=steady_mean(weights_g),
        light_g=light_g,
        heavy_g=heavy_g,
        raw_weight_g=steady_mean([plant.raw_fresh_weight_g for plant in whole]),
        projected_area_cm2=steady_mean([plant.projected_area_cm2 for plant in whole]),
        height_cm=steady_mean([plant.height_cm for plant in whole]),
        diameter_cm=steady_mean([plant.diameter_cm for plant in whole]),
        plant_share=float(np.median([plant.area_px for plant in whole or plants]) / frame_area_px),
        canopy_cover=canopy_cover([plant.outline_px for plant in plants], centres_px, zone_px),
        plants_per_m2=1e4 / float(ground_px * np.median(cm2_per_px))
        if cm2_per_px and ground_px
        else None,
    )


def steady_mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    return float(np.minimum(known, MAX_RATIO_TO_MEDIAN * np.median(known)).mean())


def weigh_heads(weights_g: Sequence[float], target_g: float) -> Heads | None:
    mean_g = steady_mean(weights_g)
    if not mean_g:
        return None
    weights, median_g = np.array(weights_g), np.median(weights_g)
    return Heads(
        mean_g=mean_g,
        uniformity=float(np.mean(np.abs(weights - median_g) <= UNIFORM_WITHIN * median_g)),
        variation=float(weights.std() / weights.mean()),
        share_above_target=float(np.mean(weights >= target_g)),
    )


def yield_kg(mean_g: float, head_count: int, trim_loss: float) -> float:
    """What is left to sell when `trim_loss`, a share of each head, has been cut away."""
    return mean_g * head_count * (1 - trim_loss) / 1000
