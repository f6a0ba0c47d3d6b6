import shutil
import subprocess

import pytest

from edge_app.publish import notifications, sender
from tests.support import mosquitto
from tests.support.service import PATIENCE_S


@pytest.fixture(autouse=True)
def _poll_fast_and_wait_long(monkeypatch):
    monkeypatch.setattr(sender, "POLL_S", 0.02)
    monkeypatch.setattr(sender, "FIRST_RETRY_S", 0.05)
    monkeypatch.setattr(notifications, "TIMEOUT_S", PATIENCE_S)
    monkeypatch.setattr("edge_app.publish.broker.ANSWER_S", PATIENCE_S)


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
