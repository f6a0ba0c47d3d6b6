"""Backups that can be made while the service runs, and restoring them.

A backup folder holds a few dated copies of the database and one pool of pictures that they
share. So each night only the new pictures are copied, on any file system.
"""

import os
import shutil
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, select

from edge_app.store import migrations, pictures, tables
from edge_app.store.captures import HAS_PICTURES, Status
from edge_app.store.columns import utc_now
from edge_app.store.database import Database
from edge_app.store.errors import DamagedDatabaseError, DiskFullError, StoreError
from edge_app.store.files import copy_new, disk_errors, whole_file
from edge_app.store.folder import (
    DATABASE_NAME,
    IN_USE_LOCK,
    PICTURES_NAME,
    Store,
    check_owner,
    station_id,
)
from edge_app.store.locks import lock
from edge_app.store.pictures import Pictures

SETTINGS_NAME = "rosette.toml"

_SNAPSHOTS = "rosette-[0-9]*Z.db"
# The copies' names in the order that they were made, which a wrong clock keeps from their names.
_ORDER_NAME = "order.txt"
# Folders of the data folder whose files no row of `captures` names.
_OTHER_FOLDERS = ("sections",)
_FILE_COLUMNS = tables.captures.c["id", "captured_at", "has_depth", "status"]


@dataclass(frozen=True)
class Copied:
    """`lost` counts captures whose pictures could not be found; the copy shows them as pruned."""

    snapshot: Path
    with_pictures: int
    lost: int


def back_up(
    store: Store, folder: Path, keep: int, settings_file: Path | None, min_free_bytes: float = 0
) -> Copied:
    """Into a subfolder of this station's own. Older copies go only once the new one is sound."""
    with store.read() as connection:
        home = _home(connection, folder)
    with store.lock("backup", "another backup is running"), disk_errors(folder):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for leftover in home.glob("*.partial*"):
            leftover.unlink()
        spare_bytes = min_free_bytes if same_disk(home, store.folder) else 0
        _check_room(home, store.database.path.stat().st_size + spare_bytes)
        snapshot = home / f"rosette-{utc_now():%Y%m%dT%H%M%S.%f}Z.db"
        with whole_file(snapshot) as partial, closing(Database(partial)) as copy:
            store.database.copy_to(partial)
            try:
                copy.check()
            except DamagedDatabaseError:
                store.database.check()
                raise
            counts = _copy_pictures(copy, store.pictures, Pictures(home / PICTURES_NAME))
            _copy_other_folders(store.folder, home)
            if settings_file is not None:
                with whole_file(home / SETTINGS_NAME) as settings_copy:
                    shutil.copyfile(settings_file, settings_copy)
        made = [*(path for path in snapshots_in(home) if path != snapshot), snapshot]
        with whole_file(home / _ORDER_NAME) as order:
            order.write_text("".join(f"{path.name}\n" for path in made[-keep:]))
        for old in made[:-keep]:
            old.unlink()
        _drop_unused_pictures(home)
    return Copied(snapshot, *counts)


def restore(data_dir: Path, backup: Path) -> tuple[Copied, Path | None]:
    """Also gives the folder into which the data that was there has been moved, if there was any."""
    with disk_errors(data_dir), ExitStack() as held:
        snapshot = find_snapshot(backup)
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        check_owner(data_dir)
        busy = f"{data_dir} is in use; stop the service and other rosette commands first"
        held.enter_context(lock(data_dir / IN_USE_LOCK, busy))
        staging = Path(held.enter_context(TemporaryDirectory(prefix="restoring-", dir=data_dir)))
        shutil.copyfile(snapshot, staging / DATABASE_NAME)
        with closing(Database(staging / DATABASE_NAME)) as copy:
            try:
                migrations.stored_revision(copy)
                copy.check()
            except DamagedDatabaseError as error:
                raise StoreError(f"the backup {snapshot} is damaged; name an older one") from error
            pool = Pictures(snapshot.parent / PICTURES_NAME)
            counts = _copy_pictures(copy, pool, Pictures(staging / PICTURES_NAME))
            _skip_given_changes(copy)
        _copy_other_folders(snapshot.parent, staging)
        os.sync()
        return Copied(snapshot, *counts), _swap_in(staging, data_dir)


def release_pruned(store: Store, folder: Path, min_free_bytes: float) -> None:
    """A backup on the data's own disk links to pruned pictures. It gives way when room is short."""
    if store.free_bytes() >= min_free_bytes:
        return
    # A backup folder that cannot be reached must not cost a capture.
    with store.read() as connection, suppress(OSError):
        home = _home(connection, folder)
        if not (snapshots := snapshots_in(home)) or not same_disk(home, store.folder):
            return
        oldest = datetime.fromtimestamp(snapshots[0].stat().st_mtime, timezone.utc)
        pruned_since = tables.captures.c.pictures_pruned_at > oldest - timedelta(days=1)
        pool = Pictures(home / PICTURES_NAME)
        for capture in connection.execute(select(*_FILE_COLUMNS).where(pruned_since)):
            for path in pool.paths(capture):
                path.unlink(missing_ok=True)


def snapshots_in(folder: Path) -> list[Path]:
    """Oldest first, in a backup folder or in one station's part of it."""
    found = [*folder.glob(_SNAPSHOTS), *folder.glob(f"station-*/{_SNAPSHOTS}")]
    listed: list[str] = []
    for order in {path.with_name(_ORDER_NAME) for path in found}:
        with suppress(FileNotFoundError):
            listed += order.read_text(errors="replace").split()
    place = {name: index for index, name in enumerate(listed)}
    return sorted(found, key=lambda path: (place.get(path.name, -1), path.name))


def find_snapshot(backup: Path) -> Path:
    if backup.is_file():
        return backup
    found = snapshots_in(backup)
    if not found:
        raise StoreError(f"there is no backup in {backup}")
    stations = sorted({path.parent.name for path in found})
    if len(stations) > 1:
        raise StoreError(f"{backup} holds several stations; name one of {', '.join(stations)}")
    return found[-1]


def same_disk(one: Path, other: Path) -> bool:
    return one.stat().st_dev == other.stat().st_dev


def _home(connection: Connection, folder: Path) -> Path:
    return folder / f"station-{station_id(connection)[:8]}"


def _copy_pictures(copy: Database, source: Pictures, target: Pictures) -> tuple[int, int]:
    with copy.read() as connection:
        wanted = HAS_PICTURES | (tables.captures.c.status == Status.PENDING)
        rows = list(connection.execute(select(*_FILE_COLUMNS).where(wanted)))
    lost = []
    for capture in rows:
        try:
            for origin, goal in zip(source.paths(capture), target.paths(capture), strict=True):
                copy_new(origin, goal)
        except FileNotFoundError:
            # Retention may have pruned it since the database was copied.
            lost.append(capture)
    with copy.write() as connection:
        for capture in lost:
            # Not `captures.change`, which reads columns that an older copy lacks.
            statement = tables.captures.update().where(tables.captures.c.id == capture.id)
            connection.execute(statement.values(picture_bytes=0, pictures_pruned_at=utc_now()))
    return len(rows) - len(lost), len(lost)


def _copy_other_folders(source: Path, target: Path) -> None:
    for name in _OTHER_FOLDERS:
        for path in (source / name).rglob("*"):
            if path.is_file() and path.suffix != ".partial":
                copy_new(path, target / path.relative_to(source))


def _drop_unused_pictures(home: Path) -> None:
    pool = Pictures(home / PICTURES_NAME)
    used: set[Path] = set()
    for snapshot in snapshots_in(home):
        try:
            with closing(Database(snapshot)) as copy, copy.read() as connection:
                wanted = select(*_FILE_COLUMNS).where(
                    tables.captures.c.pictures_pruned_at.is_(None)
                )
                used.update(path for row in connection.execute(wanted) for path in pool.paths(row))
        except DamagedDatabaseError:
            continue
    for path in pool.folder.glob(pictures.PATTERN):
        if path not in used:
            path.unlink()


def _skip_given_changes(copy: Database) -> None:
    """Pollers hold cursors from after the backup, so new changes must be numbered above those.

    No station writes a change every microsecond, which makes the time a number that is.
    """
    last_change = tables.station.c.last_change
    floor = int(utc_now().timestamp() * 1e6)
    with copy.write() as connection:
        connection.execute(
            tables.station.update().where(last_change < floor).values(last_change=floor)
        )


def _swap_in(staging: Path, data_dir: Path) -> Path | None:
    aside = data_dir / f"before-restore-{utc_now():%Y%m%dT%H%M%S.%f}Z"
    database_files = [DATABASE_NAME, f"{DATABASE_NAME}-wal", f"{DATABASE_NAME}-shm"]
    for name in (*database_files, PICTURES_NAME, *_OTHER_FOLDERS):
        if (data_dir / name).exists():
            aside.mkdir(exist_ok=True)
            shutil.move(data_dir / name, aside / name)
    # The database comes last: it must never name pictures that are not there yet.
    for name in (PICTURES_NAME, *_OTHER_FOLDERS, DATABASE_NAME):
        if (staging / name).exists():
            (staging / name).rename(data_dir / name)
    return aside if aside.exists() else None


def _check_room(folder: Path, needed_bytes: float) -> None:
    free_bytes = shutil.disk_usage(folder).free
    if free_bytes < needed_bytes:
        raise DiskFullError(
            f"no room for a backup in {folder}: it needs {needed_bytes / 1e6:.0f} MB, "
            f"and {free_bytes / 1e6:.0f} MB are free"
        )
