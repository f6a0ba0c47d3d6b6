"""Every write to a measurement, each numbered so that a poller can follow them in order."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, false, insert, select, union_all, update

from edge_app.records.frame_result import TRAITS, Plant
from edge_app.store.captures import Capture
from edge_app.store.columns import new_id
from edge_app.store.tables import (
    earlier_measurements,
    measurements,
    station,
    withdrawn_measurements,
)

Values = dict[str, Any]

# Without the outline, which is most of a row and of use only beside the picture.
VALUE_COLUMNS = [column for column in measurements.c if column.name != "outline_px"]

_IDS_A_STATEMENT = 500
_WITHDRAWN = withdrawn_measurements.c
_KEPT = [column.name for column in _WITHDRAWN if column.name != "excluded"]


def values_of(plant: Plant, capture: Capture, model: str) -> Values:
    """A new row: uncalibrated, and not yet of any plant or crop."""
    traits = {trait: _rounded(getattr(plant, trait)) for trait in TRAITS}
    intervals = {name: [_rounded(end) for end in ends] for name, ends in plant.intervals.items()}
    return {
        "id": new_id(),
        "capture_id": capture.id,
        "captured_at": capture.captured_at,
        "camera": capture.camera,
        "simulated": capture.simulated,
        "plant_id": None,
        "crop_id": None,
        "model": model,
        "centre_x_px": int(plant.centre_px[0]),
        "centre_y_px": int(plant.centre_px[1]),
        "area_px": plant.mask.area_px,
        **traits,
        **{f"raw_{trait}": value for trait, value in traits.items()},
        "projected_area_cm2": _rounded(plant.projected_area_cm2),
        "variety": plant.variety,
        "closest_variety": plant.closest_variety,
        "variety_confidence": _rounded(plant.variety_confidence),
        "flags": [flag.value for flag in plant.flags],
        "intervals": intervals,
        "raw_intervals": dict(intervals),
        "outline_px": plant.outline_px,
    }


def add(connection: Connection, rows: Sequence[Values]) -> None:
    """A row that has a `revision` was withdrawn, and comes back."""
    if not rows:
        return
    numbered = zip(rows, _take_changes(connection, len(rows)), strict=True)
    connection.execute(
        insert(measurements),
        [{**row, "change": n, "revision": row.get("revision", 0) + 1} for row, n in numbered],
    )
    for ids in _batches([row["id"] for row in rows if "revision" in row]):
        connection.execute(delete(withdrawn_measurements).where(_WITHDRAWN.id.in_(ids)))


def revise(connection: Connection, revisions: Mapping[str, Values]) -> None:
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
        numbered = zip(ids, _take_changes(connection, len(ids)), strict=True)
        connection.execute(
            statement, [{**revisions[id_], "revised_id": id_, "change": n} for id_, n in numbered]
        )


def withdraw(
    connection: Connection, measurement_ids: Sequence[str], excluded: bool = False
) -> None:
    """Takes measurements out of the current values, with their capture if it is `excluded`."""
    revise(connection, {id_: {} for id_ in measurement_ids})
    for ids in _batches(measurement_ids):
        _keep_current(connection, ids, withdrawn=True)
        chosen = measurements.c.id.in_(ids)
        whole = select(*measurements.c[tuple(_KEPT)], bindparam("is_excluded", excluded))
        connection.execute(
            insert(withdrawn_measurements).from_select([*_KEPT, "excluded"], whole.where(chosen))
        )
        connection.execute(delete(measurements).where(chosen))


def withdrawn_from(connection: Connection, capture_id: str, excluded: bool) -> list[Row[Any]]:
    wanted = _WITHDRAWN.capture_id == capture_id, _WITHDRAWN.excluded == excluded
    query = select(*_WITHDRAWN[tuple(_KEPT)]).where(*wanted)
    return list(connection.execute(query.order_by(_WITHDRAWN.id)))


def forget_withdrawn(connection: Connection, capture_id: str) -> set[str]:
    """They can no longer come back. Returns their plants."""
    statement = delete(withdrawn_measurements).where(_WITHDRAWN.capture_id == capture_id)
    return set(filter(None, connection.scalars(statement.returning(_WITHDRAWN.plant_id))))


def hand_over(connection: Connection, plant_id: str, to_id: str, since: datetime | None) -> None:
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


def of_capture(connection: Connection, capture_id: str) -> list[Row[Any]]:
    query = select(measurements).where(measurements.c.capture_id == capture_id)
    return list(connection.execute(query.order_by(measurements.c.id)))


def versions(connection: Connection, measurement_id: str) -> list[Row[Any]]:
    """Every value that one measurement has had, oldest first."""
    return _written(connection, lambda columns: columns.id == measurement_id)


def changes_after(connection: Connection, change: int, limit: int) -> list[Row[Any]]:
    """Every write after this one, in the order of writing."""
    return _written(connection, lambda columns: columns.change > change, limit)


def _written(connection: Connection, where: Any, limit: int | None = None) -> list[Row[Any]]:
    earlier = earlier_measurements.c
    query = union_all(
        select(*VALUE_COLUMNS, false().label("withdrawn")).where(where(measurements.c)),
        select(*(earlier[c.name] for c in VALUE_COLUMNS), earlier.withdrawn).where(where(earlier)),
    )
    return list(connection.execute(query.order_by("change").limit(limit)))


def _keep_current(connection: Connection, ids: Sequence[str], withdrawn: bool = False) -> None:
    current = select(*VALUE_COLUMNS, bindparam("is_withdrawn", withdrawn))
    connection.execute(
        insert(earlier_measurements).from_select(
            [*(column.name for column in VALUE_COLUMNS), "withdrawn"],
            current.where(measurements.c.id.in_(ids)),
        )
    )


def _take_changes(connection: Connection, count: int) -> range:
    """The counter's row stays locked until the commit, so numbers become visible in order."""
    statement = update(station).values(last_change=station.c.last_change + count)
    last = connection.execute(statement.returning(station.c.last_change)).scalar_one()
    return range(last - count + 1, last + 1)


def _batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    for start in range(0, len(ids), _IDS_A_STATEMENT):
        yield ids[start : start + _IDS_A_STATEMENT]


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 3)
