"""Opens the hub's database, and brings it to this release's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect, select, update

from edge_app.hub.records import HOUSE
from edge_app.hub.store import copies, copy_tables, tables
from edge_app.hub.store.postgres import Postgres
from edge_app.store import migrations
from edge_app.store.database import Database
from edge_app.store.errors import NewerDatabaseError, StoreError
from edge_app.store.folder import Store

DATABASE_NAME = "hub.db"
_FOLDER = Path(__file__).parent


class Sqlite(Database):
    restore_command = "rosette hub restore"


HubDatabase = Sqlite | Postgres


class CopyStore(Store):
    """One station's copy, as much of a store as reading takes. It has no files."""

    def __init__(self, database: HubDatabase, station: int) -> None:
        @contextmanager
        def read() -> Iterator[Connection]:
            with database.read() as connection:
                copies.narrow(connection, station)
                yield connection

        @contextmanager
        def write() -> Iterator[Connection]:
            if station != HOUSE:
                raise StoreError("only its station can change a copy")
            with database.write() as connection:
                copies.narrow(connection, station)
                yield connection

        self.read, self.write = read, write


def connect(folder: Path, url: str | None) -> HubDatabase:
    if url:
        return Postgres(url)
    database = Sqlite(folder / DATABASE_NAME)
    # It holds the stations' tokens.
    database.path.touch(0o600)
    with database.driver() as raw:
        raw.execute("PRAGMA journal_mode = WAL")
    return database


def prepare(database: HubDatabase) -> None:
    """Raises StoreError, without a write, for another program's database or a newer release's."""
    own, copy_format = migrations.revisions(_FOLDER), migrations.revisions()[-1]
    with database.read() as connection:
        names = inspect(connection).get_table_names()
        if names and tables.hub.name not in names:
            raise StoreError(
                "that database holds other tables; give the hub an empty one of its own"
            )
        revision = migrations.revision_in(connection)
        stored_format = revision and connection.scalar(select(tables.hub.c.copy_format))
    if revision and (revision not in own or (stored_format or "") > copy_format):
        raise NewerDatabaseError(
            "a newer version of Rosette wrote the hub's database; upgrade Rosette"
        )
    if (revision, stored_format) == (own[-1], copy_format):
        return
    with database.write() as connection:
        migrations.run_steps(connection, _FOLDER)
        copy_tables.add_missing(connection)
        connection.execute(update(tables.hub).values(copy_format=copy_format))


def hub_id(connection: Connection) -> str:
    return str(connection.execute(select(tables.hub.c.id)).scalar_one())
