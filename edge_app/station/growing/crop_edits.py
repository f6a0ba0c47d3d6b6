"""Setting a crop up, changing it, deleting it and bringing it back."""

from dataclasses import replace
from datetime import date, datetime
from typing import Any

from edge_app.agronomy import zones
from edge_app.agronomy.canopy import overlap
from edge_app.errors import InputError
from edge_app.records.crop import Crop
from edge_app.station.growing import assignment, recompute
from edge_app.station.growing.recalibration import recalibrate
from edge_app.store import captures, crops, plants, readings
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection

MAX_STANDING_CROPS = 50
MAX_MOVING_CROPS = 500

_LOCATING = ("sown_on", "variety", "marker")
# Two zones that were drawn edge to edge by hand share about this much.
_LEAST_OVERLAP = 0.04


def create(connection: Connection, camera: str | None, values: dict[str, Any]) -> Crop:
    """A crop takes over what has been captured of its plants so far."""
    _check_settings(connection, None, values)
    if values.pop("moves", False):
        if sum(not crop.ended_at for crop in crops.moving(connection)) >= MAX_MOVING_CROPS:
            raise InputError(f"a station can have {MAX_MOVING_CROPS} moving crops at a time")
        return recomputed(
            connection, crops.add(connection, None, **values, moves=True, automatic=False)
        )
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
    _check_settings(connection, crop, values)
    if crop.moves:
        before, crop = crop, replace(crop, **values)
        if any(getattr(crop, name) != getattr(before, name) for name in _LOCATING):
            crops.change(connection, crop.id, **values)
            return recomputed(
                connection, min(before, crop, key=lambda each: each.sown_on or date.min)
            )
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
    for other in (
        crops.of_camera(connection, crop.camera) if not (crop.ended_at or crop.moves) else ()
    ):
        meanwhile = not (other.ended_at and crop.started_at and other.ended_at <= crop.started_at)
        if meanwhile and zones.share_a_place(crop, other):
            if not other.automatic or other.ended_at:
                raise InputError(f'"{other.name}" has taken its place since')
            crops.move_entries(connection, other.id, crop.id)
            crops.remove(connection, other.id)
    crop = crops.change(connection, crop.id, deleted_at=None)
    return recomputed(connection, crop, crop.started_at)


def listed(connection: Connection) -> list[Crop]:
    """Without the automatic ones that are left empty, by zones, moves or exclusions."""
    every = crops.every(connection)
    zoned = {crop.camera for crop in every if crop.zone and crop.ended_at is None}
    visited = {name for name, found in assignment.moving_in_view(connection).items() if found}
    entered = crops.with_entries(connection)

    def is_left_empty(crop: Crop) -> bool:
        if crop.id in entered:
            return False
        if crop.camera in visited and not crop.harvested_at and not is_in_view(connection, crop):
            return True
        if not readings.newest(connection, crop.id, 1):
            awaits_plants = crop.place_id and not crop.ended_at
            return not awaits_plants
        no_plants = not (crop.harvested_at or plants.has_open(connection, crop.id))
        return crop.camera in zoned and no_plants

    return [crop for crop in every if not (crop.automatic and is_left_empty(crop))]


def is_in_view(connection: Connection, crop: Crop) -> bool:
    """Whether its plants are in a camera's last picture."""
    last = readings.last_with_plants(connection, crop)
    capture = captures.get(connection, last.capture_id) if last else None
    return capture is not None and captures.newest_in_series(connection, capture.camera) == capture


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


def recomputed(connection: Connection, crop: Crop, since: datetime | None = None) -> Crop:
    """Brings the measurements into line with a crop whose bounds have changed from `since` on."""
    names, start = recompute.reach_of(connection, crop)
    for camera in names:
        recompute.recompute_since(connection, camera, since or (start if crop.moves else None))
    recalibrate(connection)
    return crops.get(connection, crop.id) or crop


def _check_settings(connection: Connection, crop: Crop | None, values: dict[str, Any]) -> None:
    now = (vars(crop) if crop else {}) | values
    if now.get("sown_on") and now.get("planted_on") and now["planted_on"] < now["sown_on"]:
        raise InputError("a crop cannot be planted before it is sown")
    if not now.get("moves"):
        if now.get("marker"):
            raise InputError("only a crop that moves has a marker; move this one by hand first")
        return
    if now.get("zone"):
        raise InputError("a crop that moves has no zone of its own; give one with each move")
    if not now.get("sown_on") and (crop is None or crop.sown_on):
        raise InputError("a crop that moves needs its sowing date")
    if now.get("marker") and not now.get("ended_at"):
        for other in crops.moving(connection):
            if other.marker == now["marker"] and other.id != now.get("id") and not other.ended_at:
                raise InputError(f'"{other.name}" has marker {other.marker} until its harvest')


def _check_place_is_free(others: list[Crop], zone: Any) -> None:
    if twin := next((crop for crop in others if _corners(crop.zone) == _corners(zone)), None):
        place = "this very zone" if zone else "the whole view"
        advice = "draw another" if zone else "draw a zone"
        raise InputError(f'"{twin.name}" covers {place} already; change it, or {advice}')


def _corners(zone: Any) -> list[list[float]]:
    return [list(corner) for corner in zone or ()]
