"""The grower's word that a crop was harvested, or that it was not. Each stores only a fact."""

from dataclasses import replace
from datetime import date, datetime, time, tzinfo

from edge_app.errors import InputError
from edge_app.records.crop import Crop
from edge_app.records.days import EARLIEST
from edge_app.store import captures, crop_entries, crops, places, readings, stays
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection
from edge_app.tracking.changes import SEEDLING_SHARE


def mark(connection: Connection, crop: Crop, day: date | None, zone: tzinfo) -> None:
    """Sets or changes the harvest. Without a day, the pictures tell when it was."""
    if day and day > utc_now().astimezone(zone).date():
        raise InputError(f"{day} is still to come; mark the harvest on the day, or after it")
    entry = replace(crop_entries.get(connection, crop.id), harvested_on=day)
    until = min(datetime.combine(day, time.max, zone), utc_now()) if day else utc_now()
    if crop.moves:
        # It is usually cut out of view, so only the grower's word tells when.
        if day and crop.sown_on and day < crop.sown_on:
            raise InputError(f"this crop was sown on {crop.sown_on}, which is after {day}")
        crop_entries.put(connection, replace(entry, harvest_marked_at=until))
        return

    series = readings.newest(connection, crop.id, None)
    if not series:
        raise InputError("nothing has been captured of this crop; change or delete it instead")
    if day and until <= series[0].captured_at:
        first_day = series[0].captured_at.astimezone(zone).date()
        raise InputError(f"this crop was first seen on {first_day}, which is after {day}")
    following = successor(connection, crop)
    if day and following and following.harvested_at and following.harvested_at <= until:
        raise InputError(f"by {day} the crop after it had been harvested too")
    last = captures.newest_in_series(connection, crop.camera, until) if day else None
    sizes = [reading.plant_share for reading in series if reading.plant_share]
    # A harvest that was taken back is meant again, while its seedlings have not caught up.
    if day or (sizes and sizes[-1] < SEEDLING_SHARE * max(sizes)):
        entry = replace(entry, standing_at=None)
    marked_at = (last or series[-1]).captured_at
    entry = replace(entry, harvest_marked_at=marked_at, kept_harvested_at=None, kept_ended_at=None)
    crop_entries.put(connection, entry)


def take_back(connection: Connection, crop: Crop) -> None:
    """Undoes a harvest. The crop stands again, and has all that was captured since."""
    if crop.harvested_at is None:
        raise InputError("this crop has not been harvested, so there is no harvest to undo")
    following = None if crop.moves else successor(connection, crop)
    entry = crop_entries.get(connection, crop.id)
    moves = places.list_moves(connection, following.id) if following else []
    # A crop that was moved away before this crop began does not stand in the undo's way.
    moved_later = any((move.since or EARLIEST) > (entry.since or EARLIEST) for move in moves)
    if following and (following.harvested_at or moved_later):
        undo = "its moves" if following.moves else "its harvest"
        first = "bring that back, and " if following.deleted_at else ""
        raise InputError(f'"{following.name}" came after it; {first}take back {undo} first')
    newest = None if crop.moves else captures.newest_in_series(connection, crop.camera)
    if newest and newest.captured_at >= crop.harvested_at:
        entry = replace(entry, standing_at=newest.captured_at)
    entry = replace(entry, harvest_marked_at=None, harvested_on=None)
    crop_entries.put(connection, replace(entry, kept_harvested_at=None, kept_ended_at=None))


def successor(connection: Connection, crop: Crop) -> Crop | None:
    """Returns the crop that follows this one in its place."""
    return crops.get(connection, stays.after(connection, crop.id), even_deleted=True)
