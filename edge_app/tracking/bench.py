"""Works out everything about one camera's bench: its plants, their crops, and notes on them."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from edge_app.records.crop import Crop, Note, NoteKind, Stay
from edge_app.records.days import EARLIEST, NEVER
from edge_app.records.plant import Plant, PlantMark
from edge_app.records.tracks import Filing, Position, Track
from edge_app.tracking.events import changes_in
from edge_app.tracking.histories import History, PlacedName, histories_of, number_plants
from edge_app.tracking.stays import CropFacts, Crops, derive_crops, in_view
from edge_app.tracking.zones import stay_at


@dataclass(frozen=True)
class Bench:
    """The crops, plants and notes that were derived for one camera.

    `filings` are by track. `numbered` are the plants whose numbers are to be kept from now on.

    Each of those comes with the crop that it was numbered for, unless only a clash changed it.
    """

    crops: Crops
    plants: list[Plant]
    filings: dict[str, Filing]
    notes: list[Note]
    numbered: list[tuple[History, str | None]]
    # For each track, the last time at which a change to the bench can bear on it, or it on that.
    needed_until: dict[str, datetime]
    # The plants whose tracks were left out.
    settled_ids: set[str]


def derive_bench(
    facts: CropFacts,
    tracks: Sequence[Track],
    names: Sequence[PlacedName],
    marks: Sequence[PlantMark],
    seen_together: Callable[[Track, Track], bool],
    finished: Sequence[Stay] = (),
    settled: Sequence[Crop] = (),
) -> Bench:
    """Derives plants and crops from tracks and facts, and from nothing else.

    To save time, the `settled` crops and their `finished` stays may be given as they are. Their
    tracks are then left out.
    """
    histories = [
        each
        for each in histories_of(tracks, names, marks, seen_together)
        if each.established or not each.last.closed_at
    ]
    growing = [t for each in histories if not each.deleted for t in each.tracks]
    crops = derive_crops(facts, growing, finished, (crop.id for crop in settled))
    stays = [*finished, *crops.stays]
    histories = [each for each in histories if _is_followed(each, facts)]
    filings = {track.id: Filing() for track in tracks}
    for each in histories:
        for track in each.tracks:
            filings[track.id] = Filing(each.id, each.deleted, crops.grown_in.get(track.id, []))
        each.crop_id = _last_crop(each, filings[each.last.id], facts, stays)

    existing = {crop.id: crop for crop in (*settled, *crops.crops) if not crop.merged_into}
    numbered = _number(histories, existing, facts, stays)
    plants = {
        each.name.plant_id: Plant(
            each.name.plant_id, facts.camera, None, each.name.number, each.at, each.at, hidden=True
        )
        for each in sorted(names, key=lambda each: each.name.id)
        if each.track_id is None or each.track_id in filings
    }
    plants |= {plant.id: plant for each in histories for plant in each.plants(facts.camera)}
    needed_until = _needed_until(tracks, histories, crops, stays, facts.visits.crops)
    notes = list(_notes(crops, histories))
    settled_ids = {each.name.plant_id for each in names} - plants.keys()
    return Bench(crops, [*plants.values()], filings, notes, numbered, needed_until, settled_ids)


def settled_at(stays: Sequence[Stay]) -> dict[str, datetime]:
    """Returns, for each crop, the time after which no picture bears on its stay.

    That is the end of the next crop in its place.
    """
    ordered = sorted(stays, key=lambda stay: (stay.since or EARLIEST, stay.until or NEVER))
    ends: dict[str | None, datetime] = {}
    found = {}
    for stay in ordered[::-1]:
        found[stay.crop_id] = ends.get(stay.place_id, NEVER)
        ends[stay.place_id] = stay.until or NEVER
    return found


def _needed_until(
    tracks: Sequence[Track],
    histories: Sequence[History],
    crops: Crops,
    stays: Sequence[Stay],
    moving: Sequence[Crop],
) -> dict[str, datetime]:
    until = settled_at(stays)
    for crop in moving:
        until[crop.id] = max(until.get(crop.id, EARLIEST), crop.ended_at or NEVER)
    found = {
        track.id: max(
            [track.closed_at or NEVER, *(until[id_] for _, id_ in crops.grown_in.get(track.id, ()))]
        )
        for track in tracks
    }
    for each in histories:
        last = max(until.get(each.crop_id or "", EARLIEST), *(found[t.id] for t in each.tracks))
        found |= {track.id: last for track in each.tracks}
    return found


def owner_of(
    stays: Sequence[Stay],
    moment: datetime,
    position: Position,
    track: Track | None,
    filing: Filing,
) -> tuple[str | None, str | None]:
    """Returns the plant and the crop of a detection, given the stays in its picture.

    This is the one answer to whose a measurement is.
    """
    here = stay_at(stays, position)
    if here and not here.follows_plants:
        return filing.plant_id if track and track.kept_plant_id else None, here.crop_id
    if track is None or filing.plant_id is None:
        return None, None
    visitor = stay_at((stay for stay in stays if not stay.place_id), track.first_position)
    fixed_id = filing.crop_at(moment) or (here.crop_id if here else None)
    return filing.plant_id, visitor.crop_id if visitor else fixed_id


def _is_followed(history: History, facts: CropFacts) -> bool:
    return any(
        track.kept_plant_id or facts.is_followed(track, moment)
        for track in history.tracks
        for moment in (track.first_at, track.last_at)
    )


def _stays_at(moment: datetime, facts: CropFacts, stays: Sequence[Stay]) -> list[Stay]:
    return in_view(facts.visitors_at(moment), stays, moment)


def _last_crop(
    history: History, filing: Filing, facts: CropFacts, stays: Sequence[Stay]
) -> str | None:
    track = history.last
    shown = _stays_at(track.last_at, facts, stays)
    return owner_of(shown, track.last_at, track.last_position, track, filing)[1]


def _number(
    histories: Sequence[History],
    existing: Mapping[str, Crop],
    facts: CropFacts,
    stays: Sequence[Stay],
) -> list[tuple[History, str | None]]:
    started_at = {stay.crop_id: stay.since for stay in stays}

    def holds(history: History, crop_id: str | None) -> bool:
        """Says whether a number's crop still exists, and no moving crop has taken the plant."""
        if crop_id is None:
            return True
        visitor = facts.visitor_of(history.first, history.first.first_at)
        return crop_id in existing and (not visitor or visitor.crop_id == crop_id)

    def renumbered(history: History) -> bool:
        """Whether it was numbered before the crop that it came with was known."""
        crop, start = existing.get(history.crop_id or ""), started_at.get(history.crop_id or "")
        came_with = crop and crop.place_id and start and start <= history.first.first_at
        names = (each.name for each in history.names)
        earlier = (crop and name.id < crop.id and name.crop_id != crop.id for name in names)
        # Deleting a zone hands its plants on with their numbers.
        given_in = (existing.get(each.name.crop_id or "") for each in history.names)
        handed_on = any(crop and other and other.zone != crop.zone for other in given_in)
        is_due = came_with and all(earlier) and not handed_on
        return bool(is_due) and holds(history, history.crop_id)

    def in_view_with(history: History) -> set[str | None]:
        shown = _stays_at(history.first.first_at, facts, stays)
        return {history.crop_id, *(stay.crop_id for stay in shown)} - {None}

    return [
        (each, each.crop_id if not each.names or renumbered(each) else None)
        for each in number_plants(histories, holds, renumbered, in_view_with)
        if each.established
    ]


def _notes(crops: Crops, histories: Sequence[History]) -> Iterator[Note]:
    by_crop: dict[str, list[Track]] = {}
    for each in histories:
        if each.crop_id and each.established and not each.deleted:
            by_crop.setdefault(each.crop_id, []).append(each.last)
    harvested_at = {crop.id: crop.harvested_at for crop in crops.crops}
    for crop_id, tracks in by_crop.items():
        for at, kind, text in changes_in(tracks):
            if at < (harvested_at.get(crop_id) or NEVER):
                yield _note(crop_id, at, kind, text)
    for _, planting in crops.plantings:
        if planting.entry and planting.noticed and planting.first_seen_at:
            text = "New plants were seen."
            yield _note(planting.entry.id, planting.first_seen_at, NoteKind.REPLANTED, text)
    yield from harvest_notes(crops.crops)


def harvest_notes(crops: Collection[Crop]) -> Iterator[Note]:
    for crop in crops:
        if crop.harvested_at and not crop.merged_into:
            marked = crop.harvest_marked_at or crop.moves
            text = "Marked as harvested." if marked else "The crop was harvested."
            yield _note(crop.id, crop.harvested_at, NoteKind.HARVESTED, text)


def _note(crop_id: str, at: datetime, kind: NoteKind, text: str) -> Note:
    id_ = hashlib.blake2b(f"{crop_id} {at} {kind}".encode(), digest_size=16).hexdigest()
    return Note(id_, crop_id, at, kind, text)
