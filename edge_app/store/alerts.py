"""Alerts: each opens once, and closes when its cause has gone."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, insert, select, update

from edge_app.store.columns import new_id, utc_now
from edge_app.store.crop_tables import alerts

Alert = Row[Any]


class Subject(NamedTuple):
    """What an alert is about. At most one alert is open for each."""

    kind: str
    camera: str | None = None
    crop_id: str | None = None
    plant_id: str | None = None


def still_open(connection: Connection) -> dict[Subject, Alert]:
    rows = connection.execute(select(alerts).where(alerts.c.closed_at.is_(None)))
    return {Subject(row.kind, row.camera, row.crop_id, row.plant_id): row for row in rows}


def latest(connection: Connection, limit: int, *where: ColumnElement[bool]) -> list[Alert]:
    """The last raised come first."""
    query = select(alerts).where(*where).order_by(alerts.c.id.desc())
    return list(connection.execute(query.limit(limit)))


def settle(
    connection: Connection,
    judged: Mapping[Subject, Alert],
    messages: Mapping[Subject, str],
    at: datetime,
) -> None:
    """Of the open alerts that were `judged`, those without a message close."""
    for subject, alert in judged.items():
        if subject not in messages:
            _change(connection, alert.id, closed_at=max(at, alert.opened_at))
        elif messages[subject] != alert.message:
            _change(connection, alert.id, message=messages[subject])
    for subject in messages.keys() - judged.keys():
        values = {"id": new_id(), "message": messages[subject], "opened_at": at}
        connection.execute(insert(alerts), subject._asdict() | values)


def dismiss(connection: Connection, alert_id: str) -> Alert | None:
    """It stays open, so that it is not raised again, but no longer asks for attention."""
    return _change(connection, alert_id, dismissed_at=utc_now())


def move(connection: Connection, alert_id: str, crop_id: str) -> None:
    _change(connection, alert_id, crop_id=crop_id)


def _change(connection: Connection, alert_id: str, **values: Any) -> Alert | None:
    statement = update(alerts).where(alerts.c.id == alert_id).values(values)
    return connection.execute(statement.returning(alerts)).first()
