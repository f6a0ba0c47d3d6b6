"""Thins old pictures to keep the disk from filling. Measurements are never deleted."""

from collections import defaultdict
from datetime import date
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, func, select, update

from edge_app.records.capture import CaptureFiles, Status
from edge_app.store.captures import FILES, HAS_PICTURES
from edge_app.store.columns import utc_now
from edge_app.store.folder import Store
from edge_app.store.tables import captures

_CAPTURES_A_COMMIT = 200


def picture_bytes(connection: Connection) -> int:
    return connection.scalar(select(func.sum(captures.c.picture_bytes)).where(HAS_PICTURES)) or 0


def thin_pictures(store: Store, budget_bytes: float, min_free_bytes: float, zone: ZoneInfo) -> int:
    """Prunes until pictures fit the budget and the disk has room, or nothing more may go.

    Returns how many captures lost their pictures.
    """
    delete_pruned(store)
    with store.read() as connection:
        excess = max(picture_bytes(connection) - budget_bytes, min_free_bytes - store.free_bytes())
        if excess <= 0:
            return 0
        ids = []
        for capture in _spare(connection, zone):
            if excess <= 0:
                break
            ids.append(capture.id)
            excess -= capture.picture_bytes
    if ids:
        store.use_reserve()
    for start in range(0, len(ids), _CAPTURES_A_COMMIT):
        chosen = captures.c.id.in_(ids[start : start + _CAPTURES_A_COMMIT])
        # The row gives its pictures up first, so that it never points to one that is gone.
        with store.write() as connection:
            statement = update(captures).where(chosen, ~captures.c.keep_pictures)
            connection.execute(statement.values(pictures_pruned_at=utc_now()))
        delete_pruned(store)
    return len(ids)


def _spare(connection: Connection, zone: ZoneInfo) -> list[CaptureFiles]:
    """Captures whose pictures may go, oldest first.

    Each camera keeps its newest, those of weighed plants, and the one nearest to each noon.
    """
    held = FILES.all(connection, HAS_PICTURES, captures.c.status != Status.PENDING)
    held.sort(key=lambda capture: capture.captured_at)
    days: dict[tuple[str, date], list[CaptureFiles]] = defaultdict(list)
    for capture in held:
        days[capture.camera, capture.captured_at.astimezone(zone).date()].append(capture)

    def unfitness(capture: CaptureFiles) -> tuple[bool, int]:
        local = capture.captured_at.astimezone(zone)
        return capture.status != Status.MEASURED, abs(local.hour * 60 + local.minute - 12 * 60)

    kept = {min(day, key=unfitness).id for day in days.values()}
    kept.update({c.camera: c.id for c in held if c.status == Status.MEASURED}.values())
    return [capture for capture in held if capture.id not in kept and not capture.keep_pictures]


def delete_pruned(store: Store) -> None:
    given_up = (captures.c.picture_bytes > 0) & captures.c.pictures_pruned_at.is_not(None)
    with store.read() as connection:
        pruned = FILES.all(connection, given_up)
    for capture in pruned:
        store.pictures.delete(capture)
    if pruned:
        with store.write() as connection:
            connection.execute(update(captures).where(given_up).values(picture_bytes=0))
