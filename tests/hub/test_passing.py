from datetime import date

import pytest

from edge_app.agronomy.forecast import LETTUCE
from edge_app.agronomy.plans import make_plan
from edge_app.hub.passing import Stay, join_stays
from edge_app.records.sales import CropSummary
from tests.support.records import crop


def stay(name, first, last, **values):
    """Its name starts with its station's number."""
    own = crop(**{"id": name, "sown_on": date(2025, 1, 1), "variety": "Rex"} | values)
    days = [20_100.0 + day for day in range(first, last + 1)]
    weights_g = [(3 + 0.4 * day) ** 2 for day in range(first, last + 1)]
    summary = CropSummary(name, 12, False, days, weights_g, [], None, None, [])
    return Stay(int(name[0]), make_plan(own, [], {name: summary}, LETTUCE), summary, [], LETTUCE)


@pytest.mark.parametrize(
    ("stays", "stated", "groups"),
    [
        ([stay("3", 13, 20), stay("1", 0, 6), stay("2", 7, 12)], {}, ["1 2 3"]),
        ([stay("1", 0, 9), stay("2", 0, 9)], {}, ["1", "2"]),
        ([stay("1", 0, 6), stay("2", 7, 9), stay("3", 7, 9)], {}, ["1", "2", "3"]),
        ([stay("1", 0, 6), stay("1b", 7, 9)], {}, ["1", "1b"]),
        ([stay("1", 0, 6), stay("2", 7, 9, variety="Oak")], {}, ["1", "2"]),
        ([stay("1", 0, 6), stay("2", 7, 9)], {"1": "a", "2": "b"}, ["1", "2"]),
        ([stay("1", 0, 6), stay("2", 7, 9, sown_on=None)], {"1": "a", "2": "a"}, ["1 2"]),
    ],
)
def test_only_a_sowing_that_went_one_way_is_joined_unasked(stays, stated, groups):
    assert (
        sorted(" ".join(s.crop.id for s in each.stays) for each in join_stays(stays, stated))
        == groups
    )


def test_a_crop_that_passes_on_has_one_curve_and_counts_once(house):
    nursery, line = house.add("nursery"), house.add("line")
    first, second = (bench.sow(-10) for bench in (nursery, line))
    nursery.move(first, 0)
    nursery.grow(range(11))
    line.move(second, 11)
    line.grow((11, 12))
    house.pull()

    def heads():
        return sum(
            week["heads"] + week["carried"] * (n == 0)
            for n, week in enumerate(house.get("/supply")["items"])
        )

    assert [each["station"] for each in house.items(f"{first}/stays")] == ["nursery", "line"]
    assert heads() == pytest.approx(1000, abs=3)
    (whole,) = house.running.house.overview().growing
    assert (whole.plan.basis, len(whole.plan.curve.days)) == ("own_growth", 13)
    assert whole.plan.harvest.at.timestamp() == pytest.approx(
        line.start.timestamp() + 16 * 86_400, abs=86_400
    )
    assert house.page(f"/house{second}").count(" g (") >= 13

    assert house.client.delete(f"/api/v1{first}/stays").status_code == 204
    assert heads() == pytest.approx(2000, abs=5)
    house.client.post(f"/api/v1{first}/stays", json={"crop_id": second[7:]}).raise_for_status()
    assert heads() == pytest.approx(1000, abs=3)
    house.client.put(f"/api/v1{second}/harvest", json={}).raise_for_status()
    assert house.running.house.overview().growing == []
