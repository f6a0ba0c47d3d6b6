import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import time_machine
from prometheus_client.parser import text_string_to_metric_families

from edge_app.camera.live import NoCameraError
from edge_app.records.capture import Origin
from edge_app.station.capturing.live import capture_now
from edge_app.store import captures
from edge_app.store.columns import utc_now
from tests.support.greenhouse import Greenhouse
from tests.support.toys import dark_frame, store_frame
from tests.support.web import stranger, with_token

DEPLOY = Path(__file__).parents[2] / "deploy"
RULES, DASHBOARD = DEPLOY / "prometheus/rules.yml", DEPLOY / "grafana/fleet.json"
AWKWARD = 'Red "oak" \\ leaf'


@pytest.fixture
def house(make_station):
    house = Greenhouse(make_station, mqtt_url="mqtt://127.0.0.1")
    house.grow(range(6))
    house.set_crop(name=AWKWARD, head_count=100)
    house.show(6, frame=dark_frame())
    return house


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_it_needs_a_token_and_a_read_only_one_will_do(station):
    assert stranger(station).get("/metrics").status_code == 401
    assert samples(with_token(station, read_only=True))["rosette_captures_total", "main"] == 0


def test_figures_are_the_stations_and_no_label_names_a_plant(house, promtool):
    text, found, crop = house.client.get("/metrics").text, samples(house.client), house.crop()
    promtool("check", "metrics", stdin=text)
    assert found["rosette_captures_total", "main"] == 7
    assert found["rosette_capture_failures_total", "main", "dark"] == 1
    assert found["rosette_stage_duration_seconds_sum", "toy"] == pytest.approx(0.006)
    weight_g = found["rosette_crop_fresh_weight_grams", "main", AWKWARD, crop["id"]]
    assert weight_g == pytest.approx(crop["report"]["fresh_weight_g"])
    assert not [plant for plant in house.items("/plants") if plant["id"] in text]
    used = set(re.findall(r"\brosette_\w+", RULES.read_text() + DASHBOARD.read_text()))
    assert used <= {key[0] for key in found}


def test_each_capture_counts_once_and_only_when_it_has_ended(station):
    client = with_token(station)
    with time_machine.travel(utc_now().replace(year=2096)):
        store_frame(station)
    with station.store.write() as connection:
        captures.add(connection, "main", utc_now(), Origin.SCHEDULE)
    assert samples(client)["rosette_captures_total", "main"] == 0
    station.cameras["main"].script.append(NoCameraError("unplugged"))
    capture_now(station)
    for found in (samples(client), samples(client), samples(with_token(station))):
        assert found["rosette_captures_total", "main"] == 2
        for failure in ("interrupted", "no_camera"):
            assert found["rosette_capture_failures_total", "main", failure] == 1


def test_the_alert_rules_pass_their_tests_and_each_has_one(promtool):
    tests = Path(__file__).with_name("rules_test.yml")
    promtool("test", "rules", tests)
    promtool("check", "config", "--syntax-only", DEPLOY / "prometheus/prometheus.yml")
    tested = set(re.findall(r"alertname[:=] ?\"?(\w+)", tests.read_text()))
    assert set(re.findall(r"alert: (\w+)", RULES.read_text())) == tested


def test_every_query_of_the_dashboard_is_valid(promtool, tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [{"record": f"query{n}", "expr": query} for n, query in enumerate(queries)]
    (tmp_path / "queries.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "queries.yml")


def test_a_service_that_uses_none_of_it_loads_none_of_it():
    libraries = "{'apprise', 'paho', 'prometheus_client', 'requests'}"
    script = f"import sys, edge_app.web.service; sys.exit(str({libraries} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b"set()\n"
