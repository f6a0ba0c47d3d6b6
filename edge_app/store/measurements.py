"""Every write to a measurement, each numbered so that a poller can follow them in order."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, false, insert, select, union_all, update

from edge_app.records.measurement import Change, Measurement, OutlinedMeasurement
from edge_app.store.mapping import Mapper
from edge_app.store.tables import (
    earlier_measurements,
    measurements,
    station,
    withdrawn_measurements,
)

MEASUREMENTS = Mapper(Measurement, measurements, "captured_at", "id")
OUTLINED = Mapper(OutlinedMeasurement, measurements, "captured_at", "id")

_RETURNABLE = Mapper(OutlinedMeasurement, withdrawn_measurements, "id")
_CHANGES = Mapper(Change, earlier_measurements)
_IDS_A_STATEMENT = 500
_WITHDRAWN = withdrawn_measurements.c


def add(connection: Connection, rows: Sequence[OutlinedMeasurement]) -> None:
    """One that has a `revision` was withdrawn, and comes back."""
    if not rows:
        return
    numbered = zip(rows, take_changes(connection, len(rows)), strict=True)
    connection.execute(
        insert(measurements),
        [{**vars(row), "change": n, "revision": row.revision + 1} for row, n in numbered],
    )
    for ids in _batches([row.id for row in rows if row.revision]):
        connection.execute(delete(withdrawn_measurements).where(_WITHDRAWN.id.in_(ids)))


def revise(connection: Connection, revisions: Mapping[str, Mapping[str, Any]]) -> None:
    """Gives measurements new values, by id, and keeps the ones they had.

    Each revision must name the same columns.
    """
    statement = (
        update(measurements)
        .where(measurements.c.id == bindparam("revised_id"))
        .values(revision=measurements.c.revision + 1)
    )
    for ids in _batches(list(revisions)):
        _keep_current(connection, ids)
        numbered = zip(ids, take_changes(connection, len(ids)), strict=True)
        connection.execute(
            statement, [{**revisions[id_], "revised_id": id_, "change": n} for id_, n in numbered]
        )


def rewrite(connection: Connection, rows: Sequence[OutlinedMeasurement]) -> None:
    """Revises the stored measurements that have these identifiers."""
    names = set(OUTLINED.names) - {"revision"}
    revise(connection, {row.id: {name: getattr(row, name) for name in names} for row in rows})


def withdraw(
    connection: Connection, measurement_ids: Sequence[str], excluded: bool = False
) -> None:
    """Takes measurements out of the current values, with their capture if it is `excluded`."""
    revise(connection, {id_: {} for id_ in measurement_ids})
    for ids in _batches(measurement_ids):
        _keep_current(connection, ids, withdrawn=True)
        chosen = measurements.c.id.in_(ids)
        whole = select(*OUTLINED.columns, bindparam("is_excluded", excluded))
        connection.execute(
            insert(withdrawn_measurements).from_select(
                [*OUTLINED.names, "excluded"], whole.where(chosen)
            )
        )
        connection.execute(delete(measurements).where(chosen))


def withdrawn_from(
    connection: Connection, capture_id: str, excluded: bool
) -> list[OutlinedMeasurement]:
    wanted = _WITHDRAWN.capture_id == capture_id, _WITHDRAWN.excluded == excluded
    return _RETURNABLE.all(connection, *wanted)


def forget_withdrawn(connection: Connection, capture_id: str) -> set[str]:
    """They can no longer come back. Returns their plants."""
    statement = delete(withdrawn_measurements).where(_WITHDRAWN.capture_id == capture_id)
    return set(filter(None, connection.scalars(statement.returning(_WITHDRAWN.plant_id))))


def reassign_plant(
    connection: Connection, plant_id: str, to_id: str, since: datetime | None
) -> None:
    """Files a plant's measurements under another, the withdrawn ones too."""

    def wanted(columns: Any) -> list[Any]:
        return [columns.plant_id == plant_id, *([columns.captured_at >= since] if since else [])]

    ids = connection.scalars(select(measurements.c.id).where(*wanted(measurements.c))).all()
    revise(connection, {id_: {"plant_id": to_id} for id_ in ids})
    statement = update(withdrawn_measurements).where(*wanted(_WITHDRAWN))
    connection.execute(statement.values(plant_id=to_id))


def redate(connection: Connection, capture_id: str, moment: datetime) -> None:
    ids = [row.id for row in of_capture(connection, capture_id)]
    revise(connection, {id_: {"captured_at": moment} for id_ in ids})
    statement = update(withdrawn_measurements).where(_WITHDRAWN.capture_id == capture_id)
    connection.execute(statement.values(captured_at=moment))


def get(connection: Connection, measurement_id: str | None) -> OutlinedMeasurement | None:
    return OUTLINED.first(connection, measurements.c.id == measurement_id)


def of_capture(connection: Connection, capture_id: str) -> list[OutlinedMeasurement]:
    return OUTLINED.all(connection, measurements.c.capture_id == capture_id)


def versions(connection: Connection, measurement_id: str) -> list[Change]:
    """Every value that one measurement has had, oldest first."""
    return _written(connection, lambda columns: columns.id == measurement_id)


def changes_after(connection: Connection, change: int, limit: int) -> list[Change]:
    """Every write after this one, in the order of writing."""
    return _written(connection, lambda columns: columns.change > change, limit)


def _written(connection: Connection, where: Any, limit: int | None = None) -> list[Change]:
    current = *MEASUREMENTS.columns, measurements.c.change
    query = union_all(
        select(*current, false().label("withdrawn")).where(where(measurements.c)),
        select(*_CHANGES.columns).where(where(earlier_measurements.c)),
    )
    return _CHANGES.run(connection, query.order_by("change").limit(limit))


def _keep_current(connection: Connection, ids: Sequence[str], withdrawn: bool = False) -> None:
    current = select(
        *MEASUREMENTS.columns, measurements.c.change, bindparam("is_withdrawn", withdrawn)
    )
    connection.execute(
        insert(earlier_measurements).from_select(
            _CHANGES.names,
            current.where(measurements.c.id.in_(ids)),
        )
    )


def take_changes(connection: Connection, count: int) -> range:
    """The counter's row stays locked until the commit, so numbers become visible in order."""
    statement = update(station).values(last_change=station.c.last_change + count)
    last = connection.execute(statement.returning(station.c.last_change)).scalar_one()
    return range(last - count + 1, last + 1)


def _batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    for start in range(0, len(ids), _IDS_A_STATEMENT):
        yield ids[start : start + _IDS_A_STATEMENT]
