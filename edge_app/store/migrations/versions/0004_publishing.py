"""Messages for other systems, and the place that a crop hands on to the next."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("crops", sa.Column("place_id", sa.String(32)))
    op.create_table(
        "channels",
        sa.Column("name", sa.String(32), nullable=False),
        sa.Column("last_sequence", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_channels"),
    )
    for table, key in (("outbox", "sequence"), ("announced", "subject")):
        op.create_table(
            table,
            sa.Column("channel", sa.String(32), nullable=False),
            sa.Column("sequence", sa.BigInteger(), nullable=False, autoincrement=False),
            sa.Column("subject", sa.String(48), nullable=False),
            sa.Column("payload", sa.JSON(), nullable=False),
            sa.PrimaryKeyConstraint("channel", key, name=f"pk_{table}"),
            sa.ForeignKeyConstraint(
                ["channel"], ["channels.name"], name=f"fk_{table}_channel", ondelete="CASCADE"
            ),
        )
