"""Marking a harvest, changing its date and taking it back."""

from fastapi import APIRouter
from pydantic import Field

from edge_app.errors import InputError
from edge_app.station.growing import harvests
from edge_app.station.settle import changing
from edge_app.web.api.crop_schemas import Body, Day, WholeCrop
from edge_app.web.api.crops import find_crop, get_crop
from edge_app.web.context import LiveStation

router = APIRouter(prefix="/crops/{crop_id}/harvest", tags=["crops"])


class Harvest(Body):
    harvested_on: Day | None = Field(
        default=None,
        description="The day of harvest. By default, the last on which a picture shows heads; "
        "for a crop that moves, today.",
    )


@router.post("", status_code=201)
def mark_harvest(station: LiveStation, crop_id: str, harvest: Harvest | None = None) -> WholeCrop:
    """Ends the crop, and answers with the next, which has its settings and waits for new plants.

    A crop that moves has no next, and is the answer itself.
    """
    with changing(station) as connection:
        crop = find_crop(connection, crop_id)
        if crop.harvest_marked_at or (crop.moves and crop.ended_at):
            raise InputError("this crop has ended already")
        day = harvest.harvested_on if harvest else None
        harvests.mark(connection, crop, day, station.settings.zone)
    with station.store.read() as connection:
        following = None if crop.moves else harvests.successor(connection, crop)
    return get_crop(station, following.id if following and not following.deleted_at else crop_id)


@router.put("")
def set_harvest(station: LiveStation, crop_id: str, harvest: Harvest) -> WholeCrop:
    """Marks the harvest or changes its date, and answers with this crop."""
    with changing(station) as connection:
        crop, zone = find_crop(connection, crop_id), station.settings.zone
        harvests.mark(connection, crop, harvest.harvested_on, zone)
    return get_crop(station, crop_id)


@router.delete("")
def take_harvest_back(station: LiveStation, crop_id: str) -> WholeCrop:
    """Undoes a harvest. The crop stands again, and has all that was captured since."""
    with changing(station) as connection:
        harvests.take_back(connection, find_crop(connection, crop_id))
    return get_crop(station, crop_id)
