"""Each fault is brought about in the real SDK."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from edge_app.camera.live import CameraHungError
from edge_app.station.capturing.live import capture_now, preview_frame
from edge_app.store import tables
from tests.support.service import wait_for
from tests.support.software_device import SoftwareDevice
from tests.support.toys import PLACES, SlowCamera, ToyCamera, dark_frame, rows, toy_frame
from tests.support.web import with_token


@pytest.fixture
def device(tmp_path):
    return SoftwareDevice(tmp_path / "device")


@pytest.mark.parametrize(
    ("fault", "failure", "cause"),
    [
        ("unplugged", "no_camera", "no RealSense camera is connected"),
        ("busy", "camera_busy", "another program is using"),
        ("silent", "camera_hung", "stopped sending frames"),
        ("crash", "camera_fault", "its process died"),
    ],
)
def test_the_cause_is_recorded_and_the_next_capture_recovers(
    make_station, device, fault, failure, cause
):
    camera = device.show(toy_frame(), fault=fault).camera()
    failed = with_token(make_station(replace(camera, frame_wait_s=0.2))).post("/api/v1/captures")
    assert failed.json()["failure"] == failure
    assert cause in failed.json()["cause"]
    device.show(toy_frame())
    assert capture_now(make_station(camera)).plant_count == len(PLACES)


def test_the_api_answers_while_the_camera_hangs_in_native_code(make_station, device):
    client = with_token(make_station(device.show(toy_frame(), fault="hang").camera()))
    with ThreadPoolExecutor(1) as pool:
        capturing = pool.submit(client.post, "/api/v1/captures")
        pid = wait_for(device.pid)
        assert client.get("/api/v1/health").status_code == 200
        assert client.post("/api/v1/captures").status_code == 409
        assert not capturing.done()
        device.show(toy_frame())
        os.kill(pid, 9)
        recovered = capturing.result().json()
    assert recovered["plant_count"] == len(PLACES)
    assert recovered["warning"].startswith("it took a reset")


def test_a_hung_camera_is_cut_off_and_the_next_capture_recovers(make_station, device):
    camera = device.show(toy_frame(), fault="hang").camera()
    failed = capture_now(make_station(replace(camera, timeout_s=1.5)))
    assert (failed.failure, failed.cause[:15]) == ("camera_hung", "the camera hung")
    # On a slow machine it may have been cut off before it told its number.
    if pid := device.pid():
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)
    device.show(toy_frame())
    assert capture_now(make_station(camera)).plant_count == len(PLACES)


def test_on_usb_2_it_still_measures_and_says_so(make_station, device):
    client = with_token(make_station(device.show(toy_frame(), usb="2.1").camera()))
    slow = client.post("/api/v1/captures").json()
    assert (slow["plant_count"], slow["width"]) == (len(PLACES), 106)
    assert "USB 2" in client.get("/api/v1/health").json()["problems"][0]
    device.show(toy_frame())
    assert client.post("/api/v1/captures").json()["width"] == 160
    assert client.get("/api/v1/health").json()["problems"] == []


def test_a_repeated_frame_is_not_measured_twice(make_station, device):
    station = make_station(device.show(toy_frame()).camera())
    assert [capture_now(station).failure for _ in range(2)] == [None, "camera_frozen"]
    assert len(rows(station, tables.measurements)) == len(PLACES)
    device.show(toy_frame())
    assert capture_now(station).failure is None


def test_a_camera_is_reset_once_a_capture(make_station):
    camera = ToyCamera(*[CameraHungError("it hung")] * 3)
    station = make_station(camera)
    assert [capture_now(station).failure for _ in range(2)] == ["camera_hung", None]
    assert camera.resets == 2


def test_a_night_of_black_frames_is_dark_not_frozen_nor_an_empty_bench(make_station):
    station = make_station(ToyCamera(toy_frame(), dark_frame(), dark_frame()))
    taken = [capture_now(station) for _ in range(4)]
    assert [(c.failure, c.plant_count) for c in taken[1:3]] == [("dark", None)] * 2
    assert len(rows(station, tables.plants)) == len(PLACES)


def test_a_capture_wins_over_the_aiming_view(make_station, tmp_path):
    station = make_station(SlowCamera(tmp_path / "grabbing"))
    client = with_token(station)
    with ThreadPoolExecutor(2) as pool:
        viewing = pool.submit(preview_frame, station, "main")
        wait_for((tmp_path / "grabbing").exists)
        (tmp_path / "grabbing").unlink()
        capturing = pool.submit(client.post, "/api/v1/captures")
        wait_for(lambda: (tmp_path / "grabbing").exists() or capturing.done())
        assert viewing.result().width == 160
        assert capturing.result().json()["plant_count"] == len(PLACES)
