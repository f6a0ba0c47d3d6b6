"""One SQLite file: one writer at a time, readers never blocked, faults in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from edge_app.store.errors import BusyError, DamagedDatabaseError, DiskFullError, StoreError

_WRITER_WAIT_S = 60
_CARD_BYTES_A_SECOND = 10e6
_DAMAGE = ("is malformed", "malformed database", "not a database", "unsupported file format")


class Database:
    """Once it has met damage, `damage` says so and nothing more is written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: str | None = None
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # The driver would begin transactions late, and not at all for reads and schema changes.
            connect_args={"isolation_level": None, "timeout": _WRITER_WAIT_S},
            max_overflow=-1,
            json_serializer=lambda value: to_json(value).decode(),
            json_deserializer=from_json,
        )
        event.listen(self._engine, "connect", _configure)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view of the database."""
        with self._plain_errors(), self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends, or undone if the block raises."""
        if self.damage:
            raise DamagedDatabaseError(self.damage)
        with self._plain_errors(), self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def driver(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own outside any transaction, for SQLite's housekeeping."""
        with (
            self._plain_errors(),
            closing(sqlite3.connect(self.path, _WRITER_WAIT_S, isolation_level=None)) as raw,
        ):
            yield raw

    def check(self, limit_s: float = float("inf")) -> None:
        """Raises DamagedDatabaseError for any damage that SQLite finds.

        Of a file too large to read in the time, only both ends of each table are read: before
        SQLite 3.41 its own check cannot be interrupted.
        """
        with self.driver() as raw:
            if self.path.stat().st_size > limit_s * _CARD_BYTES_A_SECOND:
                tables = raw.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                for (name,), end in product(tables.fetchall(), ("ASC", "DESC")):
                    raw.execute(f'SELECT * FROM "{name}" ORDER BY rowid {end} LIMIT 1').fetchall()
                return
            (verdict,) = raw.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise self.damaged(verdict.splitlines()[-1])

    def copy_to(self, path: Path) -> None:
        """Writes a consistent copy in one file, while others go on reading and writing."""
        with self.driver() as raw, closing(sqlite3.connect(path, isolation_level=None)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            raw.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")

    def damaged(self, detail: str) -> DamagedDatabaseError:
        self.damage = (
            f"the database {self.path} is damaged ({detail}) and was left as it is; "
            "bring back a backup with `rosette restore`"
        )
        return DamagedDatabaseError(self.damage)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            detail = str(error.orig if isinstance(error, DBAPIError) else error)
            if any(sign in detail for sign in _DAMAGE):
                raise self.damaged(detail) from error
            if "disk is full" in detail:
                raise DiskFullError("the disk is full: no room for the database") from error
            if "is locked" in detail:
                raise BusyError("another program keeps the database locked") from error
            if any(sign in detail for sign in ("disk I/O", "readonly", "unable to open")):
                raise StoreError(f"cannot use the database {self.path}: {detail}") from error
            raise


def _configure(raw: sqlite3.Connection, _record: Any) -> None:
    # Anything less than FULL can lose an acknowledged capture at a power cut.
    raw.execute("PRAGMA synchronous = FULL")
    raw.execute("PRAGMA foreign_keys = ON")
    raw.execute("PRAGMA journal_size_limit = 16000000")
