"""Marking a harvest, changing its date and taking it back."""

from fastapi import APIRouter
from pydantic import Field

from edge_app.errors import InputError
from edge_app.station.growing import harvests
from edge_app.web.api.crop_schemas import Body, Day, WholeCrop, found
from edge_app.web.api.crops import find_crop, reviewed
from edge_app.web.context import ThisStation

router = APIRouter(prefix="/crops/{crop_id}/harvest", tags=["crops"])


class Harvest(Body):
    harvested_on: Day | None = Field(
        default=None, description="By default, the last day on which a picture shows its heads."
    )


@router.post("", status_code=201)
def mark_harvest(station: ThisStation, crop_id: str, harvest: Harvest | None = None) -> WholeCrop:
    """Ends the crop, and answers with the next, which has its settings and waits for new plants.

    A crop that moves has no next, and is the answer itself.
    """
    with station.store.write() as connection:
        crop = find_crop(connection, crop_id)
        if crop.ended_at is not None:
            raise InputError("this crop has ended already")
        day = harvest.harvested_on if harvest else None
        crop = harvests.mark(connection, crop, day, station.settings.zone)
        following = crop if crop.moves else harvests.successor(connection, crop)
        return reviewed(connection, found(following, "crop"))


@router.put("")
def set_harvest(station: ThisStation, crop_id: str, harvest: Harvest) -> WholeCrop:
    """Marks the harvest or changes its date, and answers with this crop."""
    with station.store.write() as connection:
        crop, zone = find_crop(connection, crop_id), station.settings.zone
        return reviewed(connection, harvests.mark(connection, crop, harvest.harvested_on, zone))


@router.delete("")
def take_harvest_back(station: ThisStation, crop_id: str) -> WholeCrop:
    """The crop stands again, and has all that was captured since."""
    with station.store.write() as connection:
        return reviewed(connection, harvests.take_back(connection, find_crop(connection, crop_id)))
