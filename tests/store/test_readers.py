import pytest
from sqlalchemy import text

from edge_app.store import cameras
from edge_app.store.errors import StoreError

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def test_a_reader_cannot_write(station):
    with pytest.raises(StoreError, match="readonly"), station.store.read() as connection:
        cameras.register(connection, "north")
    with station.store.write() as connection:
        cameras.register(connection, "south")
        assert cameras.names(connection) == ["south"]


def test_an_endless_query_is_stopped_and_the_next_one_runs(station, monkeypatch):
    monkeypatch.setattr("edge_app.store.database.READ_LIMIT_S", 0.05)
    with pytest.raises(StoreError, match="took over"), station.store.read() as connection:
        connection.execute(text(ENDLESS))
    with station.store.read() as connection:
        assert cameras.names(connection) == []
