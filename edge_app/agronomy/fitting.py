"""Turns a crop's readings and weighed heads into evidence for the weight model, and fits it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache
from statistics import fmean, median

from edge_app.agronomy.calibration import Basis, Calibration
from edge_app.agronomy.corrections import Corrections, OwnHead, by_model
from edge_app.agronomy.figures import is_whole
from edge_app.agronomy.weight_model import fit_weights
from edge_app.agronomy.weight_prior import Head, Picture
from edge_app.records.crop import Crop, Reading
from edge_app.records.days import EARLIEST, NEVER, to_day
from edge_app.records.frame_result import Flag
from edge_app.records.measurement import Measurement
from edge_app.records.weighing import CropWeighing

NEWEST_HEADS = 500
# Round heads on a square grid touch at 79%.
CLOSES_AT_COVER, OPENS_AT_COVER = 0.85, 0.7
# What stays in view for longer is not one planting, and has no course of growth.
LONGEST_SEASON = timedelta(days=150)
_REMEMBERED_HEADS = 30
# A day's figures are the medians since this long before its first picture.
_MEDIAN_OVER_DAYS = 0.9
_SIZED_OVER_DAYS, _SIZED_IN_PICTURES = 14, 3
# Among Georgia's heads of one day, weight rises with this power of area.
_SHARE_EXPONENT = 1.2

Heads = Sequence[CropWeighing]

# Only a day's first picture changes the evidence, and each capture asks for a fit.
_fit_weights = lru_cache(maxsize=128)(fit_weights)


@dataclass(frozen=True)
class Season:
    """What the camera saw of a crop.

    `readings` are oldest first, and `rows_of` gives the crop's plants in a capture.
    """

    readings: Sequence[Reading]
    rows_of: Callable[[str], Sequence[Measurement]]


@dataclass(frozen=True)
class HeadCheck:
    """One weighed head, checked against the others.

    `without_g` is what the other heads gave for this one, and None while too few agree.
    """

    without_g: float | None = None
    mistyped: bool = False


@dataclass(frozen=True)
class CropFit:
    """A crop's corrections, with the checks of its weighed heads.

    `checks` holds, for each kind of estimate, the heads that have one, by weighing.
    """

    corrections: Corrections
    checks: Mapping[str, Mapping[str, HeadCheck]]


@dataclass(frozen=True)
class _Day:
    """A day's first picture. `shares` are the plants' weights over the average, once closed."""

    day: float
    cover: float
    has_depth: bool
    estimates: Mapping[Basis, float | None]
    capture_id: str
    shares: Mapping[str, float] | None = None


def heads_for(crop: Crop, known: Sequence[Crop], heads: Heads) -> list[CropWeighing]:
    """Returns the weighed heads of the crop's variety, up to its end.

    One under another camera counts only by the weight that depth gave it, since an area does not
    carry from view to view, and only if the variety has a name. Crops that share a view count as
    one variety unless both have a name, so that drawing a zone loses no weights.
    """
    alike = {other.id for other in known if other.variety.casefold() == crop.variety.casefold()}
    unnamed = {other.id for other in known if not (other.variety and crop.variety)}
    found, since = [], NEVER if crop.moves else crop.started_at or EARLIEST
    for head in heads:
        stood_beside = head.camera == crop.camera and head.captured_at >= since
        if not (head.crop_id in alike or (stood_beside and head.crop_id in unnamed)):
            continue
        if crop.ended_at and head.captured_at >= crop.ended_at:
            continue
        if head.crop_id == crop.id or head.camera == crop.camera:
            found.append(head)
        elif crop.variety and head.raw_weight_g:
            found.append(replace(head, projected_area_cm2=None, plant_share=None))
    return found[-NEWEST_HEADS:]


def fit_crop(crop: Crop, heads: Heads, season: Season) -> CropFit:
    """Fits one calibration for each kind of estimate that the crop's pictures give."""
    days = _first_pictures(season.readings)
    bases = [Basis.AREA]
    # Pixels do not carry from one camera to the next, so a crop that moves needs a scale.
    if not crop.moves and any(not (day.has_depth or day.estimates[Basis.AREA]) for day in days):
        bases.append(Basis.PIXELS)
    if all(day.has_depth for day in days) or days[-1].day - days[0].day > LONGEST_SEASON.days:
        days = []
    days = _with_shares(days, season)
    evidence = {
        basis.value: (basis, {head.id: _by_size(crop, head, basis, days) for head in heads})
        for basis in bases
    }
    for model in sorted({model for head in heads for model in head.weights_by_model_g}):
        evidence[by_model(model)] = Basis.MODEL, {h.id: _by_model(crop, h, model) for h in heads}

    calibrations, checks = {}, {}
    for key, (basis, offered) in evidence.items():
        usable = {name: head for name, head in offered.items() if head}
        calibration, checks[key] = _fit(basis, usable, [] if basis is Basis.MODEL else days)
        if calibration:
            calibrations[key] = calibration
    weighed = [
        OwnHead(round(to_day(head.weighed_at), 5), head.plant_id, _counts(head.id, checks))
        for head in heads
        if head.crop_id == crop.id
    ]
    return CropFit(Corrections(calibrations, weighed[-_REMEMBERED_HEADS:]), checks)


def _fit(
    basis: Basis, heads: Mapping[str, Head], days: Sequence[_Day]
) -> tuple[Calibration | None, dict[str, HeadCheck]]:
    pictures = [Picture(d.day, d.estimates[basis], d.cover, d.shares is not None) for d in days]
    fit = _fit_weights(basis, tuple(heads.values()), tuple(pictures))
    if fit is None:
        return None, dict.fromkeys(heads, HeadCheck())
    checks = {
        name: HeadCheck(without_g, index in fit.calibration.mistyped)
        for index, (name, without_g) in enumerate(zip(heads, fit.without_g, strict=True))
    }
    sound = [head for name, head in heads.items() if not (checks[name].mistyped or head.crop)]
    return _with_weighed_shares(fit.calibration, days, sound), checks


def _counts(weighing_id: str, checks: Mapping[str, Mapping[str, HeadCheck]]) -> bool:
    return any(not each[weighing_id].mistyped for each in checks.values() if weighing_id in each)


def _head(crop: Crop, head: CropWeighing, estimate: float | None, share: float = 1.0) -> Head:
    return Head(
        weight_g=head.weight_g,
        estimate=estimate,
        share=share,
        day=to_day(head.weighed_at),
        seen_day=to_day(head.captured_at),
        plant=head.plant_id,
        crop=None if head.crop_id == crop.id else head.crop_id,
    )


def _by_model(crop: Crop, head: CropWeighing, model: str) -> Head | None:
    estimate_g = head.weights_by_model_g.get(model)
    return _head(crop, head, estimate_g) if estimate_g else None


def _by_size(crop: Crop, head: CropWeighing, basis: Basis, days: Sequence[_Day]) -> Head | None:
    """Returns the head as evidence for area or pixels, or None if it cannot be any."""
    size = head.projected_area_cm2 if basis is Basis.AREA else head.plant_share
    if head.crop_id != crop.id:
        # What a closed canopy hid of that crop says nothing about the size curve.
        is_open = (head.canopy_cover or 0) < CLOSES_AT_COVER
        return _head(crop, head, size) if size and is_open else None
    index = bisect_right(days, to_day(head.captured_at), key=lambda each: each.day) - 1
    shares = days[index].shares if index >= 0 else None
    if shares is None:
        return _head(crop, head, size) if size else None
    if basis is Basis.AREA and not any(day.estimates[basis] for day in days[: index + 1]):
        return None
    share = shares.get(head.plant_id or "")
    return _head(crop, head, None, share or 1) if share or size else None


def _first_pictures(readings: Sequence[Reading]) -> list[_Day]:
    """Returns one entry a day, which the day's later pictures do not change."""
    times = [to_day(reading.captured_at) for reading in readings]
    days = []
    for index, day in enumerate(times):
        if index and int(day) == int(times[index - 1]):
            continue
        recent = readings[bisect_left(times, day - _MEDIAN_OVER_DAYS) : index + 1]
        whole = [each for each in recent if each.cut_by_frame < each.seen]
        estimates = {
            Basis.AREA: _median([each.projected_area_cm2 for each in whole]),
            Basis.PIXELS: _median([each.plant_share for each in whole]),
        }
        cover = median(each.canopy_cover for each in recent)
        has_depth = any(each.raw_weight_g is not None for each in recent)
        days.append(_Day(day, cover, has_depth, estimates, readings[index].capture_id))
    return days


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value]
    return median(known) if known else None


def _with_shares(days: Sequence[_Day], season: Season) -> list[_Day]:
    """Gives each day of a closed canopy the shares that its plants had at closing."""
    found: list[_Day] = []
    for day in days:
        before = found[-1] if found else day
        shares = before.shares
        # One day's low cover may be an arm in the picture. Thinning and respacing last.
        has_lasted = before.cover < OPENS_AT_COVER or day.day - before.day > 1.5
        if day.has_depth or (day.cover < OPENS_AT_COVER and has_lasted):
            shares = None
        elif shares is None and day.cover >= CLOSES_AT_COVER:
            recent = [each for each in (*found, day) if each.day >= day.day - _SIZED_OVER_DAYS]
            shares = _shares([season.rows_of(each.capture_id) for each in recent])
        found.append(replace(day, shares=shares))
    return found


def _shares(pictures: Sequence[Sequence[Measurement]]) -> dict[str, float]:
    """Returns each plant's weight over the average, by its last pictures as a whole plant.

    One that the picture's edge has always cut counts as average.
    """
    ratios: dict[str, list[float]] = {}
    for rows in pictures:
        followed = {r.plant_id: r for r in rows if r.plant_id and Flag.OFF_BENCH not in r.flags}
        sizes = {
            plant_id: (row.projected_area_cm2 or row.area_px) ** _SHARE_EXPONENT
            for plant_id, row in followed.items()
            if is_whole(row.flags)
        }
        mean = fmean(sizes.values() or [1])
        for plant_id in followed:
            ratios.setdefault(plant_id, [])
        for plant_id, size in sizes.items():
            ratios[plant_id].append(size / mean)
    return {
        plant_id: round(median(own[-_SIZED_IN_PICTURES:] or [1]), 4)
        for plant_id, own in sorted(ratios.items())
    }


def _with_weighed_shares(
    calibration: Calibration, days: Sequence[_Day], heads: Sequence[Head]
) -> Calibration:
    """Stores the shares on each day of closing. A head weighed since has the scale's share."""
    stored, shares = list(calibration.days), {}
    for index, (day, fitted) in enumerate(zip(days, calibration.days, strict=True)):
        if day.shares is None:
            continue
        if not (index and stored[index - 1].projected):
            shares = dict(day.shares)
            stored[index] = replace(fitted, shares=shares)
        for head in heads:
            if head.plant and calibration.day_at(head.seen_day) is fitted:
                shares[head.plant] = round(head.weight_g / fitted.weight_on(head.day), 4)
    return replace(calibration, days=stored)
