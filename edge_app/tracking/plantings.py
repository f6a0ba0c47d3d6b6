"""Divides the plants that came to one place into plantings, and finds each one's crop entry."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from edge_app.records.crop import CropEntry
from edge_app.records.days import EARLIEST, NEVER
from edge_app.records.tracks import Track
from edge_app.tracking.turnover import JUST_AFTER, Arrival, find_ending


@dataclass(frozen=True)
class Planting:
    """One crop's time in a place, as the entries and pictures show it.

    `entry` is None for one that has none yet. The `merged` entries have no planting now.

    `noticed` says that the station found its start in the pictures. `left_by` is the last crop
    that was moved away from the place before it.
    """

    entry: CropEntry | None
    merged: Sequence[CropEntry]
    started_at: datetime | None
    first_seen_at: datetime | None
    harvested_at: datetime | None
    ended_at: datetime | None
    noticed: bool
    left_by: str | None


@dataclass(frozen=True)
class PlaceFacts:
    """What bears on a place's plantings besides its entries and plants.

    `left_at` is each crop's first move. `comes_again` gives the time at which a plant that a moved
    crop left behind comes to this place. `first_sightings` are those of all plants in view.
    `zones_planted_at` are the times at which zones within this place got new plants.
    """

    left_at: Mapping[str, datetime]
    comes_again: Callable[[Track, datetime], datetime | None]
    first_sightings: Collection[datetime]
    zones_planted_at: Collection[datetime] = ()

    def told_end(self, entry: CropEntry) -> datetime | None:
        return self.left_at.get(entry.id) or entry.kept_ended_at or entry.harvest_marked_at

    def follows(self, entry: CropEntry, earlier: CropEntry) -> bool:
        """Says whether an entry has other plants than an earlier one, whose move may be undone."""
        return entry.left_by != earlier.id or earlier.id in self.left_at

    def stands_alone(self, entry: CropEntry) -> bool:
        """Says whether an entry is a crop even without plants of its own."""
        typed = entry.typed or entry.deleted_at or self.told_end(entry)
        return bool(typed or entry.since in self.first_sightings)


def plantings_in(
    entries: Sequence[CropEntry],
    arrivals: Sequence[Arrival],
    start: datetime | None,
    before: CropEntry | None,
    facts: PlaceFacts,
) -> Iterator[Planting]:
    """Yields a place's plantings in order, from `start` to the one that stands or waits.

    `before` is the crop that ended at `start`, if one did.
    """
    entries, noticed, left_by = list(entries), False, before.left_by if before else None
    while True:
        if before and start:
            arrivals, noticed = _after(before, start, arrivals, facts)
        arrivals = sorted(arrivals, key=lambda each: (each.at, each.track.id))
        dated = [entry for entry in entries if not entry.waiting or facts.told_end(entry)]
        entry, own = _choose(entries, dated, arrivals, facts)
        later = [each for each in dated if each != entry]
        harvested_at, ended_at = _bounds(entry, own, later, facts)
        ended_at = ended_at and max(ended_at, start or ended_at)
        # An entry that was made between the harvest and the next plants is the next crop's.
        told_at = facts.told_end(entry) if entry else None
        until = min(filter(None, (harvested_at, ended_at, told_at)), default=NEVER)
        merged = [each for each in later if _since(each) < until and not facts.told_end(each)]
        entries = [each for each in entries if each != entry and each not in merged]
        first = own[0].at if own and own[0].at < (ended_at or NEVER) else None
        left_by = before.id if before and before.id in facts.left_at else left_by
        merged += [] if ended_at else entries
        yield Planting(entry, merged, start, first, harvested_at, ended_at, noticed, left_by)
        if ended_at is None:
            return
        start, before = ended_at, entry or CropEntry("")


def _after(
    before: CropEntry, ended_at: datetime, arrivals: Sequence[Arrival], facts: PlaceFacts
) -> tuple[list[Arrival], bool]:
    """Returns the arrivals after a crop's end, and whether only pictures tell of the next crop."""
    left_behind = [
        Arrival(at, each.track)
        for each in arrivals
        if facts.left_at.get(before.id, NEVER) <= ended_at and each.at < ended_at
        if (at := facts.comes_again(each.track, ended_at))
    ]
    coming = [*left_behind, *(each for each in arrivals if each.at >= ended_at)]
    cut_here = before.harvest_marked_at and before.id not in facts.left_at
    return coming, not (cut_here or left_behind)


def _choose(
    entries: Sequence[CropEntry],
    dated: Sequence[CropEntry],
    arrivals: Sequence[Arrival],
    facts: PlaceFacts,
) -> tuple[CropEntry | None, Sequence[Arrival]]:
    """The next planting's entry, and the arrivals that may be its own."""
    if not dated:
        return next(iter(entries), None), arrivals
    starts = (_since(each) for each in dated if facts.follows(each, dated[0]))
    next_at = min((at for at in starts if at > _since(dated[0])), default=NEVER)
    # Without arrivals before that, none of its pictures count any more.
    own = arrivals if arrivals and arrivals[0].at < next_at else []
    until = find_ending(own).harvested_at if own else next_at
    inside = [each for each in dated if _since(each) < (until or NEVER)]
    told = next((each for each in inside if facts.told_end(each)), None)
    return told or min(inside, key=lambda each: each.id, default=None), own


def _bounds(
    entry: CropEntry | None, own: Sequence[Arrival], later: Sequence[CropEntry], facts: PlaceFacts
) -> tuple[datetime | None, datetime | None]:
    """When a planting was harvested, and when the next one took its place."""
    entry = entry or CropEntry("")
    if entry.kept_ended_at:
        return entry.kept_harvested_at, entry.kept_ended_at
    left_at = facts.left_at.get(entry.id)
    marked_at = None if left_at else entry.harvest_marked_at
    if left_at or marked_at:
        # What came after the next crop's end says nothing about this one's.
        next_end = min(filter(None, map(facts.told_end, later)), default=NEVER)
        own = [each for each in own if each.at <= min(left_at or NEVER, next_end)]
    ending = find_ending(own, marked_at, entry.standing_at)
    if left_at:
        return None, ending.replanted_at or left_at
    if marked_at:
        harvested_at = ending.harvested_at or marked_at + JUST_AFTER
        ended_at = ending.replanted_at or max(harvested_at, marked_at + JUST_AFTER)
        latest = marked_at + JUST_AFTER if entry.harvested_on else NEVER
        return min(harvested_at, latest), ended_at
    over_at = ending.harvested_at if own else _since(entry) + JUST_AFTER
    following = (
        _since(each)
        for each in later
        if _since(each) >= (over_at or NEVER)
        if facts.stands_alone(each) or (not own and facts.follows(each, entry))
    )
    in_zones = (at for at in facts.zones_planted_at if at >= (ending.harvested_at or NEVER))
    return ending.harvested_at, ending.replanted_at or min(chain(following, in_zones), default=None)


def _since(entry: CropEntry) -> datetime:
    return entry.since or EARLIEST
