import pytest

from edge_app.station import demo, demo_sales
from edge_app.station.measuring import load_measurer
from tests.support.web import all_pages, with_token


def test_the_demo_grows_two_crops_with_one_lagging_plant(make_station):
    station = make_station(measure=load_measurer(None, None)[1])
    camera = demo.demo_camera(station.settings.zone)
    moments = demo.capture_times(camera)
    list(demo.grow(station, camera, [moments[day] for day in (7, 16, 26, 32, 34, 35)]))
    client = with_token(station)
    assert len(all_pages(client, "/api/v1/plants")) == 28
    assert [alert["kind"] for alert in all_pages(client, "/api/v1/alerts")] == ["plant_lagging"]
    for crop in all_pages(client, "/api/v1/crops"):
        report = client.get(f"/api/v1/crops/{crop['id']}").json()["report"]
        assert report["measured"] == report["seen"]
        assert report["fresh_weight_g"] == pytest.approx(180, rel=0.25)
        assert report["harvest"]["outlook"] == "expected"


def test_the_demo_has_a_finished_crop_and_sowings_against_orders(make_station):
    station = make_station(measure=load_measurer(None, None)[1])
    camera = demo.demo_camera(station.settings.zone)
    list(demo_sales.grow_earlier_crop(station, camera))
    demo_sales.plan_sales(station, camera)
    client = with_token(station)
    finished, *sowings = (
        client.get(f"/api/v1/crops/{crop['id']}").json()
        for crop in all_pages(client, "/api/v1/crops")
    )
    assert client.get(f"/api/v1/crops/{finished['id']}/harvest").json()["from_scale"]
    assert [crop["plan"]["basis"] for crop in sowings] == ["earlier_crops"] * 5
    assert all_pages(client, "/api/v1/supply")[4]["shortfall"] > 0
