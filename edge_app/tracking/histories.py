"""Puts tracks together into plants' histories, and gives each its identifier and number."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, count, groupby, product, starmap

from edge_app.records.plant import MarkKind, Plant, PlantMark, PlantName
from edge_app.records.tracks import Detection, Picture, Track
from edge_app.tracking.changes import SEEDLING_SHARE
from edge_app.tracking.identity import detection_at
from edge_app.tracking.zones import reading_order


@dataclass(frozen=True)
class PlacedName:
    """A name, the time of its picture, and the track that stands there if any does."""

    name: PlantName
    at: datetime
    track_id: str | None


@dataclass
class History:
    """One plant's tracks, and the names that it has been given, the oldest first."""

    tracks: list[Track]
    names: list[PlacedName] = field(default_factory=list)
    marked: bool = False
    deleted: bool = False
    crop_id: str | None = None
    number: int | None = None

    @property
    def id(self) -> str:
        return self.names[0].name.plant_id if self.names else self.first.id

    @property
    def first(self) -> Track:
        return min(self.tracks, key=lambda track: track.first_at)

    @property
    def last(self) -> Track:
        return max(self.tracks, key=lambda track: track.last_at)

    @property
    def has_lasted(self) -> bool:
        return any(track.established for track in self.tracks)

    @property
    def established(self) -> bool:
        return self.marked or self.has_lasted

    def plants(self, camera: str) -> Iterator[Plant]:
        """Yields the plant, and a hidden one for each other identifier that it has had."""
        first, last = self.first, self.last
        own = (camera, self.crop_id, self.number, first.first_at, last.last_at)
        yield Plant(
            self.id,
            *own,
            last.closed_at,
            last.closed_reason,
            *last.last_position,
            hidden=self.deleted,
            deleted=self.deleted,
            added_by=next(filter(None, (track.added_by for track in self.tracks)), None),
        )
        for each in {n.name.plant_id: n for n in self.names if n.name.plant_id != self.id}.values():
            seen = (camera, self.crop_id, each.name.number, each.at, last.last_at)
            yield Plant(each.name.plant_id, *seen, hidden=True, joined_to=self.id)


def histories_of(
    tracks: Iterable[Track],
    names: Sequence[PlacedName],
    marks: Sequence[PlantMark],
    seen_together: Callable[[Track, Track], bool],
) -> list[History]:
    """Joins the tracks that the grower has said are one plant, while no picture shows both."""
    by_track = {track.id: History([track]) for track in tracks}
    track_of = {name: name for name in by_track}
    for each in _held(names, {name: own.first for name, own in by_track.items()}):
        by_track[each.track_id or ""].names.append(each)
        track_of[each.name.plant_id] = each.track_id or ""
    for mark in marks:
        ids = (track_of.get(name or "", "") for name in (mark.plant_id, mark.other_id))
        own, other = map(by_track.get, ids)
        if own and mark.kind is MarkKind.NOT_A_PLANT:
            own.marked = own.deleted = True
        elif own and other and own is not other:
            if any(starmap(seen_together, product(own.tracks, other.tracks))):
                continue
            own.marked, own.deleted = True, own.deleted or other.deleted
            own.tracks += other.tracks
            own.names = sorted([*own.names, *other.names], key=lambda each: each.name.id)
            by_track |= dict.fromkeys((track.id for track in other.tracks), own)
    return list({id(history): history for history in by_track.values()}.values())


def _held(names: Sequence[PlacedName], tracks: Mapping[str, Track]) -> Iterator[PlacedName]:
    """The names that lie on these tracks, the oldest first.

    One whose picture no longer counts does not take a plant that came later with its own.
    """
    named = {each.name.plant_id for each in names}
    for each in sorted(names, key=lambda each: each.name.id):
        track = tracks.get(each.track_id or "")
        if track and (track.first_at <= each.at <= track.last_at or track.id not in named):
            yield each


def track_near(
    name: PlantName, at: datetime, pictures: Iterable[tuple[Picture, Sequence[str | None]]]
) -> str | None:
    """Returns the track in a name's place, in the first picture that has a like plant there."""
    for picture, track_ids in pictures:
        (width, height), area_px = picture.size_px, name.area * max(picture.size_px) ** 2
        mark = Detection(
            "", round(name.x_share * width), round(name.y_share * height), round(area_px)
        )
        index = detection_at(mark, picture)
        if index is None or track_ids[index] is None:
            continue
        ratio = picture.detections[index].area_px / max(area_px, 1)
        if picture.at == at or (ratio if picture.at > at else 1 / ratio) >= SEEDLING_SHARE:
            return track_ids[index]
    return None


def number_plants(
    histories: Sequence[History],
    holds: Callable[[History, str | None], bool],
    renumbered: Callable[[History], bool],
    in_view_with: Callable[[History], set[str | None]],
) -> list[History]:
    """Sets each plant's number. Returns those that got a new one, in the order of giving.

    A plant keeps the last number that `holds`, unless it is `renumbered` for a new crop or has it
    twice in a picture. New ones are given row by row. They are free in the crops that are in view.
    """
    numbered: dict[int | None, list[History]] = {}
    waiting = []
    for each in sorted(histories, key=lambda each: each.names[0].name.id if each.names else "z"):
        own = [placed.name for placed in each.names if placed.name.plant_id == each.id]
        held = (name for name in own[::-1] if holds(each, name.crop_id))
        number = next((name.number for name in chain(held, own)), None)
        twins = (other for other in numbered.get(number, ()) if _seen_together(each, other))
        if number is None or renumbered(each) or any(twins):
            waiting.append(each)
        else:
            each.number = number
            numbered.setdefault(number, []).append(each)
    given = []
    # A mark keeps the number that the plant showed, so it must not change the order.
    waiting.sort(key=lambda each: (not each.has_lasted, each.first.first_at, each.first.id))
    for _, group in groupby(waiting, lambda each: (each.has_lasted, each.first.first_at)):
        batch = list(group)
        crop_ids = set().union(*map(in_view_with, batch))
        for index in reading_order([each.first.first_position for each in batch]):
            each = batch[index]
            each.number = next(
                number
                for number in count(1)
                if not any(
                    other.crop_id in crop_ids or _seen_together(each, other)
                    for other in numbered.get(number, ())
                )
            )
            numbered.setdefault(each.number, []).append(each)
            given.append(each)
    return given


def _seen_together(one: History, other: History) -> bool:
    return one.first.first_at <= other.last.last_at and other.first.first_at <= one.last.last_at
