"""Several cameras on one station."""

import json
import time

import pytest
import time_machine
from apscheduler.events import EVENT_JOB_EXECUTED

from edge_app.camera.live import NoCameraError
from edge_app.settings.schema import Settings
from edge_app.station import scheduler
from edge_app.station.station import open_cameras
from edge_app.store import cameras, tables
from tests.support.service import wait_for
from tests.support.toys import START, ToyCamera, rows
from tests.support.web import all_pages, with_token

CAMERAS = {"north": {"serial": "11"}, "south": {"serial": "22", "schedule": "0 */2 * * *"}}


class SharedBus(ToyCamera):
    """Notes whether two cameras were ever open at once."""

    open_now = most_open = 0

    def grab(self):
        self.open_now += 1
        time.sleep(0.05)
        self.most_open = max(self.most_open, self.open_now)
        self.open_now -= 1
        return super().grab()


def test_each_camera_is_opened_by_its_serial_number():
    opened = open_cameras(Settings(cameras=CAMERAS))
    assert {name: camera.serial for name, camera in opened.items()} == {
        "north": "11",
        "south": "22",
    }


def test_each_keeps_its_own_schedule_and_they_take_turns(make_station, monkeypatch):
    monkeypatch.setattr(scheduler, "_PULSE_S", 0.02)
    bus = SharedBus()
    station = make_station(bus, cameras=CAMERAS, schedule="0 * * * *")
    running = scheduler.Scheduler(station)
    ended = []
    running._jobs.add_listener(lambda event: ended.append(event.job_id), EVENT_JOB_EXECUTED)

    with time_machine.travel(START.replace(minute=30), tick=False) as clock:
        running.start()
        try:
            for hour, count in ((1, 1), (2, 3)):
                clock.move_to(START.replace(hour=hour))
                wait_for(lambda count=count: sum("capture" in job for job in list(ended)) >= count)
        finally:
            running.stop()
    taken = sorted((row.captured_at.hour, row.camera) for row in rows(station, tables.captures))
    assert taken == [(1, "north"), (2, "north"), (2, "south")]
    assert bus.most_open == 1
    with station.store.read() as connection:
        assert [cameras.get(connection, name).due_at.hour for name in CAMERAS] == [3, 4]


def test_each_has_its_own_crops_and_one_that_fails_stops_no_other(make_station):
    station = make_station(cameras=CAMERAS)
    client = with_token(station)
    for name in CAMERAS:
        assert client.post(f"/api/v1/captures?camera={name}").json()["camera"] == name
    assert [crop["camera"] for crop in all_pages(client, "/api/v1/crops")] == list(CAMERAS)
    assert client.get("/").text.count('class="camera-name"') == 2
    for path in ("captures", "plants", "measurements", "summaries"):
        items = all_pages(client, f"/api/v1/{path}", camera="south")
        assert {item["camera"] for item in items} == {"south"}

    station.cameras["south"].script.append(NoCameraError("unplugged"))
    assert client.post("/api/v1/captures?camera=south").json()["failure"] == "no_camera"
    assert client.post("/api/v1/captures").json()["status"] == "measured"
    health = client.get("/api/v1/health").json()
    assert health["problems"] == ["the last capture with south failed: unplugged"]
    assert [camera["schedule"] for camera in health["cameras"]] == ["0 9-16 * * *", "0 */2 * * *"]
    assert "only north, south" in client.post("/api/v1/captures?camera=east").json()["detail"]


@pytest.mark.usefixtures("toy_model")
def test_commands_go_through_every_camera(rosette, monkeypatch):
    monkeypatch.setenv("ROSETTE_CAMERAS", json.dumps(CAMERAS))
    both = {"north": ToyCamera(*[NoCameraError("unplugged")] * 2), "south": ToyCamera()}
    for module in ("station", "care.doctor"):
        monkeypatch.setattr(f"edge_app.station.{module}.open_cameras", lambda _: both)
    result = rosette("capture")
    assert (result.code, len(result.out.split())) == (1, 1)
    assert "north: unplugged" in result.err
    assert rosette("capture", "--camera", "south").code == 0
    findings = map(json.loads, rosette("doctor", "--json").out.splitlines())
    verdicts = {f["camera"]: f["verdict"] for f in findings if f["check"] == "camera"}
    assert verdicts == {"north": "fail", "south": "ok"}
