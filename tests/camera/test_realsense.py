"""The real SDK, through its software device and a real recording."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from unittest.mock import MagicMock

import cv2
import numpy as np
import pytest

from edge_app.camera import usb
from edge_app.camera.live import CameraHungError, NoCameraError
from edge_app.camera.sources import find_sources
from edge_app.errors import InputError
from tests.support.software_device import SERIAL, SoftwareDevice
from tests.support.toys import LENS, toy_frame

FRAME = toy_frame()


@pytest.fixture
def device(tmp_path):
    return SoftwareDevice(tmp_path / "device")


@pytest.fixture
def recording(shared_data, device):
    device.camera()
    return shared_data / "realsense" / "single_depth_color_640x480.bag"


def recorded_colour_frames(path):
    with closing(sqlite3.connect(path)) as recording:
        return recording.execute(
            "SELECT count(*) FROM messages JOIN topics ON topics.id = topic_id "
            "WHERE name LIKE '%Color%/image/metadata'"
        ).fetchone()[0]


def test_a_frame_comes_after_warm_up_with_the_devices_own_lens_and_units(device):
    camera = device.show(FRAME, depth_units=0.00025, dark_frames=10).camera(warm_up_frames=10)
    frame, warning = camera.grab()
    assert np.array_equal(frame.colour, FRAME.colour)
    assert np.mean(frame.depth == FRAME.depth) > 0.95
    assert frame.intrinsics.depth_scale == pytest.approx(0.00025)
    assert replace(frame.intrinsics, depth_scale=0.001) == replace(LENS, serial=SERIAL)
    assert warning is None


@pytest.mark.parametrize(("usb_2", "fps"), [(False, 15), (True, 6)])
def test_it_streams_at_15_frames_a_second_where_the_link_allows(device, monkeypatch, usb_2, fps):
    device.camera()
    from edge_app.camera import sdk

    modes = [sdk.Mode(1280, 720, sdk.rs.format.rgb8, rate) for rate in (30, 6, 15)]
    monkeypatch.setattr(sdk, "_modes", lambda *_: modes)
    monkeypatch.setattr(sdk.rs, "config", MagicMock)
    monkeypatch.setattr(sdk.rs, "pipeline_wrapper", MagicMock())
    config = sdk._configure(None, MagicMock(), usb_2)
    assert [call.args[-1] for call in config.enable_stream.call_args_list] == [fps, fps]


def test_depth_is_aligned_to_colour(device):
    frame, _ = device.show(FRAME, baseline_m=0.038).camera().grab()
    before, after = (np.nonzero(shown.depth == 950)[1].max() for shown in (FRAME, frame))
    assert after - before == pytest.approx(LENS.fx * 0.038 / 0.95, abs=1)


def test_another_serial_number_is_not_taken(device):
    with pytest.raises(NoCameraError, match=f"serial number 1 is connected, only {SERIAL}"):
        device.show(FRAME).camera(serial="1").grab()


def test_the_median_ignores_holes(device):
    device.camera()
    from edge_app.camera.sdk import median_depth

    pixels = [[900, 0, 0, 0, 0], [0, 0, 0, 0, 0], [905, 0, 3000, 900, 0], [5, 4, 3, 2, 1]]
    assert median_depth(np.array(pixels, np.uint16).T).tolist() == [900, 0, 905, 3]


def test_a_real_recording_gives_its_one_frame(recording):
    (frame,) = find_sources(recording)[0].frames()
    assert frame.colour.shape == (480, 640, 3)
    assert 0.2 < np.median(frame.depth[frame.depth > 0]) * frame.intrinsics.depth_scale < 5
    assert 500 < frame.intrinsics.fx < 700


def test_a_recording_of_several_frames_is_played_through_once(device, tmp_path):
    path = device.show(FRAME, depth_units=0.00025).record(tmp_path / "bench.db3", 4)
    frames = list(find_sources(tmp_path)[0].frames())
    assert [frame.source for frame in frames[:4]] == [f"{path.name}#{n}" for n in (1, 2, 3, 4)]
    assert np.array_equal(frames[-1].colour, FRAME.colour)
    assert frames[-1].intrinsics.depth_scale == pytest.approx(0.00025)


def test_no_frame_is_lost_when_recordings_are_played_at_once(device, tmp_path):
    path = device.show(FRAME).record(tmp_path / "bench.db3", 4)
    with ThreadPoolExecutor(6) as pool:
        counts = pool.map(lambda _: len(list(find_sources(path)[0].frames())), range(18))
    assert list(counts) == [recorded_colour_frames(path)] * 18


def test_a_truncated_recording_is_refused_in_one_line(recording, tmp_path, capfd):
    (cut := tmp_path / "cut.bag").write_bytes(recording.read_bytes()[:50_000])
    with pytest.raises(InputError, match=r"cut\.bag: not a playable"):
        list(find_sources(cut)[0].frames())
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "sent", [list(range(1, 999, 5)), [1, 2, *range(8, 999)]], ids=["at 6 a second", "five dropped"]
)
def test_a_recording_is_played_to_its_end_though_depth_comes_without_colour(device, tmp_path, sent):
    path = device.show(FRAME, frames={"Color": sent}).record(tmp_path / "bench.db3", 32)
    assert len(list(find_sources(path)[0].frames())) == recorded_colour_frames(path) > 3


@pytest.mark.parametrize(("stream", "name"), [("Color", "colour"), ("Depth", "depth")])
def test_a_stream_that_stalls_gives_no_capture(device, stream, name):
    camera = device.show(FRAME, frames={stream: [1, 2]}).camera(frame_wait_s=2)
    with pytest.raises(CameraHungError, match=f"stopped sending {name} frames"):
        camera.grab()


def test_the_colour_cameras_distortion_is_kept_and_means_what_it_does_in_opencv(device):
    terms = [-0.05, 0.06, 0.001, -0.001, -0.02]
    frame, _ = device.show(FRAME, distortion=terms).camera().grab()
    assert frame.intrinsics.distortion == pytest.approx(terms)
    import pyrealsense2 as rs

    lens = rs.intrinsics()
    lens.fx, lens.fy, lens.model, lens.coeffs = 900, 900, rs.distortion.inverse_brown_conrady, terms
    point, still = [0.6, -0.3, 1.0], np.zeros(3)
    ours = cv2.projectPoints(
        np.array([point]), still, still, np.diag([900.0, 900, 1]), np.array(terms)
    )
    assert rs.rs2_project_point_to_pixel(lens, point) == pytest.approx(ours[0].ravel(), abs=0.1)


def test_a_device_that_cannot_be_opened_fails_no_other(device, monkeypatch):
    device.camera()
    from edge_app.camera import sdk

    good, context = MagicMock(**{"get_info.return_value": SERIAL}), MagicMock()
    context.query_devices().__len__.return_value = 2
    context.query_devices().__getitem__.side_effect = 2 * [RuntimeError("Permission denied"), good]
    monkeypatch.setattr(sdk, "_modes", lambda device, stream: [stream])
    assert sdk._find_device(context, SERIAL) is good
    with pytest.raises(RuntimeError, match="Permission denied"):
        sdk._find_device(context, "another")


@pytest.mark.parametrize(
    ("product", "advice"), [("0ad3", "udev rule"), ("0ad6", "firmware"), ("0a2b", "its cable")]
)
def test_a_camera_that_only_the_kernel_lists_gets_the_right_advice(tmp_path, product, advice):
    (tmp_path / "2-1").mkdir()
    (tmp_path / "2-1/idVendor").write_text("8086\n")
    (tmp_path / "2-1/idProduct").write_text(f"{product}\n")
    assert advice in usb.why_no_camera(tmp_path)
