"""What can go wrong with a station's stored data."""

from edge_app.errors import RosetteError


class StoreError(RosetteError):
    """The data folder or its database cannot be used."""


class DamagedDatabaseError(StoreError):
    """SQLite finds the file corrupt, or it is no Rosette database. It is left as it is."""


class NewerDatabaseError(StoreError):
    """A later release has migrated the database. It is left as it is."""


class DiskFullError(StoreError):
    """A write found no room."""


class BusyError(RosetteError):
    """Another thread or process holds what is needed, and did not let go in time."""
