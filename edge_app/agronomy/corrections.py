"""A crop's corrections, and a measurement's weight under them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

from edge_app.agronomy.calibration import (
    FAR_OUTSIDE_RATIO,
    OUTSIDE_WEIGHED_RANGE,
    WEIGHT_FROM_AREA,
    Basis,
    Calibration,
)
from edge_app.agronomy.closed_canopy import ClosedPeriod, ProjectedGrowth
from edge_app.agronomy.figures import WEIGHT_PROJECTED, is_whole
from edge_app.records.crop import Crop, Reading
from edge_app.records.days import to_day
from edge_app.records.frame_result import Flag
from edge_app.records.measurement import Measurement

AnyMeasurement = TypeVar("AnyMeasurement", bound=Measurement)

BY_AREA = "area"
_PROJECTED = "closed canopy"
_WEIGHT = "fresh_weight_g"
_OWN_FLAGS = (OUTSIDE_WEIGHED_RANGE, WEIGHT_FROM_AREA, WEIGHT_PROJECTED)


def by_model(model: str) -> str:
    """A correction of one model's weights says nothing about another's."""
    return f"model {model}"


@dataclass(frozen=True)
class Corrections:
    """Calibrations, under BY_AREA or `by_model`, and the growth in each closed period."""

    calibrations: Mapping[str, Calibration] = field(default_factory=dict)
    projections: Sequence[ProjectedGrowth] = ()

    @classmethod
    def of(cls, crop: Crop | None) -> "Corrections":
        stored = dict(crop.calibrations) if crop else {}
        projections = [_projection(**each) for each in stored.pop(_PROJECTED, ())]
        return cls({key: _calibration(each) for key, each in stored.items()}, projections)

    def to_json(self) -> dict[str, Any]:
        """Only what applies, as it will be read back."""
        applied = {key: fit for key, fit in self.calibrations.items() if fit.helps}
        stored: dict[str, Any] = {k: asdict(fit) | {"mistyped": []} for k, fit in applied.items()}
        if self.projections:
            stored[_PROJECTED] = [asdict(each) | {"mistyped": []} for each in self.projections]
            for each in stored[_PROJECTED]:
                each["spell"] = each.pop("period")
        return json.loads(json.dumps(stored))

    def calibration_for(
        self, model: str, raw_g: float | None, area_cm2: float | None
    ) -> tuple[Calibration, float] | None:
        """The calibration that applies, and the estimate that it takes."""
        key, estimate = (BY_AREA, area_cm2) if raw_g is None else (by_model(model), raw_g)
        fit = self.calibrations.get(key)
        return (fit, estimate) if fit and fit.helps and estimate else None

    def projection_on(self, day: float) -> ProjectedGrowth | None:
        return next((each for each in self.projections if each.period.covers(day)), None)

    def spread_on(self, day: float) -> float:
        """How unsure the mean head's log is for being projected."""
        projection = self.projection_on(day)
        return projection.spread(day) if projection else 0.0


def corrected(row: AnyMeasurement, corrections: Corrections) -> AnyMeasurement:
    """With the weight, intervals and flags that its raw values give."""
    weight_g, intervals = row.raw_fresh_weight_g, dict(row.raw_intervals)
    flags = [flag for flag in row.flags if flag not in _OWN_FLAGS]
    day, plant_id = to_day(row.captured_at), row.plant_id
    projection = corrections.projection_on(day) if weight_g is None else None
    found = corrections.calibration_for(row.model, weight_g, row.projected_area_cm2)
    if projection:
        # A head that has grown over the picture's edge goes on from when it was whole.
        if is_whole(flags) or (plant_id in projection.shares and Flag.OFF_BENCH not in flags):
            weight_g = round(projection.weight_g(day, plant_id), 3)
            intervals[_WEIGHT] = [round(end, 3) for end in projection.interval_g(day, plant_id)]
            flags.append(WEIGHT_PROJECTED)
    elif found and is_whole(flags):
        calibration, estimate = found
        weight_g = round(calibration.weight_g(estimate), 3)
        low_g, high_g = calibration.interval_g(weight_g)
        if flags and _WEIGHT in intervals:
            # Whatever made the model unsure of this plant is not cured by weighing others.
            raw_low_g, raw_high_g = (end * weight_g / estimate for end in intervals[_WEIGHT])
            low_g, high_g = min(low_g, raw_low_g), max(high_g, raw_high_g)
        intervals[_WEIGHT] = [round(low_g, 3), round(high_g, 3)]
        if calibration.basis is Basis.AREA:
            flags.append(WEIGHT_FROM_AREA)
        if calibration.far_outside(weight_g):
            flags.append(OUTSIDE_WEIGHED_RANGE)
    return replace(row, fresh_weight_g=weight_g, intervals=intervals, flags=flags)


def corrected_reading(reading: Reading, corrections: Corrections, model: str) -> Reading:
    """Stands in for one that awaits a new calibration, so that curves show no step."""
    raw_g, day = reading.raw_weight_g, to_day(reading.captured_at)
    found = corrections.calibration_for(model, raw_g, reading.projected_area_cm2)
    weight_g = found[0].weight_g(found[1]) if found else raw_g
    if raw_g is None and (projection := corrections.projection_on(day)):
        weight_g = projection.weight_g(day)
    ratio = weight_g / reading.fresh_weight_g if weight_g and reading.fresh_weight_g else 1
    light_g, heavy_g = (end and end * ratio for end in (reading.light_g, reading.heavy_g))
    return replace(reading, fresh_weight_g=weight_g, light_g=light_g, heavy_g=heavy_g)


def _projection(spell: dict[str, Any], **values: Any) -> ProjectedGrowth:
    """The period is stored under the key `spell`."""
    return ProjectedGrowth(ClosedPeriod(**spell), **values)


def _calibration(stored: dict[str, Any]) -> Calibration:
    """One that was stored as a bare power law holds as it did, until it is next fitted."""
    whole_range_g = (
        stored["lightest_g"] / FAR_OUTSIDE_RATIO,
        stored["heaviest_g"] * FAR_OUTSIDE_RATIO,
    )
    bare: dict[str, Any] = {"adjustments": (), "well_weighed_g": (whole_range_g,)}
    values: dict[str, Any] = bare | stored
    values["basis"] = Basis(values["basis"])
    return Calibration(**values)
