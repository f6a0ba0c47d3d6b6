import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_app.records.frame import Frame, Intrinsics
from edge_app.vision.geometry.depth import complete_depth
from edge_app.vision.geometry.working_view import working_view


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 2**31), st.floats(0.01, 0.99), st.sampled_from([1, 1000]))
def test_completion_keeps_measurements_and_invents_nothing_beyond_them(seed, hole_share, unit):
    rng = np.random.default_rng(seed)
    depth = (rng.uniform(0.6, 1.4, (60, 80)) * unit).astype(np.float32)
    depth[rng.random(depth.shape) < hole_share] = 0
    depth[:, :45] = 0

    completed = complete_depth(depth)

    measured = depth > 0
    assert np.array_equal(completed.measured, measured)
    assert np.array_equal(completed.depth_m[measured], depth[measured])
    filled = completed.depth_m[completed.depth_m > 0]
    assert filled.min() >= depth[measured].min() * 0.9999
    assert filled.max() <= depth.max() * 1.0001


def test_a_small_hole_is_filled_and_a_wide_one_stays():
    depth_m = np.full((200, 200), 0.9, np.float32)
    depth_m[20:30, 20:30] = depth_m[80:180, 80:180] = 0

    completed_m = complete_depth(depth_m).depth_m

    assert completed_m[20:30, 20:30] == pytest.approx(0.9, abs=1e-4)
    assert completed_m[130, 130] == 0


def test_nothing_is_extended_to_the_top_of_the_frame():
    depth_m = np.zeros((200, 50), np.float32)
    depth_m[150:] = 0.9
    assert not complete_depth(depth_m).depth_m[:100].any()


def test_shrinking_takes_real_depths_in_the_sensors_own_unit():
    depth = np.full((1080, 1920), 9000, np.uint16)
    depth[:, 961:] = 7000
    depth[:50, :50] = 65535
    lens = Intrinsics(1920, 1080, 1371, 1371, 960, 540, depth_scale=0.0001)

    view = working_view(Frame(np.zeros((1080, 1920, 3), np.uint8), depth, lens))

    assert np.unique(view.depth.depth_m[view.depth.measured]) == pytest.approx([0.7, 0.9])
