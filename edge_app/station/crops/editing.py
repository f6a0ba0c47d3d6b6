"""A crop's life: set up, changed, harvested, and followed by the next."""

from datetime import datetime, timedelta, tzinfo
from typing import Any

from sqlalchemy import Connection, update

from edge_app.crop.growth import to_day
from edge_app.crop.identity import Ending
from edge_app.crop.turnover import LEFTOVER_SHARE, harvested_from, replanted_from
from edge_app.errors import InputError
from edge_app.station.crops import membership, readings, restating, weighing
from edge_app.store import captures, crops, tables
from edge_app.store.columns import utc_now
from edge_app.store.crop_tables import crop_readings
from edge_app.store.crops import Crop, NoteKind

MAX_STANDING_CROPS = 50

_INHERITED = ("variety", "target_weight_g", "zone", "figures_only", "head_count", "trim_loss")
# Enough to see two hours back at a capture every two minutes.
_READINGS_LOOKED_AT = 80
# A bench that was empty for less may only have been covered.
_EMPTY_BETWEEN_CROPS = timedelta(hours=20)


def create(connection: Connection, camera: str | None, values: dict[str, Any]) -> Crop:
    """A crop takes over what has been captured of its plants so far."""
    if camera is None:
        last = captures.latest(connection, None, ~tables.captures.c.standalone, measured=True)
        camera = last.camera if last else None
    known = crops.of_camera(connection, camera)
    standing = [crop for crop in known if crop.ended_at is None]
    whole = next((crop for crop in standing if not crop.zone), None)
    if whole and whole.automatic and not values.get("zone"):
        return change(connection, whole, values)
    if len(standing) >= MAX_STANDING_CROPS:
        raise InputError(f"a camera can have {MAX_STANDING_CROPS} crops at a time")
    _check_one_whole_view(standing, values.get("zone"))
    last_end = max((crop.ended_at for crop in known if crop.ended_at), default=None)
    started_at = whole.started_at if whole else last_end
    crop = crops.add(connection, camera, **values, started_at=started_at, automatic=False)
    return _settled(connection, crop)


def change(connection: Connection, crop: Crop, values: dict[str, Any]) -> Crop:
    rezoned = values.get("zone", crop.zone) != crop.zone
    if rezoned and crop.ended_at is None:
        others = [c for c in crops.of_camera(connection, crop.camera) if c.id != crop.id]
        _check_one_whole_view([c for c in others if c.ended_at is None], values["zone"])
    crop = crops.change(connection, crop.id, **values, automatic=False)
    if crop.figures_only:
        _close_plants(connection, crop, Ending.LOST)
    return _settled(connection, crop, rezoned)


def finish(connection: Connection, crop: Crop) -> Crop:
    """Ends a crop at the grower's word, and starts the next in its place."""
    if crop.ended_at is not None:
        raise InputError("this crop has ended already")
    last = readings.newest(connection, crop.id, 1)
    if not last:
        raise InputError("nothing has been captured of this crop; change or delete it instead")
    end = last[0].captured_at + timedelta(seconds=1)
    _close_plants(connection, crop, Ending.REMOVED)
    if crop.harvested_at is None:
        _mark_harvested(connection, crop, end, "Marked as harvested.")
    return _succeed(connection, crop, end, planted_on=None)


def delete(connection: Connection, crop: Crop) -> None:
    """Its measurements stay, and go to whichever crop covers them now."""
    crops.remove(connection, crop.id)
    if crop.camera is not None:
        membership.ensure_crop(connection, crop.camera)
    restating.restate(connection, crop.camera, crop.started_at)
    weighing.recalibrate(connection)


def notice_turnover(connection: Connection, crop: Crop, zone: tzinfo) -> None:
    """Marks a crop whose bench has emptied, and starts the next when new plants arrive."""
    rows = readings.newest(connection, crop.id, _READINGS_LOOKED_AT)
    if crop.figures_only or not rows:
        return
    days, series = [to_day(row.captured_at) for row in rows], list(map(readings.as_reading, rows))
    seedlings = replanted_from(days, series)
    start = None if seedlings is None else rows[seedlings].captured_at
    if start is None and crop.harvested_at and _is_planted_again(connection, crop, rows[-1].seen):
        if rows[-1].captured_at - crop.harvested_at < _EMPTY_BETWEEN_CROPS:
            _unmark_harvested(connection, crop)
            return
        start = rows[-1].captured_at
    if start is not None:
        if crop.harvested_at is None:
            _mark_harvested(connection, crop, start)
        following = _succeed(connection, crop, start, planted_on=start.astimezone(zone).date())
        crops.add_note(connection, following.id, start, "New plants were seen.", NoteKind.REPLANTED)
    elif crop.harvested_at is None and (emptied := harvested_from(days, series)) is not None:
        _mark_harvested(connection, crop, rows[emptied].captured_at)


def _is_planted_again(connection: Connection, crop: Crop, seen: int) -> bool:
    before = crop_readings.c.captured_at < crop.harvested_at
    most = max((row.seen for row in readings.newest(connection, crop.id, 9, before)), default=0)
    return seen > 2 * LEFTOVER_SHARE * most


def _mark_harvested(
    connection: Connection, crop: Crop, at: datetime, text: str = "The crop was harvested."
) -> None:
    crops.change(connection, crop.id, harvested_at=at)
    crops.add_note(connection, crop.id, at, text, NoteKind.HARVESTED)


def _unmark_harvested(connection: Connection, crop: Crop) -> None:
    crops.change(connection, crop.id, harvested_at=None)
    for note in crops.notes_of(connection, crop.id):
        if note.kind == NoteKind.HARVESTED:
            crops.remove_note(connection, crop.id, note.id)


def _succeed(connection: Connection, crop: Crop, at: datetime, **values: Any) -> Crop:
    crops.change(connection, crop.id, ended_at=at)
    values |= {name: getattr(crop, name) for name in (*_INHERITED, "automatic", "calibrations")}
    values["place_id"] = crops.place_of(crop)
    if not crop.automatic:
        values["name"] = crop.name
    return _settled(connection, crops.add(connection, crop.camera, started_at=at, **values))


def _settled(connection: Connection, crop: Crop, rezoned: bool = True) -> Crop:
    if rezoned:
        restating.restate(connection, crop.camera, crop.started_at)
    weighing.recalibrate(connection)
    return crops.get(connection, crop.id) or crop


def _check_one_whole_view(others: list[Crop], zone: object) -> None:
    whole = next((crop for crop in others if not crop.zone), None)
    if whole and not zone:
        raise InputError(f'"{whole.name}" covers the whole view already; change it, or draw a zone')


def _close_plants(connection: Connection, crop: Crop, ending: Ending) -> None:
    columns = tables.plants.c
    still_open = update(tables.plants).where(
        columns.crop_id == crop.id, columns.closed_at.is_(None)
    )
    connection.execute(still_open.values(closed_at=utc_now(), closed_reason=ending))
