"""Mends plants' histories after measurements have been withdrawn, or have come back."""

from collections.abc import Collection, Sequence

from edge_app.records.capture import Capture
from edge_app.records.crop import NoteKind
from edge_app.records.plant import ClosedReason
from edge_app.station.growing import backfill, plant_edits
from edge_app.store import captures, crops, histories, plants
from edge_app.store.database import Connection


def refresh_plants(connection: Connection, camera: str, plant_ids: Collection[str | None]) -> None:
    """Sets when each was first and last seen, and what is remembered of it, by its measurements."""
    newest = captures.newest_in_series(connection, camera)
    for plant in plants.with_ids(connection, plant_ids).values():
        first, last = histories.first(connection, plant.id), histories.last(connection, plant.id)
        if first is None or last is None:
            plants.change(connection, plant.id, hidden=True)
            continue
        at, closed_at, reason = last.captured_at, plant.closed_at, plant.closed_reason
        if newest and at >= newest.captured_at:
            closed_at = reason = None
        elif plant.hidden and closed_at is None:
            closed_at, reason = at, ClosedReason.LOST
        plants.change(
            connection,
            plant.id,
            hidden=False,
            first_seen_at=first.captured_at,
            last_seen_at=at,
            closed_at=closed_at and max(closed_at, at),
            closed_reason=reason,
            memory=plant.memory
            if at == plant.last_seen_at
            else backfill.memory_of(connection, last),
        )


def close_gaps(connection: Connection, gone: Sequence[Capture]) -> None:
    """Joins the histories that these captures had cut, now that they no longer count."""
    gaps = {}
    for capture in gone[::-1]:
        if not capture.standalone:
            before, after = captures.neighbours(connection, capture)
            gaps[before and before.id] = capture, before, after
    for first_gone, before, after in gaps.values():
        if before and after:
            _join_across(connection, before, after, first_gone)
        elif before:
            _rewind(connection, before)


def reopen_gap(connection: Connection, capture: Capture) -> set[str | None]:
    """Parts what `close_gaps` joined across this capture, and returns those plants."""
    parted: set[str | None] = set()
    for later in plants.joined_without(connection, capture.camera, capture.id):
        plant = plants.after_joins(connection, later.id)
        if plant and plant_edits.split_off(connection, plant, later, ClosedReason.REARRANGED):
            parted |= {plant.id, later.id}
    return parted


def _join_across(connection: Connection, before: Capture, after: Capture, gone: Capture) -> None:
    pairs = backfill.same_plants(connection, before, after)
    known = plants.with_ids(connection, [name for pair in pairs for name in pair])
    joined = 0
    for older, newer in ((known[one], known[other]) for one, other in pairs):
        cut = older.last_seen_at <= before.captured_at < after.captured_at <= newer.first_seen_at
        if cut and older.closed_reason != ClosedReason.CORRECTED:
            plant_edits.merge(connection, older, newer, gone.id)
            joined += 1
    if 2 * joined > len(pairs):
        captures.change(connection, after.id, shift_px=None)
        for crop in crops.of_camera(connection, after.camera):
            crops.remove_notes(connection, crop.id, NoteKind.RESPACED, after.captured_at)


def _rewind(connection: Connection, newest: Capture) -> None:
    """Forgets what later captures made the station believe of its plants."""
    since = newest.captured_at
    closed = plants.closed_after(connection, newest.camera, since)
    for plant in (plants.open_under(connection, newest.camera) | closed).values():
        last = histories.last(connection, plant.id)
        if last is not None and (plant.memory["misses"] or plant.closed_at):
            place = backfill.memory_of(connection, last)
            memory = plant.memory | {name: place[name] for name in ("x_px", "y_px", "misses")}
            plants.change(connection, plant.id, memory=memory, closed_at=None, closed_reason=None)
