import numpy as np
import pytest

from edge_app.agronomy.calibration import Basis
from edge_app.agronomy.weight_model import calibrate, fit_weights
from edge_app.agronomy.weight_prior import Head, Picture

SIZES_G = np.array([8, 12, 30, 45, 70, 110, 160, 200, 240, 260.0])
NOISE = np.exp(np.random.default_rng(0).normal(0, 0.05, 10))
TRUE_G = 2 * SIZES_G**0.9 * NOISE


def test_heads_of_many_sizes_fit_a_curve_and_report_both_errors():
    fit = calibrate(SIZES_G, TRUE_G, Basis.MODEL)
    assert not fit.factor_only
    assert fit.weight_g(100) == pytest.approx(2 * 100**0.9, rel=0.04)
    assert fit.error_before == pytest.approx(np.abs(SIZES_G / TRUE_G - 1).mean(), abs=1e-4)
    fitted = np.abs([fit.weight_g(size) for size in SIZES_G] / TRUE_G - 1).mean()
    assert fitted < fit.error_after < 0.06


@pytest.mark.parametrize("slip", [0.001, 0.1, 10])
@pytest.mark.parametrize("index", [0, 4, 9])
def test_one_mistyped_weight_is_left_out(index, slip):
    typed_g = TRUE_G.copy()
    typed_g[index] *= slip
    fit = calibrate(SIZES_G, typed_g, Basis.MODEL)
    assert fit.mistyped == (index,)
    assert fit.weight_g(100) == pytest.approx(2 * 100**0.9, rel=0.05)


def test_heads_of_one_size_fit_only_a_factor_and_doubt_other_sizes():
    fit = calibrate([180, 200, 210, 230], [260, 235, 250, 240], Basis.MODEL)
    assert (fit.factor_only, fit.exponent) == (True, 1)
    assert fit.far_outside(fit.weight_g(20))
    assert not fit.far_outside(fit.weight_g(190))
    assert fit.mean_spread(20, day=0) > 2 * fit.mean_spread(200, day=0)


def test_area_has_no_error_before():
    fit = calibrate([100, 110, 121], [50, 58.2, 67.8], Basis.AREA)
    assert (fit.error_before, fit.helps) == (None, True)
    assert fit.weight_g(400) == pytest.approx(50 * 4**1.6, rel=0.01)


def test_a_correction_that_does_not_help_says_so():
    assert not calibrate([100, 110, 120, 130], [105, 104, 126, 124], Basis.MODEL).helps


def test_too_few_agreeing_heads_correct_nothing():
    assert calibrate([100, 110], [150, 160], Basis.MODEL) is None
    assert calibrate([100, 110, 120], [150, 160, 1700], Basis.MODEL) is None


def seedlings_and_heads(heads, denser=1.6):
    """Grown heads weigh more than the seedlings' own law foretells."""
    seedlings_cm2, heads_cm2 = np.geomspace(12, 90, 28), np.linspace(300, 340, heads)
    weights_g = [*(0.1 * seedlings_cm2**1.05), *(denser * 0.1 * heads_cm2**1.05)]
    return calibrate([*seedlings_cm2, *heads_cm2], weights_g, Basis.AREA)


@pytest.mark.parametrize("denser", [0.7, 1.6, 3])
def test_a_few_grown_heads_count_for_more_than_many_seedlings(denser):
    fit = seedlings_and_heads(3, denser)
    assert fit.mistyped == ()
    assert fit.weight_g(320) == pytest.approx(denser * 0.1 * 320**1.05, rel=0.08)
    assert fit.weight_g(30) == pytest.approx(0.1 * 30**1.05, rel=0.05)


def test_a_size_is_known_only_once_three_heads_of_it_are_weighed():
    assert [seedlings_and_heads(heads).far_outside(68) for heads in (1, 2, 3)] == [
        True,
        True,
        False,
    ]


def test_another_crops_heads_count_for_less_than_the_crops_own():
    heads = [Head(120, 100, crop="earlier")] * 3 + [Head(150, 100)] * 3
    assert 140 < fit_weights(Basis.MODEL, heads).calibration.weight_g(100) < 148


def test_each_head_is_compared_with_what_the_others_give():
    fit = fit_weights(Basis.MODEL, [Head(g, 100) for g in (150, 150, 150, 266)])
    assert fit.without_g[3] == pytest.approx(150, rel=0.01)
    assert fit.calibration.error_after > 0.2


def test_a_mistyped_head_is_not_in_the_stated_error():
    fit = calibrate([100] * 5, [150, 150, 150, 150, 1500], Basis.MODEL)
    assert fit.error_after < 0.01


def test_a_whole_day_in_another_unit_is_left_out():
    heads = [Head(1.2 * g, g) for g in (60, 70, 80, 90, 100, 110)]
    heads += [Head(12 * g, g) for g in (120, 130, 140)]
    assert fit_weights(Basis.MODEL, heads).calibration.mistyped == (6, 7, 8)


def true_g(day):
    return (2 + 0.36 * min(day, 19)) ** 2 + 6.4 * max(day - 19, 0)


def picture(day, weight_g=None):
    """Area follows weight until the heads fill their 300 cm²."""
    free = ((weight_g or true_g(day)) / 0.0077) ** (1 / 1.6) / 300
    cover = free / (1 + free**4) ** 0.25
    return Picture(day, 300 * cover, cover, closed=cover > 0.85)


def weighed(day, factor=1.0):
    shown = picture(day)
    estimate = None if shown.closed else shown.estimate
    return [Head(factor * true_g(day), estimate, day=day, seen_day=day)] * 3


def days_of(heads, until):
    return fit_weights(Basis.AREA, heads, list(map(picture, range(until + 1)))).calibration.days


def test_growth_goes_on_under_a_closed_canopy_and_grows_less_sure():
    days = days_of(weighed(9), until=30)
    assert [day.weight_g for day in days[9:]] == pytest.approx(
        [true_g(day) for day in range(9, 31)], rel=0.1
    )
    assert np.all(np.diff([day.spread for day in days[9:]]) > 0)
    assert (days[9].projected, days[30].projected) == (False, True)


def test_a_new_picture_changes_no_earlier_day():
    heads = weighed(9) + weighed(20, factor=0.8)
    assert days_of(heads, until=30)[:21] == days_of(heads, until=20)


def test_weighed_heads_bend_a_projection_and_narrow_it():
    unchecked = days_of(weighed(9), until=30)
    checked = days_of(weighed(9) + weighed(26, factor=0.75), until=30)
    assert checked[26].weight_g == pytest.approx(0.75 * true_g(26), rel=0.05)
    assert checked[26].spread < unchecked[26].spread / 2
    assert checked[30].gain_g_per_day < 0.8 * unchecked[30].gain_g_per_day


def test_weighing_only_large_heads_does_not_raise_the_average():
    large = [Head(1.3 * true_g(26), None, share=1.3, day=26, seen_day=26)] * 5
    assert days_of(large, until=26)[26].weight_g == pytest.approx(true_g(26), rel=0.01)


def test_seedlings_with_wet_plugs_do_not_throw_out_the_week_after():
    assert days_of(weighed(0, factor=2), until=8)[8].weight_g == pytest.approx(true_g(8), rel=0.35)
    both = days_of(weighed(0, factor=2) + weighed(9), until=16)
    assert both[16].weight_g == pytest.approx(true_g(16), rel=0.1)


def test_a_stall_shows_while_the_canopy_is_open():
    pictures = [picture(day, true_g(min(day, 7))) for day in range(15)]
    days = fit_weights(Basis.AREA, weighed(7), pictures).calibration.days
    assert days[14].weight_g < 1.15 * true_g(7)


def test_one_spoilt_picture_leaves_the_later_days_right():
    pictures = [picture(day, 4 if day == 11 else None) for day in range(15)]
    days = fit_weights(Basis.AREA, weighed(9), pictures).calibration.days
    assert days[14].weight_g == pytest.approx(true_g(14), rel=0.1)
