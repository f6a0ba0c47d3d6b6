"""Measures stored frames again with another model. The old values stay as earlier versions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from edge_app.errors import InputError, UnreadableFrameError
from edge_app.records.capture import Capture, Failure, Status
from edge_app.records.frame import Frame
from edge_app.records.frame_result import Prior
from edge_app.records.measurement import OutlinedMeasurement
from edge_app.station.capturing import matching, pipeline, scene
from edge_app.station.growing import retracking, weighed_heads
from edge_app.station.growing.other_models import estimate_weighed_heads
from edge_app.station.station import Station
from edge_app.store import captures, measurements, weighings
from edge_app.store.columns import new_id
from edge_app.store.listing import Selection, list_captures
from edge_app.store.pictures import MissingPictureError
from edge_app.tracking.stored_frames import pair_remeasured


class Result(Enum):
    MEASURED = "measured again"
    CURRENT = "already measured by this model"
    PRUNED = "skipped: pictures pruned"
    FAILED = "left unchanged after a failure"


@dataclass(frozen=True)
class Outcome:
    capture: Capture
    result: Result
    cause: str | None = None


def reprocess(
    station: Station, model: str, selection: Selection, force: bool = False
) -> Iterator[Outcome]:
    """`station.measure` runs the model named `model`. It can be stopped, and run again.

    The turn is taken for one capture at a time, so that scheduled captures go on.
    """
    prepared = set()
    while True:
        with station.store.read() as connection:
            page = list_captures(connection, selection)
        for capture in page.rows:
            if not _is_worth_measuring(station, capture):
                continue
            if capture.model == model and not force:
                yield Outcome(capture, Result.CURRENT)
                continue
            if capture.camera not in prepared:
                prepared.add(capture.camera)
                estimate_weighed_heads(station, capture.camera, model)
            yield _reprocess(station, capture)
        if page.next is None:
            return
        selection = replace(selection, after=page.next)


def _is_worth_measuring(station: Station, capture: Capture) -> bool:
    """A failed one is, unless it has no frame, was dark, or has been imported again since."""
    if capture.status == Status.MEASURED or capture.failure == Failure.UNREADABLE:
        return True
    if capture.fingerprint is None or capture.failure == Failure.INTERRUPTED:
        return False
    with station.store.read() as connection:
        twins = captures.with_same_colour(connection, capture.fingerprint)
    return not any(twin.was_examined for twin in twins)


def _reprocess(station: Station, capture: Capture) -> Outcome:
    if not capture.has_pictures:
        return Outcome(capture, Result.PRUNED)
    try:
        frame = station.store.pictures.load(capture)
        with station.capture_lock():
            with station.store.read() as connection:
                # It may have been excluded or deleted since it was listed.
                capture = captures.get(connection, capture.id) or capture
            if capture.status == Status.FAILED and capture.failure != Failure.EXCLUDED:
                capture = pipeline.measure_stored(station, capture, frame)
            elif capture.status == Status.MEASURED:
                measure_again(station, capture, frame, stored_prior(station, capture, frame))
    except (MissingPictureError, UnreadableFrameError, InputError) as error:
        return Outcome(capture, Result.FAILED, str(error))
    return Outcome(capture, Result.FAILED if capture.failure else Result.MEASURED, capture.cause)


def measure_again(
    station: Station, capture: Capture, frame: Frame, prior: Prior, **described: Any
) -> Capture:
    """Measurements keep their identifiers and plants. The caller holds the capture lock."""
    result, values = pipeline.measure_frame(station, frame, prior)
    rows = [
        OutlinedMeasurement.of(plant, capture, result.model, new_id()) for plant in result.plants
    ]
    with station.store.write() as connection:
        before = measurements.of_capture(connection, capture.id)
        for index, old in pair_remeasured(rows, before):
            rows[index] = replace(
                rows[index], id=old.id, plant_id=old.plant_id, crop_id=old.crop_id
            )
        old_ids, taken = {old.id for old in before}, {row.plant_id for row in rows} - {None}
        unpaired = [index for index, row in enumerate(rows) if row.id not in old_ids]
        missed = measurements.withdrawn_from(connection, capture.id, excluded=False)
        missed = [old for old in missed if old.plant_id not in taken]
        for place, old in pair_remeasured([rows[index] for index in unpaired], missed):
            index = unpaired[place]
            rows[index] = replace(
                rows[index], id=old.id, plant_id=old.plant_id, revision=old.revision
            )
        marked = replace(capture, markers=values["markers"])
        rows = matching.assign(connection, marked, result, rows, again=True)
        new, new_ids = [rows[index] for index in unpaired], {row.id for row in rows}
        lost = [old for old in before if old.id not in new_ids]
        measurements.rewrite(connection, [row for row in rows if row.id in old_ids])
        measurements.withdraw(connection, [old.id for old in lost])
        measurements.add(connection, new)
        capture = captures.change(connection, capture.id, **values, **described)
        plant_ids = {*(old.plant_id for old in lost), *(row.plant_id for row in new)}
        retracking.refresh_plants(connection, capture.camera, plant_ids)
        weighed_heads.link(connection, weighings.of_capture(connection, capture.id))
    return capture


def remeasure_corrected(
    station: Station, capture: Capture, frame: Frame, distance_m: float | None
) -> Capture:
    """With another scale, lens or bench, so that what was known from the old ones is void."""
    with station.store.write() as connection:
        described = captures.frame_values(frame) | {"given_distance_m": distance_m}
        known = scene.recall(connection, capture, frame, distance_m)
        for weighing in weighings.of_capture(connection, capture.id):
            weighings.change(connection, weighing.id, model=None, other_models_g={})
    prior = replace(scene.prior_from_json(capture.prior), bench=known.bench)
    capture = measure_again(station, capture, frame, prior, **described)
    with station.store.write() as connection:
        bench = scene.bench_from_json(capture.bench)
        return captures.change(connection, capture.id, scene=known.after(bench, frame))


def stored_prior(station: Station, capture: Capture, frame: Frame) -> Prior:
    prior = scene.prior_from_json(capture.prior)
    if prior.bench is not None:
        return prior
    # The distance may have been typed in since.
    with station.store.read() as connection:
        return replace(prior, bench=scene.recall(connection, capture, frame).bench)
