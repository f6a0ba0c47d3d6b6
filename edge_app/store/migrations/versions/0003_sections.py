"""Trays of tomato sections, and their fruits."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "section_trays",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("captured_at", sa.DateTime(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("fingerprint", sa.String(64), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("has_depth", sa.Boolean(), nullable=False),
        sa.Column("intrinsics", sa.JSON()),
        sa.Column("given_mm_per_px", sa.Float()),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("depth_correction", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_section_trays"),
    )
    op.create_table(
        "section_fruits",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("tray_id", sa.String(32), nullable=False),
        sa.Column("captured_at", sa.DateTime(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("sample", sa.String(80), nullable=False),
        sa.Column("sample_key", sa.Text(), nullable=False),
        sa.Column("sample_order", sa.Text(), nullable=False),
        sa.Column("found_section", sa.String(12), nullable=False),
        sa.Column("placement", sa.JSON(), nullable=False),
        sa.Column("readings", sa.JSON(), nullable=False),
        sa.Column("stated_section", sa.String(12)),
        sa.Column("stated_locule_count", sa.Integer()),
        sa.PrimaryKeyConstraint("id", name="pk_section_fruits"),
        sa.ForeignKeyConstraint(
            ["tray_id"], ["section_trays.id"], name="fk_section_fruits_tray_id", ondelete="CASCADE"
        ),
    )
    for table, *columns in (
        ("section_trays", "fingerprint"),
        ("section_trays", "captured_at", "id"),
        ("section_fruits", "tray_id"),
        ("section_fruits", "sample_key"),
        ("section_fruits", "sample_order"),
        ("section_fruits", "captured_at", "id"),
    ):
        op.create_index("_".join(["ix", table, *columns]), table, columns)
