from datetime import timedelta

import pytest

from edge_app.store.columns import utc_now
from tests.support.greenhouse import HOLES, LEFT_HALF, RIGHT_HALF, radii

GROWN_G = pytest.approx(0.1 * 3.1416 * 24**2, rel=0.03)
SEEDLING_G = pytest.approx(0.1 * 3.1416 * 12**2, rel=0.06)


@pytest.fixture
def harvest(house):
    """The address of a grown crop's harvest. Its last picture is of 13 March."""
    house.grow((10, 11, 12))
    return f"/crops/{house.set_crop(name='Rex')['id']}/harvest"


def weights_g(house):
    return [house.crop(n)["report"]["fresh_weight_g"] for n in range(len(house.items("/crops")))]


def numbers(crop):
    return [head["number"] for head in crop["report"]["heads"]]


def test_marked_after_the_seedlings_came_it_ends_at_the_last_picture_of_its_heads(house, harvest):
    house.show(13, radii(0))
    following = house.send("POST", harvest)
    assert weights_g(house) == [GROWN_G, SEEDLING_G]
    assert house.crop(0)["harvested_at"].startswith("2025-03-13")
    assert numbers(following) == numbers(house.crop(0)) == list(range(1, 13))
    house.assert_feed_is_whole()


@pytest.mark.parametrize("between", [[], [{}], [{HOLES[0]: 24}] * 3], ids=["", "empty", "leftover"])
def test_marked_before_cutting_the_next_crop_waits_for_new_plants(house, harvest, between):
    following = house.send("POST", harvest)
    house.show(12.2)
    assert (house.crop()["report"]["seen"], len(house.items("/plants"))) == (0, 12)
    assert house.crop(0)["report"]["as_of"] == "2025-03-13T04:48:00Z"
    for step, left in enumerate(between):
        house.show(13 + step, left)
        assert house.crop()["report"]["seen"] == 0
    for day in (16, 17, 18):
        house.show(day, radii(0))

    assert weights_g(house) == [GROWN_G, SEEDLING_G]
    assert house.crop()["id"] == following["id"]
    assert house.crop()["harvested_at"] is None
    assert numbers(house.crop()) == numbers(house.crop(0)) == list(range(1, 13))
    for crop in house.items("/crops"):
        own = {plant["id"] for plant in house.items("/plants", crop_id=crop["id"])}
        assert {row["plant_id"] for row in house.items("/measurements", crop_id=crop["id"])} == own
        assert len(own) == 12
    assert house.alerts() == []
    house.assert_feed_is_whole()


def test_zones_that_are_drawn_for_the_next_planting_wait_for_it_too(house, harvest):
    house.send("POST", harvest)
    for zone in (LEFT_HALF, RIGHT_HALF):
        house.send("POST", "/crops", name="Next", zone=zone)
    house.show(12.2)
    assert weights_g(house) == [GROWN_G, None, None, None]
    house.grow((13, 14), radii_px=radii(0))
    assert weights_g(house) == [GROWN_G, *[pytest.approx(45, rel=0.15)] * 2]


def test_the_date_is_set_changed_and_taken_back(house, harvest):
    before = house.crop()
    house.send("POST", harvest, harvested_on="2025-03-11")
    assert house.crop(0)["report"]["as_of"].startswith("2025-03-11")
    assert house.crop()["report"]["seen"] == 0
    assert house.send("PUT", harvest, harvested_on="2025-03-14")["harvested_on"] == "2025-03-14"
    assert weights_g(house) == [GROWN_G, None]
    assert house.send("DELETE", harvest) == before
    assert len(house.items("/crops")) == 1
    assert house.items(f"/crops/{before['id']}/notes") == []


def test_what_was_typed_for_the_next_crop_survives_taking_the_harvest_back(house, harvest):
    following = house.send("POST", harvest)["id"]
    house.set_crop(name="Salanova")
    house.send("POST", f"/crops/{following}/notes", text="Sown in plugs")
    crop = house.send("DELETE", harvest)
    assert [note["text"] for note in house.items(f"/crops/{crop['id']}/notes")] == ["Sown in plugs"]
    assert house.send("POST", harvest)["name"] == "Salanova"


def test_a_harvest_that_the_station_noticed_wrongly_stays_taken_back(house, harvest):
    house.grow((13, 14), radii_px=radii(0))
    assert len(house.items("/crops")) == 2
    house.send("DELETE", harvest)
    house.show(15, radii(1))
    assert [crop["harvested_at"] for crop in house.items("/crops")] == [None]


def test_a_harvest_is_not_taken_back_from_under_the_next_one(house, harvest):
    house.show(13, radii(0))
    following = house.send("POST", harvest)["id"]
    house.send("POST", f"/crops/{following}/harvest")
    assert "came after it" in house.send("DELETE", harvest, 422)["detail"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"date": "2025-03-12"}, "there is no such field"),
        ({"harvested_on": "2025-03-10"}, "first seen on 2025-03-11"),
        ({"harvested_on": f"{utc_now() + timedelta(2):%Y-%m-%d}"}, "still to come"),
    ],
)
def test_a_bad_harvest_names_the_cause_and_ends_nothing(house, harvest, body, cause):
    assert cause in str(house.send("POST", harvest, 422, **body)["detail"])
    assert house.crop(0)["harvested_at"] is None


def test_a_travelling_crop_ends_with_the_day_that_is_typed(house, harvest):
    house.set_crop(figures_only=True)
    house.grow((13, 14))
    following = house.send("POST", harvest, harvested_on="2025-03-14")
    assert house.crop(0)["report"]["as_of"].startswith("2025-03-14")
    assert following["report"]["seen"] == 12


@pytest.mark.parametrize("zone", [None, LEFT_HALF], ids=["whole", "zoned"])
def test_deleting_a_past_crop_leaves_the_standing_one_as_it_is(house, zone):
    house.grow((10, 11, 12))
    past = house.send("POST", "/crops", name="Rex", zone=zone)["id"]
    house.weigh_at(1.3, (1, 2, 5))
    house.send("POST", f"/crops/{past}/notes", text="Tipburn")
    house.send("POST", f"/crops/{past}/harvest")
    house.show(13, radii(13) | radii(0, [hole for hole in HOLES if not zone or hole[0] < 200]))
    before = house.figures()
    seedling = house.plant(house.crop()["report"]["heads"][0]["plant_id"])["latest"]
    assert seedling["fresh_weight_g"] == pytest.approx(
        1.3 * seedling["raw"]["fresh_weight_g"], 0.02
    )

    house.send("DELETE", f"/crops/{past}")

    house.send("GET", f"/crops/{past}", 404)
    assert house.figures() == before | {"crops": [c for c in before["crops"] if c["id"] != past]}
    assert [crop["id"] for crop in house.items("/crops", deleted=True)] == [past]
    house.send("POST", f"/crops/{past}/restore")
    assert house.figures() == before
    assert "Tipburn" in [note["text"] for note in house.items(f"/crops/{past}/notes")]


def test_a_deleted_crop_comes_back_unless_another_was_set_up_in_its_place(house, harvest):
    before = house.figures()
    address = harvest.removesuffix("/harvest")
    house.send("DELETE", address)
    house.send("POST", f"{address}/restore")
    assert house.figures() == before
    house.send("DELETE", address)
    house.set_crop(name="Another")
    assert (
        '"Another" has taken its place' in house.send("POST", f"{address}/restore", 422)["detail"]
    )


def test_a_crop_that_was_deleted_and_brought_back_follows_its_pictures_again(house, harvest):
    covered = [house.show(day, {}) for day in (13, 14)]
    crop = harvest.removesuffix("/harvest")
    assert house.get(crop)["harvested_at"]
    before = house.figures()
    house.send("DELETE", crop)
    house.send("POST", f"{crop}/restore")
    assert house.figures() == before

    for capture in covered:
        house.send("POST", f"/captures/{capture.id}/exclude", reason="A fleece")
    house.show(15)
    assert [each["harvested_at"] for each in house.items("/crops")] == [None]
    assert house.get(crop)["report"]["seen"] == len(HOLES)


def test_a_harvest_that_a_deleted_crop_has_followed_says_how_to_take_it_back(house, harvest):
    house.show(13, radii(0))
    following = f"/crops/{house.send('POST', harvest)['id']}"
    house.send("POST", f"{following}/harvest")
    house.send("DELETE", following)
    assert "bring that back, and take back its" in house.send("DELETE", harvest, 422)["detail"]

    house.send("POST", f"{following}/restore")
    house.send("DELETE", f"{following}/harvest")
    house.send("DELETE", harvest)
    assert house.crop(0)["harvested_at"] is None
