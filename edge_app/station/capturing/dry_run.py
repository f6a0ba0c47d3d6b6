"""What another model would make of the stored frames. Nothing is written."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from edge_app.agronomy.calibration import Basis, Calibration
from edge_app.agronomy.fitting import heads_for
from edge_app.agronomy.trials.agreement import Agreement, agreement
from edge_app.agronomy.weight_model import calibrate
from edge_app.errors import InputError, UnreadableFrameError
from edge_app.records.capture import Capture, Status
from edge_app.records.frame_result import TRAITS
from edge_app.records.measurement import OutlinedMeasurement
from edge_app.station.capturing import pipeline
from edge_app.station.capturing.reprocess import current_prior
from edge_app.station.growing import weighed_heads
from edge_app.station.station import Station
from edge_app.station.trials.ground_truth import Truth, truths_of
from edge_app.store import captures, crops, measurements
from edge_app.store.listing import Selection, list_captures
from edge_app.store.pictures import MissingPictureError
from edge_app.tracking.remeasured import pair_remeasured

CALIBRATED = "calibrated_fresh_weight_g"
_COMPARED = (*TRAITS, "projected_area_cm2")


@dataclass(frozen=True)
class Errors:
    """Against hand measurements, on the same pictures. The new model estimates no `missed`."""

    now: Agreement
    new: Agreement
    missed: int


@dataclass
class DryRun:
    """What another model would change, without anything being stored.

    `ratios` are each paired plant's new value over its present one, by trait.

    `calibrated_errors` are the cross-validated errors of fresh weight: now, and new.
    """

    captures: Counter[str] = field(default_factory=Counter)
    plants: Counter[str] = field(default_factory=Counter)
    ratios: dict[str, "array[float]"] = field(
        default_factory=lambda: defaultdict(lambda: array("f"))
    )
    errors: dict[str, Errors] = field(default_factory=dict)
    calibrated_errors: tuple[float, float] | None = None


def dry_run(
    station: Station, model: str, selection: Selection, force: bool, found: DryRun
) -> Iterator[Capture]:
    """Fills `found`, and yields after each capture. `station.measure` runs `model`."""
    calibrations = _check_against_truth(station, found)
    while True:
        with station.store.read() as connection:
            page = list_captures(connection, selection)
        for capture in (each for each in page.rows if each.status == Status.MEASURED):
            if capture.model == model and not force:
                found.captures["already measured by this model"] += 1
            else:
                _compare(station, capture, calibrations, found)
            yield capture
        if page.next is None:
            return
        selection = replace(selection, after=page.next)


def _compare(
    station: Station, capture: Capture, calibrations: dict[str | None, Calibration], found: DryRun
) -> None:
    new = _measured(station, capture)
    if new is None:
        found.captures[
            "would be left unchanged after a failure"
            if capture.has_pictures
            else "would be skipped: pictures pruned"
        ] += 1
        return
    with station.store.read() as connection:
        old = measurements.detections_of(connection, capture.id)
        listed = {row.id for row in measurements.of_capture(connection, capture.id)}
    pairs = [(before, new[index]) for index, before in pair_remeasured(new, old)]
    found.captures["would be measured again"] += 1
    found.plants.update(
        {"found again": len(pairs), "lost": len(old) - len(pairs), "new": len(new) - len(pairs)}
    )
    for before, after in (pair for pair in pairs if pair[0].id in listed):
        values = {
            name: (getattr(before, f"raw_{name}" if name in TRAITS else name), getattr(after, name))
            for name in _COMPARED
        }
        if after.fresh_weight_g:
            fit = calibrations.get(before.crop_id)
            values[CALIBRATED] = (
                before.fresh_weight_g,
                fit.weight_g(after.fresh_weight_g) if fit else after.fresh_weight_g,
            )
        for name, (now, then) in values.items():
            if now and then:
                found.ratios[name].append(then / now)


def _measured(station: Station, capture: Capture) -> list[OutlinedMeasurement] | None:
    try:
        frame = station.store.pictures.load(capture)
        prior = current_prior(station, capture, frame)
        result, _ = pipeline.measure_frame(station, capture, frame, prior)
    except (MissingPictureError, UnreadableFrameError, InputError):
        return None
    return [OutlinedMeasurement.of(plant, capture, result.model, "") for plant in result.plants]


def _check_against_truth(station: Station, found: DryRun) -> dict[str | None, Calibration]:
    """Gives each crop the calibration that the weighed heads would give the new model."""
    with station.store.read() as connection:
        known, heads = crops.owners(connection), weighed_heads.every(connection)
        truths = [
            truth for crop in known for truth in truths_of(connection, crop, station.settings.zone)
        ]
    estimates = dict(_new_estimates(station, truths))
    for trait in TRAITS:
        tried = [truth for truth in truths if truth.trait == trait and truth.id in estimates]
        both = [(t.estimate or 0, new, t.value) for t in tried if (new := estimates[t.id])]
        now, new_model = (agreement([(each[which], each[2]) for each in both]) for which in (0, 1))
        if now and new_model:
            found.errors[trait] = Errors(now, new_model, len(tried) - len(both))

    by_id, errors = {truth.id: truth for truth in truths}, {}
    fitted: dict[str | None, Calibration] = {}
    for crop in known:
        used = tuple(head.id for head in heads_for(crop, known, heads) if estimates.get(head.id))
        weights_g = [by_id[id_].value for id_ in used]
        now_fit = calibrate([by_id[id_].estimate or 0 for id_ in used], weights_g, Basis.MODEL)
        new_fit = calibrate([estimates[id_] or 0 for id_ in used], weights_g, Basis.MODEL)
        if now_fit and new_fit:
            errors[used] = [
                min(fit.error_after, fit.error_before or 0) for fit in (now_fit, new_fit)
            ]
            fitted |= {crop.id: new_fit} if new_fit.helps else {}
    if errors:
        before, after = np.average(list(errors.values()), axis=0, weights=list(map(len, errors)))
        found.calibrated_errors = float(before), float(after)
    return fitted


def _new_estimates(station: Station, truths: list[Truth]) -> Iterator[tuple[str, float | None]]:
    """For each truth whose picture is still there."""
    by_capture = defaultdict(list)
    with station.store.read() as connection:
        for truth in truths:
            if truth.estimate and (seen := measurements.get(connection, truth.measurement_id)):
                by_capture[seen.capture_id].append((truth, seen.id))
    for capture_id, own in by_capture.items():
        with station.store.read() as connection:
            capture, old = (
                captures.get(connection, capture_id),
                measurements.of_capture(connection, capture_id),
            )
        if capture and capture.has_pictures:
            new = _measured(station, capture) or []
            paired = {before.id: new[index] for index, before in pair_remeasured(new, old)}
            yield from (
                (truth.id, getattr(paired.get(id_), truth.trait, None)) for truth, id_ in own
            )
