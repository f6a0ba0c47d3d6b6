"""A camera without depth, over a toy crop whose area stops growing on day 10."""

import cv2
import numpy as np
import pytest

from edge_app.records.frame import Frame
from tests.support.greenhouse import HOLES, LENS

CLOSED_ON = 10


def true_g(day):
    return (3 + 0.45 * min(day, CLOSED_ON)) ** 2 + 6.75 * max(day - CLOSED_ON, 0)


def show(house, days, holes=HOLES):
    for day in days:
        half_px = round(48 * (true_g(min(day, CLOSED_ON)) / true_g(CLOSED_ON)) ** (1 / 3))
        colour = np.full((LENS.height, LENS.width, 3), 120, np.uint8)
        for x, y in holes:
            # The first plant grows over the picture's edge.
            left = 0 if (x, y) == HOLES[0] and day >= CLOSED_ON else x - half_px
            cv2.rectangle(
                colour, (left, y - half_px), (x + half_px, y + half_px), (40, 160, 40), -1
            )
        house.show(day, frame=Frame(colour, mm_per_px=3.0))


def weigh(house, day, factor=1.0, numbers=(2, 3, 6, 7)):
    return [house.weigh(number, factor * true_g(day))["calibration"] for number in numbers][-1]


@pytest.fixture
def closed(house):
    show(house, range(0, 7, 2))
    weigh(house, 6)
    show(house, range(8, 21, 2))
    return house


def test_the_curve_goes_on_says_so_and_raises_no_stall(closed):
    report, latest = closed.crop()["report"], closed.plant(6)["latest"]
    low_g, high_g = latest["intervals"]["fresh_weight_g"]

    assert report["projected"]
    assert report["fresh_weight_g"] == pytest.approx(true_g(20), rel=0.1)
    assert latest["flags"] == ["no_depth", "weight_projected"]
    assert high_g / low_g > 2
    assert "growth_stalled" not in closed.alerts("all")
    assert "Average head, projected" in closed.client.get("/").text
    assert (report["uniformity"], report["variation"]) == (None, None)
    assert "Spread of weights" not in closed.client.get(f"/crops/{closed.crop()['id']}").text
    closed.assert_feed_is_whole()


def test_a_head_is_compared_with_what_the_station_said_without_it(closed):
    said_g = closed.plant(10)["latest"]["fresh_weight_g"]
    head = closed.weigh(10, 1.6 * said_g)["calibration"]["heads"][-1]
    assert head["corrected_weight_g"] == pytest.approx(said_g, rel=0.03)


def test_a_new_picture_revises_no_earlier_measurement(closed):
    before = closed.items("/measurements", limit=500)
    show(closed, [22])
    assert closed.items("/measurements", limit=500)[: len(before)] == before


def test_a_head_that_grew_over_the_edge_keeps_its_curve_and_can_be_weighed(closed):
    assert closed.plant(1)["latest"]["flags"] == ["cut_by_frame", "weight_projected"]
    closed.weigh(1, 180)
    assert closed.plant(1)["latest"]["fresh_weight_g"] == pytest.approx(180, rel=0.01)


def test_weighed_heads_correct_it_until_they_are_removed(closed):
    def first_weighed_g():
        rows = closed.items("/measurements", since=closed.day(6), until=closed.day(7))
        return [row["fresh_weight_g"] for row in rows]

    before_g, young_g = closed.crop()["report"]["fresh_weight_g"], first_weighed_g()
    assert "Weigh plants" in closed.client.get("/").text

    calibration = weigh(closed, 20, factor=0.75)

    assert closed.crop()["report"]["fresh_weight_g"] == pytest.approx(0.75 * true_g(20), rel=0.05)
    assert not calibration["wants_more"]
    assert len(young_g) == len(HOLES)
    assert first_weighed_g() == pytest.approx(young_g, rel=0.05)
    for head in calibration["heads"][4:]:
        closed.send("DELETE", f"/weighings/{head['id']}")
    assert closed.crop()["report"]["fresh_weight_g"] == pytest.approx(before_g)


SEEDLING_READS_HIGH = pytest.mark.xfail(strict=True, reason="a seedling of 9 g is given about 12 g")


@pytest.mark.parametrize("first_day", [2, pytest.param(0, marks=SEEDLING_READS_HIGH)])
def test_heads_that_are_first_weighed_after_closing_give_the_whole_curve(house, first_day):
    show(house, range(0, 17, 2))
    weigh(house, 16)

    curve = house.get(f"/crops/{house.crop()['id']}/growth")["curves"]["fresh_weight_g"]

    expected_g = [true_g(day) for day in range(first_day, 17, 2)]
    found_g = [point["value"] for point in curve[first_day // 2 :]]
    assert found_g == pytest.approx(expected_g, rel=0.2)


def test_after_thinning_area_counts_again(closed):
    show(closed, (21, 22, 23), holes=[hole for hole in HOLES if sum(hole) % 200])
    assert not closed.crop()["report"]["projected"]
    assert (
        "weight_from_area"
        in closed.plant(7)["latest"]["flags"] + closed.plant(6)["latest"]["flags"]
    )


def test_seedlings_that_join_a_crop_do_not_weigh_what_its_heads_did(closed):
    harvest = f"/crops/{closed.crop()['id']}/harvest"
    for day in (21, 22, 23):
        closed.show(day, dict.fromkeys(HOLES, 2 * day - 20), depth=False)
    closed.send("DELETE", harvest)

    plants = closed.items("/plants")
    head_g, seedling_g = (
        closed.plant(plants[n]["id"])["latest"]["fresh_weight_g"] for n in (5, -1)
    )
    share_of_area = np.pi * 26**2 / 96**2
    assert len(closed.items("/crops")) == 1
    assert head_g == pytest.approx(true_g(20), rel=0.1)
    assert seedling_g == pytest.approx(true_g(CLOSED_ON) * share_of_area**1.5, rel=0.2)
