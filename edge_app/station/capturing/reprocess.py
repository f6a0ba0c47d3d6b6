"""Measures stored frames again with another model. The old values stay as earlier versions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from edge_app.errors import InputError, UnreadableFrameError
from edge_app.records.capture import Capture, Failure, Status
from edge_app.records.frame import Frame
from edge_app.records.frame_result import Prior
from edge_app.records.measurement import OutlinedMeasurement
from edge_app.station import scene
from edge_app.station.capturing import known_places, pipeline
from edge_app.station.capturing.other_models import estimate_weighed_heads
from edge_app.station.settle import settle
from edge_app.station.station import Station
from edge_app.store import captures, measurements, weighings
from edge_app.store.column_values import CaptureValues
from edge_app.store.columns import new_id
from edge_app.store.listing import Selection, list_captures
from edge_app.store.pictures import MissingPictureError
from edge_app.tracking.remeasured import pair_remeasured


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
    """Measures stored frames again with `model`, which `station.measure` runs.

    It can be stopped, and run again.

    It holds the capture lock for one frame at a time, so that scheduled captures go on.
    """
    try:
        yield from _reprocess_all(station, model, selection, force)
    finally:
        settle(station)


def _reprocess_all(
    station: Station, model: str, selection: Selection, force: bool
) -> Iterator[Outcome]:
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
                measure_again(station, capture, frame, current_prior(station, capture, frame))
    except (MissingPictureError, UnreadableFrameError, InputError) as error:
        return Outcome(capture, Result.FAILED, str(error))
    return Outcome(capture, Result.FAILED if capture.failure else Result.MEASURED, capture.cause)


def measure_again(
    station: Station,
    capture: Capture,
    frame: Frame,
    prior: Prior,
    described: CaptureValues | None = None,
) -> Capture:
    """Measures a stored capture again.

    Measurements keep their identifiers. The caller holds the capture lock, and settles after.
    """
    result, values = pipeline.measure_frame(station, capture, frame, prior)
    rows = [
        OutlinedMeasurement.of(plant, capture, result.model, new_id()) for plant in result.plants
    ]
    with station.store.write() as connection:
        unpaired = list(range(len(rows)))
        for before in (
            measurements.detections_of(connection, capture.id),
            measurements.withdrawn_from(connection, capture.id, waiting=False),
        ):
            candidates = list(unpaired)
            for place, old in list(pair_remeasured([rows[index] for index in candidates], before)):
                index = candidates[place]
                rows[index] = replace(
                    rows[index], id=old.id, plant_id=old.plant_id, revision=old.revision
                )
                unpaired.remove(index)
        measurements.put_detections(connection, capture, rows)
        values.update(described or {})
        return captures.change(connection, capture.id, **values)


def remeasure_corrected(
    station: Station, capture: Capture, frame: Frame, distance_m: float | None
) -> Capture:
    """Measures a capture with another scale, lens, bench distance or depth picture."""
    described = captures.frame_values(frame) | {"given_distance_m": distance_m}
    if capture.has_pictures and described["fingerprint"] != capture.fingerprint:
        with_depth = replace(capture, has_depth=True)
        station.store.pictures.save(with_depth, frame)
        described["picture_bytes"] = station.store.pictures.size_bytes(with_depth)
    if capture.failure:
        with station.store.write() as connection:
            capture = captures.change(
                connection, capture.id, **described | {"status": Status.PENDING}
            )
        return pipeline.measure_stored(station, capture, frame)
    with station.store.write() as connection:
        known = scene.recall(connection, capture, frame, distance_m)
        for weighing in weighings.of_capture(connection, capture.id):
            weighings.change(connection, weighing.id, model=None, other_models_g={})
    prior = replace(scene.prior_from_json(capture.prior), bench=known.bench)
    capture = measure_again(station, capture, frame, prior, described)
    with station.store.write() as connection:
        bench = scene.bench_from_json(capture.bench)
        return captures.change(connection, capture.id, scene=known.after(bench, frame))


def current_prior(station: Station, capture: Capture, frame: Frame) -> Prior:
    """Returns the bench and the plants' places with which to measure a capture again.

    A distance may have been typed in since, and earlier pictures excluded or measured again.
    """
    with station.store.read() as connection:
        known = scene.recall(connection, capture, frame)
        centres_px = known_places.expected(connection, capture, known)
    return Prior(scene.prior_from_json(capture.prior).bench or known.bench, centres_px)
