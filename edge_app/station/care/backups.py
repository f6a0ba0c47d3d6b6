"""Backups and revocations, with the station's settings."""

from pathlib import Path

from edge_app.errors import InputError
from edge_app.settings.loading import settings_file
from edge_app.settings.schema import Settings
from edge_app.station.care import hardware
from edge_app.store import backup, credentials, revocations
from edge_app.store.folder import Store


def back_up(settings: Settings, store: Store, folder: Path) -> backup.Copied:
    with store.read() as connection:
        if hardware.has_changed(connection):
            # It would push the other station's copies out of a folder that they share.
            raise InputError(hardware.QUESTION)
    spare_bytes = settings.min_free_gb * 1e9
    return backup.back_up(store, folder, settings.backups_kept, settings_file(), spare_bytes)


def revoke_token(settings: Settings, store: Store, name_or_id: str) -> bool:
    """False when there is no such token."""
    with store.write() as connection:
        revoked = credentials.revoke_token(connection, name_or_id)
    with store.read() as connection:
        home = backup.home_in(connection, settings.backup_folder)
        revocations.write_list(connection, [store.folder, home])
    return revoked
