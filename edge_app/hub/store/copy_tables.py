"""The copies of the stations' tables: the same names and columns, and each row's `station`.

They are derived from the station's own, so they cannot drift from them.
"""

from itertools import takewhile
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    inspect,
)
from sqlalchemy.types import TypeEngine

from edge_app.hub.records import HOUSE
from edge_app.store.feed import KINDS

metadata = MetaData()

# By bytes, as SQLite sorts, and without a length, which SQLite does not enforce.
_TEXT = Text().with_variant(Text(collation="C"), "postgresql")
# These are listed across the house, in the order of this column.
_LISTED_BY = {"captures": "captured_at", "measurements": "captured_at", "plants": "first_seen_at"}


def _type_of(column: Column[Any]) -> TypeEngine[Any]:
    if isinstance(column.type, String):
        return _TEXT
    return BigInteger() if isinstance(column.type, Integer) else column.type


def _copy_of(table: Table) -> Table:
    """Without foreign keys, since records arrive in the order of their last writes."""
    copy = Table(
        table.name,
        metadata,
        Column(
            "station", Integer, primary_key=True, autoincrement=False, server_default=str(HOUSE)
        ),
        *(Column(each.name, _type_of(each), primary_key=each.primary_key) for each in table.c),
        Column("generation", Integer),
    )
    # An index is half the size without the identifier that only breaks ties, and all after it.
    indexed = [
        ("station", *(takewhile("id".__ne__, index.columns.keys()))) for index in table.indexes
    ]
    for names in {*indexed, *([(_LISTED_BY[table.name],)] if table.name in _LISTED_BY else [])}:
        Index(f"ix_{table.name}_{'_'.join(names)}", *copy.c[names])
    return copy


COPIES = {kind: _copy_of(table) for kind, table in KINDS.items()}


def add_missing(connection: Connection) -> None:
    """The tables, columns and indexes that stations have gained."""
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    metadata.create_all(connection)
    operations, stored = Operations(MigrationContext.configure(connection)), inspect(connection)
    for table in COPIES.values():
        known = {column["name"] for column in stored.get_columns(table.name)}
        for column in table.c:
            if column.name not in known:
                operations.add_column(table.name, Column(column.name, column.type))
        for index in table.indexes:
            index.create(connection, checkfirst=True)
