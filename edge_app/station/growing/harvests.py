"""A crop's end, as the grower marks it or the station notices it, and the crop that follows.

The grower's word is kept as it was given. Where the crop ends and the next begins is worked out
from it and the pictures, and again whenever either changes.
"""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from edge_app.agronomy import zones
from edge_app.errors import InputError
from edge_app.records.capture import Capture
from edge_app.records.crop import Crop, Note, NoteKind, Reading
from edge_app.records.days import to_day
from edge_app.station.growing import assignment
from edge_app.station.growing.crop_edits import recomputed
from edge_app.store import captures, crops, histories, measurements, places, plants, readings, stale
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection
from edge_app.tracking.turnover import (
    LEFTOVER_SHARE,
    HarvestTimes,
    harvest_times,
    harvested_from,
    last_with_heads,
    merge_zones,
    replanted_from,
)

_INHERITED = ("variety", "target_weight_g", "zone", "figures_only", "head_count", "trim_loss")
# Enough to see two hours back at a capture every two minutes.
_READINGS_LOOKED_AT = 80
# A bench that was empty for less may only have been covered.
_EMPTY_BETWEEN_CROPS = timedelta(hours=20)
_FOLLOWED_FOR = timedelta(days=60)
_JUST_AFTER = timedelta(seconds=1)


def mark(connection: Connection, crop: Crop, day: date | None, zone: tzinfo) -> Crop:
    """Sets or changes the harvest. Without a day, the pictures tell when it was."""
    if day and day > utc_now().astimezone(zone).date():
        raise InputError(f"{day} is still to come; mark the harvest on the day, or after it")
    if crop.moves:
        return _end_moving_crop(connection, crop, day, zone)
    series = readings.newest(connection, crop.id, None)
    if not series:
        raise InputError("nothing has been captured of this crop; change or delete it instead")
    following = successor(connection, crop)
    until = _end_of(day, zone) if day else None
    if day and until:
        if until <= series[0].captured_at:
            first_day = series[0].captured_at.astimezone(zone).date()
            raise InputError(f"this crop was first seen on {first_day}, which is after {day}")
        if following and following.harvested_at and following.harvested_at <= until:
            raise InputError(f"by {day} the crop after it had been harvested too")
        series += readings.newest(connection, following.id, None) if following else []
    marked_at = max(row.captured_at for row in series if not until or row.captured_at < until)
    if crop.harvested_at and not crop.harvest_marked_at:
        _stop_noticing(connection, crop)
    crop = crops.change(connection, crop.id, harvest_marked_at=marked_at, harvested_on=day)
    if crop.ended_at is None:
        _succeed(connection, crop, series[-1].captured_at + _JUST_AFTER)
    _follow_mark(connection, crops.get(connection, crop.id) or crop, zone)
    return recomputed(connection, crop, marked_at)


def take_back(connection: Connection, crop: Crop) -> Crop:
    """The crop stands again, and has all that was captured since."""
    if crop.harvested_at is None:
        raise InputError("this crop has not been harvested")
    if crop.moves:
        _set_harvested(connection, crop, None)
        crops.change(connection, crop.id, ended_at=None, harvested_on=None)
        return recomputed(connection, crop, crop.harvested_at)
    if later := harvested_since(connection, crop):
        raise InputError(f'"{later.name}" came after it; take back its harvest, or delete it')
    if crop.harvest_marked_at is None:
        _stop_noticing(connection, crop)
    return _reopen(connection, crop)


def successor(connection: Connection, crop: Crop) -> Crop | None:
    owners = crops.owners(connection, crop.camera)
    after = (other for other in owners if crop.ended_at and other.started_at == crop.ended_at)
    return next((other for other in after if zones.share_a_place(crop, other)), None)


def follow(connection: Connection, capture: Capture, zone: tzinfo) -> None:
    """Acts on what a capture shows of harvests and new plants."""
    for crop in crops.owners(connection, capture.camera):
        if crop.harvest_marked_at and _is_unsettled(connection, crop):
            _follow_mark(connection, crop, zone)
    for crop in assignment.crops_in(connection, capture):
        if not (crop.ended_at or crop.deleted_at or crop.moves):
            _notice_turnover(connection, crop, capture.captured_at, zone)


def reconsider(connection: Connection, camera: str, since: datetime, zone: tzinfo) -> None:
    """After captures from `since` on have gone or come back."""
    for crop in crops.owners(connection, camera)[::-1]:
        crop = crops.get(connection, crop.id, even_deleted=True) or crop
        if crop.harvested_at is None:
            continue
        is_last = not harvested_since(connection, crop)
        if crop.harvest_marked_at:
            if is_last or (crop.ended_at and since <= crop.ended_at):
                _follow_mark(connection, crop, zone)
        elif is_last and not crop.deleted_at and (not crop.ended_at or successor(connection, crop)):
            times = _harvest_times(connection, crop, crop.harvested_at - timedelta.resolution)
            newest = captures.newest_in_series(connection, camera)
            unseen = newest is None or newest.captured_at < crop.harvested_at
            if unseen or (times and newest and times.heads_at >= newest.captured_at):
                _reopen(connection, crop)


def _end_moving_crop(connection: Connection, crop: Crop, day: date | None, zone: tzinfo) -> Crop:
    """It is usually cut out of view, so only the grower's word tells when."""
    if day and crop.sown_on and day < crop.sown_on:
        raise InputError(f"this crop was sown on {crop.sown_on}, which is after {day}")
    at = min(_end_of(day, zone), utc_now()) if day else utc_now()
    _set_harvested(connection, crop, at, "Marked as harvested.")
    crops.change(connection, crop.id, ended_at=at, harvested_on=day)
    return recomputed(connection, crop, min(at, crop.harvested_at or at))


def _is_unsettled(connection: Connection, crop: Crop) -> bool:
    if plants.has_open(connection, crop.id):
        return True
    following = successor(connection, crop)
    return bool(following and len(readings.newest(connection, following.id, 2)) < 2)


def _follow_mark(connection: Connection, crop: Crop, zone: tzinfo) -> None:
    times = (
        _harvest_times(connection, crop, crop.harvest_marked_at) if crop.harvest_marked_at else None
    )
    if times is None or crop.ended_at is None:
        return
    ended_at = times.new_plants_at or times.newest_at + _JUST_AFTER
    limits = [_end_of(crop.harvested_on, zone)] if crop.harvested_on else []
    harvested_at = min(times.heads_at + _JUST_AFTER, ended_at, *limits)
    if (harvested_at, ended_at) != (crop.harvested_at, crop.ended_at):
        _set_harvested(connection, crop, harvested_at, "Marked as harvested.")
        for other in _followers(connection, crop):
            crops.change(connection, other.id, started_at=ended_at)
        crops.change(connection, crop.id, ended_at=ended_at)
        recomputed(connection, crop, min(ended_at, crop.ended_at))


def _harvest_times(connection: Connection, crop: Crop, cut_by: datetime) -> HarvestTimes | None:
    """None if there is no picture of the crop up to `cut_by`."""
    in_place = {each.id for each in (crop, *_followers(connection, crop))}
    rows = [row for name in in_place for row in readings.newest(connection, name, None)]
    # A moving crop that lies in the place says as much of it as a fixed one.
    for move in places.list_moves(connection):
        if (
            move.camera == crop.camera
            and move.zone in (None, crop.zone)
            and move.crop_id not in in_place
        ):
            found = readings.under_camera(
                connection, move.crop_id, crop.camera, crop.started_at, cut_by + _FOLLOWED_FOR
            )
            in_place.add(move.crop_id)
            rows += found
    series = merge_zones(rows)
    before = [reading for reading in series if reading.captured_at <= cut_by]
    if not before:
        return None
    # Sizes come and go in a travelling crop, so there a typed day is the last word.
    last = before[-1 if crop.figures_only and crop.harvested_on else last_with_heads(before)]
    pictured = measurements.of_capture(connection, last.capture_id)
    heads = {row.plant_id for row in pictured if row.plant_id and row.crop_id in in_place}
    left = histories.count_by_time(connection, heads, last.captured_at)
    return harvest_times(series, last.captured_at, len(heads), left)


def _notice_turnover(connection: Connection, crop: Crop, until: datetime, zone: tzinfo) -> None:
    """Marks a crop whose bench has emptied, and starts the next when new plants arrive."""
    # Readings that await a new zone would make it look like a harvest.
    bounds = crop.standing_at, stale.until(connection, crop.camera)
    rows = readings.newest(connection, crop.id, _READINGS_LOOKED_AT, until)
    rows = [row for row in rows if all(row.captured_at >= at for at in filter(None, bounds))]
    if crop.figures_only or not rows:
        return
    days = [to_day(row.captured_at) for row in rows]
    seedlings = replanted_from(days, rows)
    start = None if seedlings is None else rows[seedlings].captured_at
    if (
        start is None
        and crop.harvested_at
        and _is_planted_again(connection, rows[-1], crop.harvested_at)
    ):
        if rows[-1].captured_at - crop.harvested_at < _EMPTY_BETWEEN_CROPS:
            _set_harvested(connection, crop, None)
            return
        start = rows[-1].captured_at
    if start is not None:
        if crop.harvested_at is None:
            _set_harvested(connection, crop, start)
        following = _succeed(connection, crop, start, planted_on=start.astimezone(zone).date())
        crops.add_note(connection, following.id, start, "New plants were seen.", NoteKind.REPLANTED)
        recomputed(connection, following, start)
    elif crop.harvested_at is None and (emptied := harvested_from(days, rows)) is not None:
        _set_harvested(connection, crop, rows[emptied].captured_at)


def _is_planted_again(connection: Connection, newest: Reading, harvested_at: datetime) -> bool:
    before = readings.newest(connection, newest.crop_id, 9, harvested_at - timedelta.resolution)
    most = max((row.seen for row in before), default=0)
    return newest.captured_at > harvested_at and newest.seen > 2 * LEFTOVER_SHARE * most


def _set_harvested(
    connection: Connection, crop: Crop, at: datetime | None, text: str = "The crop was harvested."
) -> None:
    crops.change(connection, crop.id, harvested_at=at)
    crops.remove_notes(connection, crop.id, NoteKind.HARVESTED)
    if at is not None:
        crops.add_note(connection, crop.id, at, text, NoteKind.HARVESTED)


def _stop_noticing(connection: Connection, crop: Crop) -> None:
    newest = captures.newest_in_series(connection, crop.camera)
    crops.change(connection, crop.id, standing_at=newest and newest.captured_at)


def _succeed(connection: Connection, crop: Crop, at: datetime, **values: Any) -> Crop:
    """One that was set up before its predecessor's harvest was taken back is used again."""
    crops.change(connection, crop.id, ended_at=at)
    for other in crops.of_camera(connection, crop.camera, even_deleted=True):
        if other.place_id == crop.place and other.started_at is None:
            return crops.change(connection, other.id, started_at=at, deleted_at=None)
    values |= {name: getattr(crop, name) for name in (*_INHERITED, "automatic", "calibrations")}
    values["place_id"] = crop.place
    if not crop.automatic:
        values["name"] = crop.name
    return crops.add(connection, crop.camera, started_at=at, **values)


def _reopen(connection: Connection, crop: Crop) -> Crop:
    following = successor(connection, crop)
    for other in _followers(connection, crop):
        crops.change(connection, other.id, started_at=crop.started_at)
    if following is not None:
        crops.move_entries(connection, following.id, crop.id)
        if _was_set_up(following, crop, crops.notes_of(connection, following.id)):
            crops.remove_notes(connection, following.id, NoteKind.REPLANTED)
            waiting = {"place_id": crop.place, "started_at": None}
            crops.change(connection, following.id, **waiting, deleted_at=utc_now())
        else:
            crops.remove(connection, following.id)
    _set_harvested(connection, crop, None)
    crops.change(connection, crop.id, ended_at=None, harvest_marked_at=None, harvested_on=None)
    return recomputed(connection, crop, crop.harvested_at)


def _was_set_up(following: Crop, crop: Crop, notes: Sequence[Note]) -> bool:
    dated = following.planted_on and not any(note.kind == NoteKind.REPLANTED for note in notes)
    differs = any(getattr(following, n) != getattr(crop, n) for n in (*_INHERITED, "name"))
    return not following.automatic and bool(differs or dated)


def _followers(connection: Connection, crop: Crop) -> list[Crop]:
    """The crops that start with its end: the next in its place, and zones drawn in that since."""
    return [
        other
        for other in crops.of_camera(connection, crop.camera, even_deleted=True)
        if crop.ended_at and other.started_at == crop.ended_at
        if zones.share_a_place(crop, other) or not (crop.zone or other.place_id)
    ]


def harvested_since(connection: Connection, crop: Crop) -> Crop | None:
    """A later crop in its place that could not be merged back into it."""
    following = successor(connection, crop)
    for other in crops.of_camera(connection, crop.camera) if crop.ended_at else ():
        later = other.started_at and crop.ended_at and other.started_at >= crop.ended_at
        is_next = following and other.id == following.id and not other.harvested_at
        if later and not is_next and zones.share_a_place(crop, other):
            return other
    return following if following and following.harvested_at else None


def _end_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time.max, zone)
