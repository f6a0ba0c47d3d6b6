"""Crops that move: by hand, by a line's rule and by markers."""

import numpy as np
import pytest

from edge_app.vision.markers import marker_cells
from tests.support.greenhouse import HOLES, LEFT_HALF, RIGHT_HALF, bench_frame, radii


def report(house, crop):
    return house.get(crop)["report"]


def curve(house, crop):
    return [point["value"] for point in house.get(f"{crop}/growth")["curves"]["fresh_weight_g"]]


def raft(seed, age_days=8):
    """Other plants, a little out of their holes, on each day."""
    chance = np.random.default_rng(seed)
    return {
        (x + int(chance.integers(-22, 23)), y + int(chance.integers(-22, 23))): round(
            (12 + age_days) * chance.uniform(0.7, 1.2)
        )
        for x, y in HOLES
    }


def marked(day, *markers):
    frame = bench_frame(radii(day))
    for number, x_px in markers:
        paper = np.where(np.pad(marker_cells(number), 1), 0, 255).repeat(4, 0).repeat(4, 1)
        frame.colour[80:120, x_px - 20 : x_px + 20] = paper[..., None]
    return frame


def test_a_curve_runs_on_from_camera_to_camera_and_the_move_can_be_taken_back(house):
    house.grow(range(4))
    house.set_crop(name="Week 1")
    crop = f"/crops/{house.crop()['id']}"
    house.grow(range(4, 8), camera="east")
    house.grow((4, 5), radii_px={})
    before, alone = report(house, crop), curve(house, crop)

    assert house.get(crop)["harvested_at"]

    move = house.move(crop, 3.5, "east")

    assert house.get(crop)["harvested_at"] is None
    assert (len(alone), len(curve(house, crop))) == (4, 8)
    assert curve(house, crop) == sorted(curve(house, crop))
    assert report(house, crop)["harvest"]["outlook"] == "expected"
    assert house.get(crop)["moves"]
    assert [each["camera"] for each in house.items(f"{crop}/moves")] == ["main", "east"]
    house.send("DELETE", f"{crop}/moves/{move['id']}")
    assert (report(house, crop), curve(house, crop)) == (before, alone)
    assert (house.get(crop)["camera"], house.get(crop)["moves"]) == ("main", False)
    assert house.get(crop)["harvested_at"]
    house.assert_feed_is_whole()


def test_a_moved_crop_does_not_get_the_seedlings_that_took_its_place(house):
    house.grow(range(12, 16))
    crop = f"/crops/{house.crop()['id']}"
    for day in range(3):
        house.show(16 + day, radii(day - 3))
    house.show(19, camera="east")
    house.move(crop, 18.5, "east")
    assert len(curve(house, crop)) == 5
    assert min(curve(house, crop)) > 150
    assert [len(curve(house, f"/crops/{each['id']}")) for each in house.items("/crops")] == [5, 3]


def test_moving_the_crop_after_a_marked_harvest_leaves_that_harvest_alone(house):
    house.grow(range(12, 15))
    crop = "/crops/" + house.send("POST", f"/crops/{house.crop()['id']}/harvest")["id"]
    for day in range(4):
        house.show(15 + day, radii(day))
    before = house.figures()
    move = house.move(crop, 17, None)
    assert house.figures()["crops"][0] == before["crops"][0]
    house.send("DELETE", f"{crop}/moves/{move['id']}")
    assert house.figures() == before


def test_a_crop_that_had_the_rest_of_the_view_does_not_take_its_neighbours_past_along(house):
    house.grow(range(3))
    rest = f"/crops/{house.crop()['id']}"
    zoned = "/crops/" + house.send("POST", "/crops", zone=LEFT_HALF)["id"]
    house.move(rest, 1.5, None)
    house.weigh_at(1.5, (1, 2, 5))
    assert [len(curve(house, crop)) for crop in (rest, zoned)] == [2, 3]
    assert report(house, rest)["seen"] == 6


def test_a_crop_leaves_a_place_when_another_is_moved_there_and_does_not_come_back(house):
    first, second = house.sow(-14), house.sow(-7)
    house.grow(range(6))
    house.move(first, 0)
    house.move(second, 2)
    house.move(second, 4, None)
    assert [len(curve(house, crop)) for crop in (first, second)] == [2, 2]


def test_two_crops_lie_side_by_side_in_zones(house):
    left, right = house.sow(-14), house.sow(-7)
    house.move(left, 0, zone=LEFT_HALF)
    house.move(right, 0, zone=RIGHT_HALF)
    house.grow(range(2))
    assert [report(house, crop)["seen"] for crop in (left, right)] == [6, 6]
    assert len(house.items("/crops")) == 2
    assert sorted(plant["number"] for plant in house.items("/plants")) == list(range(1, 13))


@pytest.mark.parametrize("figures_only", [False, True])
def test_ten_rafts_of_like_age_get_a_question_and_a_rule_answers_it(house, figures_only):
    if figures_only:
        house.send("POST", "/crops", figures_only=True)
    for day in range(10):
        house.show(day, raft(day))
    asked = house.crop()["report"]
    assert house.alerts() == ["plants_exchanged"]
    assert (asked["harvest"]["outlook"], asked["gain_g_per_day"]) == ("plants_exchanged", None)
    assert house.get(f"/crops/{house.crop()['id']}/growth")["forecast"] == []

    sowings = [house.sow(day - 21) for day in range(10)]
    rule = house.send("POST", "/line-rules", camera="main", age_days=21)

    assert house.alerts() == []
    assert [len(curve(house, crop)) for crop in sowings] == [1] * 10
    assert {house.get(crop)["plan"]["basis"] for crop in sowings} == {"usual_growth"}
    house.send("DELETE", f"/line-rules/{rule['id']}")
    assert house.alerts() == ["plants_exchanged"]


def test_a_rule_gives_each_weekly_sowing_its_week_and_a_later_rule_leaves_the_past(house):
    sowings = [house.sow(day) for day in (-21, -14, -7)]
    house.send("POST", "/line-rules", camera="main", age_days=21)
    house.send("POST", "/line-rules", camera="main", age_days=14, since=house.day(10))
    for day in range(12):
        house.show(day, raft(day, day % 7))
    assert [len(curve(house, crop)) for crop in sowings] == [7, 3, 2]
    assert house.items("/plants") == []
    assert house.alerts() == []


def test_a_rule_takes_neither_of_two_varieties_of_one_day_unless_it_names_one(house):
    rex, oak = house.sow(-21), house.sow(-21, variety="Oak")
    house.show(0)
    house.send("POST", "/line-rules", camera="main", age_days=21)
    assert [report(house, crop)["seen"] for crop in (rex, oak)] == [0, 0]
    house.send("POST", "/line-rules", camera="main", age_days=21, variety="oak")
    assert [report(house, crop)["seen"] for crop in (rex, oak)] == [0, 12]


def test_markers_share_out_the_view_even_if_the_crop_is_entered_later(house):
    first = house.sow(-21, marker=7)
    house.show(0, frame=marked(0, (7, 100)))
    house.show(1, frame=marked(1, (7, 300), (8, 100)))
    assert report(house, first)["seen"] == 12
    second = house.sow(-14, marker=8)
    rows = house.items("/measurements", crop_id=second.split("/")[-1])
    assert sorted({row["centre_px"][0] for row in rows}) == [50, 150]
    assert (len(curve(house, first)), report(house, first)["seen"]) == (2, 6)


def test_a_marker_serves_again_after_the_harvest(house):
    first = house.sow(-21, marker=7, name="Week 1")
    house.show(0, frame=marked(0, (7, 100)))
    second = house.sow(-14)
    assert "Week 1" in house.send("PATCH", second, 422, marker=7)["detail"]
    house.send("PUT", f"{first}/harvest", harvested_on=house.day(1))
    house.send("PATCH", second, marker=7)
    house.show(3, frame=marked(3, (7, 100)))
    assert [len(curve(house, crop)) for crop in (first, second)] == [1, 1]


def test_a_moving_crop_is_harvested_deleted_and_brought_back_as_it_was(house):
    crop = house.sow(-14)
    house.move(crop, 0)
    house.grow(range(5))
    house.weigh_at(1.3, (1, 2, 3))
    before = house.figures()
    house.send("POST", f"{crop}/harvest", harvested_on=house.day(2))
    assert len(curve(house, crop)) == 3
    house.send("DELETE", f"{crop}/harvest")
    assert house.figures() == before
    house.send("DELETE", crop)
    house.send("POST", f"{crop}/restore")
    assert house.figures() == before


@pytest.mark.parametrize("next_days", [(), (4, 5)])
def test_a_crop_that_is_deleted_after_it_has_left_gives_its_past_to_no_other(house, next_days):
    house.grow(range(3))
    house.weigh_at(1.3, (1, 2, 3))
    crop = f"/crops/{house.crop()['id']}"
    house.move(crop, 3, camera=None)
    for day in next_days:
        house.show(day, radii(day - 8))
    before = house.figures()

    house.send("DELETE", crop)
    assert house.figures() == before | {"crops": before["crops"][1:]}
    house.send("POST", f"{crop}/restore")
    assert house.figures() == before


@pytest.mark.parametrize(
    ("variety", "depth", "factor"), [("rex", True, 1.5), ("Oak", True, 1), ("Rex", False, None)]
)
def test_heads_weighed_under_one_camera_help_their_variety_under_another(
    house, variety, depth, factor
):
    house.show(0)
    house.set_crop(variety="Rex")
    house.weigh_at(1.5, (1, 2, 3, 4))
    house.show(0, camera="east", depth=depth)
    house.set_crop(variety=variety)
    row = house.items("/measurements", camera="east")[0]
    wanted_g = factor and pytest.approx(factor * row["raw"]["fresh_weight_g"], rel=0.02)
    assert row["fresh_weight_g"] == wanted_g


def test_what_cannot_be_is_refused(house):
    assert "sowing date" in house.send("POST", "/crops", 422, moves=True)["detail"]
    crop = house.sow(0)
    assert house.client.patch(f"/api/v1{crop}", json={}).is_success
    house.send("POST", f"{crop}/moves", 404, camera="nowhere")
    assert (
        "not sown"
        in house.send("POST", f"{crop}/moves", 422, camera=None, since=house.day(-5))["detail"]
    )
    assert "no zone" in house.send("PATCH", crop, 422, zone=LEFT_HALF)["detail"]
    house.send("POST", "/line-rules", 404, camera="nowhere", age_days=3)


def test_a_noticed_harvest_comes_back_with_its_capture_after_another_crop_has_moved_in(house):
    house.grow(range(12, 14))
    house.grow((14, 15), radii_px={})
    house.move(house.sow(0), 14)
    before = house.crop(0)["harvested_at"]
    addresses = [f"/captures/{capture['id']}" for capture in house.items("/captures")[2:]]
    for address in addresses:
        house.send("POST", f"{address}/exclude", reason="An arm")
    for address in addresses:
        house.send("POST", f"{address}/include")
    assert house.items("/crops")[0]["harvested_at"] == before


def test_an_alert_closes_when_a_move_gives_its_picture_to_another_crop(house):
    house.grow(range(3))
    crop = f"/crops/{house.set_crop(target_weight_g=100)['id']}"
    house.show(3, radii(3, HOLES[:4]), camera="east")
    house.grow(range(4, 10))
    assert "ready_to_harvest" in house.alerts()
    house.move(crop, 2.5, camera="east")
    assert report(house, crop)["seen"] == 4
    assert crop.removeprefix("/crops/") not in [
        each["crop_id"] for each in house.items("/alerts", state="open")
    ]


def test_the_harvest_of_a_moved_crop_leaves_the_next_crops_notes(house):
    house.grow((10, 11, 12))
    crop = f"/crops/{house.crop()['id']}"
    house.move(crop, 12.5, camera=None)
    house.show(13, radii(0))
    house.send("POST", f"{crop}/harvest")
    notes = house.items(f"/crops/{house.crop()['id']}/notes")
    assert [note["text"] for note in notes] == ["New plants were seen."]


def test_no_weight_is_forecast_for_a_harvest_long_after_the_last_picture(house):
    crop = house.sow(-14)
    house.move(crop, 0)
    house.grow(range(7))
    house.send("POST", f"{crop}/harvest", harvested_on=house.day(200))
    assert {each["weight_g"] for each in house.get(f"{crop}/harvest")["forecasts"]} == {None}


def test_a_deleted_crop_says_that_it_can_be_brought_back(house):
    crop = house.sow(-14)
    house.send("DELETE", crop)
    assert "bring it back" in house.send("POST", f"{crop}/harvest", 404)["detail"]
