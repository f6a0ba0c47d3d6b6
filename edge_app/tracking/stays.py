"""Works out a camera's crops and their stays from its tracks and from what was typed."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from edge_app.records.crop import Crop, CropEntry, Stay
from edge_app.records.days import EARLIEST
from edge_app.records.places import LineRule, Move
from edge_app.records.tracks import Markers, Position, Track
from edge_app.tracking.places import Place, places_of
from edge_app.tracking.plantings import PlaceFacts, Planting, plantings_in
from edge_app.tracking.turnover import JUST_AFTER, Arrival
from edge_app.tracking.visits import Visits
from edge_app.tracking.zones import covers, stay_at


@dataclass(frozen=True)
class CropFacts:
    """A station's crop entries, moves and rules, as they bear on one camera.

    `drawn_on` gives the tracks' positions in each picture that a zone was drawn on, by its time.
    """

    camera: str
    entries: Sequence[CropEntry]
    moves: Sequence[Move]
    rules: Sequence[LineRule]
    markers: Markers = field(default_factory=dict)
    drawn_on: Mapping[datetime | None, Mapping[str, Position]] = field(default_factory=dict)

    @cached_property
    def left_at(self) -> dict[str, datetime]:
        """The time at which each crop was first moved."""
        latest_first = sorted(self.moves, key=lambda move: move.since or EARLIEST, reverse=True)
        return {move.crop_id: move.since or EARLIEST for move in latest_first}

    @cached_property
    def every_place(self) -> list[Place]:
        return places_of(self.entries, self.left_at)

    @cached_property
    def places(self) -> list[Place]:
        """The places under this camera."""
        return [each for each in self.every_place if each.entries[0].camera == self.camera]

    @cached_property
    def zones_planted_at(self) -> list[datetime]:
        """The times at which crops in this camera's zones were first seen."""
        return [
            entry.since
            for place in self.places
            for entry in place.entries
            if entry.since and not (entry.waiting or entry.id in place.given_up)
            if place.details_of(entry).get("zone")
        ]

    @cached_property
    def visits(self) -> Visits:
        moving = [
            place.crop_of(entry, moves=True)
            for place in self.every_place
            for entry in place.entries
            if self.is_moving(entry) and not entry.withdrawn
        ]
        return Visits(self.camera, moving, self.moves, self.rules)

    def is_moving(self, entry: CropEntry) -> bool:
        return entry.place_id is None or entry.id in self.left_at

    def visitors_at(self, moment: datetime) -> list[Stay]:
        if moment not in self._visitors:
            self._visitors[moment] = self.visits.at(moment, *self.markers.get(moment, ()))
        return self._visitors[moment]

    def visitor_of(self, track: Track, moment: datetime) -> Stay | None:
        """Returns the stay of the moving crop that has this plant at that time."""
        return stay_at(self.visitors_at(moment), track.first_position)

    def place_of(self, track: Track, moment: datetime) -> tuple[Place | None, bool]:
        """Returns the place that holds a plant, and whether plants are followed there.

        That is the oldest zone that holds it, else the rest of the view.

        A plant is where it stood when the zone was drawn or, if it came later, when it came. So it
        does not change crops when it leans or drifts over the edge.
        """
        in_use = [
            (p, details) for p in self.places if (details := p.details_at(moment)) is not None
        ]
        for place, details in sorted(in_use, key=lambda each: not each[1].get("zone")):
            drawn = self.drawn_on.get(details.get("zone_drawn_at"), {})
            if covers(details.get("zone"), drawn.get(track.id, track.first_position)):
                return place, not details.get("figures_only")
        return None, True

    def is_followed(self, track: Track, moment: datetime) -> bool:
        visitor = self.visitor_of(track, moment)
        return visitor.follows_plants if visitor else self.place_of(track, moment)[1]

    def arrival_of(self, track: Track, since: datetime) -> datetime | None:
        """Returns the first time from `since` on at which a fixed crop follows this plant."""
        changes = self._changes[bisect_left(self._changes, since) :]
        for moment in (since, *changes):
            if moment > track.last_at:
                break
            if not self.visitor_of(track, moment) and self.place_of(track, moment)[1]:
                return moment
        return None

    @cached_property
    def _changes(self) -> list[datetime]:
        """The times at which a crop may have given up its plants."""
        marks = (entry.harvest_marked_at for entry in self.entries)
        moved = (move.since for move in self.moves)
        return sorted({*(at + JUST_AFTER for at in marks if at), *filter(None, moved)})

    @cached_property
    def _visitors(self) -> dict[datetime, list[Stay]]:
        return {}


@dataclass(frozen=True)
class Crops:
    """One camera's crops, with their stays and plantings.

    `grown_in` gives each track's fixed crops, each with the time from which it has the track.
    """

    crops: list[Crop]
    stays: list[Stay]
    plantings: list[tuple[Place, Planting]]
    grown_in: dict[str, list[tuple[datetime, str]]]


def derive_crops(
    facts: CropFacts,
    tracks: Sequence[Track],
    finished: Sequence[Stay] = (),
    settled_ids: Iterable[str] = (),
) -> Crops:
    """Divides each place's plants into crops, and tells each crop's stay in its place.

    To save time, the crops with `settled_ids` and their `finished` stays may be given as they are.
    """
    arrivals: dict[str, list[Arrival]] = {place.id: [] for place in facts.places}
    for track in tracks:
        at = facts.arrival_of(track, track.first_at)
        if at and (place := facts.place_of(track, at)[0]):
            arrivals[place.id].append(Arrival(at, track))
    first_sightings = {track.first_at for track in tracks}
    settled, result = set(settled_ids), Crops([], [], [], {})
    for place in facts.places:
        own = [stay for stay in finished if stay.place_id == place.id]
        last = max(own, key=lambda stay: stay.until or EARLIEST, default=None)
        start = last.until if last else place.entries[0].place_since
        before = next((e for e in place.entries if last and e.id == last.crop_id), None)
        since = place.entries[0].place_since or EARLIEST
        coming = [each for each in arrivals[place.id] if each.track.sightings and each.at >= since]
        entries = [entry for entry in place.entries if entry.id not in settled]
        taking_part = [e for e in entries if e.id not in place.given_up or place.closes_with(e)]
        crops = {entry.id: place.crop_of(entry, facts.is_moving(entry)) for entry in entries}
        in_zones = () if place.details_of(place.entries[-1]).get("zone") else facts.zones_planted_at
        told = PlaceFacts(facts.left_at, facts.arrival_of, first_sightings, in_zones)
        for planting in plantings_in(taking_part, coming, start, before, told):
            result.plantings.append((place, planting))
            if planting.entry is None or planting.entry.id in place.given_up:
                continue
            crop, details = crops[planting.entry.id], place.details_of(planting.entry)
            span = planting.started_at, planting.ended_at
            zone, follows = details.get("zone"), not crop.figures_only
            own.append(Stay(crop.id, facts.camera, zone, follows, place.id, *span))
            result.stays.append(own[-1])
            if not crop.moves:
                crops[crop.id] = replace(
                    crop, started_at=span[0], ended_at=span[1], harvested_at=planting.harvested_at
                )
            crops |= {e.id: replace(crops[e.id], merged_into=crop.id) for e in planting.merged}
        result.crops.extend(crops.values())
        for arrival in arrivals[place.id]:
            result.grown_in[arrival.track.id] = _crops_of(arrival, own, facts)
    return result


def _crops_of(
    arrival: Arrival, stays: Sequence[Stay], facts: CropFacts
) -> list[tuple[datetime, str]]:
    """A plant is of the crop that stood when it came, unless that is moved away without it."""
    found: list[tuple[datetime, str]] = []
    at: datetime | None = arrival.at
    while at and (stay := next((each for each in stays if each.lasts_at(at)), None)):
        found.append((at, stay.crop_id))
        left = stay.until and facts.left_at.get(stay.crop_id, stay.until + JUST_AFTER) <= stay.until
        at = facts.arrival_of(arrival.track, stay.until) if left and stay.until else None
    return found


def in_view(visiting: Sequence[Stay], fixed: Iterable[Stay], moment: datetime) -> list[Stay]:
    """Returns the stays in a picture. The first that covers a place has the plants there."""
    if visiting and not visiting[-1].zone:
        return list(visiting)
    shown = {stay.crop_id for stay in visiting}
    standing = (stay for stay in fixed if stay.lasts_at(moment) and stay.crop_id not in shown)
    return [*visiting, *sorted(standing, key=lambda stay: (not stay.zone, stay.place_id))]
