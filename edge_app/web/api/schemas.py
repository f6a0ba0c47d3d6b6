"""What the API answers: each shape's schema, and how a row becomes one."""

from collections.abc import Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import JSON, Dialect, Row, Text, TypeDecorator, cast

from edge_app.records.frame_result import TRAITS
from edge_app.store import captures, tables
from edge_app.store.captures import Failure, Origin

PictureKind = Literal["colour", "overlay", "depth", "completed-depth", "colour.png", "depth.png"]


class FieldProblem(BaseModel):
    loc: list[str | int]
    msg: str
    hint: str = Field(description="The same in plain words.")
    type: str


class Problem(BaseModel):
    detail: str | list[FieldProblem] = Field(description="The cause, or one for each bad field.")


class Traits(BaseModel):
    """Null where a trait could not be measured; a flag says why."""

    model_config = ConfigDict(extra="forbid")

    fresh_weight_g: float | None
    dry_weight_g: float | None
    height_cm: float | None
    diameter_cm: float | None
    leaf_area_cm2: float | None


class Measurement(Traits):
    id: str
    plant_id: str | None
    capture_id: str
    crop_id: str | None
    captured_at: datetime
    camera: str
    simulated: bool
    model: str
    revision: int = Field(description="1, until calibration or reprocessing changes it.")
    centre_px: tuple[int, int]
    projected_area_cm2: float | None
    variety: str | None = Field(description="Null unless it looks like one that the model knows.")
    closest_variety: str | None
    variety_confidence: float | None
    flags: list[str]
    intervals: dict[str, tuple[float, float]] = Field(description="90% intervals, by trait.")
    raw: Traits = Field(description="The model's values, before calibration.")


class OutlinedMeasurement(Measurement):
    outline_px: list[tuple[int, int]]


class Change(Measurement):
    change: int = Field(description="Its place in the order of writing.")
    withdrawn: bool = Field(description="Its capture is excluded or deleted, or a model missed it.")


class Plant(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    camera: str
    crop_id: str | None
    number: int | None
    first_seen_at: datetime
    last_seen_at: datetime
    closed_at: datetime | None
    closed_reason: str | None
    latest: Measurement | None


class Capture(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    camera: str
    captured_at: datetime
    origin: Origin
    import_id: str | None
    status: Literal["measured", "failed"]
    failure: Failure | None
    cause: str | None
    warning: str | None
    source: str | None
    simulated: bool
    width: int | None
    height: int | None
    model: str | None
    plant_count: int | None
    canopy_cover: float | None
    mm_per_px: float | None
    bench: dict[str, Any] | None = Field(description="As seen in this frame; null when hidden.")
    stage_seconds: dict[str, float] | None
    pictures_pruned_at: datetime | None
    pictures: dict[PictureKind, str] = Field(description="Addresses. Empty once pruned.")


class WholeCapture(Capture):
    intrinsics: dict[str, Any] | None
    prior: dict[str, Any] | None = Field(description="What the station knew when it measured.")
    measurements: list[OutlinedMeasurement]


class _StoredJson(TypeDecorator[orjson.Fragment]):
    """Goes into an answer unparsed, which saves a third of a long history's time."""

    impl = Text
    cache_ok = True

    def process_result_value(self, value: str | None, dialect: Dialect) -> orjson.Fragment:
        return orjson.Fragment(value or "null")


_PLAIN = [name for name in Measurement.model_fields if name not in ("centre_px", "raw")]
_CAPTURE_COLUMNS = [name for name in Capture.model_fields if name != "pictures"]
_CENTRE = ["centre_x_px", "centre_y_px"]
_RAW = [f"raw_{trait}" for trait in TRAITS]

# Just what `measurements_json` needs.
MEASUREMENT_COLUMNS = [
    cast(column, _StoredJson) if isinstance(column.type, JSON) else column
    for column in tables.measurements.c[(*_PLAIN, *_CENTRE, *_RAW)]
]


def measurements_json(rows: Sequence[Row[Any]], *more: str) -> list[dict[str, Any]]:
    if not rows:
        return []
    names, place_of = [*_PLAIN, *more], rows[0]._fields.index
    plain, centre, raw = (itemgetter(*map(place_of, group)) for group in (names, _CENTRE, _RAW))
    return [
        dict(
            zip(names, plain(row), strict=True),
            centre_px=centre(row),
            raw=dict(zip(TRAITS, raw(row), strict=True)),
        )
        for row in map(tuple, rows)
    ]


def changes_json(rows: Sequence[Row[Any]]) -> list[dict[str, Any]]:
    return measurements_json(rows, "change", "withdrawn")


def plant_json(row: Row[Any], latest: dict[str, Any] | None) -> dict[str, Any]:
    shape = {name: getattr(row, name) for name in Plant.model_fields if name != "latest"}
    return shape | {"latest": latest}


def capture_json(row: Row[Any], *more: str) -> dict[str, Any]:
    values = row._mapping
    shape = {name: values[name] for name in (*_CAPTURE_COLUMNS, *more)}
    address = f"/api/v1/captures/{row.id}/pictures"
    return shape | {"pictures": {kind: f"{address}/{kind}" for kind in picture_kinds(row)}}


def picture_kinds(row: Row[Any]) -> list[PictureKind]:
    if not captures.has_pictures(row):
        return []
    of_depth: list[PictureKind] = ["depth", "completed-depth", "depth.png"]
    return ["colour", "overlay", "colour.png", *(of_depth if row.has_depth else [])]
