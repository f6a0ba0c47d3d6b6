from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import pytest

from edge_app.camera.live import NoCameraError
from edge_app.errors import ModelError
from edge_app.station import hooks
from edge_app.station.capturing.live import capture_now
from edge_app.station.care.station_alerts import review_station
from tests.support.greenhouse import HOLES, Greenhouse, bench_frame, radii
from tests.support.toys import START, ToyCamera


def night(house, day):
    frame = bench_frame(radii(day))
    house.show(day, frame=replace(frame, colour=frame.colour // 20))


def test_a_healthy_crop_raises_nothing_by_day_or_night(house):
    for day in range(6):
        house.grow((day, day + 0.3))
        night(house, day + 0.6)
        night(house, day + 0.7)
    assert house.alerts("all") == []


def test_ready_opens_once_and_follows_the_target(house):
    house.grow(range(14, 18))
    house.show(17.1, radii(0, HOLES[:2]))
    house.show(18)
    assert house.alerts("all") == house.alerts() == ["ready_to_harvest"]
    house.set_crop(target_weight_g=500)
    assert house.alerts() == []


@pytest.mark.parametrize("edit", ["harvest", "move", "deletion"])
def test_a_dismissed_alert_stays_dismissed_when_an_edit_is_undone(house, edit):
    house.grow(range(14, 19))
    crop = f"/crops/{house.crop()['id']}"
    house.send("POST", f"/alerts/{house.items('/alerts')[0]['id']}/dismiss")
    (before,) = house.items("/alerts", state="all")
    if edit == "harvest":
        house.send("POST", f"{crop}/harvest", harvested_on=house.day(15))
        house.send("DELETE", f"{crop}/harvest")
    elif edit == "move":
        house.send("DELETE", f"{crop}/moves/{house.move(crop, 15, None)['id']}")
    else:
        house.send("DELETE", crop)
        house.send("POST", f"{crop}/restore")
    assert house.items("/alerts", state="all", crop_id=before["crop_id"]) == [before]
    assert before["dismissed_at"]


def test_a_lagging_plant_stays_listed_while_it_is_hidden_and_closes_when_pulled(house):
    def show(day, radius_px):
        others = radii(day, HOLES[:5] + HOLES[6:])
        house.show(day, others | ({HOLES[5]: radius_px} if radius_px else {}))

    for day, radius_px in ((4, 9), (5, 9), (6, 10), (6.1, 0), (7, 10)):
        show(day, radius_px)
    (alert,) = house.items("/alerts", state="all")
    assert (alert["plant_id"], alert["closed_at"]) == (house.plant(6)["id"], None)
    house.send("POST", f"/alerts/{alert['id']}/dismiss")
    assert "Nothing new needs you" in house.client.get("/").text
    show(8, 0)
    show(9, 0)
    assert (house.alerts(), house.alerts("all")) == ([], ["plant_lagging"])


def test_a_lagging_plant_is_let_go_once_the_pictures_edge_cuts_it(house):
    def show(day, radius_px):
        house.show(day, radii(day, HOLES[1:]) | {(13, 50): radius_px})

    for day in (4, 5, 6):
        show(day, 10)
    assert house.alerts() == ["plant_lagging"]
    show(6.5, 13)
    assert house.alerts() == ["plant_lagging"]
    show(8, 13)
    assert house.alerts() == []


def test_a_wilt_opens_and_closes(house):
    house.grow((6, 7, 8))
    house.show(9, radii(5))
    assert house.alerts() == ["wilt"]
    house.show(10)
    assert house.alerts() == []


def test_a_stall_opens_and_closes(house):
    house.grow(range(5), radii_px=radii(5))
    assert house.alerts() == ["growth_stalled"]
    house.grow((6, 7, 8))
    assert house.alerts() == []


def test_a_silent_camera_is_noticed_in_its_hours_only(make_station):
    house = Greenhouse(make_station, schedule="0 9-16 * * *")
    house.show(16 / 24)
    for hours, expected in ((32, []), (33.5, []), (34.5, ["camera_silent"])):
        with house.station.store.write() as connection:
            review_station(house.station, connection, START + timedelta(hours=hours))
        assert house.alerts() == expected
    house.show(1.5)
    assert house.alerts() == []


def test_a_camera_that_keeps_failing_is_silent(make_station):
    house = Greenhouse(make_station, camera=ToyCamera(*[NoCameraError("it is unplugged")] * 2))
    house.show(0)
    capture_now(house.station)
    assert house.alerts() == []
    capture_now(house.station)
    assert "it is unplugged" in house.items("/alerts")[0]["message"]


def test_a_nudged_camera_is_reported_until_it_has_been_steady_for_a_day(house):
    house.show(0)
    for day, expected in ((0.1, ["camera_moved"]), (0.5, ["camera_moved"]), (1.2, [])):
        house.show(day, {(x + 15, y): radius for (x, y), radius in radii(day).items()})
        assert house.alerts() == expected
    assert len(house.items("/plants")) == 12


def test_a_low_disk_opens_and_closes(make_station, monkeypatch):
    house = Greenhouse(make_station, min_free_gb=1)
    for free_gb, expected in ((0.9, ["disk_low"]), (1.01, ["disk_low"]), (2, [])):
        monkeypatch.setattr(house.station.store, "free_bytes", lambda gb=free_gb: gb * 1e9)
        hooks.recurring(house.station)
        assert house.alerts() == expected


def test_a_denser_schedule_counts_only_from_when_it_was_set(make_station):
    Greenhouse(make_station, schedule="0 9 * * *").show(9 / 24)
    house = Greenhouse(make_station, schedule="*/10 * * * *")
    for hours, expected in ((15, []), (15.2, []), (15.5, ["camera_silent"])):
        with house.station.store.write() as connection:
            review_station(house.station, connection, START + timedelta(hours=hours))
        assert house.alerts() == expected


def test_a_damaged_model_is_not_blamed_on_the_camera(house):
    house.show(0)
    working, house.station.measure = house.station.measure, Mock(side_effect=ModelError("it broke"))
    house.grow((1, 2, 3))
    assert [(a["kind"], a["message"]) for a in house.items("/alerts")] == [
        ("cannot_measure", "The pictures are kept, but it broke.")
    ]
    house.station.measure = working
    house.show(4)
    assert house.alerts() == []


def test_the_overview_is_not_green_while_captures_fail_behind_a_dismissed_alert(make_station):
    house = Greenhouse(make_station, camera=ToyCamera(*[NoCameraError("it is unplugged")] * 2))
    house.show(0)
    for _ in range(2):
        capture_now(house.station)
    assert house.client.get("/").text.count("it is unplugged") == 2, "the alert, and its button"
    house.send("POST", f"/alerts/{house.items('/alerts')[0]['id']}/dismiss")
    page = house.client.get("/").text
    assert ("The station has a problem" in page, "all-well" in page) == (True, False)
