"""What the station keeps about each camera."""

from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from edge_app.store.tables import cameras


def get(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(cameras).where(cameras.c.name == name)).first()


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(cameras.c.name).order_by(cameras.c.name)))


def register(connection: Connection, name: str) -> None:
    if get(connection, name) is None:
        connection.execute(insert(cameras).values(name=name))


def change(connection: Connection, name: str, **values: Any) -> None:
    register(connection, name)
    connection.execute(update(cameras).where(cameras.c.name == name).values(values))
