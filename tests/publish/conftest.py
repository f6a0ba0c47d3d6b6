import shutil
import subprocess

import pytest

from edge_app.publish import courier
from tests.support import mosquitto


@pytest.fixture(autouse=True)
def _hurry(monkeypatch):
    monkeypatch.setattr(courier, "POLL_S", 0.02)
    monkeypatch.setattr(courier, "FIRST_RETRY_S", 0.05)


@pytest.fixture
def make_broker(tmp_path):
    if not mosquitto.PROGRAM:
        pytest.skip("needs Mosquitto")
    return lambda *options, **guard: mosquitto.Mosquitto(tmp_path, *options, **guard)


@pytest.fixture
def broker(make_broker):
    with make_broker() as running:
        yield running


@pytest.fixture
def reader(broker):
    with mosquitto.Reader(broker) as subscribed:
        yield subscribed


@pytest.fixture
def promtool():
    if not shutil.which("promtool"):
        pytest.skip("needs promtool")

    def run(*arguments, stdin=None):
        done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run
