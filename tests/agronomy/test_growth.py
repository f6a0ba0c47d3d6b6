import numpy as np
import pytest

from edge_app.agronomy.forecast import Outlook, harvest_date, project_weight, respace_date
from edge_app.agronomy.growth import fit_curve

HOURS = np.array([day + hour / 24 for day in range(20) for hour in range(6, 20)])


def true_g(days):
    return (1.5 + 0.39 * days) ** 2


def test_a_curve_shrugs_off_outliers_and_the_daily_movement_of_leaves():
    rng = np.random.default_rng(0)
    readings = true_g(HOURS) * (1 + 0.1 * np.sin(2 * np.pi * HOURS - 0.3))
    readings[rng.random(len(HOURS)) < 0.08] *= 4
    readings[(HOURS > 12) & (HOURS < 13)] *= 0.3
    for end in (-1, -5, -9):
        curve = fit_curve(HOURS[:end], readings[:end])
        assert curve.values[5:] == pytest.approx(true_g(curve.days[5:]), rel=0.07)
    assert curve.gain_per_day() == pytest.approx(6.6, rel=0.2)


def test_weekly_readings_are_followed_closely():
    curve = fit_curve([0, 7, 14, 21, 28], [2, 11, 60, 90, 210])
    assert curve.values == pytest.approx([2, 11, 60, 90, 210], rel=0.001)


def test_missing_readings_are_passed_over():
    assert fit_curve([], []) is None
    assert fit_curve([1, 2], [None, None]) is None
    assert fit_curve([1, 2], [9.0, None]).latest == pytest.approx(9)
    assert fit_curve([1, 1.02, 1.04], [9, 90, 10]).latest == pytest.approx(10)


def test_the_harvest_date_lies_inside_its_interval():
    crossing = harvest_date(fit_curve(HOURS, true_g(HOURS)), true_g(30))
    assert crossing.day == pytest.approx(30, abs=0.2)
    assert HOURS[-1] < crossing.earliest_day < crossing.day < crossing.latest_day


def test_the_band_widens_with_time():
    low, middle, high = project_weight(fit_curve(HOURS, true_g(HOURS))).values(np.arange(20))
    assert (low < middle).all()
    assert (np.diff(high / low) > 0).all()


@pytest.mark.parametrize(
    ("days", "weights_g", "outlook"),
    [
        ([0, 1, 2], [2, 3, 4], Outlook.TOO_LITTLE_HISTORY),
        ([0, 7], [None, None], Outlook.TOO_LITTLE_HISTORY),
        ([0, 7, 14], [80, 80, 79], Outlook.NOT_GROWING),
        ([0, 7, 14], [2, 3, 4], Outlook.FAR_OFF),
        ([0], [300], Outlook.REACHED),
    ],
)
def test_without_a_date_the_forecast_says_why(days, weights_g, outlook):
    assert harvest_date(fit_curve(days, weights_g), 250).outlook is outlook


def test_a_reached_target_has_the_day_it_was_reached():
    crossing = harvest_date(fit_curve(HOURS, true_g(HOURS)), true_g(15))
    assert (crossing.outlook, crossing.day) == (Outlook.REACHED, pytest.approx(15, abs=0.1))


def test_the_date_to_respace_comes_nearer_as_the_canopy_closes():
    days = np.arange(15)
    cover = (0.2 + 0.04 * days) ** 2
    early, late = (respace_date(fit_curve(days[:end], cover[:end])) for end in (8, 15))
    assert 20 < late.day < 27
    assert late.latest_day - late.earliest_day < early.latest_day - early.earliest_day
    assert respace_date(fit_curve([0, 1], [0.96, 0.97])).outlook is Outlook.REACHED


def test_the_forecast_bends_only_once_growth_has_slowed():
    days = np.arange(25.0)
    roots = 2 + 0.4 * days
    steady, slowed = (
        project_weight(fit_curve(days, (roots - lost * np.maximum(days - 19, 0)) ** 2))
        for lost in (0, 0.2)
    )
    assert steady.bend == pytest.approx(0, abs=0.01)
    assert slowed.bend > 0.7
    assert slowed.weights_g(7) == pytest.approx((2 + 0.4 * 19 + 0.2 * 12) ** 2, rel=0.06)
