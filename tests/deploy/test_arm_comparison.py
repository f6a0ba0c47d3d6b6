import pytest

from benchmarks.arm import compare
from edge_app.records.frame_result import TRAITS


def plant(x=100, **changes):
    return {"centre_px": [x, 50], "flags": [], **dict.fromkeys(TRAITS, 200.0), **changes}


def passes(x86, arm):
    return compare(*([{"source": "a.png", "plants": plants}] for plants in (x86, arm))).passes


def test_plants_pair_by_place_and_may_differ_a_little():
    x86 = [plant(100), plant(300, height_cm=9.0, diameter_cm=None)]
    assert passes(x86, [plant(301, height_cm=9.08, diameter_cm=None), plant(100)])


@pytest.mark.parametrize(
    "arm",
    [
        [plant(fresh_weight_g=202.2)],
        [plant(fresh_weight_g=197.8)],
        [plant(height_cm=None)],
        [plant(flags=["crowded"])],
        [plant(120)],
        [plant(), plant(300)],
        [],
    ],
)
def test_any_real_difference_fails(arm):
    assert not passes([plant()], arm)


def test_nothing_measured_is_no_pass():
    unmeasured = [plant(**dict.fromkeys(TRAITS))]
    assert not passes(unmeasured, unmeasured)
