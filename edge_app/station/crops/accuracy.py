"""What a crop's weighed heads say of the station's weights, before and after correction."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from sqlalchemy import Connection

from edge_app.crop.calibration import Calibration
from edge_app.crop.growth import to_day
from edge_app.station.crops import readings, restating, weighing
from edge_app.station.crops.corrected import BY_AREA, Corrections, by_model
from edge_app.store import captures, plants
from edge_app.store.crops import Crop

# A projected mean head is this unsure about a week after it was last checked, or with one head.
MOST_PROJECTED_SPREAD = 0.14

_AS_STORED = ("id", "measurement_id", "plant_id", "crop_id", "captured_at", "weight_g")


class State(str, Enum):
    TOO_FEW_HEADS = "too_few_heads"
    APPLIED = "applied"
    NO_BETTER = "no_better"


@dataclass(frozen=True)
class WeighedHead:
    """`weight_g` is the scale's. A head that looks `mistyped` is left out of the correction."""

    id: str
    measurement_id: str
    plant_id: str | None
    number: int | None
    crop_id: str
    captured_at: datetime
    weight_g: float
    raw_weight_g: float | None
    corrected_weight_g: float | None
    mistyped: bool


@dataclass(frozen=True)
class Accuracy:
    """`wants_more` says that too few heads like today's were weighed.

    Weights are `projected` while the canopy is closed and there is no depth.

    While `restating`, the crop's older measurements still await the newest correction.
    """

    state: State
    correction: Calibration | None
    projected: bool
    wants_more: bool
    restating: bool
    heads: list[WeighedHead]


def accuracy_of(connection: Connection, crop: Crop) -> Accuracy:
    heads, corrections = next(weighing.fit(connection, [crop]))
    last = readings.last_with_plants(connection, crop)
    capture = last and captures.get(connection, last.capture_id)
    # The correction that is shown is the one for today's pictures.
    by_area = not (last and capture and last.raw_weight_g)
    key = by_model(capture.model) if capture and not by_area else BY_AREA
    fit = corrections.calibrations.get(key)
    applied = fit if fit and fit.helps else None
    mistyped = {i for each in (fit, *corrections.projections) if each for i in each.mistyped}
    owners = plants.with_ids(connection, {head.plant_id for head in heads})
    listed = []
    for index, head in enumerate(heads):
        estimate = head.projected_area_cm2 if by_area else head.raw_weight_g
        corrected_g = applied.weight_g(estimate) if applied and estimate else None
        day = to_day(head.captured_at)
        if head.crop_id == crop.id and (growth := corrections.projection_on(day)):
            corrected_g = growth.weight_g(day, head.plant_id)
        listed.append(
            WeighedHead(
                **{name: getattr(head, name) for name in _AS_STORED},
                raw_weight_g=head.raw_weight_g,
                number=owners[head.plant_id].number if head.plant_id in owners else None,
                corrected_weight_g=corrected_g,
                mistyped=index in mistyped,
            )
        )
    projected = bool(last and corrections.projection_on(to_day(last.captured_at)))
    state = State.NO_BETTER if fit else State.TOO_FEW_HEADS
    return Accuracy(
        state=State.APPLIED if applied or projected else state,
        correction=fit,
        projected=projected,
        wants_more=wants_more_heads(connection, crop),
        restating=restating.stale_until(connection, crop.camera) is not None,
        heads=listed,
    )


def wants_more_heads(connection: Connection, crop: Crop) -> bool:
    """Whether too few heads like those now on the bench have been weighed."""
    last = readings.last_with_plants(connection, crop) if crop.calibrations else None
    capture = last and captures.get(connection, last.capture_id)
    if not (last and capture and last.fresh_weight_g) or crop.harvested_at:
        return False
    corrections, day = Corrections.of(crop), to_day(last.captured_at)
    if growth := corrections.projection_on(day):
        return growth.spread(day) > MOST_PROJECTED_SPREAD
    found = corrections.calibration_for(capture.model, last.raw_weight_g, last.projected_area_cm2)
    return bool(found and found[0].far_outside(last.fresh_weight_g))
