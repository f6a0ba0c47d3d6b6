"""Gives each planting that the pictures show a crop entry, and so an identifier that lasts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

from edge_app.records.crop import CropDetails, CropEntry
from edge_app.records.days import EARLIEST, NEVER
from edge_app.store import captures, crop_entries, stays
from edge_app.store.columns import new_id
from edge_app.store.database import Connection
from edge_app.tracking.places import Place, only
from edge_app.tracking.plantings import Planting
from edge_app.tracking.stays import CropFacts


def open_a_place(connection: Connection, facts: CropFacts) -> bool:
    """Gives a camera with pictures a crop, so that it works before anything is set up."""
    if any(place.details_at(NEVER) is not None for place in facts.places):
        return False
    if captures.newest_in_series(connection, facts.camera) is None:
        return False
    early = [e for e in facts.entries if e.camera is None and e.place_id and not e.deleted_at]
    if not early:
        id_, name = new_id(), CropDetails(name=crop_entries.next_name(connection))
        since = stays.last_end(connection, facts.camera)
        early = [CropEntry(id_, place_id=id_, place_since=since, defaults=name)]
    for entry in early:
        crop_entries.put(connection, replace(entry, camera=facts.camera))
    return True


def name_crops(
    connection: Connection, plantings: Sequence[tuple[Place, Planting]], zone: tzinfo
) -> bool:
    """Gives each planting an entry, and ties a waiting one to its first plants. Says if any did."""
    named = False
    for place, planting in plantings:
        entry = planting.entry or _new_entry(connection, place, planting)
        if place.entries == [entry] and _was_cut_when_drawn(entry, planting):
            # A new zone is for what stands in it or is to come. Cut heads keep their crop.
            free_at = planting.ended_at or planting.harvested_at
            waiting = replace(entry, place_since=free_at, since=None, waiting=True)
            crop_entries.put(connection, waiting)
            return True
        if entry.waiting and planting.first_seen_at:
            entry = _tied(entry, place, planting, planting.first_seen_at, zone)
        if entry != planting.entry:
            crop_entries.put(connection, entry)
            named = True
    return named


def _was_cut_when_drawn(entry: CropEntry, planting: Planting) -> bool:
    """Says whether the pictures show a harvest from before the entry's zone was first drawn."""
    drawn_at = entry.defaults.get("zone_drawn_at") or EARLIEST
    told = entry.harvest_marked_at or entry.deleted_at
    return not told and (planting.harvested_at or NEVER) <= drawn_at


def _tied(
    entry: CropEntry, place: Place, planting: Planting, first_at: datetime, zone: tzinfo
) -> CropEntry:
    """Returns a waiting entry, tied to this planting's first plants."""
    # It may stand in for a deleted crop, which can take the same plants back.
    deleted = (each.since for each in place.entries if each.id in place.given_up and each.since)
    since = min([first_at, *(at for at in deleted if at >= (planting.started_at or EARLIEST))])
    seen = CropDetails(planted_on=first_at.astimezone(zone).date())
    defaults = entry.defaults | seen if planting.noticed else entry.defaults
    return replace(entry, since=since, waiting=False, left_by=planting.left_by, defaults=defaults)


def _new_entry(connection: Connection, place: Place, planting: Planting) -> CropEntry:
    first_at, oldest = planting.first_seen_at, place.entries[0]
    defaults = CropDetails(name=crop_entries.next_name(connection))
    since = planting.started_at
    entry = CropEntry(new_id(), oldest.camera, place.id, oldest.place_since, since, True, defaults)
    if first_at and oldest.since and first_at < oldest.since:
        # Its pictures were imported late. It was where the crop after it is.
        return replace(entry, inherited=only(place.details_of(oldest), ("zone", "zone_drawn_at")))
    return entry
