"""A planting, the notes on its time line, and its figures in each capture."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from edge_app.records.enums import StrEnum

Zone = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Crop:
    """It owns what was captured from `started_at` until `ended_at`; None is no bound."""

    id: str
    # None for one that `moves`, and until the first frame for one that was set up before it.
    camera: str | None
    name: str
    variety: str
    planted_on: date | None
    target_weight_g: float
    # Corners as shares of the picture's width and height; None for the whole view.
    zone: Zone | None
    figures_only: bool
    head_count: int | None
    trim_loss: float
    # True while it is as the station made it, and the grower has not touched it.
    automatic: bool
    started_at: datetime | None
    ended_at: datetime | None
    harvested_at: datetime | None
    calibrations: dict[str, Any]
    # The first of the crops that have followed each other in this place; None in that one.
    place_id: str | None
    # The grower's word that it was harvested: the last picture by then, and the day if typed.
    harvest_marked_at: datetime | None
    harvested_on: date | None
    # The grower's word that it still stood then, against a harvest that the station had noticed.
    standing_at: datetime | None
    deleted_at: datetime | None
    sown_on: date | None
    # It has no place of its own: moves, line rules and its marker say where it lies.
    moves: bool
    marker: int | None
    # The same in crops that are compared as one trial.
    trial_id: str | None

    @property
    def place(self) -> str:
        """An identifier that outlasts replanting."""
        return self.place_id or self.id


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
