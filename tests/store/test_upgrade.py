"""A data folder that the first release wrote, with its own code and model."""

import json
import os
import subprocess
import sys

import pytest

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import plant_crop
from edge_app.records.frame_result import COLOUR_TRAITS
from edge_app.station.measuring import load_measurer
from tests.support.toys import store_frame
from tests.support.web import all_pages, stranger, with_token

WRITE = """
import json
from datetime import datetime, timezone
from fastapi.testclient import TestClient
from edge_app.camera.simulated import View, plant_crop, render
from edge_app.settings import load_settings
from edge_app.station import intake
from edge_app.station.measuring import load_measurer
from edge_app.station.station import open_station
from edge_app.store import captures, credentials, measurements
from edge_app.web.app import create_app

with open_station(load_settings(), load_measurer(None, 1)[1]) as station:
    frame = render(plant_crop(2, 3, 0.3), 20, View(640, 360)).frame
    at = datetime(2025, 3, 1, tzinfo=timezone.utc)
    intake.take_in(station, "main", frame, at, captures.Origin.IMPORT)
    with station.store.write() as connection:
        token = credentials.create_token(connection, "test", False)[1]
        credentials.set_password(connection, "kopfsalat für alle")
    client = TestClient(create_app(station), headers={"Authorization": f"Bearer {token}"})
    for row in client.get("/api/v1/measurements").json()["items"][:4]:
        head = {"measurement_id": row["id"], "weight_g": 1.6 * row["fresh_weight_g"]}
        client.post("/api/v1/weighings", json=head).raise_for_status()
    # A model that missed the last of them had made its weighing vanish.
    with station.store.write() as connection:
        measurements.withdraw(connection, [row["id"]])
    crop = client.get("/api/v1/crops").json()["items"][0]["id"]
    client.post(f"/api/v1/crops/{crop}/notes", json={"text": "Kept"}).raise_for_status()
    print(json.dumps(client.get("/api/v1/measurements").json()["items"]))
"""


def test_it_opens_whole_and_its_weighed_heads_correct_the_new_model(
    first_release, make_station, tmp_path
):
    variables = os.environ | {"ROSETTE_MIN_FREE_GB": "0", "PYTHONPATH": str(first_release)}
    written = subprocess.check_output(
        [sys.executable, "-c", WRITE], cwd=first_release, env=variables
    )
    before = json.loads(written)

    station = make_station(measure=load_measurer(None, 1)[1])
    client = with_token(station)

    tries = [{"password": typed} for typed in ("kopfsalat", "kopfsalat für alle")]
    assert [stranger(station).post("/sign-in", data=t).status_code for t in tries] == [401, 303]
    assert (tmp_path / "data/before-upgrade-from-0004.db").exists()
    assert {row["model"] for row in before} == {"edge-fa470b8e"}
    colourless = dict.fromkeys(COLOUR_TRAITS)
    assert all_pages(client, "/api/v1/measurements") == [row | colourless for row in before]
    assert [each["captures"] for each in all_pages(client, "/api/v1/imports")] == [1]
    heads = all_pages(client, "/api/v1/weighings")
    assert [head["measurement_id"] for head in heads[:3]] == [row["id"] for row in before[:3]]
    assert len(heads) == 4
    notes = all_pages(client, f"/api/v1/crops/{before[0]['crop_id']}/notes")
    assert [note["text"] for note in notes] == ["Kept"]
    frame = render(plant_crop(2, 3, 0.3), 20, View(640, 360), seed=1).frame
    capture = store_frame(station, 1, frame)
    after = all_pages(client, "/api/v1/measurements", capture_id=capture.id)
    assert capture.model != "edge-fa470b8e"
    after_g = {row["plant_id"]: row["fresh_weight_g"] for row in after}
    del after_g[heads[3]["plant_id"]]
    assert after_g == pytest.approx(
        {row["plant_id"]: row["fresh_weight_g"] for row in before}, rel=0.1
    )
