import pytest

from edge_app.camera.sources import find_sources
from edge_app.errors import ModelError
from edge_app.station.capturing.reprocess import reprocess
from edge_app.store import retention, tables
from edge_app.store.listing import Selection
from tests.support.files import save_pairs
from tests.support.toys import PLACES, rows, store_frame, stored_captures, toy_frame, toy_measure
from tests.support.web import all_pages, with_token

pytestmark = pytest.mark.usefixtures("toy_model")


def test_old_values_and_plants_stay_and_pruned_captures_are_counted(rosette, station):
    for hour in (9, 12, 15):
        store_frame(station, hour)
    retention.thin_pictures(station.store, 0, 0, station.settings.zone)
    client = with_token(station)
    before = all_pages(client, "/api/v1/measurements")

    said = rosette("reprocess", "--model", "better").out

    assert said == "2 captures measured again\n1 capture skipped: pictures pruned\n"
    after = all_pages(client, "/api/v1/measurements")
    assert [(m["id"], m["plant_id"]) for m in after] == [(m["id"], m["plant_id"]) for m in before]
    assert [m["model"] for m in after[:: len(PLACES)]] == ["toy", "better", "better"]
    versions = client.get(f"/api/v1/measurements/{after[-1]['id']}/versions").json()["items"]
    assert [(v["model"], v["fresh_weight_g"]) for v in versions] == [
        ("toy", 31.7),
        ("better", 63.4),
    ]
    assert "2 captures already measured" in rosette("reprocess", "--model", "better").out


def test_a_damaged_picture_leaves_its_values_as_they_were(rosette, station):
    damaged, _ = (store_frame(station, hour) for hour in range(2))
    station.store.pictures.paths(damaged)[0].write_bytes(b"noise")
    result = rosette("reprocess", "--model", "better")
    assert (result.code, "is damaged" in result.err) == (1, True)
    assert [m.model for m in rows(station, tables.measurements)].count("toy") == len(PLACES)


def test_a_failed_frame_is_measured_unless_it_was_imported_again(
    rosette, station, make_station, tmp_path
):
    def refuse(frame, prior):
        raise ModelError("it is damaged")

    folder = save_pairs(tmp_path / "frames", "2025-03-01")
    broken = make_station(measure=refuse)
    store_frame(broken, 12, next(find_sources(folder)[0].frames()))
    store_frame(broken, 13)
    rosette("ingest", folder)
    assert rosette("reprocess").out.startswith("1 capture measured again")
    assert len(rows(station, tables.measurements)) == 2 * len(PLACES)


def test_a_plant_that_is_no_longer_found_is_withdrawn_but_not_lost(rosette, make_station):
    station = make_station(measure=lambda _, prior: toy_measure(toy_frame(), prior))
    store_frame(station, frame=toy_frame(PLACES[1:]))
    rosette("reprocess", "--model", "better")
    client = with_token(station)
    assert len(all_pages(client, "/api/v1/measurements")) == len(PLACES) - 1
    changes = client.get("/api/v1/changes").json()["items"]
    assert [(c["centre_px"], c["fresh_weight_g"]) for c in changes if c["withdrawn"]] == [
        (list(PLACES[0]), 31.7)
    ]


def test_false_places_from_an_excluded_picture_are_not_looked_for_again(rosette, make_station):
    def finds_what_it_is_told(frame, prior):
        told = [(round(x_px), round(y_px)) for x_px, y_px in prior.centres_px]
        return toy_measure(toy_frame(told) if len(told) > len(PLACES[1:]) else frame, prior)

    station = make_station(measure=finds_what_it_is_told)
    wrong = store_frame(station, 0, toy_frame(PLACES))
    for hour in (1, 2, 3):
        store_frame(station, hour, toy_frame(PLACES[1:]))
    assert [capture.plant_count for capture in stored_captures(station)] == [len(PLACES)] * 4
    assert rosette("captures", "exclude", wrong.id, "--reason", "Blurred").code == 0

    outcomes = list(reprocess(station, "toy", Selection(), force=True))

    assert [each.result.name for each in outcomes[-3:]] == ["MEASURED"] * 3
    later = [capture for capture in stored_captures(station) if capture.id != wrong.id]
    assert [capture.plant_count for capture in later] == [len(PLACES) - 1] * 3


def test_a_dry_run_does_not_count_what_is_not_a_plant_as_new(rosette, station):
    store_frame(station)
    client = with_token(station)
    client.delete(f"/api/v1/plants/{all_pages(client, '/api/v1/plants')[0]['id']}")
    assert len(all_pages(client, "/api/v1/measurements")) == len(PLACES) - 1
    assert "0 lost, 0 new" in rosette("reprocess", "--force", "--dry-run").out


def test_a_dry_run_says_what_would_change_and_changes_nothing(rosette, station):
    for hour in (9, 12):
        store_frame(station, hour)
    client = with_token(station)
    for plant in all_pages(client, "/api/v1/plants")[:3]:
        head = {"plant_id": plant["id"], "weight_g": 63.4, "height_cm": 31.7}
        client.post("/api/v1/weighings", json=head).raise_for_status()
    before = all_pages(client, "/api/v1/measurements"), client.get("/api/v1/records").json()

    said = [
        " ".join(line.split())
        for line in rosette("reprocess", "--model", "better", "--dry-run").out.splitlines()
    ]

    assert said[:3] == [
        "With better; nothing was changed.",
        "2 captures would be measured again",
        "Plants: 12 found again, 0 lost, 0 new",
    ]
    assert "fresh_weight_g +100.0% +100.0% to +100.0%" in said
    assert "calibrated_fresh_weight_g +0.0% +0.0% to +0.0%" in said
    assert said[-3:-1] == ["fresh_weight_g 50.0% 0.0% 3", "height_cm 0.0% 100.0% 3"]
    assert (
        all_pages(client, "/api/v1/measurements"),
        client.get("/api/v1/records").json(),
    ) == before
