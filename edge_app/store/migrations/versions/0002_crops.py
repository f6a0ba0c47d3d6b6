"""Crops, their readings and notes, weighed heads and alerts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_MEANS = (
    "fresh_weight_g",
    "light_g",
    "heavy_g",
    "raw_weight_g",
    "projected_area_cm2",
    "height_cm",
    "diameter_cm",
    "plant_share",
    "canopy_cover",
    "plants_per_m2",
)


def _id(name: str = "id") -> sa.Column:
    return sa.Column(name, sa.String(32), nullable=False)


def _of_crop(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["crop_id"], ["crops.id"], name=f"fk_{table}_crop_id", ondelete="CASCADE"
    )


def upgrade() -> None:
    op.create_table(
        "crops",
        _id(),
        sa.Column("camera", sa.String(40)),
        sa.Column("name", sa.String(80), nullable=False),
        sa.Column("variety", sa.String(80), nullable=False),
        sa.Column("planted_on", sa.Date()),
        sa.Column("target_weight_g", sa.Float(), nullable=False),
        sa.Column("zone", sa.JSON()),
        sa.Column("figures_only", sa.Boolean(), nullable=False),
        sa.Column("head_count", sa.Integer()),
        sa.Column("trim_loss", sa.Float(), nullable=False),
        sa.Column("automatic", sa.Boolean(), nullable=False),
        sa.Column("started_at", sa.DateTime()),
        sa.Column("ended_at", sa.DateTime()),
        sa.Column("harvested_at", sa.DateTime()),
        sa.Column("calibrations", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_crops"),
    )
    op.create_index("ix_crops_camera", "crops", ["camera"])
    op.create_table(
        "crop_readings",
        _id("capture_id"),
        _id("crop_id"),
        sa.Column("captured_at", sa.DateTime(), nullable=False),
        sa.Column("seen", sa.Integer(), nullable=False),
        sa.Column("cut_by_frame", sa.Integer(), nullable=False),
        sa.Column("measured", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Float()) for name in _MEANS),
        sa.PrimaryKeyConstraint("capture_id", "crop_id", name="pk_crop_readings"),
        sa.ForeignKeyConstraint(
            ["capture_id"], ["captures.id"], name="fk_crop_readings_capture_id"
        ),
        _of_crop("crop_readings"),
    )
    op.create_index(
        "ix_crop_readings_crop_id_captured_at", "crop_readings", ["crop_id", "captured_at"]
    )
    op.create_table(
        "restatements",
        sa.Column("camera", sa.String(40), nullable=False),
        sa.Column("since", sa.DateTime()),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("camera", name="pk_restatements"),
    )
    op.create_table(
        "notes",
        _id(),
        _id("crop_id"),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("kind", sa.String(24), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_notes"),
        _of_crop("notes"),
    )
    op.create_index("ix_notes_crop_id", "notes", ["crop_id"])
    op.create_table(
        "weighings",
        _id(),
        _id("measurement_id"),
        sa.Column("weight_g", sa.Float(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("raw_weight_g", sa.Float()),
        sa.Column("projected_area_cm2", sa.Float()),
        sa.PrimaryKeyConstraint("id", name="pk_weighings"),
        sa.UniqueConstraint("measurement_id", name="uq_weighings_measurement_id"),
    )
    op.create_table(
        "alerts",
        _id(),
        sa.Column("kind", sa.String(24), nullable=False),
        sa.Column("camera", sa.String(40)),
        sa.Column("crop_id", sa.String(32)),
        sa.Column("plant_id", sa.String(32)),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.DateTime(), nullable=False),
        sa.Column("closed_at", sa.DateTime()),
        sa.Column("dismissed_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name="pk_alerts"),
    )
    op.create_index("ix_alerts_closed_at", "alerts", ["closed_at"])
    op.create_index("ix_alerts_opened_at_id", "alerts", ["opened_at", "id"])
