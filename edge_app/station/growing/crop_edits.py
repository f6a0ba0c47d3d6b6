"""Setting a crop up, changing it, deleting it and bringing it back."""

from datetime import datetime
from typing import Any

from edge_app.agronomy import zones
from edge_app.agronomy.canopy import overlap
from edge_app.errors import InputError
from edge_app.records.crop import Crop, NoteKind
from edge_app.station.growing import assignment, recompute
from edge_app.station.growing.recalibration import recalibrate
from edge_app.store import captures, crops, plants, readings
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection

MAX_STANDING_CROPS = 50

# Two zones that were drawn edge to edge by hand share about this much.
_LEAST_OVERLAP = 0.04


def create(connection: Connection, camera: str | None, values: dict[str, Any]) -> Crop:
    """A crop takes over what has been captured of its plants so far."""
    if camera is None:
        last = captures.newest_in_series(connection, None)
        camera = last.camera if last else None
    known = crops.of_camera(connection, camera)
    standing = [crop for crop in known if crop.ended_at is None]
    whole = next((crop for crop in standing if not crop.zone), None)
    if whole and whole.automatic and not values.get("zone"):
        return change(connection, whole, values)
    if len(standing) >= MAX_STANDING_CROPS:
        raise InputError(f"a camera can have {MAX_STANDING_CROPS} crops at a time")
    _check_place_is_free(standing, values.get("zone"))
    started_at = whole.started_at if whole else assignment.last_end(connection, camera)
    crop = crops.add(connection, camera, **values, started_at=started_at, automatic=False)
    return recomputed(connection, crop, crop.started_at)


def change(connection: Connection, crop: Crop, values: dict[str, Any]) -> Crop:
    rezoned = _corners(values.get("zone", crop.zone)) != _corners(crop.zone)
    if rezoned and crop.ended_at is None:
        others = [c for c in crops.of_camera(connection, crop.camera) if c.id != crop.id]
        _check_place_is_free([c for c in others if c.ended_at is None], values["zone"])
    crop = crops.change(connection, crop.id, **values, automatic=False)
    if rezoned:
        recompute.recompute_since(connection, crop.camera, crop.started_at)
    recalibrate(connection)
    return crops.get(connection, crop.id) or crop


def delete(connection: Connection, crop: Crop) -> None:
    """Plants that still stand go to whichever crop covers them now."""
    crops.change(connection, crop.id, deleted_at=utc_now())
    if crop.camera is not None:
        assignment.ensure_crop(connection, crop.camera)
    recomputed(connection, crop, crop.harvested_at or crop.started_at)


def restore(connection: Connection, crop: Crop) -> Crop:
    """It takes its place back from a crop that the station has made there."""
    if crop.deleted_at is None:
        return crop
    for other in crops.of_camera(connection, crop.camera) if crop.ended_at is None else ():
        meanwhile = not (other.ended_at and crop.started_at and other.ended_at <= crop.started_at)
        if meanwhile and zones.share_a_place(crop, other):
            if not other.automatic or other.ended_at:
                raise InputError(f'"{other.name}" has taken its place since')
            crops.move_notes(connection, other.id, crop.id)
            crops.remove(connection, other.id)
    crop = crops.change(connection, crop.id, deleted_at=None)
    return recomputed(connection, crop, crop.started_at)


def listed(connection: Connection) -> list[Crop]:
    """Without those that the station made and that are left empty, by zones or by exclusions."""
    every = crops.every(connection)
    zoned = {crop.camera for crop in every if crop.zone and crop.ended_at is None}

    def is_left_empty(crop: Crop) -> bool:
        if any(note.kind == NoteKind.NOTE for note in crops.notes_of(connection, crop.id)):
            return False
        if not readings.newest(connection, crop.id, 1):
            awaits_plants = crop.place_id and not crop.ended_at
            return not awaits_plants
        no_plants = not (crop.harvested_at or plants.has_open(connection, crop.id))
        return crop.camera in zoned and no_plants

    return [crop for crop in every if not (crop.automatic and is_left_empty(crop))]


def overlapping(connection: Connection, crop: Crop) -> list[Crop]:
    """The other standing crops whose zones lie partly in this one's."""
    if not crop.zone or crop.ended_at:
        return []
    return [
        other
        for other in crops.of_camera(connection, crop.camera)
        if other.id != crop.id and other.zone and not other.ended_at
        if overlap(crop.zone, other.zone) > _LEAST_OVERLAP
    ]


def recomputed(connection: Connection, crop: Crop, since: datetime | None) -> Crop:
    """Brings the measurements into line with a crop whose bounds have changed from `since` on."""
    recompute.recompute_since(connection, crop.camera, since)
    recalibrate(connection)
    return crops.get(connection, crop.id) or crop


def _check_place_is_free(others: list[Crop], zone: Any) -> None:
    if twin := next((crop for crop in others if _corners(crop.zone) == _corners(zone)), None):
        place = "this very zone" if zone else "the whole view"
        advice = "draw another" if zone else "draw a zone"
        raise InputError(f'"{twin.name}" covers {place} already; change it, or {advice}')


def _corners(zone: Any) -> list[list[float]]:
    return [list(corner) for corner in zone or ()]
