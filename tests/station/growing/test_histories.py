from collections import Counter
from functools import partial

import pytest

from edge_app.records.capture import Origin
from edge_app.station.capturing.reprocess import reprocess
from edge_app.store.listing import Selection
from tests.support.greenhouse import HOLES, measure, radii


def places_by_plant(house):
    places = {}
    for row in house.items("/measurements"):
        places.setdefault(row["plant_id"], []).append(tuple(row["centre_px"]))
    return places


@pytest.mark.parametrize("order", [(0, 2, 4, 1, 3), (4, 3, 2, 1, 0), (3, 4, 0, 1, 2)])
def test_frames_that_arrive_late_join_the_same_histories(house, order):
    house.grow(order, origin=Origin.IMPORT)
    assert sorted(places_by_plant(house).values()) == [[hole] * 5 for hole in sorted(HOLES)]
    seen = {(p["first_seen_at"], p["last_seen_at"], p["closed_at"]) for p in house.items("/plants")}
    assert seen == {("2025-03-01T00:00:00Z", "2025-03-05T00:00:00Z", None)}


def test_a_late_frame_of_the_crop_before_joins_no_history(house):
    house.grow((1, 2))
    house.show(0, radii(20), origin=Origin.IMPORT)
    assert Counter(map(len, places_by_plant(house).values())) == {2: 12, 1: 12}


def test_measuring_again_keeps_histories_and_takes_in_a_missed_plant(house):
    def overlooks_one(frame, prior):
        result = measure(frame, prior)
        return type(result)(**vars(result) | {"plants": result.plants[1:]})

    for day, measurer in enumerate((measure, overlooks_one, measure)):
        house.station.measure = measurer
        house.show(day)
    before_g = house.crop()["report"]["fresh_weight_g"]
    house.station.measure = partial(measure, model="better", grams_a_px=0.2)
    list(reprocess(house.station, "better", Selection()))
    assert [len(places) for places in places_by_plant(house).values()] == [3] * 12
    curve = house.get(f"/crops/{house.crop()['id']}/growth")["curves"]["fresh_weight_g"]
    assert curve[-1]["value"] == pytest.approx(2 * before_g, rel=0.03)
    house.assert_feed_is_whole()


def test_a_history_can_be_split_and_joined_again(house):
    house.grow(range(4))
    before, plant = places_by_plant(house), house.plant(5)["id"]
    new = house.send("POST", f"/plants/{plant}/split", since="2025-03-03")["plant_id"]
    house.show(4)
    assert [len(places_by_plant(house)[name]) for name in (plant, new)] == [2, 3]
    assert house.get(f"/plants/{plant}")["closed_reason"] == "corrected"
    assert house.send("POST", f"/plants/{new}/join", plant_id=plant) == {"plant_id": plant}
    house.show(5, radii(5))
    assert places_by_plant(house) == {name: [at[0]] * 6 for name, at in before.items()}
    house.assert_feed_is_whole()


def test_impossible_corrections_are_refused(house):
    house.grow((0, 1))
    one, other = house.plant(1)["id"], house.plant(2)["id"]
    assert (
        "same picture" in house.send("POST", f"/plants/{one}/join", 422, plant_id=other)["detail"]
    )
    assert (
        "before and after"
        in house.send("POST", f"/plants/{one}/split", 422, since="2025-04-01")["detail"]
    )
    house.send("POST", f"/plants/{one}/join", 404, plant_id="nobody")


def test_a_plant_has_curves_a_date_and_a_picture_a_day(house):
    house.grow((0, 0.5, 0.9, 2, 4, 6, 6.5, 6.9))
    plant = house.plant(3)["id"]
    growth = house.get(f"/plants/{plant}/growth")
    assert len(growth["curves"]) == 5
    assert all(p["low"] < p["value"] < p["high"] for c in growth["curves"].values() for p in c)
    assert growth["harvest"]["outlook"] == "expected"
    pictures = house.items(f"/plants/{plant}/pictures", limit=2)
    assert [p["captured_at"][8:13] for p in pictures] == ["01T12", "03T00", "05T00", "07T21"]
    assert house.client.get(pictures[0]["address"]).content.startswith(b"\xff\xd8")
