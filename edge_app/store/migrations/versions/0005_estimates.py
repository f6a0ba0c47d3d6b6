"""What other models make of a weighed head."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    column = sa.Column("other_models_g", sa.JSON(), nullable=False, server_default="{}")
    op.add_column("weighings", column)
