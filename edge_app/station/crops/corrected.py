"""A crop's calibrations, and a measurement's weight under them."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from edge_app.crop.calibration import OUTSIDE_WEIGHED_RANGE, WEIGHT_FROM_AREA, Basis, Calibration
from edge_app.crop.figures import is_whole
from edge_app.store.crops import Crop
from edge_app.store.measurements import Values

Calibrations = dict[str, Calibration]

BY_AREA = "area"
_WEIGHT = "fresh_weight_g"


def by_model(model: str) -> str:
    """A correction of one model's weights says nothing about another's."""
    return f"model {model}"


def to_json(calibrations: Calibrations) -> dict[str, Any]:
    return {key: asdict(fit) | {"mistyped": []} for key, fit in calibrations.items() if fit.helps}


def calibrations_of(crop: Crop | None) -> Calibrations:
    return {
        key: Calibration(**stored | {"basis": Basis(stored["basis"]), "mistyped": ()})
        for key, stored in (crop.calibrations if crop else {}).items()
    }


def applicable(
    calibrations: Calibrations, model: str, raw_g: float | None, area_cm2: float | None
) -> tuple[Calibration, float] | None:
    """The calibration that applies, and the estimate that it takes."""
    key, estimate = (BY_AREA, area_cm2) if raw_g is None else (by_model(model), raw_g)
    return (calibrations[key], estimate) if key in calibrations and estimate else None


def corrected(row: Mapping[Any, Any], calibrations: Calibrations) -> Values:
    """The weight, intervals and flags that a measurement should have, from its raw values."""
    weight_g, intervals = row[f"raw_{_WEIGHT}"], dict(row["raw_intervals"])
    flags = [flag for flag in row["flags"] if flag not in (OUTSIDE_WEIGHED_RANGE, WEIGHT_FROM_AREA)]
    found = applicable(calibrations, row["model"], weight_g, row["projected_area_cm2"])
    if found and is_whole(flags):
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
    return {_WEIGHT: weight_g, "intervals": intervals, "flags": flags}
