"""The order in which records were written. A change here needs a migration."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text, UniqueConstraint

from edge_app.store.columns import Id
from edge_app.store.tables import metadata

# Triggers keep each record's last write here, numbered from the counter that measurements use.
record_changes = Table(
    "record_changes",
    metadata,
    Column("change", Integer, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    # Its primary key, as a JSON array.
    Column("key", Text, nullable=False),
    UniqueConstraint("kind", "key"),
)

timelines = Table(
    "timelines",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Id, nullable=False),
    Column("forked_at", BigInteger, nullable=False),
    Column("resumed_at", BigInteger, nullable=False),
)
