"""Bringing a backup back."""

import os
import shutil
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_app.store import archive, credentials, migrations, revocations, timelines
from edge_app.store.backup import Copied, copy_other_folders, copy_pictures, find_snapshot
from edge_app.store.columns import utc_now
from edge_app.store.database import Database
from edge_app.store.errors import DamagedDatabaseError, StoreError
from edge_app.store.files import disk_errors
from edge_app.store.folder import (
    DATABASE_NAME,
    IN_USE_LOCK,
    OTHER_FOLDERS,
    PICTURES_NAME,
    check_usable,
)
from edge_app.store.identity import station_id
from edge_app.store.locks import lock
from edge_app.store.pictures import Pictures
from edge_app.store.undone import announce_undone


@dataclass(frozen=True)
class Restored:
    """`aside` is where the data that was there has been moved. `tokens` names those that work."""

    copied: Copied
    aside: Path | None
    tokens: list[str]


def restore(data_dir: Path, backup: Path) -> Restored:
    with disk_errors(data_dir), ExitStack() as held:
        is_archive = backup.suffix.lower() == ".tar"
        snapshot = backup if is_archive else find_snapshot(backup)
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        check_usable(data_dir)
        busy = f"{data_dir} is in use; stop the service and other rosette commands first"
        held.enter_context(lock(data_dir / IN_USE_LOCK, busy))
        staging = Path(held.enter_context(TemporaryDirectory(prefix="restoring-", dir=data_dir)))
        source = find_snapshot(archive.unpack(backup, staging / "tar")) if is_archive else snapshot
        shutil.copyfile(source, staging / DATABASE_NAME)
        with closing(Database(staging / DATABASE_NAME)) as copy:
            try:
                migrations.stored_revision(copy)
                copy.check()
            except DamagedDatabaseError as error:
                raise StoreError(f"the backup {snapshot} is damaged; name an older one") from error
            migrations.upgrade(copy)
            with copy.write() as connection:
                # Pollers hold cursors from after the backup. No station writes a change every
                # microsecond, so the time is a number above them all.
                timelines.fork(connection, skip_to=int(utc_now().timestamp() * 1e6))
            pools = [Pictures(folder / PICTURES_NAME) for folder in (source.parent, data_dir)]
            counts = copy_pictures(copy, pools, Pictures(staging / PICTURES_NAME))
            _carry_over(data_dir / DATABASE_NAME, copy)
            tokens = _keep_out_revoked(copy, data_dir, source.parent)
            for folder in (source.parent, data_dir):
                copy_other_folders(copy, folder, staging)
        os.sync()
        return Restored(Copied(snapshot, *counts), _swap_in(staging, data_dir), tokens)


def _carry_over(path: Path, copy: Database) -> None:
    """Its access, and what its pollers have seen, from as much of a database as can be read."""
    if not path.exists():
        return
    with suppress(StoreError), closing(Database(path)) as present:
        is_current = migrations.stored_revision(present) == migrations.revisions()[-1]
        with copy.write() as restored, present.read() as replaced:
            if station_id(replaced) != station_id(restored):
                return
            credentials.copy_access(replaced, restored)
        if is_current:
            with copy.write() as restored, present.read() as replaced:
                announce_undone(replaced, restored)


def _keep_out_revoked(copy: Database, data_dir: Path, backup_folder: Path) -> list[str]:
    """Whoever has been shut out since the backup stays out."""
    revoked = revocations.read_list(data_dir) | revocations.read_list(backup_folder)
    with copy.write() as connection:
        credentials.revoke_access(connection, revoked)
        return [token.name for token in credentials.list_tokens(connection)]


def _swap_in(staging: Path, data_dir: Path) -> Path | None:
    aside = data_dir / f"before-restore-{utc_now():%Y%m%dT%H%M%S.%f}Z"
    database_files = [DATABASE_NAME, f"{DATABASE_NAME}-wal", f"{DATABASE_NAME}-shm"]
    for name in (*database_files, PICTURES_NAME, *OTHER_FOLDERS):
        if (data_dir / name).exists():
            aside.mkdir(exist_ok=True)
            shutil.move(data_dir / name, aside / name)
    # The database comes last: it must never name pictures that are not there yet.
    for name in (PICTURES_NAME, *OTHER_FOLDERS, DATABASE_NAME):
        if (staging / name).exists():
            (staging / name).rename(data_dir / name)
    return aside if aside.exists() else None
