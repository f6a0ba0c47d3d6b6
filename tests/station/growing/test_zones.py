from tests.support.greenhouse import HOLES, LEFT_HALF, RIGHT_HALF, radii


def numbers_by_place(house):
    return {tuple(p["latest"]["centre_px"]): p["number"] for p in house.items("/plants")}


def test_plants_keep_their_numbers_and_their_one_alert_as_zones_come_and_go(house):
    for day in (2, 4, 6, 8):
        house.show(day, radii(day) | {HOLES[5]: 8 + day // 2})
    numbers, (alert,) = numbers_by_place(house), house.items("/alerts")

    left = house.send("POST", "/crops", name="Left", zone=LEFT_HALF)["id"]
    assert numbers_by_place(house) == numbers
    (moved,) = house.items("/alerts", state="all")
    assert (moved["id"], moved["crop_id"], moved["message"][:8]) == (alert["id"], left, "Plant 6 ")

    house.send("DELETE", f"/crops/{left}")
    assert numbers_by_place(house) == numbers
    assert house.items("/alerts", state="all") == [alert]


def test_plants_of_zones_that_were_drawn_first_never_share_a_number(house):
    left = house.send("POST", "/crops", name="Left", zone=LEFT_HALF)["id"]
    house.send("POST", "/crops", name="Rest")
    house.show(0)
    numbers = numbers_by_place(house)
    house.send("DELETE", f"/crops/{left}")
    assert numbers_by_place(house) == numbers
    assert sorted(numbers.values()) == list(range(1, 13))


def test_the_automatic_crop_goes_when_zones_take_all_its_plants_and_comes_back(house):
    house.grow((0, 1))
    house.send("POST", "/crops", name="Left", zone=LEFT_HALF)
    right = house.send("POST", "/crops", name="Right", zone=RIGHT_HALF)
    house.grow((2, 3, 4))
    assert [crop["name"] for crop in house.items("/crops")] == ["Left", "Right"]
    assert "Crop 1" not in house.client.get("/crops").text
    assert right["overlaps"] == []
    house.send("DELETE", f"/crops/{right['id']}")
    assert (house.crop(0)["name"], house.crop(0)["report"]["seen"]) == ("Crop 1", 6)


def test_overlapping_zones_are_pointed_out_and_the_same_zone_twice_is_refused(house):
    house.show(0)
    left = house.send("POST", "/crops", name="Left", zone=LEFT_HALF)
    top = house.send("POST", "/crops", name="Top", zone=[[0, 0], [1, 0], [1, 0.3], [0, 0.3]])
    assert top["overlaps"] == [left["id"]]
    assert "Its zone overlaps that of Left" in house.client.get(f"/crops/{top['id']}").text
    assert "this very zone" in house.send("POST", "/crops", 422, name="L", zone=LEFT_HALF)["detail"]


def test_ticking_and_unticking_rafts_ends_no_history(house):
    house.grow((0, 1))
    before = {plant["id"]: plant["number"] for plant in house.items("/plants")}
    house.set_crop(figures_only=True)
    house.grow((2, 3))
    house.set_crop(figures_only=False)
    house.show(4)
    assert {h["plant_id"]: h["number"] for h in house.crop()["report"]["heads"]} == before
    assert [plant["closed_at"] for plant in house.items("/plants")] == [None] * 12
