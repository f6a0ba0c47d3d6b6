"""Follows plants through a camera's pictures, in the order that they were taken.

A plant is its place: what stands in the same hole at a plausible size is the same plant. Each
picture is judged with the next ones in hand, so that only a change that lasts ends a track.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from statistics import median

import numpy as np

from edge_app.records.plant import ClosedReason
from edge_app.records.tracks import Detection, Picture, Track, TrackedPicture, View
from edge_app.tracking.alignment import Layout, in_picture
from edge_app.tracking.changes import Comparison, Remembered, compare, has_lasted

# A plant's place is its median over so many sightings.
REMEMBERED_SIGHTINGS = 5
HIDDEN_FOR = timedelta(days=3)
# Long enough for a harvest and for the next crop to catch up, unseen.
FORGOTTEN_AFTER = timedelta(days=21)

_DAY = timedelta(days=1)
_RECOVERED_SHARE = 0.75
_RELIABLE_SIGHTINGS = 3
# The middle of half a disc is 0.6 of its own radius from the cut.
_EDGE_RADII = 0.8
_SEEDLING_AREA = 0.001


@dataclass
class Memory:
    """A track, with its last sightings on the bench as x, y and area.

    `bench_area` is the usual plant's area when it was last seen.
    """

    track: Track
    recent: list[tuple[float, float, float]] = field(default_factory=list)
    misses: int = 0
    bench_area: float = 0.0

    @property
    def place(self) -> complex:
        return complex(median(x for x, _, _ in self.recent), median(y for _, y, _ in self.recent))

    @property
    def area(self) -> float:
        # One picture in which it was found with a neighbour must not make it seem to shrink.
        return min(self.recent[-1][2], 2 * median(area for _, _, area in self.recent))


def later_pictures(pictures: Sequence[Picture], index: int) -> tuple[Sequence[Picture], bool]:
    """Returns the pictures that show whether a change in this one lasts, and whether all are in."""
    for end in range(index + 1, len(pictures)):
        if has_lasted(end - index + 1, (pictures[end].at - pictures[index].at) / _DAY):
            return pictures[index + 1 : end + 1], True
    return pictures[index + 1 :], False


def expected_centres_px(pictures: Sequence[Picture]) -> tuple[tuple[float, float], ...]:
    """Returns where plants should stand after these pictures, hidden ones included."""
    tracker = Tracker()
    for index, picture in enumerate(pictures):
        tracker.see(picture, *later_pictures(pictures, index))
    standing = [each.place for each in tracker.memories if not each.misses]
    if not (standing and tracker.view):
        return ()
    places_px = in_picture(np.array(standing), tracker.view, pictures[-1].size_px)
    return tuple((round(place.real, 1), round(place.imag, 1)) for place in places_px.tolist())


@dataclass
class Tracker:
    """The tracking state that is carried from one picture to the next. It can be stored."""

    view: View | None = None
    pictures: int = 0
    scatter: float = 0.0
    memories: list[Memory] = field(default_factory=list)

    def see(
        self, picture: Picture, later: Sequence[Picture], complete: bool
    ) -> tuple[TrackedPicture, list[Track]]:
        """Takes in the next picture. Also returns each track that it may have changed."""
        self.pictures += 1
        touched = list(self.memories)
        long_gone = [each for each in touched if picture.at - each.track.last_at > FORGOTTEN_AFTER]
        self._end(long_gone, picture.at, ClosedReason.LOST)
        last_view, known = self.view, list(self.memories)
        found = self._compare(picture)
        pairs = {index: known[other] for index, other in found.pairs.items()}
        ahead = [later[at] for at in sorted({0, len(later) // 2, len(later) - 1}) if later]
        suspect = found.others or found.doubtful or found.shrunk
        after = [self._compare(other) for other in ahead if suspect]
        passing = any(other.pairs and not (other.others or other.doubtful) for other in after)
        unsure: set[int] = set()

        if kept := self._kept(picture):
            pairs = {i: each for i, each in pairs.items() if not each.track.kept_plant_id}
            pairs = {i: each for i, each in pairs.items() if i not in kept}
            pairs |= {index: memory for index, memory in kept.items() if memory}
        elif picture.same_plants is False or (found.others and not passing):
            self._end(known, picture.at, ClosedReason.REARRANGED)
            pairs = {}
        elif found.others:
            return self._passing(picture, found, pairs), [each.track for each in touched]
        elif found.shrunk:
            gone = found.shrunk - _recovered(found, after)
            standing = sum(not each.track.closed_at for each in known)
            if complete or 3 * len(gone) >= max(standing, 9):
                self._end([pairs[index] for index in gone], picture.at, ClosedReason.REPLACED)
            else:
                unsure = gone
            pairs = {index: each for index, each in pairs.items() if index not in gone}

        lost = found.unaligned and not (pairs or kept)
        view = View(picture.capture_id) if lost and not self.memories else found.view
        self.view = view
        if found.scatter is not None and pairs:
            self.scatter = round(0.7 * self.scatter + 0.3 * found.scatter, 4)
        track_ids = self._follow(picture, view, pairs, unsure)
        touched += self.memories
        shift_px = None
        if last_view and 2 * len(pairs) > len(picture.detections):
            moved = complex(view.shift_x - last_view.shift_x, view.shift_y - last_view.shift_y)
            shift_px = round(abs(moved) * max(picture.size_px), 1)
        doubtful = found.doubtful and bool(pairs) and complete and not (passing or kept)
        tracked = TrackedPicture(picture.capture_id, view, track_ids, shift_px, doubtful)
        return tracked, [each.track for each in touched]

    def _compare(self, picture: Picture) -> Comparison:
        memories = self.memories
        known = Remembered(
            Layout(
                np.array([each.place for each in memories], complex),
                np.array([each.area for each in memories], float),
            ),
            np.array([not each.track.closed_at for each in memories], bool),
            np.array([(picture.at - each.track.last_at) / _DAY for each in memories]),
            self.view if self.view and memories else View(picture.capture_id),
            self.scatter,
        )
        found = compare(Layout.of(picture.detections, picture.size_px), known)
        if picture.same_plants:
            return replace(found, shrunk=set(), others=False, doubtful=False)
        # The size of a plant that only the grower has seen is a guess.
        sized = {index for index in found.shrunk if memories[found.pairs[index]].track.sightings}
        return found if 2 * len(sized) > len(found.pairs) else replace(found, shrunk=sized)

    def _kept(self, picture: Picture) -> dict[int, Memory | None]:
        """The detections whose plants an earlier release has named, with their tracks so far."""
        known = {each.track.kept_plant_id: each for each in self.memories}
        named = enumerate(each.kept_plant_id for each in picture.detections)
        return {index: known.get(name) for index, name in named if name}

    def _passing(
        self, picture: Picture, found: Comparison, pairs: dict[int, Memory]
    ) -> TrackedPicture:
        """Learns nothing from a picture that is unlike both those before it and those after."""
        pairs = {} if found.unaligned else pairs
        ids = [pairs[i].track.id if i in pairs else None for i in range(len(picture.detections))]
        for memory in pairs.values():
            memory.track.last_at = picture.at
        return TrackedPicture(picture.capture_id, self.view or found.view, ids)

    def _follow(
        self, picture: Picture, view: View, pairs: dict[int, Memory], unsure: set[int]
    ) -> list[str | None]:
        now = Layout.of(picture.detections, picture.size_px).on_bench(view)
        usual_area = float(np.median(now.areas)) if len(now) else 0.0
        newcomers = len(now) - len(pairs) - len(unsure)
        together = not self.memories or (newcomers >= 3 and 2 * newcomers >= len(now))
        split, added = (_marked(marks, picture) for marks in (picture.splits, picture.additions))
        seen: dict[int, Memory] = {}
        for index, detection in enumerate(picture.detections):
            if index in unsure:
                continue
            memory = pairs.get(index)
            if memory and index in split:
                # The first part is a plant up to the split, however seldom it was seen.
                memory.track.certain, memory.track.closed_at = True, None
                self._end([memory], picture.at, ClosedReason.CORRECTED)
            expected = together or index in split or index in added or detection.kept_plant_id
            if memory is None and not expected and _reaches_in(detection, picture):
                continue
            if memory is None or index in split:
                memory = Memory(_new_track(picture, detection))
                memory.track.certain = bool(expected)
                self.memories.append(memory)
            if index in added:
                memory.track.certain, memory.track.added_by = True, added[index]
            _sight(memory, picture, detection, now.places[index], now.areas[index], usual_area)
            seen[index] = memory
        present = {memory.track.id for memory in seen.values()}
        for memory in [each for each in self.memories if each.track.id not in present]:
            self._miss(memory, picture, view, now[np.array(list(seen), int)])
        for told in (each for each in picture.additions if each.id not in added.values()):
            place = complex(Layout.of([told], picture.size_px).on_bench(view).places[0])
            track = replace(_new_track(picture, told), certain=True, added_by=told.id)
            guess = place.real, place.imag, usual_area or _SEEDLING_AREA
            self.memories.append(Memory(track, [guess], bench_area=usual_area))
        return [seen[index].track.id if index in seen else None for index in range(len(now))]

    def _miss(self, memory: Memory, picture: Picture, view: View, now: Layout) -> None:
        """Closes a plant that has been gone for long enough. It can come back for a while."""
        track, place, unseen = memory.track, memory.place, picture.at - memory.track.last_at
        # One that the grower added, and that is seldom found, stands as long as the others do.
        vouched = track.added_by and track.sightings < _RELIABLE_SIGHTINGS and not track.closed_at
        if vouched and (len(now) or not memory.bench_area):
            track.last_at = picture.at
            memory.recent = [(place.real, place.imag, float(max(now.areas, default=memory.area)))]
            return
        track.missed_at = track.missed_at or picture.at
        gaps = np.abs(now.places - place)
        replaced = bool((gaps < np.sqrt(memory.area / np.pi) / 2).any())
        hidden = track.established and not replaced and bool((gaps < 1.1 * now.radii).any())
        memory.misses += not hidden
        gone = unseen > HIDDEN_FOR if hidden else has_lasted(memory.misses, unseen / _DAY)
        # At the edge of a bench that still has plants, it may only be out of the picture.
        x_px, y_px = in_picture(np.array([place]), view, picture.size_px).view(float)
        area_px = memory.area * (view.zoom * max(picture.size_px)) ** 2
        at_edge = len(now) and _inside_px(x_px, y_px, picture) < math.sqrt(area_px / math.pi)
        if gone and not track.closed_at:
            reason = ClosedReason.REPLACED if replaced else ClosedReason.REMOVED
            track.closed_at = picture.at
            track.closed_reason = ClosedReason.LOST if hidden or at_edge else reason
        # Once the others have outgrown it, what turns up at its size is a new seedling.
        outgrown = len(now) >= 3 and np.median(now.areas) > 2 * memory.bench_area and not hidden
        if track.closed_at and outgrown and not (at_edge or track.kept_plant_id):
            self.memories.remove(memory)

    def _end(self, ended: Sequence[Memory], at: datetime, reason: ClosedReason) -> None:
        """Closes these tracks for good."""
        for track in (memory.track for memory in ended):
            track.missed_at = track.missed_at or at
            if not track.closed_at:
                track.closed_at, track.closed_reason = at, reason
        gone = {memory.track.id for memory in ended}
        self.memories = [each for each in self.memories if each.track.id not in gone]


def _recovered(found: Comparison, after: Sequence[Comparison]) -> set[int]:
    """The found plants whose pairs have their old size again in a later picture."""
    whole = {
        known
        for other in after
        for index, known in other.pairs.items()
        if other.ratios[index] > _RECOVERED_SHARE and index not in other.shrunk
    }
    return {index for index, known in found.pairs.items() if known in whole}


def _reaches_in(detection: Detection, picture: Picture) -> bool:
    """Says whether these are the leaves of a plant that stands beyond the picture's edge."""
    inside_px = _inside_px(detection.x_px, detection.y_px, picture)
    return inside_px < _EDGE_RADII * math.sqrt(detection.area_px / math.pi)


def _inside_px(x_px: float, y_px: float, picture: Picture) -> float:
    """The distance to the picture's nearest edge. It is negative beyond that."""
    return min(x_px, y_px, picture.size_px[0] - x_px, picture.size_px[1] - y_px)


def _new_track(picture: Picture, detection: Detection) -> Track:
    place, area = (
        picture.position_of(detection),
        round(detection.area_px / max(picture.size_px) ** 2, 7),
    )
    sighting = picture.at, place, area
    kept_plant_id = detection.kept_plant_id
    return Track(
        detection.id, picture.capture_id, *sighting, *sighting, kept_plant_id=kept_plant_id
    )


def _sight(
    memory: Memory,
    picture: Picture,
    detection: Detection,
    place: complex,
    area: float,
    usual: float,
) -> None:
    track = memory.track
    recent = memory.recent[1 - REMEMBERED_SIGHTINGS :] if track.sightings else []
    x, y = round(float(place.real), 4), round(float(place.imag), 4)
    memory.recent = [*recent, (x, y, round(float(area), 7) or 1e-7)]
    track.last_at, track.last_position = picture.at, picture.position_of(detection)
    track.last_area = round(memory.area, 7)
    track.sightings, track.pictures = track.sightings + 1, track.pictures + memory.misses + 1
    track.missed_at = track.closed_at = track.closed_reason = None
    memory.misses, memory.bench_area = 0, round(usual, 7)


def _marked(marks: Sequence[Detection], picture: Picture) -> dict[int | None, str]:
    """The marks that lie on a detection, by that detection's index."""
    return {index: mark.id for mark in marks if (index := detection_at(mark, picture)) is not None}


def detection_at(mark: Detection, picture: Picture) -> int | None:
    """Returns the index of the detection whose middle holds the mark, or that lies within it."""
    here, now = Layout.of([mark], picture.size_px), Layout.of(picture.detections, picture.size_px)
    strain = np.abs(now.places - here.places) / np.maximum(now.radii / 2, here.radii)
    return int(strain.argmin()) if len(now) and strain.min() <= 1 else None
