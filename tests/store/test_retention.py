from zoneinfo import ZoneInfo

import pytest

from edge_app.store import captures, retention, tables
from edge_app.store.pictures import Pictures
from tests.support.toys import PLACES, dark_frame, rows, store_frame, stored_captures

UTC = ZoneInfo("UTC")
HOURS = [3, 9, 13, 21, 27, 33, 37, 45]


@pytest.fixture
def taken(station):
    return {hour: store_frame(station, hour) for hour in HOURS}


def with_pictures(station, taken):
    kept = {c.id for c in stored_captures(station) if c.has_pictures}
    assert len(list(station.store.pictures.folder.rglob("*.png"))) == 2 * len(kept)
    return [hour for hour, capture in taken.items() if capture.id in kept]


def test_the_oldest_go_first_and_no_more_than_the_budget_asks(station, taken):
    budget = sum(taken[hour].picture_bytes for hour in HOURS[2:])
    assert retention.thin_pictures(station.store, budget, 0, UTC) == 2
    assert retention.thin_pictures(station.store, budget, 0, UTC) == 0
    assert with_pictures(station, taken) == HOURS[2:]


def test_each_noon_the_newest_the_weighed_and_every_measurement_stay(station, taken):
    taken[12] = store_frame(station, 12, dark_frame())
    with station.store.write() as connection:
        captures.change(connection, taken[3].id, keep_pictures=True)
    retention.thin_pictures(station.store, 0, 0, UTC)
    assert with_pictures(station, taken) == [3, 13, 37, 45]
    assert len(rows(station, tables.measurements)) == len(HOURS) * len(PLACES)


def test_noon_is_the_stations_own(station, taken):
    retention.thin_pictures(station.store, 0, 0, ZoneInfo("Asia/Tokyo"))
    assert with_pictures(station, taken) == [3, 27, 45]


def test_pruning_that_was_cut_short_is_finished_later(station, taken, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Pictures, "delete", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            retention.thin_pictures(station.store, 0, 0, UTC)
    retention.thin_pictures(station.store, 1e9, 0, UTC)
    assert with_pictures(station, taken) == [13, 37, 45]
