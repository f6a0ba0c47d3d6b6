"""A Pi that starts from the last time that it saved, and finds a time server later."""

from datetime import timedelta

import pytest
import time_machine

from edge_app.station import clock
from edge_app.station.capturing.live import capture_now
from tests.support.greenhouse import Greenhouse, bench_frame, radii
from tests.support.toys import START, ToyCamera


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Sets what `timedatectl` answers, and the hours since the boot."""
    (program := tmp_path / "timedatectl").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    def set_state(synchronised, hours):
        program.write_text(f"#!/bin/sh\necho {synchronised}\n")
        monkeypatch.setattr(clock, "_uptime_s", lambda: 3600 * hours)

    return set_state


@pytest.fixture
def house(make_station):
    return Greenhouse(make_station, camera=ToyCamera(*(bench_frame(radii(2)) for _ in range(4))))


def capture_at(house, hours):
    with time_machine.travel(START + timedelta(hours=hours), tick=False):
        return capture_now(house.station)


def hours_of(items):
    return [item["captured_at"][5:13] for item in items]


@pytest.mark.parametrize("wrong_hours", [1, 900], ids=["behind", "ahead"])
def test_captures_go_on_and_get_their_times_once_it_is_synchronised(house, system, wrong_hours):
    system("yes", 500)
    capture_at(house, 0)
    for uptime in (0, 1):
        system("no", uptime)
        unconfirmed = capture_at(house, wrong_hours + uptime)
        assert unconfirmed.plant_count == 12
    assert "Not confirmed" in house.client.get(f"/captures/{unconfirmed.id}").text

    system("yes", 2)
    capture_at(house, 50)

    expected = ["03-01T00", "03-03T00", "03-03T01", "03-03T02"]
    assert hours_of(house.items("/captures")) == expected
    assert hours_of(house.items("/measurements"))[::12] == expected
    assert house.crop()["report"]["as_of"] == "2025-03-03T02:00:00Z"
    assert house.client.get(f"/api/v1/captures/{unconfirmed.id}/pictures/colour").is_success
    assert "Not confirmed" not in house.client.get(f"/captures/{unconfirmed.id}").text
    assert len({head["plant_id"] for head in house.crop()["report"]["heads"]}) == 12
    house.assert_feed_is_whole()


def test_a_clock_that_is_behind_sets_no_confirmed_capture_aside(house, system):
    system("yes", 500)
    capture_at(house, 240)
    system("no", 0)
    capture_at(house, 0)
    assert [capture["failure"] for capture in house.items("/captures")] == [None, None]


def test_times_from_an_earlier_boot_are_left_alone(house, system, monkeypatch):
    system("no", 5)
    capture_at(house, 0)
    monkeypatch.setattr(clock, "boot_id", lambda: "another")
    system("yes", 1)
    capture_at(house, 50)
    assert hours_of(house.items("/captures")) == ["03-01T00", "03-03T02"]
