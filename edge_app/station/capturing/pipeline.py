"""A frame's way into the store. The caller holds the capture lock.

The row comes first, then the pictures, then all measurements in one transaction. Wherever a
crash cuts this short it leaves a pending capture, which `finish_pending` takes up.
"""

import logging
from dataclasses import replace
from datetime import datetime

from typing_extensions import Unpack

from edge_app.records.capture import Capture, Failure, Origin, Status
from edge_app.records.frame import Frame
from edge_app.records.frame_result import Flag, FrameResult, Prior
from edge_app.records.measurement import OutlinedMeasurement
from edge_app.station import hooks, scene
from edge_app.station.capturing import failures, known_places
from edge_app.station.capturing.other_models import estimate_weighed_heads
from edge_app.station.care.future_captures import set_aside_future_captures
from edge_app.station.measuring import correct_depth
from edge_app.station.settle import list_measurements
from edge_app.station.station import Station
from edge_app.store import backup, cameras, captures, measurements, retention, weighings
from edge_app.store.column_values import CaptureValues
from edge_app.store.columns import new_id, utc_now
from edge_app.store.database import Connection
from edge_app.store.errors import BusyError, DiskFullError, StoreError
from edge_app.store.pictures import MissingPictureError
from edge_app.vision.markers import find_markers

log = logging.getLogger(__name__)

_GB = 1e9
_DEPTH_SHIFTED = (
    "its depth does not line up with its colour, so its weights are less sure. Take pictures while "
    "the plants and the camera stand still, over USB 3, and save depth aligned to colour"
)


def store_and_measure(
    station: Station,
    camera: str,
    frame: Frame,
    moment: datetime,
    origin: Origin,
    **values: Unpack[CaptureValues],
) -> Capture:
    """Stores and measures a frame. Raises StoreError only if not even a failure can be stored."""
    capture = store_frame(station, camera, frame, moment, origin, **values)
    return measure_stored(station, capture, frame)


def store_frame(
    station: Station,
    camera: str,
    frame: Frame,
    moment: datetime,
    origin: Origin,
    **values: Unpack[CaptureValues],
) -> Capture:
    """Stores a frame as a pending capture."""
    has_room = make_room(station)
    with station.store.write() as connection:
        set_aside_future_captures(connection)
        described = captures.frame_values(frame) | values
        capture = captures.add(connection, camera, moment, origin, **described)
        # Heads that were weighed in this picture before it was deleted are in it again.
        for twin in captures.with_same_colour(connection, described["fingerprint"]):
            if twin.status == Status.DELETED:
                weighings.follow_capture(connection, twin.id, capture)
    return _keep_pictures(station, capture, frame, has_room)


def finish_pending(station: Station) -> list[Capture]:
    """Measures the frames that a crash left saved, and closes the captures that it left empty."""
    with station.store.read() as connection:
        pending = captures.pending(connection)
    return [_finish(station, capture) for capture in pending]


def make_room(station: Station) -> bool:
    """Thins pictures, and says whether the disk has room for more."""
    settings, store = station.settings, station.store
    min_free_bytes = settings.min_free_gb * _GB
    # Aims above the floor, so that there is no capture whose pictures cannot be kept.
    aim_bytes = 1.1 * min_free_bytes
    backup.release_pruned(store, settings.backup_folder, aim_bytes)
    if retention.thin_pictures(store, settings.picture_budget_gb * _GB, aim_bytes, settings.zone):
        backup.release_pruned(store, settings.backup_folder, aim_bytes)
    store.fill_reserve()
    return store.free_bytes() >= min_free_bytes


def measure_stored(
    station: Station, capture: Capture, frame: Frame, in_bulk: bool = False
) -> Capture:
    """Measures a pending capture. If it is one of many `in_bulk`, the caller runs the hooks."""
    try:
        capture = _measure(station, capture, frame, in_bulk)
    except (StoreError, BusyError):
        # It stays pending, to be measured when the database can be written again.
        raise
    except Exception as error:  # noqa: BLE001 - whatever it was becomes the recorded cause
        capture = failures.fail(station, capture, *failures.explain(error))
    if not in_bulk:
        hooks.after_capture(station, capture)
    return capture


def measure_frame(
    station: Station, capture: Capture, frame: Frame, prior: Prior
) -> tuple[FrameResult, CaptureValues]:
    """Measures a frame, and returns the result with the columns that it gives its capture.

    For plants that the grower added, the prior keeps the marks' identifiers and not the places.
    """
    corrected, applied = correct_depth(frame, station.settings.depth_correction)
    with station.store.read() as connection:
        added = known_places.added_plants(connection, capture)
        centres_px = known_places.with_added(
            connection, capture, prior.centres_px, (*added.values(),)
        )
    result = station.measure(corrected, replace(prior, centres_px=centres_px))
    warnings = [each for each in (capture.warning or "").split("; ") if each != _DEPTH_SHIFTED]
    if any(Flag.DEPTH_SHIFTED in plant.flags for plant in result.plants):
        warnings.append(_DEPTH_SHIFTED)
    return result, {
        "status": Status.MEASURED,
        "warning": "; ".join(filter(None, warnings)) or None,
        "failure": None,
        "cause": None,
        "markers": find_markers(frame.colour) or None,
        "model": result.model,
        "prior": scene.prior_to_json(prior) | {"depth_correction": applied, "marks": [*added]},
        "bench": scene.bench_to_json(result.bench),
        "mm_per_px": result.mm_per_px and float(result.mm_per_px),
        "canopy_cover": round(float(result.canopy_cover), 4),
        "plant_count": len(result.plants),
        "stage_seconds": {name: round(s, 3) for name, s in result.stage_seconds.items()},
    }


def _measure(station: Station, capture: Capture, frame: Frame, in_bulk: bool) -> Capture:
    with station.store.read() as connection:
        known = scene.recall(connection, capture, frame)
        centres_px = known_places.expected(connection, capture, known)
    result, values = measure_frame(station, capture, frame, Prior(known.bench, centres_px))
    estimate_weighed_heads(station, capture.camera, result.model)
    ids = sorted(new_id() for _ in result.plants)
    found = zip(result.plants, ids, strict=True)
    rows = [OutlinedMeasurement.of(plant, capture, result.model, id_) for plant, id_ in found]
    with station.store.write() as connection:
        values["scene"] = known.after(result.bench, frame)
        capture = captures.change(connection, capture.id, **values)
        measurements.put_detections(connection, capture, rows)
        if result.bench is not None:
            _forget_typed_distance(connection, capture)
        if not in_bulk:
            list_measurements(connection, station.settings.zone)
    return capture


def _forget_typed_distance(connection: Connection, capture: Capture) -> None:
    newest = captures.latest(connection, capture.camera, measured=True)
    if newest is not None and newest.id == capture.id and not capture.standalone:
        cameras.change(connection, capture.camera, typed_distance_m=None)


def _keep_pictures(station: Station, capture: Capture, frame: Frame, has_room: bool) -> Capture:
    """On a full disk the measurements are worth more than the pictures, so those are let go."""
    pictures = station.store.pictures
    problem = "the disk is nearly full"
    if has_room:
        try:
            pictures.save(capture, frame)
        except StoreError as error:
            problem = "the disk is full" if isinstance(error, DiskFullError) else str(error)
            pictures.delete(capture)
    values: CaptureValues = {"picture_bytes": pictures.size_bytes(capture)}
    if not values["picture_bytes"]:
        warnings = filter(None, [capture.warning, f"its pictures were not kept: {problem}"])
        values |= {"pictures_pruned_at": utc_now(), "warning": "; ".join(warnings)}
    with station.store.write() as connection:
        return captures.change(connection, capture.id, **values)


def _finish(station: Station, capture: Capture) -> Capture:
    store = station.store
    log.info("taking up the interrupted capture of %s", capture.captured_at)
    try:
        frame = store.pictures.load(capture)
    except MissingPictureError:
        with store.write() as connection:
            captures.change(connection, capture.id, picture_bytes=0)
        store.pictures.delete(capture)
        cause = "the station stopped before the frame was saved"
        return failures.fail(station, capture, Failure.INTERRUPTED, cause)
    with store.write() as connection:
        size = store.pictures.size_bytes(capture)
        capture = captures.change(connection, capture.id, picture_bytes=size)
    return measure_stored(station, capture, frame)
