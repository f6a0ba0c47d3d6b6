"""What a crop's weighed heads say of the station's weights, before and after correction."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from edge_app.agronomy.calibration import Calibration
from edge_app.agronomy.corrections import BY_AREA, Corrections, by_model
from edge_app.records.crop import Crop, Reading
from edge_app.records.days import to_day
from edge_app.records.enums import StrEnum
from edge_app.records.weighing import CropWeighing

# A projected mean head is this unsure about a week after it was last checked, or with one head.
MOST_PROJECTED_SPREAD = 0.14


class State(StrEnum):
    TOO_FEW_HEADS = "too_few_heads"
    APPLIED = "applied"
    NO_BETTER = "no_better"


@dataclass(frozen=True)
class WeighedHead:
    """`weight_g` is the scale's. One that is `replaced` by a later weight of that day is not used.

    `measurement_id` is null while no picture shows the head within two days of `captured_at`.
    """

    id: str
    weight_g: float
    weighed_at: datetime
    captured_at: datetime
    camera: str
    crop_id: str | None
    plant_id: str | None
    number: int | None
    measurement_id: str | None
    raw_weight_g: float | None
    replaced: bool
    upload_id: str | None
    upload_name: str | None

    @classmethod
    def of(cls, head: CropWeighing) -> "WeighedHead":
        return cls(**{field.name: getattr(head, field.name) for field in fields(cls)})


@dataclass(frozen=True)
class ComparedHead(WeighedHead):
    """One that looks `mistyped` is left out of the correction."""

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
    heads: list[ComparedHead]


def assess(
    crop: Crop,
    heads: Sequence[CropWeighing],
    corrections: Corrections,
    last: Reading | None,
    model: str,
    recomputing: bool,
) -> Accuracy:
    """`corrections` are fitted to `heads`. `last` is its last reading, which `model` measured."""
    # The correction that is shown is the one for today's pictures.
    by_area = not (last and last.raw_weight_g)
    key = BY_AREA if by_area else by_model(model)
    fit = corrections.calibrations.get(key)
    applied = fit if fit and fit.helps else None
    mistyped = {i for each in (fit, *corrections.projections) if each for i in each.mistyped}
    used = [head.id for head in heads if not head.replaced]
    mistyped_ids = {used[index] for index in mistyped}
    listed = []
    for head in heads:
        estimate = head.projected_area_cm2 if by_area else head.raw_weight_g
        corrected_g = applied.weight_g(estimate) if applied and estimate else None
        day = to_day(head.captured_at)
        if head.crop_id == crop.id and (growth := corrections.projection_on(day)):
            corrected_g = growth.weight_g(day, head.plant_id)
        listed.append(
            ComparedHead(
                **vars(WeighedHead.of(head)),
                corrected_weight_g=corrected_g,
                mistyped=head.id in mistyped_ids,
            )
        )
    projected = bool(last and corrections.projection_on(to_day(last.captured_at)))
    state = State.NO_BETTER if fit else State.TOO_FEW_HEADS
    return Accuracy(
        state=State.APPLIED if applied or projected else state,
        correction=fit,
        projected=projected,
        wants_more=needs_weighing(crop, last, model),
        restating=recomputing,
        heads=listed,
    )


def needs_weighing(crop: Crop, last: Reading | None, model: str) -> bool:
    """Whether too few heads like those now on the bench have been weighed."""
    if not (crop.calibrations and last and last.fresh_weight_g) or crop.harvested_at:
        return False
    corrections, day = Corrections.of(crop), to_day(last.captured_at)
    if growth := corrections.projection_on(day):
        return growth.spread(day) > MOST_PROJECTED_SPREAD
    found = corrections.calibration_for(model, last.raw_weight_g, last.projected_area_cm2)
    return bool(found and found[0].far_outside(last.fresh_weight_g))
