"""Which station this is."""

import secrets
import shutil
from pathlib import Path

from sqlalchemy import Connection, MetaData, delete, select, update

from edge_app.store import tables
from edge_app.store.columns import utc_now
from edge_app.store.files import atomic_write, disk_errors
from edge_app.store.folder import DATABASE_NAME, OTHER_FOLDERS, PICTURES_NAME, TLS_NAME, Store
from edge_app.store.off_card import RECORD_NAME


def station_id(connection: Connection) -> str:
    return str(connection.execute(select(tables.station.c.id)).scalar_one())


def hardware_ids(connection: Connection) -> list[str] | None:
    return connection.scalar(select(tables.station.c.hardware_ids))


def set_hardware_ids(connection: Connection, ids: list[str]) -> None:
    connection.execute(update(tables.station).values(hardware_ids=ids))


def reset_station(store: Store, hardware: list[str]) -> Path:
    """Keeps only the password. Gives the folder into which all else has been moved."""
    aside = store.folder / f"before-new-station-{utc_now():%Y%m%dT%H%M%S.%f}Z"
    with atomic_write(aside / DATABASE_NAME) as copy:
        store.database.copy_to(copy)
    with store.write() as connection:
        # The database itself knows every table, a plug-in's too.
        stored = MetaData()
        stored.reflect(connection)
        for table in stored.sorted_tables[::-1]:
            if table.name not in ("station", "alembic_version"):
                connection.execute(delete(table))
        connection.execute(
            update(tables.station).values(id=secrets.token_hex(16), hardware_ids=hardware)
        )
    with disk_errors(store.folder):
        for name in (PICTURES_NAME, *OTHER_FOLDERS, "backups", RECORD_NAME):
            if (store.folder / name).exists():
                shutil.move(store.folder / name, aside / name)
        # With the other station's keys, this one could pose as it.
        shutil.rmtree(store.folder / TLS_NAME, ignore_errors=True)
    return aside
