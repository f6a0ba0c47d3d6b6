"""Saying where a crop lies, by hand or by a rule for a line, and taking that back."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from edge_app.errors import InputError
from edge_app.records.crop import Crop, NoteKind, Zone
from edge_app.records.places import LineRule, Move
from edge_app.station.growing import assignment, harvests, recompute
from edge_app.station.growing.crop_edits import recomputed
from edge_app.station.growing.recalibration import recalibrate
from edge_app.store import captures, crops, places
from edge_app.store.database import Connection

MAX_MOVES, MAX_RULES = 100, 200


def move(
    connection: Connection,
    crop: Crop,
    camera: str | None,
    zone: Zone | None,
    since: datetime,
    time_zone: tzinfo,
) -> Move:
    """A fixed crop becomes one that moves, and leaves its place to whatever comes next.

    If the station had taken its leaving for a harvest, that is put right.
    """
    earlier = places.list_moves(connection, crop.id)
    if len(earlier) >= MAX_MOVES:
        raise InputError(f"a crop can have {MAX_MOVES} moves")
    if crop.harvest_marked_at or (crop.moves and crop.harvested_at and since >= crop.harvested_at):
        raise InputError("this crop has been harvested; take that back first")
    if crop.sown_on and since.date() < crop.sown_on - timedelta(days=1):
        raise InputError(f"this crop was not sown until {crop.sown_on}")
    if not crop.moves:
        if crop.ended_at and (later := harvests.harvested_since(connection, crop)):
            raise InputError(f'"{later.name}" has grown and been cut in its place since')
        home = {"camera": crop.camera, "zone": crop.zone, "since": crop.started_at}
        places.add_move(connection, crop_id=crop.id, home=True, **home)
        if crop.harvested_at and crop.harvested_at < since:
            gone = {"camera": None, "zone": None, "since": crop.harvested_at}
            places.add_move(connection, crop_id=crop.id, home=True, **gone)
        crops.remove_notes(connection, crop.id, NoteKind.HARVESTED)
        unplaced = dict.fromkeys(("camera", "zone", "started_at", "harvested_at", "ended_at"))
        crops.change(connection, crop.id, moves=True, automatic=False, **unplaced)
        if crop.camera:
            assignment.ensure_crop(connection, crop.camera)
    made = places.add_move(connection, crop_id=crop.id, camera=camera, zone=zone, since=since)
    recomputed(connection, replace(crop, moves=True), min(since, crop.harvested_at or since))
    _follow_harvests(connection, camera, since, time_zone)
    return made


def take_back(connection: Connection, crop: Crop, undone: Move, time_zone: tzinfo) -> None:
    """A crop that is left with only its home is fixed again, unless its place has been taken."""
    if undone.home:
        raise InputError("that is where the crop began; take back its later moves instead")
    places.remove_move(connection, undone.id)
    left = places.list_moves(connection, crop.id)
    since = undone.since
    if left and all(move.home for move in left) and not (crop.marker or crop.harvested_at):
        _fix_again(connection, crop, left)
        since = left[0].since and since and min(left[0].since, since)
    for camera in {undone.camera, *(move.camera for move in left)}:
        recompute.recompute_since(connection, camera, since)
    for camera in {undone.camera, recomputed(connection, crop, since).camera}:
        _follow_harvests(connection, camera, undone.since, time_zone)


def add_rule(connection: Connection, **values: Any) -> LineRule:
    if len(places.list_rules(connection)) >= MAX_RULES:
        raise InputError(f"a station can have {MAX_RULES} rules")
    rule = places.add_rule(connection, **values)
    follow_rule(connection, rule)
    return rule


def follow_rule(connection: Connection, rule: LineRule) -> None:
    """After it was added or removed."""
    since = datetime.combine(rule.since, time(), ZoneInfo(rule.timezone)) if rule.since else None
    recompute.recompute_since(connection, rule.camera, since)
    recalibrate(connection)
    _follow_harvests(connection, rule.camera, since, ZoneInfo(rule.timezone))


def _follow_harvests(
    connection: Connection, camera: str | None, since: datetime | None, time_zone: tzinfo
) -> None:
    """The camera's fixed crops have lost some pictures, or got them back."""
    if camera and (last := captures.newest_in_series(connection, camera)):
        harvests.reconsider(connection, camera, since or last.captured_at, time_zone)
        harvests.follow(connection, last, time_zone)


def _fix_again(connection: Connection, crop: Crop, homes: Sequence[Move]) -> None:
    home = homes[0]
    rivals = [
        other
        for other in crops.of_camera(connection, home.camera)
        # One that was made after it left may have been made only because it did.
        if other.zone == home.zone
        or (other.automatic and other.id > home.id and not other.place_id)
        if not (other.ended_at and home.since and other.ended_at <= home.since)
    ]
    if all(other.automatic and not other.ended_at for other in rivals):
        for other in rivals:
            crops.move_entries(connection, other.id, crop.id)
            crops.remove(connection, other.id)
        for move in homes:
            places.remove_move(connection, move.id)
        at_home = {"camera": home.camera, "zone": home.zone, "started_at": home.since}
        crops.change(connection, crop.id, moves=False, **at_home)
