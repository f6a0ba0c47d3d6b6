"""One feed of every kind of record, and the timelines that tell its followers of a restore."""

import sqlalchemy as sa
from alembic import op

from edge_app.store.migrations.triggers import add_to_feed

revision = "0009"
down_revision = "0008"

_KEYED_BY_ID = "crops plants captures notes weighings alerts moves line_rules orders cuts scores"


def upgrade() -> None:
    op.create_table(
        "record_changes",
        sa.Column("change", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.UniqueConstraint("kind", "key", name="uq_record_changes_kind_key"),
    )
    op.create_table(
        "timelines",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("forked_at", sa.BigInteger, nullable=False),
        sa.Column("resumed_at", sa.BigInteger, nullable=False),
    )
    add_to_feed("cameras", "name")
    for table in (*_KEYED_BY_ID.split(), "climate_uploads"):
        add_to_feed(table, "id")
    add_to_feed("crop_readings", "capture_id", "crop_id")
    add_to_feed("crop_summaries", "crop_id")
    add_to_feed("forecasts", "crop_id", "made_at")
    add_to_feed("restatements", "camera")
    add_to_feed("climate_days", "day")
    add_to_feed("climate_samples", "at", "upload_id")
