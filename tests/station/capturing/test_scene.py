"""When a remembered bench may stand in for a hidden one."""

from dataclasses import replace

import pytest

from edge_app.records.capture import Origin
from tests.support.toys import LENS, store_frame, toy_frame


def bench_m(capture):
    return capture.prior["bench"] and capture.prior["bench"]["distance_m"]


def hidden(**options):
    return toy_frame(bench_hidden=True, **options)


def test_the_bench_is_remembered_while_the_canopy_grows_over_it(station):
    store_frame(station)
    for day in range(1, 8):
        assert bench_m(store_frame(station, 24 * day, hidden(bench_mm=1020 - 20 * day))) == 1


@pytest.mark.parametrize(
    "frame",
    [hidden(bench_mm=1300), hidden(bench_mm=700), hidden(lens=replace(LENS, fx=170.0))],
    ids=["camera raised", "camera lowered", "another camera"],
)
def test_it_is_not_used_once_the_view_has_changed(station, frame):
    store_frame(station)
    assert bench_m(store_frame(station, 1, frame)) is None


def test_somebody_leaning_over_the_bench_does_not_erase_it(station):
    store_frame(station)
    assert bench_m(store_frame(station, 1, hidden(bench_mm=500))) is None
    assert bench_m(store_frame(station, 2, hidden())) == 1


def test_a_back_dated_frame_does_not_get_a_later_bench(station):
    store_frame(station)
    assert bench_m(store_frame(station, -1, hidden(), Origin.IMPORT)) is None


def test_cameras_do_not_share_a_bench(station):
    store_frame(station)
    assert bench_m(store_frame(station, 1, hidden(), camera="east")) is None
