from edge_app.station.growing import reports
from edge_app.store import crops
from tests.support.toys import PLACES, store_frame


def test_a_report_reads_a_bounded_share_of_very_frequent_captures(station, monkeypatch):
    for minute in range(30):
        store_frame(station, hours=minute / 60)

    def read():
        with station.store.read() as connection:
            (crop,) = crops.every(connection)
            return reports.report_with_histories(connection, crop)

    whole, all_histories = read()
    monkeypatch.setattr("edge_app.store.histories._MOST_TIMES", 8)
    thinned, histories = read()

    assert [len(history.days) for history in all_histories] == [30] * len(PLACES)
    assert all(8 <= len(history.days) <= 11 for history in histories)
    assert histories[0].days[-1] == all_histories[0].days[-1]
    assert thinned.fresh_weight_g == whole.fresh_weight_g
