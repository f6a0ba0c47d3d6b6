"""Each camera's span of captures that still show an earlier zone or calibration."""

from datetime import datetime

from sqlalchemy import Connection, delete, insert, select, update

from edge_app.records.capture import Capture
from edge_app.store.captures import CAPTURES
from edge_app.store.crop_tables import restatements
from edge_app.store.tables import captures

_COLUMNS = restatements.c


def mark(connection: Connection, camera: str, since: datetime | None, until: datetime) -> None:
    """Adds to the span that is stale already. None is the beginning."""
    removal = delete(restatements).where(_COLUMNS.camera == camera).returning(_COLUMNS.since)
    for earlier in connection.scalars(removal).all():
        since = since and earlier and min(since, earlier)
    connection.execute(insert(restatements).values(camera=camera, since=since, until=until))


def until(connection: Connection, camera: str | None) -> datetime | None:
    return connection.scalar(select(_COLUMNS.until).where(_COLUMNS.camera == camera))


def any_camera(connection: Connection) -> str | None:
    return connection.scalar(select(_COLUMNS.camera))


def take_newest(connection: Connection, camera: str, count: int) -> list[Capture]:
    """About `count` captures, the newest first, which then no longer count as stale."""
    own = _COLUMNS.camera == camera
    span = connection.execute(select(restatements).where(own)).first()
    if span is None:
        return []
    time = captures.c.captured_at
    wanted = [captures.c.camera == camera, time < span.until]
    wanted += [time >= span.since] if span.since else []
    newest = CAPTURES.last(connection, count, *wanted)
    if not newest:
        connection.execute(delete(restatements).where(own))
        return []
    reached = newest[-1].captured_at
    connection.execute(update(restatements).where(own).values(until=reached))
    # Asked again, since several captures can share the last one's time.
    return CAPTURES.last(connection, None, *wanted, time >= reached)
