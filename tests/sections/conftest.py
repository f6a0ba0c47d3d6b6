import io
import json
from dataclasses import asdict, replace
from itertools import count
from types import SimpleNamespace

import pytest
from PIL import Image

from edge_app.sections.labels import read_labels
from edge_app.sections.trays import capture_tray
from tests.support import trays


@pytest.fixture(scope="session")
def tomato(shared_data):
    return shared_data / "tomato"


@pytest.fixture(scope="session")
def segmenter():
    from edge_app.sections.vision.segmenter import Segmenter

    return Segmenter()


@pytest.fixture(scope="session")
def pair():
    """A tray with one fruit's two cuts, each 60 mm wide: four locules, then a stem scar."""
    cuts = (
        trays.Drawn(trays.transverse(9, 4), (-50, 0)),
        trays.Drawn(trays.longitudinal(1), (50, 0)),
    )
    return trays.photograph(cuts)


@pytest.fixture(scope="session")
def pair_files(pair):
    def png(pixels):
        Image.fromarray(pixels).save(content := io.BytesIO(), "PNG", compress_level=1)
        return content.getvalue()

    return {
        "picture": ("tray.png", png(pair.colour)),
        "depth": ("depth.png", png(pair.depth)),
        "intrinsics": ("intrinsics.json", json.dumps(asdict(pair.intrinsics)).encode()),
    }


@pytest.fixture(scope="session")
def _measured():
    return {}


@pytest.fixture
def bench(make_station, monkeypatch, _measured):
    """A station with the bench on. The real model runs in this process, once for each input."""

    def first(work, timeout_s):
        *_, frame, correction, scan_mm_per_px = work.args
        key = (frame.colour[1:].tobytes(), frame.depth is None, frame.mm_per_px)
        key += (correction, scan_mm_per_px)
        if key not in _measured:
            _measured[key] = next(work())
        return _measured[key]

    monkeypatch.setattr("edge_app.sections.trays.isolation", SimpleNamespace(first=first))
    return make_station(sections_enabled=True)


@pytest.fixture
def capture_pair(bench, pair):
    """Stores the pair as a new tray, and gives its identifier."""
    shades = count()

    def capture(samples=""):
        colour = pair.colour.copy()
        colour[0, 0] = next(shades)
        bench.cameras["main"].script.append(replace(pair, colour=colour))
        return capture_tray(bench, read_labels(samples))

    return capture
