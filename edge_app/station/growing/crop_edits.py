"""Setting a crop up, changing it, deleting it and bringing it back. Each stores only a fact."""

from dataclasses import replace

from edge_app.errors import InputError
from edge_app.records.crop import Crop, CropDetails, CropEntry, Zone
from edge_app.records.days import EARLIEST, NEVER
from edge_app.station.growing.crop_views import listed
from edge_app.store import captures, crop_entries, crops, places, stays
from edge_app.store.columns import new_id, utc_now
from edge_app.store.database import Connection
from edge_app.tracking.places import Place, only

MAX_STANDING_CROPS = 50
MAX_MOVING_CROPS = 500


def create(connection: Connection, camera: str | None, details: CropDetails) -> str:
    """Returns the identifier of a crop that takes over what has been captured of its plants."""
    _check_details(connection, None, details, moves=False)
    if camera is None:
        last = captures.newest_in_series(connection, None)
        camera = last.camera if last else None
    standing = [crop for crop in crops.of_camera(connection, camera) if crop.ended_at is None]
    whole = next((crop for crop in standing if not crop.zone), None)
    if whole and not details.get("zone") and (whole.automatic or whole not in listed(connection)):
        change(connection, whole, details)
        return whole.id
    if len(standing) >= MAX_STANDING_CROPS:
        raise InputError(f"a camera can have {MAX_STANDING_CROPS} crops at a time")
    _check_place_is_free(standing, details.get("zone"))
    since = whole.started_at if whole else stays.last_end(connection, camera)
    entry = _new_entry(connection, _with_time_of_drawing(connection, camera, details))
    crop_entries.put(
        connection, replace(entry, camera=camera, place_id=entry.id, place_since=since)
    )
    return entry.id


def sow(connection: Connection, details: CropDetails) -> str:
    """Returns the identifier of a crop that moves, and has no place of its own."""
    _check_details(connection, None, details, moves=True)
    if sum(not crop.ended_at for crop in crops.moving(connection)) >= MAX_MOVING_CROPS:
        raise InputError(f"a station can have {MAX_MOVING_CROPS} moving crops at a time")
    entry = _new_entry(connection, details)
    crop_entries.put(connection, entry)
    return entry.id


def change(connection: Connection, crop: Crop, details: CropDetails) -> None:
    _check_details(connection, crop, details, crop.moves)
    entry, details = crop_entries.get(connection, crop.id), details.copy()
    if _corners(details.get("zone", crop.zone)) == _corners(crop.zone):
        details.pop("zone", None)
    elif crop.ended_at is None:
        others = [c for c in crops.of_camera(connection, crop.camera) if c.id != crop.id]
        _check_place_is_free([c for c in others if c.ended_at is None], details["zone"])
    keep_successor_as_it_is(connection, crop)
    typed = entry.typed | _with_time_of_drawing(connection, crop.camera, details)
    crop_entries.put(connection, replace(entry, typed=typed or CropDetails(name=crop.name)))


def delete(connection: Connection, crop: Crop) -> None:
    """Deletes a crop.

    Cut heads stay with it, and standing plants go to the crop that covers them.
    """
    entry = replace(crop_entries.get(connection, crop.id), deleted_at=utc_now())
    end = crop.ended_at or crop.harvested_at
    if end and not (entry.harvest_marked_at or entry.kept_ended_at):
        entry = replace(
            entry, kept_harvested_at=crop.harvested_at, kept_ended_at=end, kept_while_deleted=True
        )
    crop_entries.put(connection, entry)


def restore(connection: Connection, crop: Crop) -> None:
    """Brings a deleted crop back, in place of any that the station has made there since."""
    entry = crop_entries.get(connection, crop.id)
    for other in crops.of_camera(connection, crop.camera) if entry.withdrawn else ():
        same_place = not crop.moves and _corners(other.zone) == _corners(crop.zone)
        stands_in = same_place and other.id > crop.id and not _follows(connection, other, entry)
        if stands_in and not (other.automatic or other.ended_at):
            raise InputError(f'"{other.name}" has taken its place since')
    if entry.kept_while_deleted:
        entry = replace(entry, kept_harvested_at=None, kept_ended_at=None, kept_while_deleted=False)
    crop_entries.put(connection, replace(entry, deleted_at=None))


def _follows(connection: Connection, crop: Crop, earlier: CropEntry) -> bool:
    """Says whether a crop began after another's harvest or move, even one that was undone."""
    entry = crop_entries.get(connection, crop.id)
    return entry.left_by == earlier.id or (entry.since or EARLIEST) > (earlier.since or NEVER)


def keep_successor_as_it_is(connection: Connection, crop: Crop) -> None:
    """Fixes what the next crop has inherited, before the crop that it follows is changed."""
    next_id = stays.after(connection, crop.id)
    if next_id and (following := crop_entries.get(connection, next_id)).inherited is None:
        entries = [e for e in crop_entries.every(connection) if e.place_id == following.place_id]
        place = Place.of(entries, {move.crop_id for move in places.list_moves(connection)})
        crop_entries.put(connection, replace(following, inherited=place.inherited[next_id]))


def _new_entry(connection: Connection, details: CropDetails) -> CropEntry:
    """Returns a new crop entry. Its defaults keep the time at which its zone was first drawn."""
    name = CropDetails(name=crop_entries.next_name(connection))
    defaults = name | only(details, ["zone_drawn_at"])
    return CropEntry(new_id(), defaults=defaults, typed=details or name)


def _with_time_of_drawing(
    connection: Connection, camera: str | None, details: CropDetails
) -> CropDetails:
    if "zone" not in details:
        return details
    shown = captures.newest_in_series(connection, camera)
    return details | CropDetails(zone_drawn_at=shown.captured_at if shown else None)


def _check_details(
    connection: Connection, crop: Crop | None, details: CropDetails, moves: bool
) -> None:
    before = crop or Crop("", None, "")
    sown_on = details.get("sown_on", before.sown_on)
    planted_on = details.get("planted_on", before.planted_on)
    marker = details.get("marker", before.marker)
    if sown_on and planted_on and planted_on < sown_on:
        raise InputError("a crop cannot be planted before it is sown")
    if not moves:
        if details.get("marker"):
            raise InputError("only a crop that moves has a marker; move this one by hand first")
        return
    if details.get("zone"):
        raise InputError("a crop that moves has no zone of its own; give one with each move")
    if not sown_on and (crop is None or crop.sown_on):
        raise InputError("a crop that moves needs its sowing date; fill that in")
    for other in crops.moving(connection) if marker and not before.ended_at else ():
        if other.marker == marker and other.id != before.id and not other.ended_at:
            raise InputError(f'"{other.name}" has marker {other.marker} until its harvest')


def _check_place_is_free(others: list[Crop], zone: Zone | None) -> None:
    if twin := next((crop for crop in others if _corners(crop.zone) == _corners(zone)), None):
        place = "this very zone" if zone else "the whole view"
        advice = "draw another" if zone else "draw a zone"
        raise InputError(f'"{twin.name}" covers {place} already; change it, or {advice}')


def _corners(zone: Zone | None) -> list[list[float]]:
    return [list(corner) for corner in zone or ()]
