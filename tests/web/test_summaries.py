from datetime import datetime, timezone
from statistics import mean

import pytest

from tests.support.greenhouse import LEFT_HALF, Greenhouse


@pytest.fixture
def house(make_station):
    """Two crops, over the night in which Amsterdam's clocks go back."""
    start = datetime(2025, 10, 25, tzinfo=timezone.utc)
    house = Greenhouse(make_station, start, timezone="Europe/Amsterdam")
    for hours in (21.5, 22.25, 22.75, 24.5, 25.5, 46.5, 47.5, 240):
        house.show(hours / 24)
    house.send("POST", "/crops", name="Left", zone=LEFT_HALF)
    return house


def spans(summaries):
    return list(dict.fromkeys((s["start"][5:16], s["end"][5:16], s["captures"]) for s in summaries))


def test_periods_follow_the_stations_clock_and_empty_ones_are_left_out(house):
    assert spans(house.items("/summaries")) == [
        ("10-24T22:00", "10-25T22:00", 1),
        ("10-25T22:00", "10-26T23:00", 5),
        ("10-26T23:00", "10-27T23:00", 1),
        ("11-03T23:00", "11-04T23:00", 1),
    ]
    assert house.items("/summaries", since="9999-12-31T23:59Z", until="0001-01-01T00:00Z") == []
    # Both of the last two are 02:00 there.
    cut = {"since": "2025-10-25T22:30Z", "until": "2025-10-26T01:10Z"}
    assert spans(house.items("/summaries", period="hour", **cut)) == [
        ("10-25T22:00", "10-25T23:00", 2),
        ("10-26T00:00", "10-26T01:00", 1),
        ("10-26T01:00", "10-26T02:00", 1),
    ]


def test_figures_are_those_of_the_current_measurements_however_they_are_paged(house):
    for number in (1, 2, 3, 4):
        house.weigh(number, 1.5 * house.plant(number)["latest"]["fresh_weight_g"])
    whole = house.items("/summaries")
    assert len(whole) == 8
    assert house.items("/summaries", limit=3) == whole
    assert house.items("/summaries", limit=1, order="newest") == whole[::-1]
    for summary in whole:
        wanted = {"crop_id": summary["crop_id"], "since": summary["start"], "until": summary["end"]}
        weights_g = [m["fresh_weight_g"] for m in house.items("/measurements", **wanted)]
        assert summary["fresh_weight_g"] == pytest.approx(mean(weights_g), abs=1e-3)
        assert (summary["weights"], summary["max_fresh_weight_g"]) == (
            len(weights_g),
            max(weights_g),
        )
    own = house.items("/summaries", plant_id=house.plant(1)["id"])
    assert [(s["plants"], s["measurements"]) for s in own] == [(1, 1), (1, 5), (1, 1), (1, 1)]
