"""The real SDK, through its software device and a real recording."""

from dataclasses import replace

import numpy as np
import pytest

from edge_app.camera.live import NoCameraError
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


def test_a_frame_comes_after_warm_up_with_the_devices_own_lens_and_units(device):
    camera = device.show(FRAME, depth_units=0.00025, dark_frames=10).camera(warm_up_frames=10)
    frame, warning = camera.grab()
    assert np.array_equal(frame.colour, FRAME.colour)
    assert np.mean(frame.depth == FRAME.depth) > 0.95
    assert frame.intrinsics.depth_scale == pytest.approx(0.00025)
    assert replace(frame.intrinsics, depth_scale=0.001) == replace(LENS, serial=SERIAL)
    assert warning is None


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


def test_a_truncated_recording_is_refused_in_one_line(recording, tmp_path, capfd):
    (cut := tmp_path / "cut.bag").write_bytes(recording.read_bytes()[:50_000])
    with pytest.raises(InputError, match=r"cut\.bag: not a playable"):
        list(find_sources(cut)[0].frames())
    assert capfd.readouterr().err == ""
