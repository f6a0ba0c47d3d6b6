import numpy as np
import pytest

from edge_app.agronomy.closed_canopy import (
    ClosedPeriod,
    ScaleWeight,
    Start,
    closed_periods,
    project_growth,
)

SPELL, START = ClosedPeriod(100), Start(weight_g=81, spread=0.15, slope=0.4)


def heads(day, weights_g):
    return [ScaleWeight(day, f"{day}-{n}", weight_g) for n, weight_g in enumerate(weights_g)]


@pytest.mark.parametrize(
    ("covers", "periods"),
    [
        ([0.3, 0.6, 0.8], []),
        ([0.6, 0.9, 0.8, 1.0], [ClosedPeriod(1)]),
        ([0.6, 0.9, 0.2, 1.0], [ClosedPeriod(1)]),
        ([0.9, 1.0, 0.5, 0.6, 0.8, 0.9], [ClosedPeriod(0, 2), ClosedPeriod(5)]),
    ],
    ids=["open", "closed", "an arm in one picture", "thinned"],
)
def test_a_canopy_closes_and_opens(covers, periods):
    assert closed_periods(range(len(covers)), covers) == periods


def test_without_weighed_heads_growth_goes_on_and_grows_less_sure():
    growth = project_growth(SPELL, START, {"big": 1.2}, [])

    assert growth.weight_g(110) == pytest.approx(81 + 10 * 7.2)
    assert growth.weight_g(110, "big") == pytest.approx(1.2 * (81 + 10 * 7.2))
    assert growth.spread(110) > 1.4 * growth.spread(100)


def test_weighed_heads_bend_the_curve_and_narrow_it():
    unchecked = project_growth(SPELL, START, {}, [])
    growth = project_growth(SPELL, START, {}, heads(110, [110, 115, 120, 120, 125, 130]))

    assert growth.weight_g(110) == pytest.approx(120, rel=0.04)
    assert growth.weight_g(110, "110-0") == pytest.approx(110)
    assert 120 < growth.weight_g(115) < unchecked.weight_g(115) - 30
    assert growth.spread(110) < unchecked.spread(110) / 3


def test_weighing_only_the_large_heads_does_not_raise_the_mean():
    large = heads(110, [1.3 * 169] * 5)
    growth = project_growth(SPELL, START, {head.plant_id: 1.3 for head in large}, large)
    assert growth.weight_g(110) == pytest.approx(169)


@pytest.mark.parametrize("typed_g", [17, 1700])
def test_a_mistyped_weight_is_left_out(typed_g):
    growth = project_growth(SPELL, START, {}, heads(110, [165, typed_g, 175]))
    assert growth.mistyped == [1]
    assert growth.weight_g(110) == pytest.approx(170, rel=0.02)


def test_a_crop_that_was_never_calibrated_takes_three_heads():
    assert project_growth(SPELL, None, {}, heads(105, [200, 210])) is None
    growth = project_growth(SPELL, None, {}, heads(105, [200, 210, 220]))
    assert growth.weight_g(105) == pytest.approx(210, rel=0.02)
    assert np.all(np.diff([growth.weight_g(day) for day in range(100, 120)]) > 0)
