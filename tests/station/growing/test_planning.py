"""Weekly supply, orders and the harvest record, through the API."""

from datetime import date, timedelta

import pytest

from edge_app.store.columns import utc_now
from tests.support.greenhouse import Greenhouse, radii


@pytest.fixture
def house(make_station):
    """Heads weigh about 130 g today, on day 8, and 250 g on day 16."""
    return Greenhouse(make_station, start=utc_now() - timedelta(days=8, minutes=5))


def total(weeks, name="heads"):
    return sum(week[name] for week in weeks)


def upload(house, text):
    return house.client.post("/api/v1/orders/uploads", files={"file": ("orders.csv", text)})


def finish_earlier_crop(house):
    earlier = house.sow(-50)
    house.move(earlier, -40)
    for day in range(0, 19, 2):
        house.show(day - 40, radii(day))
    house.send("PUT", f"{earlier}/harvest", harvested_on=house.day(-22))
    return earlier


def test_one_bench_needs_no_set_up_and_a_head_count_scales_it(house):
    house.grow(range(0, 9, 2))
    assert total(house.items("/supply", min_weight_g=200)) == 12
    house.set_crop(head_count=1200)
    weeks = house.items("/supply", min_weight_g=250, weeks=6)
    assert [date.fromisoformat(week["week"]).weekday() for week in weeks] == [0] * 6
    assert total(weeks) == pytest.approx(1200, abs=2)
    assert all(week["heads_low"] <= week["heads"] <= week["heads_high"] for week in weeks)
    fullest = date.fromisoformat(max(weeks, key=lambda week: week["heads"])["week"])
    assert -3 <= (date.fromisoformat(house.day(16)) - fullest).days <= 9
    house.set_crop(variety="=Rex")
    lines = house.client.get("/api/v1/supply.csv?min_weight_g=250&weeks=6").text.splitlines()
    assert sum(int(line.split(",")[3]) for line in lines if ",False,'=Rex," in line) == total(weeks)


def test_an_unseen_crop_is_forecast_from_earlier_ones_of_its_variety_and_says_so(house):
    finish_earlier_crop(house)
    rex, oak = house.sow(5), house.sow(5, variety="Oak")
    plan = house.get(rex)["plan"]
    assert (plan["basis"], plan["earlier_crops"]) == ("earlier_crops", 1)
    assert house.day(30) <= plan["harvest"]["at"][:10] <= house.day(32)
    assert house.get(oak)["plan"]["basis"] == "none"
    weeks = house.items("/supply")
    assert total(weeks) == total(weeks, "unseen") == pytest.approx(1000, abs=2)


def test_a_finished_crop_draws_the_next_forecast_towards_the_houses_growth(house):
    earlier = finish_earlier_crop(house)
    house.grow(range(0, 9, 2), camera="east")
    crop = next(
        f"/crops/{each['id']}" for each in house.items("/crops") if each["camera"] == "east"
    )
    with_it = house.get(crop)["report"]["harvest"]["at"]
    house.send("DELETE", earlier)
    assert with_it < house.get(crop)["report"]["harvest"]["at"]


def test_a_short_week_raises_an_alert_until_the_order_is_met(house):
    house.grow(range(0, 9, 2))
    house.set_crop(head_count=1000, variety="Rex")
    week = max(house.items("/supply"), key=lambda week: week["heads"])
    order = house.send("POST", "/orders", due_on=week["week"], heads=3000, variety="rex")
    (alert,) = house.items("/alerts")
    assert (alert["kind"], alert["week"]) == ("week_short", week["week"])
    assert f"{3000 - week['heads'] - week['carried']:,} heads short" in alert["message"]
    house.show(8.001)
    assert [each["id"] for each in house.items("/alerts")] == [alert["id"]]
    house.send("PUT", f"/orders/{order['id']}", due_on=week["week"], heads=100)
    assert house.alerts() == []


def test_a_second_sheet_corrects_the_first_and_can_be_undone_and_a_bad_one_stores_nothing(house):
    def heads():
        return [order["heads"] for order in house.items("/orders")]

    first, later = house.day(20), house.day(27)
    upload(house, f"date,heads,customer\n{first},100,A\n{first},50,B\n{later},70,A")
    again = upload(house, f"date,heads,customer\n{first},120,a\n{later},0,A").json()
    assert heads() == [50, 120, 0]
    assert "row 3" in upload(house, f"date,heads\n{first},5\n{first},x").json()["detail"]
    house.send("DELETE", f"/orders/uploads/{again['upload_id']}")
    assert heads() == [100, 50, 70]
    upload(house, f"date,heads,customer\n{first},120,A")
    house.send("DELETE", f"/orders/{house.items('/orders')[1]['id']}")
    assert heads() == [50, 70]


def test_cuts_add_up_and_stand_beside_each_days_forecast(house):
    crop = finish_earlier_crop(house)
    house.send("PATCH", crop, trim_loss=0.1)
    cut = {"cut_on": house.day(-22), "heads": 600, "weight_kg": 162, "rejects": {"tipburn": 30}}
    house.send("POST", f"{crop}/cuts", **cut)
    second = house.send("POST", f"{crop}/cuts", **cut)
    house.send("PUT", f"{crop}/cuts/{second['id']}", **cut | {"heads": 200, "weight_kg": 54})
    record = house.get(f"{crop}/harvest")
    assert (record["heads"], record["weight_kg"], record["rejects"]) == (800, 216, {"tipburn": 60})
    assert (record["head_g"], record["from_scale"]) == (pytest.approx(300), True)
    assert [each["made_at"][:10] for each in record["forecasts"]] == [
        house.day(d) for d in range(-36, -21, 2)
    ]
    assert record["forecasts"][-2]["weight_g"] == pytest.approx(report_g(house, crop), rel=0.05)
    house.send("DELETE", f"{crop}/cuts/{second['id']}")
    assert house.get(f"{crop}/harvest")["heads"] == 600


def test_a_harvest_that_is_dated_back_has_no_later_forecast(house):
    house.grow(range(0, 13, 2))
    harvest = f"/crops/{house.crop()['id']}/harvest"
    house.send("POST", harvest, harvested_on=house.day(8))
    assert house.get(harvest)["forecasts"][-1]["made_at"][:10] == house.day(8)


def report_g(house, crop):
    return house.get(crop)["report"]["fresh_weight_g"]


@pytest.mark.parametrize(
    ("cut", "cause"),
    [
        ({"heads": 0}, "some heads"),
        ({"heads": 10, "weight_kg": 2500}, "cannot weigh"),
        ({"heads": 1, "cut_on": "2099-01-01"}, "still to come"),
    ],
)
def test_a_cut_that_cannot_be_is_refused(house, cut, cause):
    assert cause in house.send("POST", f"{house.sow(0)}/cuts", 422, **cut)["detail"]


def test_a_cut_outlives_the_crop_that_a_harvest_taken_back_removes(house):
    house.grow(range(3))
    first = f"/crops/{house.crop()['id']}"
    following = house.send("POST", f"{first}/harvest")
    house.send("POST", f"/crops/{following['id']}/cuts", heads=12)
    house.send("DELETE", f"{first}/harvest")
    assert house.get(f"{first}/harvest")["heads"] == 12


def test_cuts_that_exceed_the_crop_are_refused_or_questioned_and_make_no_supply(house):
    house.grow(range(0, 9, 2))
    cuts = f"/crops/{house.set_crop(head_count=480)['id']}/cuts"
    assert "from a crop of 480" in house.send("POST", cuts, 422, heads=1500)["detail"]
    assert house.send("POST", f"{cuts}?confirmed=false", heads=480)["warning"] is None
    assert "960 heads" in house.send("POST", f"{cuts}?confirmed=false", 409, heads=480)["detail"]
    assert len(house.items(cuts)) == 1
    assert "960 heads" in house.send("POST", cuts, heads=480)["warning"]
    offered = [week["heads"] + week["carried"] for week in house.items("/supply", weeks=3)]
    assert offered == [480, 0, 0]
    assert total(house.items("/supply", min_weight_g=400)) == 0


def test_a_crop_that_is_marked_as_harvested_leaves_the_supply(house):
    house.grow(range(0, 9, 2))
    crop = house.set_crop(head_count=480, target_weight_g=100)
    assert house.items("/supply")[0]["surplus"] == 480
    house.send("PUT", f"/crops/{crop['id']}/harvest", harvested_on=None)
    assert total(house.items("/supply"), "surplus") == 0
    assert "480 heads: 480 given up" in house.client.get("/supply").text
    own_page = house.client.get(f"/crops/{crop['id']}").text
    assert "No cut is recorded yet for its 480 heads" in own_page
    assert "given up" not in own_page


def test_a_crop_whose_place_a_move_has_taken_stops_waiting(house, time_machine):
    house.grow(range(0, 9, 2))
    house.set_crop(head_count=480, target_weight_g=100)
    house.move(house.sow(0, variety="Oak"), 8.001)
    time_machine.move_to(house.start + timedelta(days=23))
    house.show(22, radii(0))
    waiting = {part["variety"]: part["carried"] for part in house.items("/supply")[0]["varieties"]}
    assert waiting.get("", 0) == 0


def test_an_order_for_a_variety_that_no_crop_has_is_questioned(house):
    house.sow(0, variety="Butterhead")
    order = {"due_on": house.day(20), "heads": 5}
    for variety in ("", "butterhead"):
        saved = house.send("POST", "/orders?confirmed=false", **order, variety=variety)
        assert saved["warning"] is None
    doubt, typed = "no crop has the variety “Buterhead” (there is Butterhead)", "Buterhead"
    change = f"/orders/{saved['id']}"
    for method, path in (("POST", "/orders"), ("PUT", change)):
        asked = house.send(method, f"{path}?confirmed=false", 409, **order, variety=typed)
        assert asked["detail"] == doubt
    assert [each["variety"] for each in house.items("/orders")] == ["", "butterhead"]
    assert house.send("PUT", change, **order, variety=typed)["warning"] == doubt
    house.send("PUT", f"{change}?confirmed=false", 200, **order | {"heads": 6}, variety=typed)
