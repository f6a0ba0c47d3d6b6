"""A plant that the finder missed, and that the grower points out."""

from edge_app.errors import InputError
from edge_app.records.capture import Capture, Status
from edge_app.records.plant import MarkKind, Plant, PlantMark
from edge_app.station.capturing.reprocess import current_prior, measure_again
from edge_app.station.settle import settle
from edge_app.station.station import Station
from edge_app.store import captures, plant_marks, plants
from edge_app.store.columns import new_id

MAX_ADDED_PLANTS = 300

_LOCK_WAIT_S = 60
# A second tap this near to the first, as a share of the picture's width, means the same plant.
_SAME_TAP = 0.01


def add_plant(station: Station, capture: Capture, x_px: int, y_px: int) -> Plant | None:
    """Adds a plant from this capture on. Returns None where single plants are not followed."""
    if capture.status != Status.MEASURED or capture.standalone:
        raise InputError("only a measured picture of a series can be given a plant")
    width, height = capture.size_px
    if not (0 <= x_px < width and 0 <= y_px < height):
        raise InputError(f"that place is outside the picture, which is {width} by {height} pixels")
    with station.store.write() as connection:
        told = plant_marks.additions_to(connection, capture.id)
        if len(told) >= MAX_ADDED_PLANTS:
            raise InputError(f"a picture can be given {MAX_ADDED_PLANTS} plants at most")
        near = (m for m in told if abs(complex(m.x_px - x_px, m.y_px - y_px)) <= _SAME_TAP * width)
        if not (mark := next(near, None)):
            mark = PlantMark(new_id(), MarkKind.PLANT_HERE, capture.id, x_px, y_px)
            plant_marks.add(connection, mark)
    _measure_again(station, [capture.id])
    with station.store.read() as connection:
        added = plants.added_under(connection, capture.camera, capture.captured_at)
    plant = next((each for each in added if each.added_by == mark.id), None)
    if plant is None:
        _remove(station, mark.id)
    return plant


def take_back(station: Station, plant: Plant) -> None:
    if plant.added_by is None:
        raise InputError("the station found that plant by itself; say that it is not a plant")
    _remove(station, plant.added_by)


def _remove(station: Station, mark_id: str) -> None:
    with station.store.write() as connection:
        plant_marks.remove(connection, mark_id)
        capture_ids = captures.measured_with_mark(connection, mark_id)
    # Until the records are settled, the finder would still be told to look for this plant.
    settle(station)
    _measure_again(station, capture_ids)


def _measure_again(station: Station, capture_ids: list[str]) -> None:
    """The finder parts heads that it took for one, once it is told where they stand."""
    for capture_id in capture_ids:
        with station.capture_lock(_LOCK_WAIT_S):
            with station.store.read() as connection:
                capture = captures.get(connection, capture_id)
            if capture and capture.status == Status.MEASURED and capture.has_pictures:
                frame = station.store.pictures.load(capture)
                measure_again(station, capture, frame, current_prior(station, capture, frame))
    settle(station)
