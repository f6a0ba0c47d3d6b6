import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.main import get_command

from edge_app import cli
from edge_app.cli import running
from edge_app.station import station as stations
from edge_app.store import tables
from tests.support.service import wait_for
from tests.support.software_device import SoftwareDevice
from tests.support.toys import ToyCamera, rows, store_frame, toy_frame
from tests.support.web import stranger

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def plug_in(monkeypatch, toy_model):
    return lambda camera: monkeypatch.setattr(stations, "open_cameras", lambda _: {"main": camera})


def test_every_command_is_documented():
    text = (DOCS / "commands.md").read_text()
    assert [name for name in get_command(cli.app).commands if f"`rosette {name}" not in text] == []


def test_schedule_prints_one_time_a_line(rosette):
    options = "--timezone Europe/Amsterdam --after 2025-10-20 --next 2"
    result = rosette("schedule", "30 2 * * 7", *options.split())
    assert result.out == "2025-10-26T02:30:00+02:00\n2025-11-02T02:30:00+01:00\n"


def test_a_bad_cron_line_or_setting_gets_one_line(rosette, tmp_path):
    (settings := tmp_path / "bad.toml").write_text("port = 0")
    for arguments, cause in [
        (["schedule", "0 25 * * *"], "bad cron line '0 25 * * *': bad hour"),
        (["--config", settings, "serve"], "bad setting port in"),
    ]:
        result = rosette(*arguments)
        assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
        assert cause in result.err


def test_a_token_is_printed_alone_works_and_can_be_revoked(rosette, station):
    token = rosette("token", "create", "grafana", "--read-only").out
    assert re.fullmatch(r"\S{40,}\n", token)
    client = stranger(station, headers={"Authorization": f"Bearer {token.strip()}"})
    assert client.get("/api/v1/plants").status_code == 200
    assert client.post("/api/v1/captures").status_code == 403
    assert "already a token" in rosette("token", "create", "grafana").err
    assert "read-only  grafana" in rosette("token", "list").out
    assert [rosette("token", "revoke", "grafana").code for _ in range(2)] == [0, 1]
    assert client.get("/api/v1/plants").status_code == 401


def test_the_first_password_is_made_once(rosette, station):
    password = rosette("password", "--generate", "--if-unset").out.strip()
    assert rosette("password", "--generate", "--if-unset").out == ""
    assert "10 to 256 characters" in rosette("password", stdin="short\n").err
    assert stranger(station).post("/sign-in", data={"password": password}).status_code == 303


def test_capture_without_a_camera_says_so_and_records_it(rosette, station, plug_in, tmp_path):
    plug_in(SoftwareDevice(tmp_path / "device").show(toy_frame(), fault="unplugged").camera())
    result = rosette("capture")
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert "no RealSense camera is connected" in result.err
    assert [capture.failure for capture in rows(station, tables.captures)] == ["no_camera"]


def test_capture_waits_for_the_one_that_is_running(rosette, station, plug_in, monkeypatch):
    plug_in(ToyCamera())
    monkeypatch.setattr(running, "say", (said := []).append)
    with ThreadPoolExecutor(1) as pool:
        with station.capture_lock():
            capturing = pool.submit(rosette, "capture")
            assert wait_for(lambda: said) == ["another capture is running; waiting for it"]
            assert rows(station, tables.captures) == []
        result = capturing.result()
    assert [result.out.strip()] == [capture.id for capture in rows(station, tables.captures)]


def test_export_writes_the_rows_that_were_asked_for(rosette, station, tmp_path):
    for hour in range(3):
        store_frame(station, hour)
    rosette("export", tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_bytes().decode() == rosette("export").out
    plant = rows(station, tables.plants)[0].id
    part = rosette("export", "--plant", plant, "--since", "2025-03-01 01:00").out
    assert [row["local_time"][11:16] for row in csv.DictReader(io.StringIO(part))] == [
        "01:00",
        "02:00",
    ]
