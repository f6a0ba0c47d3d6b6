"""What other systems are told. A change here needs a migration in migrations/versions."""

from sqlalchemy import BigInteger, Column, ForeignKey, String, Table

from edge_app.store.tables import Json, metadata

# The broker, and each address that notifications go to.
channels = Table(
    "channels",
    metadata,
    Column("name", String(32), primary_key=True),
    Column("last_sequence", BigInteger, nullable=False),
)

# Messages that a channel has not acknowledged yet.
outbox = Table(
    "outbox",
    metadata,
    Column("channel", ForeignKey("channels.name", ondelete="CASCADE"), primary_key=True),
    Column("sequence", BigInteger, primary_key=True, autoincrement=False),
    Column("subject", String(48), nullable=False),
    Column("payload", Json, nullable=False),
)

# The last message about each subject that still stands, delivered or not.
announced = Table(
    "announced",
    metadata,
    Column("channel", ForeignKey("channels.name", ondelete="CASCADE"), primary_key=True),
    Column("subject", String(48), primary_key=True),
    Column("sequence", BigInteger, nullable=False),
    Column("payload", Json, nullable=False),
)
