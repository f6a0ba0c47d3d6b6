"""A crop's stored calibrations, and a measurement's weight under them."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from itertools import zip_longest
from typing import Any, TypeVar

from edge_app.agronomy.calibration import (
    OUTSIDE_WEIGHED_RANGE,
    WEIGHT_FROM_AREA,
    Basis,
    Calibration,
    CropDay,
)
from edge_app.agronomy.figures import WEIGHT_PROJECTED, is_whole
from edge_app.agronomy.forecast import Z_90
from edge_app.agronomy.weight_posterior import HEAD_SPREAD
from edge_app.agronomy.weight_prior import MODEL_SPREAD
from edge_app.records.crop import Crop, Reading
from edge_app.records.days import EARLIEST, NEVER, to_day
from edge_app.records.frame_result import Flag
from edge_app.records.measurement import Measurement

AnyMeasurement = TypeVar("AnyMeasurement", bound=Measurement)

_WEIGHT = "fresh_weight_g"
_OWN_FLAGS = (OUTSIDE_WEIGHED_RANGE, WEIGHT_FROM_AREA, WEIGHT_PROJECTED)


def by_model(model: str) -> str:
    """Returns the key of a model's calibration, which is of no use to another model."""
    return f"model {model}"


@dataclass(frozen=True)
class OwnHead:
    """One of the crop's own weighed heads. It `counts` unless it is mistyped or has no size."""

    day: float
    plant_id: str | None
    counts: bool


@dataclass(frozen=True)
class Corrections:
    """A crop's calibrations, under `by_model` or their basis, and its newest weighed heads."""

    calibrations: Mapping[str, Calibration] = field(default_factory=dict)
    weighed: Sequence[OwnHead] = ()

    @classmethod
    def of(cls, crop: Crop | None) -> "Corrections":
        stored = crop.calibrations if crop else {}
        return cls(
            {key: _calibration(each) for key, each in stored.get("fits", {}).items()},
            [OwnHead(**head) for head in stored.get("weighed", ())],
        )

    def to_json(self) -> dict[str, Any]:
        """Returns the stored form, as it will be read back."""
        parts = zip(("fits", "weighed"), asdict(self).values(), strict=True)
        return json.loads(json.dumps({key: part for key, part in parts if part}))

    def first_unlike(self, other: "Corrections") -> datetime:
        """Returns the time from which the two give different weights, or NEVER."""
        first = NEVER
        for key in {*self.calibrations, *other.calibrations}:
            own, others = (_applied(each.calibrations.get(key)) for each in (self, other))
            if (own and _size_curve(own)) != (others and _size_curve(others)):
                return EARLIEST
            for pair in zip_longest(own.days, others.days) if own and others else ():
                if pair[0] != pair[1]:
                    first = min(first, *(each.starts_at for each in pair if each))
        return first

    def calibration_for(
        self, model: str, raw_g: float | None, area_cm2: float | None, share: float | None
    ) -> tuple[Calibration | None, float | None]:
        """Returns the calibration for a picture's best estimate, if any, and that estimate.

        `share` is the plant's share of the picture.
        """
        if raw_g is not None:
            return self.calibrations.get(by_model(model)), raw_g
        if area_cm2:
            return self.calibrations.get(Basis.AREA), area_cm2
        return self.calibrations.get(Basis.PIXELS), share

    def projection_on(self, day: float) -> Calibration | None:
        """Returns the calibration that projects that day's weights, if the canopy is closed."""
        fits = (self.calibrations.get(basis) for basis in (Basis.AREA, Basis.PIXELS))
        return next((fit for fit in fits if fit and fit.is_projected(day)), None)

    def projected_spread(self, day: float) -> float:
        """Returns the deviation of a projected average's log weight, and 0 for a measured one."""
        projection = self.projection_on(day)
        return projection.mean_spread(None, day) if projection else 0.0

    def mean_spread(self, reading: Reading, model: str) -> float:
        """Returns the deviation of the log weight of the reading's average head."""
        day = to_day(reading.captured_at)
        if reading.raw_weight_g is None and (spread := self.projected_spread(day)):
            return spread
        fit, estimate = self.calibration_for(
            model, reading.raw_weight_g, reading.projected_area_cm2, reading.plant_share
        )
        if not (fit and estimate):
            return MODEL_SPREAD
        # Where the model's own weights stand, the heads still say how far off those may be.
        bias = 0 if fit.helps else math.log(fit.weight_g(estimate) / estimate)
        return math.hypot(fit.mean_spread(estimate, day), bias)


def corrected(
    row: AnyMeasurement, corrections: Corrections, size_px: tuple[int, int]
) -> AnyMeasurement:
    """Returns the row with the weight, interval and flags that its raw values give.

    `size_px` is that of its picture.
    """
    weight_g, intervals = row.raw_fresh_weight_g, dict(row.raw_intervals)
    flags = [flag for flag in row.flags if flag not in _OWN_FLAGS]
    day = to_day(row.captured_at)
    projection = corrections.projection_on(day) if weight_g is None else None
    fit, estimate = corrections.calibration_for(
        row.model, weight_g, row.projected_area_cm2, row.area_px / math.prod(size_px)
    )
    if projection and (then := projection.day_at(day)):
        share = projection.shares_at(day).get(row.plant_id or "")
        # A head that has grown over the picture's edge goes on from when it was whole.
        if is_whole(flags) or (share and Flag.OFF_BENCH not in flags):
            weight_g = round(then.weight_on(day) * (share or 1), 3)
            intervals[_WEIGHT] = _interval_g(weight_g, projection, then.spread)
            flags.append(WEIGHT_PROJECTED)
    elif fit and fit.helps and estimate and is_whole(flags):
        weight_g = round(fit.weight_g(estimate, day), 3)
        low_g, high_g = _interval_g(weight_g, fit, fit.mean_spread(estimate, day))
        if flags and _WEIGHT in intervals:
            # Whatever made the model unsure of this plant is not cured by weighing others.
            raw_low_g, raw_high_g = (end * weight_g / estimate for end in intervals[_WEIGHT])
            low_g, high_g = min(low_g, raw_low_g), max(high_g, raw_high_g)
        intervals[_WEIGHT] = [round(low_g, 3), round(high_g, 3)]
        if fit.basis is not Basis.MODEL:
            flags.append(WEIGHT_FROM_AREA)
        if fit.far_outside(weight_g):
            flags.append(OUTSIDE_WEIGHED_RANGE)
    return replace(row, fresh_weight_g=weight_g, intervals=intervals, flags=flags)


def corrected_reading(reading: Reading, corrections: Corrections, model: str) -> Reading:
    """Returns about what a reading will be once it is recomputed, so that curves show no step."""
    weight_g, day = reading.raw_weight_g, to_day(reading.captured_at)
    projection = corrections.projection_on(day) if weight_g is None else None
    fit, estimate = corrections.calibration_for(
        model, weight_g, reading.projected_area_cm2, reading.plant_share
    )
    if projection and (then := projection.day_at(day)):
        weight_g = then.weight_on(day)
    elif fit and fit.helps and estimate:
        weight_g = fit.weight_g(estimate, day)
    ratio = weight_g / reading.fresh_weight_g if weight_g and reading.fresh_weight_g else 1
    light_g, heavy_g = (end and end * ratio for end in (reading.light_g, reading.heavy_g))
    return replace(reading, fresh_weight_g=weight_g, light_g=light_g, heavy_g=heavy_g)


def _interval_g(weight_g: float, fit: Calibration, mean_spread: float) -> list[float]:
    """Returns one head's 90% interval."""
    reach = math.exp(Z_90 * max(math.hypot(mean_spread, HEAD_SPREAD), fit.spread))
    return [round(weight_g / reach, 3), round(weight_g * reach, 3)]


def _applied(fit: Calibration | None) -> Calibration | None:
    return fit if fit and fit.helps else None


def _size_curve(fit: Calibration) -> str:
    return json.dumps(asdict(replace(fit, days=(), mistyped=())))


def _calibration(stored: dict[str, Any]) -> Calibration:
    typed: dict[str, Any] = {
        "basis": Basis(stored["basis"]),
        "days": [CropDay(**day) for day in stored["days"]],
    }
    return Calibration(**stored | typed)
