"""Which crops a camera sees at a time: by their markers, by hand, by a line's rule, or fixed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import chain
from zoneinfo import ZoneInfo

import numpy as np

from edge_app.agronomy import zones
from edge_app.agronomy.canopy import overlap
from edge_app.records.capture import Capture, Marker
from edge_app.records.crop import Crop, Zone
from edge_app.records.places import LineRule, Move

_SAME_PLACE = 0.5
# A sowing date is local, and a capture's time is not.
_SLACK = timedelta(days=1)


@dataclass(frozen=True)
class Locator:
    """`crops` are all that measurements may belong to, fixed and moving."""

    crops: Sequence[Crop]
    moves: Sequence[Move]
    rules: Sequence[LineRule]

    def in_capture(self, capture: Capture) -> list[Crop]:
        """A frame that is no part of a series has none."""
        if capture.standalone:
            return []
        return self.in_view(
            capture.camera, capture.captured_at, capture.markers or (), capture.size_px
        )

    def in_view(
        self,
        camera: str,
        at: datetime,
        markers: Sequence[Marker] = (),
        size_px: tuple[int, int] = (1, 1),
    ) -> list[Crop]:
        """Each with the camera and zone that it has there. The first to cover a plant owns it.

        Rafts that a marker or a rule names pass by, so their plants are not followed singly.
        """
        standing = zones.standing_at(self.crops, at)
        moving = [crop for crop in standing if crop.moves and _is_sown(crop, at)]
        fixed = [crop for crop in standing if crop.camera == camera]
        found: dict[str, Crop] = {}
        for crop in chain(
            _by_markers(moving, markers, size_px),
            self._by_hand(moving, camera, at),
            self._by_rules(moving, camera, at),
        ):
            found.setdefault(crop.id, replace(crop, camera=camera))
            if not crop.zone:
                return list(found.values())
        fixed += [crop for crop in self._at_home(moving, camera, at) if crop.id not in found]
        return [*found.values(), *sorted(fixed, key=lambda crop: crop.id)]

    def _by_hand(self, moving: Sequence[Crop], camera: str, at: datetime) -> Iterator[Crop]:
        """A crop lies there until its next move, or until another is moved into its place."""
        known, by_id = {crop.id for crop in self.crops}, {crop.id: crop for crop in moving}
        made = [m for m in self.moves if m.crop_id in known and (m.since is None or m.since <= at)]
        moved_on: set[str] = set()
        taken: list[Zone] = []
        for move in in_time_order(made)[::-1]:
            if move.camera == camera and not move.home:
                if move.crop_id in by_id.keys() - moved_on and not _is_taken(move.zone, taken):
                    yield replace(by_id[move.crop_id], zone=move.zone)
                if not move.zone:
                    return
                taken.append(move.zone)
            moved_on.add(move.crop_id)

    def _at_home(self, moving: Sequence[Crop], camera: str, at: datetime) -> Iterator[Crop]:
        """Until its first move a crop shares the view as the fixed one that it was."""
        last = {m.crop_id: m for m in in_time_order(self.moves) if m.since is None or m.since <= at}
        for crop in moving:
            if (move := last.get(crop.id)) and move.home and move.camera == camera:
                yield replace(crop, camera=camera, zone=move.zone)

    def _by_rules(self, moving: Sequence[Crop], camera: str, at: datetime) -> Iterator[Crop]:
        """Of two crops that fit equally, neither is taken."""
        for rule in rules_in_force(self.rules, camera, at):
            today = at.astimezone(ZoneInfo(rule.timezone)).date()
            ages = [
                (age_days, crop)
                for crop in moving
                if crop.sown_on and rule.variety.casefold() in ("", crop.variety.casefold())
                if 0 <= (age_days := (today - crop.sown_on).days) - rule.age_days < rule.days
            ]
            youngest = [crop for age, crop in ages if age == min(other for other, _ in ages)]
            if len(youngest) == 1:
                yield replace(youngest[0], zone=rule.zone, figures_only=True)


def in_time_order(moves: Iterable[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: (move.since.timestamp() if move.since else 0, move.id))


def rules_in_force(rules: Sequence[LineRule], camera: str, at: datetime) -> list[LineRule]:
    """The last one for each zone, and the one for the whole view after those."""
    begun = [
        rule
        for rule in sorted(rules, key=lambda rule: (rule.since or date.min, rule.id))
        if rule.camera == camera
        if (rule.since or date.min) <= at.astimezone(ZoneInfo(rule.timezone)).date()
    ]
    return sorted({str(rule.zone): rule for rule in begun}.values(), key=lambda r: not r.zone)


def _is_sown(crop: Crop, at: datetime) -> bool:
    return crop.sown_on is None or crop.sown_on <= (at + _SLACK).date()


def _is_taken(zone: Zone | None, taken: Sequence[Zone]) -> bool:
    return zone is not None and any(overlap(zone, other) > _SAME_PLACE for other in taken)


def _by_markers(
    moving: Sequence[Crop], markers: Sequence[Marker], size_px: tuple[int, int]
) -> Iterator[Crop]:
    """Each crop has the part of the view that is nearest to the middle of its markers.

    A marker that is used again names the older crop until that is harvested.
    """
    named = {
        crop.marker: crop for crop in sorted(moving, key=lambda c: c.sown_on or date.min)[::-1]
    }
    middles = {
        number: np.mean([place for other, *place in markers if other == number], axis=0)
        for number in sorted({number for number, *_ in markers} & named.keys())
    }
    for number, middle in middles.items():
        others = [each for other, each in middles.items() if other != number]
        zone = _nearest_part(middle, others, np.array(size_px)) if others else None
        if zone != []:
            yield replace(named[number], zone=zone, figures_only=True)


def _nearest_part(own: np.ndarray, others: Sequence[np.ndarray], size_px: np.ndarray) -> Zone:
    """A Voronoi cell, cut from the view one half-plane at a time."""
    corners = [np.array(corner, float) for corner in zones.WHOLE_VIEW]
    for other in others:
        normal, kept = (other - own) * size_px**2, []
        sides = [float((corner - (own + other) / 2) @ normal) for corner in corners]
        for index, (corner, side) in enumerate(zip(corners, sides, strict=True)):
            before, side_before = corners[index - 1], sides[index - 1]
            if side * side_before < 0:
                kept.append(before + (corner - before) * side_before / (side_before - side))
            if side <= 0:
                kept.append(corner)
        corners = kept
    return [(float(x), float(y)) for x, y in corners]
