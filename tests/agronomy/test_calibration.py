import numpy as np
import pytest

from edge_app.agronomy.calibration import Basis, calibrate

SIZES_G = np.array([8, 12, 30, 45, 70, 110, 160, 200, 240, 260.0])
NOISE = np.exp(np.random.default_rng(0).normal(0, 0.05, 10))
TRUE_G = 2 * SIZES_G**0.9 * NOISE


def test_heads_of_many_sizes_fit_a_curve_and_report_both_errors():
    fit = calibrate(SIZES_G, TRUE_G, Basis.MODEL)
    assert not fit.factor_only
    assert fit.weight_g(100) == pytest.approx(2 * 100**0.9, rel=0.04)
    assert fit.error_before == pytest.approx(np.abs(SIZES_G / TRUE_G - 1).mean())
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
    (near_low, near_high), (far_low, far_high) = fit.interval_g(240), fit.interval_g(20)
    assert far_high / far_low > 2 * near_high / near_low


def test_area_has_no_error_before():
    fit = calibrate([100, 110, 121], [50, 57.7, 66.55], Basis.AREA)
    assert (fit.error_before, fit.helps) == (None, True)
    assert fit.weight_g(400) == pytest.approx(400, rel=0.01)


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


def test_heads_that_count_less_move_the_correction_less():
    fit = calibrate([100] * 6, [120] * 3 + [150] * 3, Basis.MODEL, [0.25] * 3 + [1] * 3)
    assert fit.weight_g(100) == pytest.approx(120**0.2 * 150**0.8, rel=0.01)
