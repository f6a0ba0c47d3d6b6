"""Trials' layouts and ground truth, colour traits, and an index that holds a plant's history."""

import sqlalchemy as sa
from alembic import op

from edge_app.store.migrations.triggers import add_to_feed

revision = "0010"
down_revision = "0009"

_TRAITS = ("fresh_weight_g", "dry_weight_g", "height_cm", "diameter_cm", "leaf_area_cm2")
_COLOUR = ("lab_l", "lab_a", "lab_b", "green_share", "yellow_share", "red_share")
_HISTORY = [
    *("plant_id", "captured_at", "id", "capture_id", "camera", "simulated", "crop_id", "model"),
    *("revision", "centre_x_px", "centre_y_px", *_TRAITS, *(f"raw_{name}" for name in _TRAITS)),
    *("projected_area_cm2", "variety", "closest_variety", "variety_confidence", "flags"),
    *("intervals", *_COLOUR),
]


def upgrade() -> None:
    for table in ("measurements", "withdrawn_measurements", "earlier_measurements"):
        for name in _COLOUR:
            op.add_column(table, sa.Column(name, sa.Float))
    op.drop_index("ix_measurements_plant_id_captured_at_id", "measurements")
    op.create_index("ix_measurements_history", "measurements", _HISTORY)

    op.add_column("crops", sa.Column("trial_id", sa.String(32)))
    op.create_table(
        "layout_entries",
        *_entered(),
        sa.Column("plant_id", sa.String(32), nullable=False, index=True),
        sa.Column("cells", sa.JSON, nullable=False),
    )
    op.create_table(
        "hand_measurements",
        *_entered(),
        sa.Column("plant_id", sa.String(32), index=True),
        *(sa.Column(name, sa.String(32), nullable=False) for name in ("crop_id", "measurement_id")),
        sa.Column("measured_on", sa.Date, nullable=False),
        sa.Column("trait", sa.Text, nullable=False),
        sa.Column("value", sa.Float, nullable=False),
    )
    for table in ("layout_entries", "hand_measurements"):
        add_to_feed(table, "id")


def _entered() -> list[sa.Column[str]]:
    return [
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("upload_id", sa.String(32)),
        sa.Column("upload_name", sa.Text),
    ]
