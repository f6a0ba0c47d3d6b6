"""Ordinary events leave each plant one history, in the right crop, as a rebuild gives it."""

import math
from dataclasses import replace
from datetime import timedelta

import pytest

from edge_app.records.capture import Origin
from edge_app.station import rebuild
from edge_app.station.capturing.reprocess import reprocess
from edge_app.store.crop_tables import crops
from edge_app.store.listing import Selection
from tests.support.greenhouse import (
    HOLES,
    LEFT_HALF,
    RIGHT_HALF,
    Greenhouse,
    bench_frame,
    measure,
    radii,
    with_marker,
)
from tests.support.toys import rows


@pytest.fixture
def house(make_station):
    house = Greenhouse(make_station)
    yield house
    assert rebuild.check(house.station) == {}
    house.assert_feed_is_whole()


def numbers(house, **wanted):
    return {plant["id"]: plant["number"] for plant in house.items("/plants", **wanted)}


def notes(house, crop):
    return [note["kind"] for note in house.items(f"/crops/{crop['id']}/notes")]


def weights_g(house, crop):
    curve = house.get(f"/crops/{crop['id']}/growth")["curves"]["fresh_weight_g"]
    return [point["value"] for point in curve]


def grow_a_crop(house, first_day, **options):
    for age in range(0, 20, 4):
        house.show(first_day + age, radii(age), **options)


def test_the_crop_before_this_one_can_be_imported_later(house):
    grow_a_crop(house, 20)
    this, own = house.crop(), numbers(house)
    grow_a_crop(house, 0, origin=Origin.IMPORT)
    crops = house.items("/crops")
    (earlier,) = (crop for crop in crops if crop["id"] != this["id"])
    assert earlier["harvested_at"]
    assert numbers(house, crop_id=this["id"]) == own
    for crop in crops:
        assert len(curve := weights_g(house, crop)) == 5
        assert curve == sorted(curve)
    assert "not_growing" not in house.alerts()


def test_seedlings_that_follow_heads_at_once_keep_their_numbers(house):
    grow_a_crop(house, 0)
    house.show(17, radii(0))
    seedlings = numbers(house, crop_id=house.crop()["id"])
    for age in (1, 2, 3):
        house.show(17 + age, radii(age))
    assert numbers(house, crop_id=house.crop()["id"]) == seedlings
    assert sorted(seedlings.values()) == list(range(1, 13))
    assert [notes(house, crop) for crop in house.items("/crops")] == [["harvested"], ["replanted"]]


def test_an_arm_in_two_hourly_pictures_changes_nothing(house):
    house.grow(range(24, 34, 2))

    def alerts():
        return [(alert["id"], alert["closed_at"]) for alert in house.items("/alerts", state="all")]

    before = numbers(house), alerts()
    half_hidden = radii(32) | dict.fromkeys(HOLES[:2], 15)
    for hour in (1, 2):
        house.show(32 + hour / 24, {at: r for at, r in half_hidden.items() if at not in HOLES[4:6]})
    house.show(32 + 3 / 24, radii(32))
    assert (numbers(house), alerts()) == before
    assert before[1]
    assert notes(house, house.crop()) == []


@pytest.mark.parametrize("camera", ["main", "line", None])
def test_undoing_the_move_of_a_harvested_crop_restores_everything(house, camera):
    house.grow(range(0, 24, 4), camera="line")
    grow_a_crop(house, 0)
    old = next(crop for crop in house.items("/crops") if crop["camera"] == "main")
    for age in (0, 2):
        house.show(18 + age, radii(age))
    before = house.figures(), numbers(house)
    move = house.move(f"/crops/{old['id']}", 17, camera)
    assert house.figures() != before[0]
    house.send("DELETE", f"/crops/{old['id']}/moves/{move['id']}")
    assert (house.figures(), numbers(house)) == before


def test_a_harvest_that_is_marked_again_gives_the_next_crop_back_its_own(house):
    grow_a_crop(house, 0)
    harvest = f"/crops/{house.crop()['id']}/harvest"
    following = "/crops/" + house.send("POST", harvest)["id"]
    for age in (0, 2):
        house.show(18 + age, radii(age))
    house.send("PATCH", following, sown_on=house.day(10))
    house.send("POST", f"{following}/notes", text="Second sowing")
    house.send("POST", f"{following}/cuts", heads=2)

    def entered():
        lists = (house.items(f"{following}/{kind}") for kind in ("notes", "cuts"))
        return house.get(following)["sown_on"], *lists, numbers(house), house.figures()

    before = entered()
    house.send("DELETE", harvest)
    assert len(house.items("/crops")) == 1
    house.send("POST", harvest)
    assert entered() == before


def test_a_raft_that_drifts_over_a_zones_edge_stays_in_its_crop(house):
    house.grow(range(3))
    left = house.send("POST", "/crops", zone=[[0, 0], [0.385, 0], [0.385, 1], [0, 1]])
    own = numbers(house, crop_id=left["id"])
    for day in (3, 4, 5, 6):
        house.show(day, {(x + 8, y): radius for (x, y), radius in radii(day).items()})
    house.weigh_at(1.4, [3, 4, 7])
    assert numbers(house, crop_id=left["id"]) == own
    assert len(own) == 6
    assert len(house.items("/measurements", crop_id=left["id"])) == 6 * 7


def test_a_split_and_a_join_around_a_weighing_leave_the_weights(house):
    for day in range(6):
        house.show(day, radii(day) | {(20, 100): 15 + 2 * day})
    edge = next(p for p in house.items("/plants") if "cut_by_frame" in p["latest"]["flags"])
    house.weigh_at(2, [1, 2, 3])
    before = house.figures()
    since = (house.start + timedelta(3)).isoformat()
    later = house.send("POST", f"/plants/{edge['id']}/split", since=since)["plant_id"]
    weighing = house.weigh(4, 160)["id"]
    house.send("POST", f"/plants/{later}/join", plant_id=edge["id"])
    house.send("DELETE", f"/weighings/{weighing}")
    assert house.figures() == before


def test_a_harvest_that_is_marked_when_few_heads_are_left_is_of_all_heads(house):
    house.grow(range(10, 16))
    house.show(16, radii(16, HOLES[:4]))
    crop = house.crop()
    house.send("POST", f"/crops/{crop['id']}/harvest")
    assert house.get(f"/crops/{crop['id']}")["report"]["seen"] == 12


def test_a_marker_that_is_given_later_finds_the_stored_pictures(house):
    sowing = house.sow(-10)
    for day in range(3):
        house.show(day, frame=with_marker(bench_frame(radii(day)), 7))
    assert house.send("PATCH", sowing, marker=7)["report"]["seen"] == 12
    assert len(house.items("/measurements", crop_id=sowing.split("/")[-1])) == 36


def test_plants_are_followed_again_once_a_rule_is_deleted(house):
    house.sow(-10)
    rule = house.send("POST", "/line-rules", camera="main", age_days=10)
    house.grow(range(6))
    house.send("DELETE", f"/line-rules/{rule['id']}")
    owners = [row["plant_id"] for row in house.items("/measurements")]
    assert (len(owners), len(set(owners) - {None}), owners.count(None)) == (72, 12, 0)


def test_a_rule_leaves_a_crop_that_was_moved_elsewhere_and_tells_of_a_tie(house):
    house.show(0, camera="line")
    moved, other = house.sow(-10, name="Moved"), house.sow(-10, name="Other")
    house.send("POST", "/line-rules", camera="main", age_days=10)
    house.show(1)
    (alert,) = house.items("/alerts", state="open")
    assert '"Moved" and "Other"' in alert["message"]
    house.move(moved, 0, "line")
    assert house.get(other)["report"]["seen"] == 12
    assert not house.items("/measurements", crop_id=moved.split("/")[-1], camera="main")
    assert house.alerts() == []


def test_a_sowing_under_a_calibrated_camera_without_depth_has_a_weight(house):
    house.grow(range(8, 12), depth=False)
    house.set_crop(variety="Rex")
    for number, weight_g in ((1, 100), (2, 110), (3, 120), (4, 130)):
        house.weigh(number, weight_g)
    fixed_g = house.crop()["report"]["fresh_weight_g"]
    sowing = house.sow(0)
    house.move(sowing, 11.5)
    house.show(12, radii(11), depth=False)
    assert house.get(sowing)["report"]["fresh_weight_g"] == pytest.approx(fixed_g, rel=0.05)


def test_a_capture_stays_excluded_when_its_import_is_taken_back_in(house):
    run = "0" * 32
    first, second = (house.show(day, origin=Origin.IMPORT, import_id=run) for day in (0, 1))
    house.send("POST", f"/captures/{first.id}/exclude", reason="An arm")
    house.send("POST", f"/imports/{run}/exclude", reason="Wrong bench")
    house.send("POST", f"/imports/{run}/include")
    assert [house.get(f"/captures/{c.id}")["cause"] for c in (first, second)] == ["An arm", None]


def measure_again(house, measure):
    house.station.measure = measure
    assert list(reprocess(house.station, "toy", Selection(), force=True))


def test_what_is_not_a_plant_stays_out_until_it_is_restored(house):
    for day in range(4):
        house.show(day, radii(day) | {(100, 100): 24})
    false = max(house.items("/plants"), key=lambda plant: plant["latest"]["fresh_weight_g"])
    house.send("DELETE", f"/plants/{false['id']}")
    house.show(4, radii(4) | {(100, 100): 24})
    measure_again(house, measure)
    assert (house.crop()["report"]["seen"], len(house.items("/measurements"))) == (12, 60)
    assert "Marked as not a plant" in house.client.get(f"/crops/{false['crop_id']}").text
    house.send("POST", f"/plants/{false['id']}/restore")
    assert house.plant(false["id"])["number"] == false["number"]
    assert len(house.items("/measurements", plant_id=false["id"])) == 5


def test_a_missed_plant_counts_from_the_tap_on_and_gets_its_history_when_found(house):
    def blind(frame, prior):
        result = measure(frame, prior)
        return replace(result, plants=tuple(p for p in result.plants if p.centre_px != HOLES[5]))

    house.station.measure = blind
    first = house.show(0)
    x_px, y_px = HOLES[5]
    assert house.crop()["report"]["seen"] == 11
    added = house.send("POST", f"/captures/{first.id}/plants", x_px=x_px, y_px=y_px)["plant_id"]
    house.grow([1, 2])
    assert house.crop()["report"]["seen"] == 12
    assert house.plant(added)["added"]
    measure_again(house, measure)
    assert len(house.items("/measurements", plant_id=added)) == 3
    assert house.crop()["report"]["seen"] == len(house.items("/plants")) == 12


def test_taking_an_added_plant_back_restores_each_picture_that_was_searched_for_it(house):
    def only_when_told(frame, prior):
        result = measure(frame, prior)
        told = any(math.dist(place, HOLES[5]) < 3 for place in prior.centres_px)
        found = tuple(p for p in result.plants if told or p.centre_px != HOLES[5])
        return replace(result, plants=found)

    house.station.measure = only_when_told
    first, (x_px, y_px) = house.show(0), HOLES[5]
    house.grow([1, 2])
    before = house.figures()
    added = house.send("POST", f"/captures/{first.id}/plants", x_px=x_px, y_px=y_px)["plant_id"]
    measure_again(house, only_when_told)
    assert len(house.items("/measurements")) == 36
    house.send("DELETE", f"/plants/{added}/addition")
    assert len(house.items("/measurements")) == 33
    assert house.figures() == before


def test_the_growers_answer_ends_the_histories_until_it_is_taken_back(house):
    house.grow(range(3))
    address = f"/captures/{house.show(3).id}/same-plants"
    before = house.figures(), numbers(house)
    house.send("PUT", address, same=False)
    assert len(house.items("/plants")) == 24
    house.send("DELETE", address)
    assert (house.figures(), numbers(house)) == before


def test_leaves_that_grow_in_from_beyond_the_edge_get_no_history(house):
    house.show(0)
    for day in range(1, 5):
        house.show(day, radii(day) | {(100, 0): 15, (200, 100): 15})
    assert [plant["latest"]["centre_px"] for plant in house.items("/plants")[12:]] == [[200, 100]]


def test_a_plant_at_the_edge_keeps_its_history_while_it_is_out_of_the_picture(house):
    house.show(0, radii(0) | {(200, 12): 14})
    house.grow(range(2, 10, 2))
    house.show(10, radii(10) | {(200, 20): 20})
    assert len(house.items("/plants")) == 13
    assert len(house.items("/measurements", plant_id=house.plant(1)["id"])) == 2


def test_undoing_a_move_restores_a_crop_whose_first_picture_is_excluded(house):
    first, *_ = [house.show(day) for day in range(4)]
    house.send("POST", f"/captures/{first.id}/exclude", reason="An arm")
    crop, before = f"/crops/{house.crop()['id']}", house.figures()
    house.send("DELETE", f"{crop}/moves/{house.move(crop, 1, None)['id']}")
    assert house.figures() == before


def test_undoing_a_move_restores_a_crop_whose_first_picture_was_excluded_since(house):
    first, *_ = [house.show(day) for day in range(4)]
    crop = house.crop()
    move = house.move(f"/crops/{crop['id']}", 1, None)
    house.send("POST", f"/captures/{first.id}/exclude", reason="An arm")
    house.send("DELETE", f"/crops/{crop['id']}/moves/{move['id']}")
    assert [each["id"] for each in house.items("/crops")] == [crop["id"]]
    assert len(weights_g(house, crop)) == 3


def test_a_marker_names_a_fixed_crop_only_while_that_has_a_move(house):
    house.grow(range(3))
    crop = f"/crops/{house.crop()['id']}"
    move = house.move(crop, 3, None)
    house.send("PATCH", crop, marker=7)
    house.show(4, camera="line", frame=with_marker(bench_frame(radii(4)), 7))
    assert len(weights_g(house, house.get(crop))) == 4
    house.send("DELETE", f"{crop}/moves/{move['id']}")
    assert len(weights_g(house, house.get(crop))) == 3


def test_the_next_crop_keeps_the_zone_when_a_move_is_dated_before_the_first_picture(house):
    house.grow((2, 3))
    house.send("POST", "/crops", name="Left", zone=LEFT_HALF)
    house.move(f"/crops/{house.crop()['id']}", 0, zone=LEFT_HALF)
    assert [bool(crop.zone) for crop in rows(house.station, crops)] == [False, False, True]
    house.move(f"/crops/{house.crop(1)['id']}", 4, None)
    house.show(5)
    assert [crop["report"]["seen"] for crop in map(house.crop, range(3))] == [6, 6, 6]


def test_a_zone_that_is_drawn_on_an_emptied_bench_is_for_the_next_plants(house):
    grow_a_crop(house, 0)
    for day in (17, 18):
        house.show(day, {})
    before = house.figures()
    zone = house.send("POST", "/crops", name="Left", zone=LEFT_HALF)
    assert (zone["harvested_at"], house.figures()["crops"][0]) == (None, before["crops"][0])
    house.send("DELETE", f"/crops/{zone['id']}")
    assert house.figures() == before
    house.send("POST", f"/crops/{zone['id']}/restore")
    house.show(20, radii(0))
    assert [crop["report"]["seen"] for crop in map(house.crop, range(3))] == [12, 6, 6]
    assert house.crop(1)["id"] == zone["id"]


@pytest.mark.parametrize("empty_pictures", [1, 3])
def test_zones_that_share_out_an_emptied_bench_start_afresh(house, empty_pictures):
    grow_a_crop(house, 0)
    old, heads_g = house.set_crop(variety="Rex"), weights_g(house, house.crop())
    for day in range(1, 4):
        house.show(16 + day, {})
        if day == empty_pictures:
            zones = [house.send("POST", "/crops", zone=z)["id"] for z in (LEFT_HALF, RIGHT_HALF)]
    for age in range(3):
        house.show(21 + age, radii(age))
    assert [crop["id"] for crop in house.items("/crops")] == [old["id"], *zones]
    assert (weights_g(house, old), house.crop(0)["ended_at"][:10]) == (heads_g, house.day(21))
    assert sorted(numbers(house).values()) == sorted(2 * [*range(1, 13)])

    before = house.figures(), numbers(house), house.items("/crops")
    house.send("DELETE", f"/crops/{zones[0]}")
    assert numbers(house) == before[1]
    house.send("POST", f"/crops/{zones[0]}/restore")
    assert (house.figures(), numbers(house), house.items("/crops")) == before


def test_a_zone_that_is_drawn_round_new_seedlings_does_not_take_the_heads_before_them(house):
    grow_a_crop(house, 0)
    for age in range(3):
        house.show(17 + age, radii(17 + age) | radii(age, [h for h in HOLES if h[0] < 200]))
    zone = house.send("POST", "/crops", zone=LEFT_HALF, sown_on=house.day(10))
    assert (zone["harvested_at"], len(weights_g(house, zone))) == (None, 3)
    assert len(house.items("/crops")) == 2


def test_deleting_and_restoring_a_plant_that_was_seen_once_keeps_all_numbers(house):
    house.grow(range(2))
    house.show(2, radii(2) | {(100, 100): 15, (300, 100): 15})
    before, plant = numbers(house), f"/plants/{house.plant(14)['id']}"
    house.send("DELETE", plant)
    house.send("POST", f"{plant}/restore")
    assert numbers(house) == before


def test_a_join_does_not_hold_while_a_picture_shows_both_plants(house):
    house.grow(range(2))
    address = f"/captures/{house.show(2).id}/same-plants"
    house.send("PUT", address, same=False)
    plants = house.items("/plants")
    house.send("POST", f"/plants/{plants[0]['id']}/join", plant_id=plants[-1]["id"])
    house.send("DELETE", address)
    assert len(house.items("/plants")) == 12
    assert len(house.items("/measurements", plant_id=plants[0]["id"])) == 3
