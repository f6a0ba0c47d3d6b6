"""Gives a camera its crop, and a plant its crop and number."""

from datetime import datetime
from itertools import count

from edge_app.agronomy.canopy import reading_order
from edge_app.agronomy.locating import Locator
from edge_app.agronomy.zones import end_of
from edge_app.records.capture import Capture
from edge_app.records.crop import Crop
from edge_app.records.plant import Plant
from edge_app.store import cameras, captures, crops, places, plants
from edge_app.store.database import Connection
from edge_app.tracking.identity import place_in_view

_NOMINAL_SIZE_PX = (1920, 1080)


def locator(connection: Connection, camera: str | None = None) -> Locator:
    """For that camera's captures, or for all."""
    known = (
        [*crops.owners(connection, camera), *crops.moving(connection)]
        if camera
        else crops.owners(connection)
    )
    return Locator(known, places.list_moves(connection), places.list_rules(connection))


def crops_in(connection: Connection, capture: Capture) -> list[Crop]:
    return locator(connection, capture.camera).in_capture(capture)


def moving_in_view(connection: Connection) -> dict[str, list[Crop]]:
    """By camera, the moving crops in its last picture."""
    found = locator(connection)
    cameras_now = cameras.names(connection) if any(crop.moves for crop in found.crops) else []
    newest = filter(None, (captures.newest_in_series(connection, name) for name in cameras_now))
    return {last.camera: [crop for crop in found.in_capture(last) if crop.moves] for last in newest}


def ensure_crop(connection: Connection, camera: str) -> None:
    """A camera always has a crop, so that the station works before anything is set up."""
    known = crops.of_camera(connection, camera)
    if not known:
        waiting = crops.of_camera(connection, None)
        known = [crops.change(connection, crop.id, camera=camera) for crop in waiting]
    if all(crop.ended_at for crop in known):
        crops.add(connection, camera, started_at=last_end(connection, camera))


def last_end(connection: Connection, camera: str | None) -> datetime | None:
    ends = map(end_of, crops.owners(connection, camera) if camera else ())
    return max(filter(None, ends), default=None)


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
    beside = locator(connection, crop.camera).in_view(waiting[0].camera, moment)
    taken = plants.numbers_in(connection, {crop.id, *(other.id for other in beside)})
    free = (number for number in count(1) if number not in taken)
    places_px = [place_in_view(plant.memory, _NOMINAL_SIZE_PX) for plant in waiting]
    for index, number in zip(reading_order(places_px), free, strict=False):
        plants.change(connection, waiting[index].id, number=number)
