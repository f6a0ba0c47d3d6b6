import json
import math
import re
from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine

from edge_app.records.frame_result import Bench, Prior
from edge_app.station.care import doctor
from edge_app.store import tables
from edge_app.store.columns import utc_now
from tests.support.service import Service
from tests.support.software_device import SoftwareDevice
from tests.support.toys import ToyCamera, dark_frame, rows, store_frame, toy_frame, toy_measure

FRAME = toy_frame()


@pytest.fixture
def run_checks(rosette, monkeypatch):
    def run_checks(camera=None):
        monkeypatch.setattr(doctor, "open_cameras", lambda _: {"main": camera or ToyCamera()})
        result = rosette("doctor", "--json")
        checks = [json.loads(line) for line in result.out.splitlines()]
        assert result.code == any(check["verdict"] == "fail" for check in checks)
        return {f["check"]: f"{f['verdict']}: {f['message']}" for f in checks}

    return run_checks


def test_a_good_station_passes_and_nothing_is_stored(run_checks, toy_model, station, tmp_path):
    found = run_checks(SoftwareDevice(tmp_path / "device").show(FRAME).camera())
    for check in ("camera", "usb", "light", "mounting", "model", "database"):
        assert found[check].startswith("ok"), found[check]
    assert "1.00 m above the bench" in found["mounting"]
    assert "rosette password" in found["password"]
    assert rows(station, tables.captures) == []


@pytest.mark.parametrize(
    ("plan", "check", "advice"),
    [
        ({"usb": "2.1"}, "usb", "warn: .*USB 3 port"),
        ({"fault": "unplugged"}, "camera", "fail: .*cable"),
    ],
)
def test_camera_faults(run_checks, toy_model, tmp_path, plan, check, advice):
    found = run_checks(SoftwareDevice(tmp_path / "device").show(FRAME, **plan).camera())
    assert re.match(advice, found[check])


@pytest.mark.parametrize(
    ("frame", "check", "advice"),
    [
        (dark_frame(), "light", "fail: too dark"),
        (replace(FRAME, colour=FRAME.colour // 4), "light", "warn: dim"),
        (replace(FRAME, colour=FRAME.colour | 255), "light", "warn: .*shade the bench"),
        (replace(FRAME, depth=FRAME.depth * (FRAME.depth < 990)), "light", "warn: .*no depth"),
        (toy_frame(bench_mm=500), "mounting", "warn: .*raise it"),
        (toy_frame(bench_mm=2200), "mounting", "warn: .*lower it"),
        (toy_frame(bench_hidden=True), "mounting", "warn: .*not visible"),
    ],
)
def test_light_and_mounting(run_checks, toy_model, frame, check, advice):
    assert re.match(advice, run_checks(ToyCamera(frame))[check])


def test_a_closed_canopy_over_a_known_bench_is_no_fault(run_checks, toy_model, station):
    store_frame(station)
    found = run_checks(ToyCamera(toy_frame(bench_hidden=True)))
    assert found["mounting"].startswith("ok: 1.00 m above the remembered bench")


def test_a_schedule_that_no_service_keeps(run_checks, toy_model, tmp_path):
    assert "start the service" in run_checks()["schedule"]
    with Service(tmp_path, schedule="0 0 29 2 *"):
        assert run_checks()["schedule"].startswith("ok")


def test_a_tilted_camera():
    bench = Bench(1, (0, math.sin(0.4), math.cos(0.4)))
    check = doctor.check_mounting(replace(toy_measure(FRAME, Prior()), bench=bench))
    assert "tilted 23°" in check.message
    assert "point it straight down" in check.message


def test_one_fault_does_not_hide_the_others(run_checks, station, monkeypatch, tmp_path):
    monkeypatch.setenv("ROSETTE_MODEL", str(tmp_path / "absent"))
    monkeypatch.setenv("ROSETTE_MIN_FREE_GB", "1e6")
    monkeypatch.setenv("ROSETTE_DEPTH_CORRECTION", str(tmp_path / "absent.json"))
    with time_machine.travel(3600):
        found = run_checks()
    assert re.match("fail: .*1970.*time server", found["clock"])
    assert re.match("fail: .*free space", found["disk"])
    assert re.match("fail: .*check the model setting", found["model"])
    assert re.match("fail: .*depth_correction setting", found["depth"])
    assert found["camera"].startswith("ok")


def test_a_damaged_database(run_checks, toy_model, station):
    station.store.close()
    station.store.database.path.write_bytes(b"ruined")
    found = run_checks()
    assert re.match("fail: .*rosette restore", found["database"])
    assert found["mounting"].startswith("ok")


def test_backups_that_are_missing_on_the_same_disk_or_old(run_checks, toy_model, rosette):
    assert "none yet" in run_checks()["backup"]
    rosette("backup")
    assert "same disk" in run_checks()["backup"]
    with time_machine.travel(utc_now() + timedelta(days=9)):
        assert "9 days old" in run_checks()["backup"]
