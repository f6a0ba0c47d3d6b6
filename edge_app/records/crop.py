"""A planting, the notes on its time line, and its figures in each capture."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from typing_extensions import TypedDict

from edge_app.records.enums import StrEnum

Zone = Sequence[Sequence[float]]

DEFAULT_TARGET_G = 250.0


class CropDetails(TypedDict, total=False):
    """What a person can type about a crop. `Crop` says what each means."""

    name: str
    variety: str
    sown_on: date | None
    planted_on: date | None
    target_weight_g: float
    zone: Zone | None
    # The time of the picture that the zone was drawn on.
    zone_drawn_at: datetime | None
    figures_only: bool
    head_count: int | None
    trim_loss: float
    marker: int | None
    trial_id: str | None


@dataclass(frozen=True)
class CropEntry:
    """A crop's identifier, and all that has been said of it. No figure of the station's is here.

    Entries that share a `place_id` follow each other under one camera. A sowing that moves has no
    place. An entry stands for the planting that was in its place at `since`. While it is
    `waiting` for plants, that is only when the crop before it ended.
    """

    id: str
    camera: str | None = None
    place_id: str | None = None
    # Plants that came before this are not of this place.
    place_since: datetime | None = None
    since: datetime | None = None
    waiting: bool = True
    # Details count in this order, the last most. `inherited` is None while it follows the crop
    # before it, and is fixed when that one is changed.
    defaults: CropDetails = field(default_factory=CropDetails)
    inherited: CropDetails | None = None
    typed: CropDetails = field(default_factory=CropDetails)
    # The grower's word that it was cut: the last picture by then, and the day if it was typed.
    harvest_marked_at: datetime | None = None
    harvested_on: date | None = None
    # The grower's word that it still stood then, whatever the station made of the pictures.
    standing_at: datetime | None = None
    deleted_at: datetime | None = None
    # Its end is not worked out again while it is deleted, or if an earlier release ended it.
    kept_harvested_at: datetime | None = None
    kept_ended_at: datetime | None = None
    kept_while_deleted: bool = False
    # The last crop that was moved away before it. Without that move, the two may be one.
    left_by: str | None = None

    @property
    def withdrawn(self) -> bool:
        """Whether the crop was deleted before its harvest or end."""
        return bool(self.deleted_at and not (self.kept_ended_at or self.harvest_marked_at))


@dataclass(frozen=True)
class Crop:
    """A planting, as worked out from its entry and the pictures.

    It has the plants that came to its place from `started_at` until `ended_at`; None is no bound.
    """

    id: str
    # None for one that `moves`, and until the first frame for one that was set up before it.
    camera: str | None
    name: str
    variety: str = ""
    planted_on: date | None = None
    target_weight_g: float = DEFAULT_TARGET_G
    # Corners as shares of the picture's width and height; None for the whole view.
    zone: Zone | None = None
    figures_only: bool = False
    head_count: int | None = None
    trim_loss: float = 0.0
    # True while the grower has typed nothing about it, or about the crop that it follows.
    automatic: bool = True
    started_at: datetime | None = None
    ended_at: datetime | None = None
    harvested_at: datetime | None = None
    calibrations: dict[str, Any] = field(default_factory=dict)
    # The first of the crops that have followed each other in this place; None in that one.
    place_id: str | None = None
    harvest_marked_at: datetime | None = None
    harvested_on: date | None = None
    deleted_at: datetime | None = None
    sown_on: date | None = None
    # Moves, line rules or its marker say where it lies.
    moves: bool = False
    marker: int | None = None
    # The same in crops that are compared as one trial.
    trial_id: str | None = None
    # Set while the harvest before it is taken back. That crop then has its plants and notes.
    merged_into: str | None = None

    @property
    def place(self) -> str:
        """An identifier that outlasts replanting."""
        return self.place_id or self.id


@dataclass(frozen=True)
class Stay:
    """A crop under one camera. Where rafts pass by, it has figures but `follows_plants` is false.

    A stay in the crop's own place has that `place_id`, and lasts from `since` up to `until`.
    """

    crop_id: str
    camera: str
    zone: Zone | None
    follows_plants: bool
    place_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def lasts_at(self, moment: datetime) -> bool:
        return (self.since or moment) <= moment and (self.until is None or moment < self.until)


class NoteKind(StrEnum):
    """A NOTE is the grower's own, and the others are what the station noticed."""

    NOTE = "note"
    THINNED = "thinned"
    RESPACED = "respaced"
    HARVESTED = "harvested"
    REPLANTED = "replanted"


@dataclass(frozen=True)
class Note:
    id: str
    crop_id: str
    at: datetime
    kind: NoteKind
    text: str


@dataclass(frozen=True)
class CropFigures:
    """A crop in one capture. Means are over whole plants; `measured` of them had a weight.

    `light_g` and `heavy_g` enclose the middle 80% of the heads. `plant_share` is the usual
    plant's share of the picture, a size that needs neither depth nor a scale.
    """

    seen: int = 0
    cut_by_frame: int = 0
    measured: int = 0
    fresh_weight_g: float | None = None
    light_g: float | None = None
    heavy_g: float | None = None
    raw_weight_g: float | None = None
    projected_area_cm2: float | None = None
    height_cm: float | None = None
    diameter_cm: float | None = None
    plant_share: float | None = None
    canopy_cover: float = 0.0
    plants_per_m2: float | None = None


@dataclass(frozen=True, kw_only=True)
class Reading(CropFigures):
    """Curves are drawn from these, so that a page never reads a season's measurements."""

    capture_id: str
    crop_id: str
    captured_at: datetime
