"""What a crop's weighed heads say of the station's weights, before and after correction."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from sqlalchemy import Connection

from edge_app.crop.calibration import Calibration
from edge_app.station.crops import corrected, readings, restating, weighing
from edge_app.store import captures, crops, plants
from edge_app.store.crops import Crop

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
    """`wants_more` says that the crop has grown far from the weighed heads.

    While `restating`, the crop's older measurements still await the newest correction.
    """

    state: State
    correction: Calibration | None
    wants_more: bool
    restating: bool
    heads: list[WeighedHead]


def accuracy_of(connection: Connection, crop: Crop) -> Accuracy:
    heads = weighing.heads_for(crop, crops.every(connection), weighing.weighed_heads(connection))
    fits = weighing.fit(heads)
    last = readings.last_with_plants(connection, crop)
    capture = last and captures.get(connection, last.capture_id)
    # The correction that is shown is the one for today's pictures.
    by_area = not (last and capture and last.raw_weight_g)
    key = corrected.by_model(capture.model) if capture and not by_area else corrected.BY_AREA
    fit = fits.get(key)
    applied = fit if fit and fit.helps else None
    owners = plants.with_ids(connection, {head.plant_id for head in heads})
    listed = []
    for index, head in enumerate(heads):
        estimate = head.projected_area_cm2 if by_area else head.raw_weight_g
        listed.append(
            WeighedHead(
                **{name: getattr(head, name) for name in _AS_STORED},
                raw_weight_g=head.raw_weight_g,
                number=owners[head.plant_id].number if head.plant_id in owners else None,
                corrected_weight_g=applied.weight_g(estimate) if applied and estimate else None,
                mistyped=fit is not None and index in fit.mistyped,
            )
        )
    now_g = last.fresh_weight_g if last and not crop.harvested_at else None
    return Accuracy(
        state=State.APPLIED if applied else State.NO_BETTER if fit else State.TOO_FEW_HEADS,
        correction=fit,
        wants_more=bool(applied and now_g and applied.far_outside(now_g)),
        restating=restating.stale_until(connection, crop.camera) is not None,
        heads=listed,
    )
