"""The station's hardware, each camera's schedule, and the times of an unsynchronised clock."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("station", sa.Column("hardware_ids", sa.JSON()))
    op.add_column("cameras", sa.Column("schedule", sa.Text()))
    op.add_column("cameras", sa.Column("schedule_since", sa.DateTime()))
    op.add_column("captures", sa.Column("boot_id", sa.String(36)))
    op.add_column("captures", sa.Column("uptime_s", sa.Float()))
    op.create_index("ix_captures_boot_id", "captures", ["boot_id"])
