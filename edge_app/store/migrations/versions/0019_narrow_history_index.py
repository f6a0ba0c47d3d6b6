"""A plant's index holds only its keys, so that a new calibration does not rewrite it."""

from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.drop_index("ix_measurements_history", "measurements")
    keys = ["plant_id", "captured_at", "id"]
    op.create_index("ix_measurements_plant_id_captured_at_id", "measurements", keys)
