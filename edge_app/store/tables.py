"""The station's tables; `records` says what the columns mean. A change needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    text,
)

from edge_app.records.capture import Failure, Origin, Status
from edge_app.records.frame_result import COLOUR_TRAITS, TRAITS
from edge_app.records.plant import ClosedReason
from edge_app.store.columns import Choice, Id, Polygon, UtcTime

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
Json = JSON(none_as_null=True)

# One row.
station = Table(
    "station",
    metadata,
    Column("id", Id, primary_key=True),
    Column("password_hash", Text),
    Column("last_change", BigInteger, nullable=False),
    Column("hardware_ids", Json),
)

cameras = Table(
    "cameras",
    metadata,
    Column("name", String(40), primary_key=True),
    Column("typed_distance_m", Float),
    Column("due_at", UtcTime),
    Column("schedule", Text),
    Column("schedule_since", UtcTime),
)

captures = Table(
    "captures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("camera", ForeignKey("cameras.name"), nullable=False),
    Column("captured_at", UtcTime, nullable=False),
    Column("origin", Choice(Origin, 16), nullable=False),
    Column("status", Choice(Status, 16), nullable=False),
    Column("failure", Choice(Failure, 24)),
    Column("cause", Text),
    Column("warning", Text),
    Column("import_id", Id, index=True),
    Column("boot_id", String(36), index=True),
    Column("uptime_s", Float),
    Column("source", Text),
    Column("simulated", Boolean, nullable=False, default=False),
    Column("standalone", Boolean, nullable=False, default=False),
    Column("fingerprint", String(64), index=True),
    Column("width", Integer),
    Column("height", Integer),
    Column("intrinsics", Json),
    Column("given_mm_per_px", Float),
    Column("given_distance_m", Float),
    Column("markers", Json),
    Column("has_depth", Boolean, nullable=False, default=False),
    Column("picture_bytes", Integer, nullable=False, default=0),
    Column("pictures_pruned_at", UtcTime),
    Column("keep_pictures", Boolean, nullable=False, default=False),
    Column("model", Text),
    Column("prior", Json),
    Column("bench", Json),
    Column("scene", Json),
    Column("mm_per_px", Float),
    Column("canopy_cover", Float),
    Column("shift_px", Float),
    Column("plant_count", Integer),
    Column("stage_seconds", Json),
    Column("own_exclusion", Text),
    Column("import_exclusion", Text),
    Column("same_plants", Boolean),
    Column("doubtful", Boolean, nullable=False, server_default="0"),
    Index(None, "captured_at", "id"),
    Index(None, "camera", "captured_at"),
    Index(None, "status", "captured_at"),
    Index("ix_captures_without_depth", "camera", "captured_at", sqlite_where=text("has_depth = 0")),
    Index(
        "ix_captures_with_pictures",
        "pictures_pruned_at",
        "picture_bytes",
        sqlite_where=text("picture_bytes > 0"),
        postgresql_where=text("picture_bytes > 0"),
    ),
)

plants = Table(
    "plants",
    metadata,
    Column("id", Id, primary_key=True),
    Column("camera", ForeignKey("cameras.name"), nullable=False),
    Column("crop_id", Id),
    Column("number", Integer),
    Column("first_seen_at", UtcTime, nullable=False),
    Column("last_seen_at", UtcTime, nullable=False),
    Column("closed_at", UtcTime),
    Column("closed_reason", Choice(ClosedReason, 24)),
    Column("hidden", Boolean, nullable=False, server_default="0"),
    Column("joined_to", Id),
    *(Column(name, Float, nullable=False, server_default="0") for name in ("x_share", "y_share")),
    Column("deleted", Boolean, nullable=False, server_default="0"),
    Column("added_by", Id),
    Index(None, "first_seen_at", "id"),
    Index(None, "crop_id", "first_seen_at", "id"),
    Index(None, "camera", "last_seen_at"),
)


def _measured_values() -> list[Column[Any]]:
    return [
        Column("capture_id", ForeignKey("captures.id"), nullable=False),
        Column("captured_at", UtcTime, nullable=False),
        Column("camera", String(40), nullable=False),
        Column("simulated", Boolean, nullable=False),
        Column("plant_id", Id),
        Column("crop_id", Id),
        Column("model", Text, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("centre_x_px", Integer, nullable=False),
        Column("centre_y_px", Integer, nullable=False),
        Column("area_px", Integer, nullable=False),
        *(Column(trait, Float) for trait in TRAITS),
        *(Column(f"raw_{trait}", Float) for trait in TRAITS),
        Column("projected_area_cm2", Float),
        Column("variety", Text),
        Column("closest_variety", Text),
        Column("variety_confidence", Float),
        Column("flags", Json, nullable=False),
        Column("intervals", Json, nullable=False),
        Column("raw_intervals", Json, nullable=False),
        *(Column(trait, Float) for trait in COLOUR_TRAITS),
    ]


# Current values. `change` numbers every write to a measurement, in the order of writing.
measurements = Table(
    "measurements",
    metadata,
    Column("id", Id, primary_key=True),
    Column("change", BigInteger, nullable=False, unique=True),
    *_measured_values(),
    Column("outline_px", Polygon, nullable=False),
    Index(None, "capture_id"),
    Index(None, "captured_at", "id"),
    Index(None, "plant_id", "captured_at", "id"),
    Index(None, "crop_id", "captured_at", "id"),
)

# Those that are not listed now. The `waiting` ones are their capture's present detections: new,
# excluded or no plant. A later model has missed the others.
withdrawn_measurements = Table(
    "withdrawn_measurements",
    metadata,
    Column("id", Id, primary_key=True),
    *_measured_values(),
    Column("outline_px", Polygon, nullable=False),
    Column("waiting", Boolean, nullable=False),
    Index(None, "capture_id"),
    Index(None, "plant_id"),
)

# Values that a model run replaced, and the last word on those that were withdrawn.
earlier_measurements = Table(
    "earlier_measurements",
    metadata,
    Column("change", BigInteger, primary_key=True, autoincrement=False),
    Column("id", Id, nullable=False, index=True),
    *_measured_values(),
    Column("withdrawn", Boolean, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", String(80), nullable=False),
    Column("read_only", Boolean, nullable=False),
    Column("digest", String(64), nullable=False, unique=True),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", String(64), primary_key=True),
    Column("expires_at", UtcTime, nullable=False),
)
