"""A place on a bench: the crop entries that follow each other in it, and their details."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, cast

from edge_app.records.crop import Crop, CropDetails, CropEntry
from edge_app.records.days import EARLIEST

_WHERE = ("zone", "zone_drawn_at")
_INHERITED = (
    *_WHERE,
    *("name", "variety", "target_weight_g", "figures_only", "head_count", "trim_loss"),
)


@dataclass(frozen=True)
class Place:
    """A camera's view or a zone of it, with the crops that have followed each other there.

    `entries` are in time order. `inherited` holds what each takes from the one before.

    `heads` gives the first of the unbroken run of crops that each belongs to.

    `given_up` are the crops that were deleted while they stood here, and so leave their plants to
    another. One that had been moved away keeps its past, as a harvested one does.
    """

    entries: list[CropEntry]
    inherited: dict[str, CropDetails]
    heads: dict[str, str]
    given_up: set[str]

    @classmethod
    def of(cls, entries: Iterable[CropEntry], moved: Collection[str]) -> "Place":
        """Builds a place from its entries.

        A crop that was moved or withdrawn takes its details along.
        """
        ordered = sorted(_in_turn(entries), key=lambda entry: (entry.since or EARLIEST, entry.id))
        inherited, heads, passed = {}, {}, CropDetails()
        head: str | None = ordered[0].place_id
        for entry in ordered:
            inherited[entry.id] = passed if entry.inherited is None else entry.inherited
            heads[entry.id] = head or entry.id
            leaves = entry.id in moved or entry.withdrawn
            passed = only(inherited[entry.id] | entry.typed, _WHERE if leaves else _INHERITED)
            head = None if leaves else heads[entry.id]
        given_up = {entry.id for entry in ordered if entry.withdrawn and entry.id not in moved}
        return cls(ordered, inherited, heads, given_up)

    @property
    def id(self) -> str:
        return self.entries[0].place_id or self.entries[0].id

    def details_of(self, entry: CropEntry) -> CropDetails:
        return entry.defaults | self.inherited[entry.id] | entry.typed

    def details_at(self, moment: datetime) -> CropDetails | None:
        """Returns the details for a plant that comes then, or None if the place is not in use."""
        begun = (entry for entry in self.entries[::-1] if (entry.since or moment) <= moment)
        entry = next(begun, self.entries[0])
        details = self.details_of(entry)
        in_use = (entry.place_since or moment) <= moment and not self.closes_with(entry)
        return details if in_use else None

    def closes_with(self, entry: CropEntry) -> bool:
        """Says whether the place goes out of use with this entry.

        A zone goes with its crop when that is deleted. The whole view gets another crop.
        """
        return entry.id in self.given_up and bool(self.details_of(entry).get("zone"))

    def crop_of(self, entry: CropEntry, moves: bool) -> Crop:
        """Returns the crop as far as its entry tells. Only pictures tell when a fixed one ends."""
        details: dict[str, Any] = dict(self.details_of(entry))
        details.pop("zone_drawn_at", None)
        if moves:
            end = entry.harvest_marked_at
            details |= {"zone": None, "harvested_at": end, "ended_at": end}
        touched = entry.typed or self.inherited[entry.id].keys() - _WHERE
        return Crop(
            entry.id,
            None if moves else entry.camera,
            **details,
            automatic=not (moves or touched),
            place_id=None if self.heads[entry.id] == entry.id else self.heads[entry.id],
            harvest_marked_at=None if moves else entry.harvest_marked_at,
            harvested_on=entry.harvested_on,
            deleted_at=entry.deleted_at,
            moves=moves,
        )


def _in_turn(entries: Iterable[CropEntry]) -> Iterator[CropEntry]:
    """Yields the entries, with each waiting one dated no earlier than those made before it."""
    latest: datetime | None = None
    for entry in sorted(entries, key=lambda entry: entry.id):
        latest = max(filter(None, (latest, entry.since)), default=None)
        yield replace(entry, since=latest) if entry.waiting else entry


def places_of(entries: Iterable[CropEntry], moved: Collection[str]) -> list[Place]:
    """Groups crop entries into places, oldest first. A sowing without a place counts as one."""
    grouped: dict[str, list[CropEntry]] = {}
    for entry in entries:
        grouped.setdefault(entry.place_id or entry.id, []).append(entry)
    return [Place.of(grouped[name], moved) for name in sorted(grouped)]


def only(details: Mapping[str, Any], names: Collection[str]) -> CropDetails:
    return cast(CropDetails, {name: value for name, value in details.items() if name in names})
