import os
import sqlite3
from contextlib import closing

import pytest

from edge_app.store.errors import DamagedDatabaseError
from edge_app.store.folder import DATABASE_NAME, Store
from tests.support.toys import store_frame
from tests.support.web import with_token


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as raw:
        return raw.execute(statement).fetchall()


def scribble_on_measurements(path):
    sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")
    ((page,),) = sql(path, "SELECT rootpage FROM sqlite_master WHERE name = 'measurements'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


FAULTS = {
    "a bad page": (scribble_on_measurements, "is damaged"),
    "cut short": (lambda path: os.truncate(path, 50_000), "is damaged"),
    "emptied": (lambda path: os.truncate(path, 0), "is damaged"),
    "overwritten": (lambda path: path.write_bytes(b"lettuce" * 1000), "is damaged"),
    "newer": (
        lambda path: sql(path, "UPDATE alembic_version SET version_num = '9000'"),
        "written by a newer version",
    ),
}


@pytest.mark.parametrize(("bring_about", "cause"), FAULTS.values(), ids=FAULTS)
def test_every_command_says_so_and_leaves_the_file_alone(
    station, rosette, toy_model, bring_about, cause
):
    store_frame(station)
    station.store.close()
    bring_about(path := station.store.database.path)
    before = path.read_bytes()
    for command in ("serve", "capture", "backup", "reprocess", "export", "token create x"):
        result = rosette(*command.split())
        assert (result.code, result.out, result.err.count("\n")) == (1, "", 1), command
        assert cause in result.err
    assert path.read_bytes() == before


def test_of_a_file_too_large_for_the_time_the_ends_of_each_table_are_read(station):
    store_frame(station)
    station.store.close()
    Store(station.store.folder, check_s=0).close()
    scribble_on_measurements(station.store.database.path)
    with pytest.raises(DamagedDatabaseError):
        Store(station.store.folder, check_s=0)


@pytest.mark.parametrize("left", ["rosette.db-wal", "pictures"])
def test_a_lost_database_is_not_silently_replaced(rosette, tmp_path, left):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / left).touch()
    assert f"{left} is still there" in rosette("token", "list").err
    assert not (tmp_path / "data" / DATABASE_NAME).exists()


def test_a_running_service_that_meets_damage_says_so_and_writes_no_more(station):
    store_frame(station)
    client = with_token(station)
    scribble_on_measurements(path := station.store.database.path)
    before = path.read_bytes()
    assert "rosette restore" in client.get("/api/v1/measurements").json()["detail"]
    assert client.post("/api/v1/tokens", json={"name": "x"}).status_code == 503
    assert client.get("/healthz").status_code == 503
    assert "is damaged" in client.get("/api/v1/health").json()["problems"][0]
    station.store.close()
    assert path.read_bytes() == before
