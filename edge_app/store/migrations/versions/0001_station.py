"""Captures, plants, measurements and credentials."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _measured_values() -> list[sa.Column]:
    return [
        sa.Column("capture_id", sa.String(32), nullable=False),
        sa.Column("captured_at", sa.DateTime(), nullable=False),
        sa.Column("camera", sa.String(40), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("plant_id", sa.String(32)),
        sa.Column("crop_id", sa.String(32)),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("centre_x_px", sa.Integer(), nullable=False),
        sa.Column("centre_y_px", sa.Integer(), nullable=False),
        sa.Column("area_px", sa.Integer(), nullable=False),
        sa.Column("fresh_weight_g", sa.Float()),
        sa.Column("dry_weight_g", sa.Float()),
        sa.Column("height_cm", sa.Float()),
        sa.Column("diameter_cm", sa.Float()),
        sa.Column("leaf_area_cm2", sa.Float()),
        sa.Column("raw_fresh_weight_g", sa.Float()),
        sa.Column("raw_dry_weight_g", sa.Float()),
        sa.Column("raw_height_cm", sa.Float()),
        sa.Column("raw_diameter_cm", sa.Float()),
        sa.Column("raw_leaf_area_cm2", sa.Float()),
        sa.Column("projected_area_cm2", sa.Float()),
        sa.Column("variety", sa.Text()),
        sa.Column("closest_variety", sa.Text()),
        sa.Column("variety_confidence", sa.Float()),
        sa.Column("flags", sa.JSON(), nullable=False),
        sa.Column("intervals", sa.JSON(), nullable=False),
        sa.Column("raw_intervals", sa.JSON(), nullable=False),
    ]


def upgrade() -> None:
    op.create_table(
        "cameras",
        sa.Column("name", sa.String(40), nullable=False),
        sa.Column("typed_distance_m", sa.Float()),
        sa.Column("due_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("name", name="pk_cameras"),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_sessions"),
    )
    station = op.create_table(
        "station",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.Column("last_change", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_station"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("name", sa.String(80), nullable=False),
        sa.Column("read_only", sa.Boolean(), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revoked_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
    )
    op.create_table(
        "captures",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("camera", sa.String(40), nullable=False),
        sa.Column("captured_at", sa.DateTime(), nullable=False),
        sa.Column("origin", sa.String(16), nullable=False),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("failure", sa.String(24)),
        sa.Column("cause", sa.Text()),
        sa.Column("warning", sa.Text()),
        sa.Column("source", sa.Text()),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("standalone", sa.Boolean(), nullable=False),
        sa.Column("fingerprint", sa.String(64)),
        sa.Column("width", sa.Integer()),
        sa.Column("height", sa.Integer()),
        sa.Column("intrinsics", sa.JSON()),
        sa.Column("given_mm_per_px", sa.Float()),
        sa.Column("given_distance_m", sa.Float()),
        sa.Column("has_depth", sa.Boolean(), nullable=False),
        sa.Column("picture_bytes", sa.Integer(), nullable=False),
        sa.Column("pictures_pruned_at", sa.DateTime()),
        sa.Column("keep_pictures", sa.Boolean(), nullable=False),
        sa.Column("model", sa.Text()),
        sa.Column("prior", sa.JSON()),
        sa.Column("bench", sa.JSON()),
        sa.Column("scene", sa.JSON()),
        sa.Column("mm_per_px", sa.Float()),
        sa.Column("canopy_cover", sa.Float()),
        sa.Column("shift_px", sa.Float()),
        sa.Column("plant_count", sa.Integer()),
        sa.Column("stage_seconds", sa.JSON()),
        sa.ForeignKeyConstraint(["camera"], ["cameras.name"], name="fk_captures_camera"),
        sa.PrimaryKeyConstraint("id", name="pk_captures"),
    )
    op.create_index("ix_captures_camera_captured_at", "captures", ["camera", "captured_at"])
    op.create_index("ix_captures_captured_at_id", "captures", ["captured_at", "id"])
    op.create_index("ix_captures_fingerprint", "captures", ["fingerprint"])
    op.create_index("ix_captures_status_captured_at", "captures", ["status", "captured_at"])
    op.create_index(
        "ix_captures_with_pictures",
        "captures",
        ["pictures_pruned_at", "picture_bytes"],
        sqlite_where=sa.text("picture_bytes > 0"),
        postgresql_where=sa.text("picture_bytes > 0"),
    )
    op.create_table(
        "plants",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("camera", sa.String(40), nullable=False),
        sa.Column("crop_id", sa.String(32)),
        sa.Column("number", sa.Integer()),
        sa.Column("first_seen_at", sa.DateTime(), nullable=False),
        sa.Column("last_seen_at", sa.DateTime(), nullable=False),
        sa.Column("closed_at", sa.DateTime()),
        sa.Column("closed_reason", sa.String(24)),
        sa.Column("memory", sa.JSON()),
        sa.ForeignKeyConstraint(["camera"], ["cameras.name"], name="fk_plants_camera"),
        sa.PrimaryKeyConstraint("id", name="pk_plants"),
    )
    op.create_index("ix_plants_camera_closed_at", "plants", ["camera", "closed_at"])
    op.create_index(
        "ix_plants_crop_id_first_seen_at_id", "plants", ["crop_id", "first_seen_at", "id"]
    )
    op.create_index("ix_plants_first_seen_at_id", "plants", ["first_seen_at", "id"])
    op.create_table(
        "earlier_measurements",
        sa.Column("change", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("id", sa.String(32), nullable=False),
        *_measured_values(),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["capture_id"], ["captures.id"], name="fk_earlier_measurements_capture_id"
        ),
        sa.PrimaryKeyConstraint("change", name="pk_earlier_measurements"),
    )
    op.create_index("ix_earlier_measurements_id", "earlier_measurements", ["id"])
    op.create_table(
        "measurements",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("change", sa.BigInteger(), nullable=False),
        *_measured_values(),
        sa.Column("outline_px", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["capture_id"], ["captures.id"], name="fk_measurements_capture_id"),
        sa.PrimaryKeyConstraint("id", name="pk_measurements"),
        sa.UniqueConstraint("change", name="uq_measurements_change"),
    )
    op.create_index("ix_measurements_capture_id", "measurements", ["capture_id"])
    op.create_index("ix_measurements_captured_at_id", "measurements", ["captured_at", "id"])
    op.create_index(
        "ix_measurements_crop_id_captured_at_id", "measurements", ["crop_id", "captured_at", "id"]
    )
    op.create_index(
        "ix_measurements_plant_id_captured_at_id", "measurements", ["plant_id", "captured_at", "id"]
    )
    op.bulk_insert(station, [{"id": secrets.token_hex(16), "last_change": 0}])
