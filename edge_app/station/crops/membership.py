"""Which crop a plant belongs to, and its number there."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, func, select

from edge_app.crop.canopy import Point, inside, reading_order
from edge_app.crop.identity import place_in_view
from edge_app.store import crops, plants, tables
from edge_app.store.captures import Capture
from edge_app.store.crops import Crop

WHOLE_VIEW = ((0, 0), (1, 0), (1, 1), (0, 1))
_NOMINAL_SIZE_PX = (1920, 1080)


def standing_at(candidates: Sequence[Crop], moment: datetime) -> list[Crop]:
    return [
        crop
        for crop in candidates
        if (crop.started_at is None or crop.started_at <= moment)
        and (crop.ended_at is None or moment < crop.ended_at)
    ]


def crops_in(connection: Connection, capture: Capture) -> list[Crop]:
    """A frame that is no part of a series has none."""
    if capture.standalone:
        return []
    return standing_at(crops.of_camera(connection, capture.camera), capture.captured_at)


def ensure_crop(connection: Connection, camera: str) -> None:
    """A camera always has a crop, so that the station works before anything is set up."""
    known = crops.of_camera(connection, camera)
    if not known:
        waiting = crops.of_camera(connection, None)
        known = [crops.change(connection, crop.id, camera=camera) for crop in waiting]
    if all(crop.ended_at for crop in known):
        crops.add(connection, camera, started_at=max((c.ended_at for c in known), default=None))


def zone_px(crop: Crop, capture: Capture) -> list[tuple[float, float]]:
    return [(x * capture.width, y * capture.height) for x, y in crop.zone or WHOLE_VIEW]


def crop_at(standing: Sequence[Crop], capture: Capture, place_px: Point) -> Crop | None:
    """The oldest zone that holds the place, else the crop that has the rest of the view."""
    zoned = (crop for crop in standing if crop.zone and inside(zone_px(crop, capture), place_px))
    return next(zoned, None) or next((crop for crop in standing if not crop.zone), None)


def number_plants(connection: Connection, crop_id: str) -> None:
    """Gives the crop's unnumbered plants the next numbers, row by row."""
    columns = tables.plants.c
    of_crop = columns.crop_id == crop_id
    waiting = list(plants.where(connection, of_crop, columns.number.is_(None)).values())
    if waiting:
        last = connection.scalar(select(func.max(columns.number)).where(of_crop)) or 0
        places_px = [place_in_view(plant.memory, _NOMINAL_SIZE_PX) for plant in waiting]
        for number, index in enumerate(reading_order(places_px), last + 1):
            plants.change(connection, waiting[index].id, number=number)
