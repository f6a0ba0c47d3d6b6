"""Pictures in which the finder is lost."""

from contextlib import contextmanager

from edge_app.errors import UnreadableFrameError
from edge_app.station.capturing.reprocess import reprocess
from edge_app.store.listing import Selection
from tests.support.greenhouse import measure


@contextmanager
def fogged(house):
    def lost(frame, prior):
        raise UnreadableFrameError("no plants stand out. Check the lens")

    house.station.measure = lost
    yield
    house.station.measure = measure


def test_they_start_and_end_no_history_and_raise_an_alert_once_they_last(house):
    house.show(0)
    plants = [plant["id"] for plant in house.items("/plants")]

    with fogged(house):
        assert house.show(1).failure == "unreadable"
        assert house.alerts() == []
        house.grow((2, 3))
    (alert,) = house.items("/alerts")
    assert (alert["kind"], "Check the lens" in alert["message"]) == ("plants_unreadable", True)
    assert "cannot be made out" in house.client.get("/").text
    house.show(4)

    assert house.alerts() == []
    assert len(plants) == 12
    assert [p["id"] for p in house.items("/plants") if not p["closed_at"]] == plants
    assert house.crop()["harvested_at"] is None


def test_a_better_model_may_read_them_later(house):
    with fogged(house):
        house.show(0)
    list(reprocess(house.station, "toy", Selection()))
    assert [(c["status"], c["plant_count"]) for c in house.items("/captures")] == [("measured", 12)]
