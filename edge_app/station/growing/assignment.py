"""Which crop a plant belongs to, and its number there."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count

from sqlalchemy import Connection

from edge_app.agronomy.canopy import Point, inside, reading_order
from edge_app.store import crops, plants
from edge_app.store.captures import Capture
from edge_app.store.crops import Crop
from edge_app.store.plants import Plant
from edge_app.tracking.identity import place_in_view

WHOLE_VIEW = ((0, 0), (1, 0), (1, 1), (0, 1))
_NOMINAL_SIZE_PX = (1920, 1080)


def standing_at(candidates: Sequence[Crop], moment: datetime) -> list[Crop]:
    return [
        crop
        for crop in candidates
        if (crop.started_at is None or crop.started_at <= moment)
        and ((end := _end(crop)) is None or moment < end)
    ]


def crops_in(connection: Connection, capture: Capture) -> list[Crop]:
    """A frame that is no part of a series has none."""
    if capture.standalone:
        return []
    return standing_at(crops.owners(connection, capture.camera), capture.captured_at)


def ensure_crop(connection: Connection, camera: str) -> None:
    """A camera always has a crop, so that the station works before anything is set up."""
    known = crops.of_camera(connection, camera)
    if not known:
        waiting = crops.of_camera(connection, None)
        known = [crops.change(connection, crop.id, camera=camera) for crop in waiting]
    if all(crop.ended_at for crop in known):
        crops.add(connection, camera, started_at=last_end(connection, camera))


def last_end(connection: Connection, camera: str | None) -> datetime | None:
    ends = map(_end, crops.owners(connection, camera) if camera else ())
    return max(filter(None, ends), default=None)


def share_a_place(crop: Crop, other: Crop) -> bool:
    """Whether one would follow the other, so that they cannot stand at once."""
    return crops.place_of(crop) == crops.place_of(other) or not (crop.zone or other.zone)


def zone_px(crop: Crop, size_px: tuple[int, int]) -> list[tuple[float, float]]:
    return [(x * size_px[0], y * size_px[1]) for x, y in crop.zone or WHOLE_VIEW]


def crop_at(standing: Sequence[Crop], size_px: tuple[int, int], place_px: Point) -> Crop | None:
    """The oldest zone that holds the place, else the crop that has the rest of the view."""
    zoned = (crop for crop in standing if crop.zone and inside(zone_px(crop, size_px), place_px))
    return next(zoned, None) or next((crop for crop in standing if not crop.zone), None)


def move_plant(connection: Connection, plant: Plant, crop: Crop | None) -> None:
    """It keeps its number, unless that is taken, or it turns out to be of the next planting."""
    number = plant.number
    if crop is not None:
        former = crops.get(connection, plant.crop_id, even_deleted=True)
        replanted = former and former.ended_at and former.ended_at <= plant.first_seen_at
        if replanted or number in plants.numbers_in(connection, [crop.id]):
            number = None
    plants.change(connection, plant.id, crop_id=crop and crop.id, number=number)


def number_plants(connection: Connection, crop: Crop) -> None:
    """Numbers new plants row by row. No two in view share a number, so zones can come and go."""
    waiting = plants.unnumbered(connection, crop.id)
    if not waiting:
        return
    moment = max(plant.last_seen_at for plant in waiting)
    beside = standing_at(crops.owners(connection, crop.camera), moment)
    taken = plants.numbers_in(connection, {crop.id, *(other.id for other in beside)})
    free = (number for number in count(1) if number not in taken)
    places_px = [place_in_view(plant.memory, _NOMINAL_SIZE_PX) for plant in waiting]
    for index, number in zip(reading_order(places_px), free, strict=False):
        plants.change(connection, waiting[index].id, number=number)


def _end(crop: Crop) -> datetime | None:
    return crop.ended_at or (crop.deleted_at and crop.harvested_at)
