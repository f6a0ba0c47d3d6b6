"""Measures and stores a tray of tomato sections, from the station's camera or from files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from edge_app import isolation
from edge_app.camera.depth_correction import DepthCorrection, load_correction
from edge_app.camera.live import FrozenCameraError
from edge_app.camera.pictures import read_frame, read_intrinsics
from edge_app.errors import InputError
from edge_app.records.frame import Frame
from edge_app.sections.records import Record
from edge_app.sections.results import Fruit
from edge_app.sections.store import queries
from edge_app.sections.store.pictures import TrayPictures
from edge_app.sections.vision.measure import measure_tray
from edge_app.sections.vision.scale import scan_scale
from edge_app.station.capturing import pipeline
from edge_app.station.station import Station
from edge_app.store.captures import frame_values
from edge_app.store.columns import new_id, utc_now
from edge_app.store.errors import DiskFullError

# Two hundred fruits on a Pi.
_TIMEOUT_S = 600
_TURN_WAIT_S = 60


class StoredAlreadyError(InputError):
    """Storing a picture twice would count its fruits twice in their samples' means."""


def capture_tray(station: Station, samples: str = "") -> str:
    """The new tray's identifier. Raises CameraError, InputError, BusyError or StoreError."""
    with station.capture_lock(_TURN_WAIT_S):
        frame, _ = station.grab(station.live_camera())
        try:
            return _take_in(station, replace(frame, source="camera"), None, samples)
        except StoredAlreadyError as error:
            advice = "unplug it and plug it in again"
            raise FrozenCameraError(f"the camera repeats an old frame; {advice}") from error


def import_tray(
    station: Station,
    name: str,
    picture: Path,
    depth: Path | None = None,
    intrinsics: Path | None = None,
    mm_per_px: float | None = None,
    samples: str = "",
) -> str:
    """As `capture_tray`, from files."""
    with station.capture_lock(_TURN_WAIT_S):
        lens = read_intrinsics(intrinsics) if intrinsics else None
        frame = read_frame(picture, depth, lens, mm_per_px)
        return _take_in(station, replace(frame, source=name), scan_scale(picture), samples)


def labels_for(samples: str, fruit_count: int) -> list[str]:
    """One label for every fruit, or a list with one each, in the order of their numbers."""
    labels = [queries.clean_label(text) for text in re.split(r"[,;\t\n]", samples.strip())]
    if len(labels) == 1:
        return labels * fruit_count
    if len(labels) != fruit_count:
        raise InputError(
            f"there are {len(labels)} labels, but the fruits found number {fruit_count}; "
            "give one label for all, or one each"
        )
    return labels


def _take_in(station: Station, frame: Frame, scan_mm_per_px: float | None, samples: str) -> str:
    settings, store = station.settings, station.store
    values: Record = frame_values(frame) | {"id": new_id(), "captured_at": utc_now()}
    with store.read() as connection:
        if earlier := queries.same_picture(connection, values["fingerprint"]):
            when = f"{earlier.captured_at.astimezone(settings.zone):%Y-%m-%d %H:%M}"
            raise StoredAlreadyError(
                f"this picture was stored on {when}; delete that tray to measure it again"
            )
    if not pipeline.make_room(station):
        raise DiskFullError("the disk is too full for another tray; delete some old ones")

    correction = load_correction(settings.depth_correction)
    work = partial(
        _measure, settings.sections_model, settings.threads, frame, correction, scan_mm_per_px
    )
    model, fruits = isolation.first(work, _TIMEOUT_S)
    if not fruits:
        raise InputError("no fruit was found; lay the cut faces up, on a plain white or black tray")
    labels = labels_for(samples, len(fruits))

    values |= {"model": model, "depth_correction": correction and correction.name}
    pictures = TrayPictures(store.folder, values["id"])
    try:
        pictures.save(frame)
        with store.write() as connection:
            queries.add_tray(connection, values, fruits, labels)
    except BaseException:
        pictures.delete()
        raise
    return values["id"]


def _measure(
    model: Path | None,
    threads: int | None,
    frame: Frame,
    correction: DepthCorrection | None,
    scan_mm_per_px: float | None,
) -> Iterator[tuple[str, list[Fruit]]]:
    # Imported late, to keep ONNX Runtime out of the idle service.
    from edge_app.sections.vision.segmenter import Segmenter

    segmenter = Segmenter(model, threads)
    yield segmenter.name, measure_tray(frame, segmenter, correction, scan_mm_per_px)
