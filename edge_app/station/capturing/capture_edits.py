"""Putting stored captures right: excluded, taken back in, deleted, or given another time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import groupby

from edge_app.errors import InputError
from edge_app.records.capture import Capture, Failure, Origin, Status
from edge_app.station import clock
from edge_app.station.care.station_alerts import review_station
from edge_app.station.growing import assignment, harvests, recompute, retracking, weighed_heads
from edge_app.station.growing.crop_alerts import review_crops
from edge_app.station.growing.recalibration import recalibrate
from edge_app.station.station import Station
from edge_app.store import captures, crops, measurements, plants, retention, weighings
from edge_app.store.captures import Filter
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection

MAX_REASON_LENGTH = 200

_LOCK_WAIT_S = 60
# Less than this is no wrong time.
_DRIFT = timedelta(minutes=1)


def exclude(station: Station, identifier: str, reason: str) -> list[Capture]:
    """Withdraws the measurements of a capture, or of a whole import. Returns those captures."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON_LENGTH:
        raise InputError(f"give a reason of up to {MAX_REASON_LENGTH} characters")
    with _changing(station) as connection:
        named = _named(connection, identifier)
        found = [c for c in named if c.status == Status.MEASURED or c.failure == Failure.EXCLUDED]
        if not found:
            raise InputError("nothing was measured there, so nothing counts; delete it if you like")
        _withdraw(station, connection, found, reason)
    return found


def include(station: Station, identifier: str) -> list[Capture]:
    """Takes excluded captures back in, and returns them."""
    with _changing(station) as connection:
        found = [c for c in _named(connection, identifier) if c.failure == Failure.EXCLUDED]
        if any(map(_is_ahead, found)):
            raise InputError("its time is still to come, so it cannot be right; delete it instead")
        return _reinstate(station, connection, found)


def delete(station: Station, identifiers: Collection[str]) -> list[Capture]:
    """For good, with the pictures. A row stays for the withdrawals in the feed to refer to."""
    with _changing(station) as connection:
        named = {c.id: c for name in identifiers for c in _named(connection, name)}
        found = list(named.values())
        _withdraw(station, connection, found, "")
        plant_ids: set[str] = set()
        for capture in found:
            plant_ids |= measurements.forget_withdrawn(connection, capture.id)
            gone = {"status": Status.DELETED, "failure": None, "cause": None}
            captures.change(connection, capture.id, **gone, pictures_pruned_at=utc_now())
        plants.remove_unmeasured(connection, plant_ids)
    retention.delete_pruned(station.store)
    return found


def redate(station: Station, moments: Mapping[str, datetime]) -> list[Capture]:
    """Gives captures other times, by their identifiers. The caller holds the capture lock."""
    with station.store.write() as connection:
        before = [capture for name in moments for capture in captures.named(connection, name)]
        before = [capture for capture in before if capture.captured_at != moments[capture.id]]
        after = [captures.change(connection, c.id, captured_at=moments[c.id]) for c in before]
        plant_ids: set[str | None] = set()
        for old, new in zip(before, after, strict=True):
            station.store.pictures.copy(old, new)
            measurements.redate(connection, new.id, new.captured_at)
            plant_ids |= {row.plant_id for row in measurements.of_capture(connection, new.id)}
            weighings.follow_capture(connection, old.id, new)
        new_times: dict[object, datetime] = {
            (old.camera, old.captured_at): moments[old.id] for old in before
        }
        for crop in crops.owners(connection):
            if (marked := (crop.camera, crop.harvest_marked_at)) in new_times:
                crops.change(connection, crop.id, harvest_marked_at=new_times[marked])
        since = min((capture.captured_at for capture in before), default=None)
        _recompute(station, connection, after, plant_ids, since)
    for old, new in zip(before, after, strict=True):
        if station.store.pictures.paths(old) != station.store.pictures.paths(new):
            station.store.pictures.delete(old)
    return after


def put_times_right(station: Station) -> None:
    """Now that a time server keeps the clock. The caller holds the capture lock."""
    with station.store.read() as connection:
        found = captures.of_unconfirmed_time(connection, clock.boot_id())
    if not found:
        return
    moments = {capture.id: clock.time_at(capture.uptime_s or 0) for capture in found}
    redate(
        station, {c.id: moments[c.id] for c in found if abs(moments[c.id] - c.captured_at) > _DRIFT}
    )
    with station.store.write() as connection:
        found = [captures.change(connection, c.id, boot_id=None, uptime_s=None) for c in found]
        _reinstate(station, connection, [c for c in found if c.cause == clock.WAS_AHEAD])
        review_station(station, connection, utc_now())


def set_aside_future_captures(station: Station, connection: Connection) -> None:
    """Those that a clock which ran ahead has dated."""
    ahead = (
        captures.matching(connection, Filter(status=Status.MEASURED, after=utc_now()))[::-1]
        if clock.is_set()
        else []
    )
    found = list(filter(_is_ahead, ahead))
    if found and clock.is_synchronised() is False:
        # A time that was confirmed is to be believed sooner than this clock.
        found = [capture for capture in found if capture.boot_id]
    if found:
        _withdraw(station, connection, found, clock.WAS_AHEAD)
        review_station(station, connection, utc_now())


def _is_ahead(capture: Capture) -> bool:
    """A Pi's clock can be an hour behind after a power cut; a file's can be in another zone."""
    allowed = timedelta(days=1) if capture.origin == Origin.IMPORT else timedelta(hours=2)
    return bool(capture.captured_at > utc_now() + allowed)


@contextmanager
def _changing(station: Station) -> Iterator[Connection]:
    with station.capture_lock(_LOCK_WAIT_S), station.store.write() as connection:
        yield connection
        review_station(station, connection, utc_now())


def _named(connection: Connection, identifier: str) -> list[Capture]:
    if found := captures.named(connection, identifier):
        return found
    raise InputError(f"there is no capture or import {identifier[:64]!r}")


def _withdraw(
    station: Station, connection: Connection, found: Sequence[Capture], reason: str
) -> None:
    plant_ids: set[str | None] = set()
    excluded = {"status": Status.FAILED, "failure": Failure.EXCLUDED, "cause": reason}
    changed = []
    for capture in found:
        rows = measurements.of_capture(connection, capture.id)
        measurements.withdraw(connection, [row.id for row in rows], excluded=True)
        plant_ids |= {row.plant_id for row in rows}
        now = captures.change(connection, capture.id, **excluded)
        changed += [now] if capture.status == Status.MEASURED else []
    _recompute(station, connection, changed, plant_ids)


def _reinstate(station: Station, connection: Connection, found: Sequence[Capture]) -> list[Capture]:
    plant_ids: set[str | None] = set()
    for capture in found:
        plant_ids |= retracking.reopen_gap(connection, capture)
        rows = measurements.withdrawn_from(connection, capture.id, excluded=True)
        measurements.add(connection, rows)
        plant_ids |= {row.plant_id for row in rows}
    back = {"status": Status.MEASURED, "failure": None, "cause": None}
    changed = [captures.change(connection, capture.id, **back) for capture in found]
    _recompute(station, connection, changed, plant_ids)
    return changed


def _recompute(
    station: Station,
    connection: Connection,
    changed: Sequence[Capture],
    plant_ids: set[str | None],
    since: datetime | None = None,
) -> None:
    """Everything that is derived from these captures, which may have been as early as `since`."""
    zone, owners = station.settings.zone, plants.with_ids(connection, plant_ids).values()
    in_order = sorted(changed, key=lambda capture: (capture.camera, capture.captured_at))
    for camera, group in groupby(in_order, lambda capture: capture.camera):
        own = list(group)
        retracking.refresh_plants(connection, camera, {p.id for p in owners if p.camera == camera})
        retracking.close_gaps(connection, [c for c in own if c.failure == Failure.EXCLUDED])
        for capture in own:
            recompute.recompute_capture(
                connection, capture, assignment.crops_in(connection, capture)
            )
        earliest = min(own[0].captured_at, since or own[0].captured_at)
        harvests.reconsider(connection, camera, earliest, zone)
        for capture in own:
            if capture.status == Status.MEASURED:
                harvests.follow(connection, capture, zone)
        weighed_heads.link_around(connection, own)
    recalibrate(connection)
    review_crops(connection)
