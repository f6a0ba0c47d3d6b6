"""From a crop's weighed heads and pictures to its corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from edge_app.agronomy.calibration import Basis, Calibration, calibrate
from edge_app.agronomy.closed_canopy import (
    ClosedPeriod,
    ProjectedGrowth,
    ScaleWeight,
    Start,
    project_growth,
)
from edge_app.agronomy.corrections import BY_AREA, Corrections, by_model
from edge_app.agronomy.figures import is_whole
from edge_app.agronomy.forecast import LETTUCE, Outlook, project_weight
from edge_app.agronomy.growth import fit_curve
from edge_app.records.crop import Crop, Reading
from edge_app.records.days import to_day, to_moment
from edge_app.records.measurement import Measurement
from edge_app.records.weighing import CropWeighing

# Another season's heads were denser or looser, so they count for less than the crop's own.
EARLIER_CROP_SHARE = 0.25
NEWEST_HEADS = 500
_SIZED_BEFORE_CLOSING = timedelta(days=14)

Heads = Sequence[CropWeighing]


@dataclass(frozen=True)
class Closing:
    """A crop's last readings before its canopy closed, and its plants on each of those days."""

    period: ClosedPeriod
    readings: Sequence[Reading]
    daily: Sequence[Sequence[Measurement]]

    @staticmethod
    def span(period: ClosedPeriod) -> tuple[datetime, datetime]:
        closed_at = to_moment(period.first_day) + timedelta(seconds=1)
        return closed_at - _SIZED_BEFORE_CLOSING, closed_at


def heads_for(
    crop: Crop, known: Sequence[Crop], heads: Sequence[CropWeighing]
) -> list[CropWeighing]:
    """Those of its variety, up to its end.

    One under another camera counts only by the weight that depth gave it, since an area does not
    carry from view to view, and only if the variety has a name.
    """
    alike = {other.id for other in known if other.variety.casefold() == crop.variety.casefold()}
    found = []
    for head in heads:
        if head.crop_id not in alike or (crop.ended_at and head.captured_at >= crop.ended_at):
            continue
        if head.crop_id == crop.id or head.camera == crop.camera:
            found.append(head)
        elif crop.variety and head.raw_weight_g:
            found.append(replace(head, projected_area_cm2=None))
    return found[-NEWEST_HEADS:]


def fit_crop(
    crop: Crop,
    heads: Heads,
    periods: Mapping[str | None, Sequence[ClosedPeriod]],
    closings: Sequence[Closing],
) -> Corrections:
    """`periods` are of the heads' crops, and `closings` its own. `mistyped` indexes `heads`."""
    days, weights_g = [to_day(head.captured_at) for head in heads], [h.weight_g for h in heads]
    closed = [
        any(period.covers(day) for period in periods[head.crop_id])
        for head, day in zip(heads, days, strict=True)
    ]
    open_cm2 = [
        None if shut else h.projected_area_cm2 for h, shut in zip(heads, closed, strict=True)
    ]
    by_area = _calibrate(crop, heads, open_cm2, weights_g, Basis.AREA)
    projected = (_project(crop, closing, heads, by_area) for closing in closings)
    corrections = Corrections(projections=[each for each in projected if each])

    if by_area is None:
        # Too few were weighed in time, so the others stand in as they were at closing.
        for index, (head, day) in enumerate(zip(heads, days, strict=True)):
            if head.crop_id == crop.id and (growth := corrections.projection_on(day)):
                open_cm2[index] = head.projected_area_cm2
                weights_g[index] *= growth.weight_g(growth.period.first_day) / growth.weight_g(day)
        by_area = _calibrate(crop, heads, open_cm2, weights_g, Basis.AREA)
    fits = {BY_AREA: by_area}
    estimates_g = [head.weights_by_model_g for head in heads]
    for model in set().union(*estimates_g):
        own_g = [each.get(model) for each in estimates_g]
        fits[by_model(model)] = _calibrate(crop, heads, own_g, weights_g, Basis.MODEL)
    return replace(corrections, calibrations={key: fit for key, fit in fits.items() if fit})


def _calibrate(
    crop: Crop,
    heads: Heads,
    estimates: Sequence[float | None],
    weights_g: Sequence[float],
    basis: Basis,
) -> Calibration | None:
    used = {index: estimate for index, estimate in enumerate(estimates) if estimate}
    counts = [1 if heads[index].crop_id == crop.id else EARLIER_CROP_SHARE for index in used]
    fit = calibrate(list(used.values()), [weights_g[index] for index in used], basis, counts)
    return fit and replace(fit, mistyped=tuple(list(used)[index] for index in fit.mistyped))


def _project(
    crop: Crop, closing: Closing, heads: Heads, by_area: Calibration | None
) -> ProjectedGrowth | None:
    during = {
        index: ScaleWeight(day, head.plant_id, head.weight_g)
        for index, head in enumerate(heads)
        if head.crop_id == crop.id and closing.period.covers(day := to_day(head.captured_at))
    }
    if by_area is None and not during:
        return None
    start = _start(closing.readings, by_area) if by_area else None
    shares = _shares(closing.daily)
    growth = project_growth(closing.period, start, shares, list(during.values()))
    return growth and replace(growth, mistyped=[list(during)[index] for index in growth.mistyped])


def _start(before: Sequence[Reading], by_area: Calibration) -> Start | None:
    curve = fit_curve(
        [to_day(row.captured_at) for row in before],
        [row.projected_area_cm2 and by_area.weight_g(row.projected_area_cm2) for row in before],
    )
    if curve is None:
        return None
    course = project_weight(curve)
    slope = LETTUCE.slope if isinstance(course, Outlook) else course.slope
    return Start(curve.latest, by_area.spread_at(curve.latest), slope)


def _shares(daily: Sequence[Sequence[Measurement]]) -> dict[str, float]:
    """Each plant's area as a share of the mean, from its last three days as a whole plant.

    One that the picture's edge has always cut counts as average.
    """
    sizes: dict[str, list[float]] = {}
    for rows in daily:
        followed = {row.plant_id: row for row in rows if row.plant_id}
        whole = {
            plant_id: row.projected_area_cm2 or row.area_px
            for plant_id, row in followed.items()
            if is_whole(row.flags)
        }
        mean = sum(whole.values()) / max(len(whole), 1)
        for plant_id in followed:
            sizes.setdefault(plant_id, []).extend(
                [whole[plant_id] / mean] if plant_id in whole else []
            )
    return {name: float(np.median(own[-3:] or 1)) for name, own in sorted(sizes.items())}
