import numpy as np
import pytest

from edge_app.crop.calibration import Basis, calibrate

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
