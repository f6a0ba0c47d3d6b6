"""Alerts: each opens once, and closes when its cause has gone."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import Connection, insert, update
from typing_extensions import Unpack

from edge_app.records.alert import Alert, AlertKey
from edge_app.store.column_values import AlertValues
from edge_app.store.columns import new_id, utc_now
from edge_app.store.crop_tables import alerts
from edge_app.store.mapping import Mapper

_ALERTS = Mapper(Alert, alerts, "id")
_OPEN = alerts.c.closed_at.is_(None)


def still_open(connection: Connection) -> dict[AlertKey, Alert]:
    # Left unsorted, so that SQLite takes the index of the open ones.
    found = _ALERTS.run(connection, _ALERTS.select(_OPEN).order_by(None))
    return {alert.key: alert for alert in found}


def with_ids(connection: Connection, alert_ids: Collection[str]) -> list[Alert]:
    return _ALERTS.all(connection, alerts.c.id.in_(alert_ids))


def latest(
    connection: Connection,
    limit: int,
    only_open: bool = False,
    crop_id: str | None = None,
    before_id: str | None = None,
) -> list[Alert]:
    """Returns the alerts that were raised last, newest first."""
    return _ALERTS.last(
        connection,
        limit,
        *([_OPEN] if only_open else []),
        *([alerts.c.crop_id == crop_id] if crop_id else []),
        *([alerts.c.id < before_id] if before_id else []),
    )


def settle(
    connection: Connection,
    judged: Mapping[AlertKey, Alert],
    messages: Mapping[AlertKey, str],
    at: datetime,
) -> None:
    """Opens or updates an alert for each message, and closes the `judged` ones without one."""
    for key, alert in judged.items():
        if key not in messages:
            _change(connection, alert.id, closed_at=max(at, alert.opened_at))
        elif messages[key] != alert.message:
            _change(connection, alert.id, message=messages[key])
    for key in [key for key in messages if key not in judged]:
        values = {"id": new_id(), "message": messages[key], "opened_at": at}
        connection.execute(insert(alerts), key._asdict() | values)


def reopen(
    connection: Connection, keys: Collection[AlertKey], at: datetime
) -> dict[AlertKey, Alert]:
    """Opens again those alerts with these keys that were open at that time."""
    open_then = alerts.c.closed_at >= at, alerts.c.opened_at <= at
    own = alerts.c.crop_id.in_({key.crop_id for key in keys})
    found = {a.key: a for a in _ALERTS.all(connection, own, *open_then) if a.key in keys}
    for alert in found.values():
        _change(connection, alert.id, closed_at=None)
    return found


def dismiss(connection: Connection, alert_id: str) -> Alert | None:
    """Stops an alert asking for attention. It stays open, so that it is not raised again."""
    return _change(connection, alert_id, dismissed_at=utc_now())


def move(connection: Connection, alert_id: str, crop_id: str) -> None:
    _change(connection, alert_id, crop_id=crop_id)


def _change(connection: Connection, alert_id: str, **values: Unpack[AlertValues]) -> Alert | None:
    statement = update(alerts).where(alerts.c.id == alert_id).values(values)
    return next(iter(_ALERTS.run(connection, statement.returning(*_ALERTS.columns))), None)
