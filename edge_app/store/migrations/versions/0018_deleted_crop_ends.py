"""Whether a crop's end is fixed only because the crop is deleted."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column(
        "crop_entries",
        sa.Column("kept_while_deleted", sa.Boolean, nullable=False, server_default=sa.false()),
    )
