"""kill -9 at random moments, and what must hold afterwards."""

import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import suppress

import httpx2
from sqlalchemy import func, select

from edge_app.store import captures, measurements, tables
from edge_app.store.folder import Store
from edge_app.store.pictures import Pictures
from tests.support.service import Service, wait_for
from tests.support.toys import PLACES, ToyCamera

# Room for about eight toy frames, so that kills meet retention at work too.
_BUDGET_GB = 0.0003


class FatalCamera(ToyCamera):
    """Has the service killed as soon as one step of its capture is done."""

    def __init__(self, step):
        super().__init__()
        self.step = step

    def grab(self):
        owner, name = {
            "row": (captures, "add"),
            "colour": (os, "fsync"),
            "pictures": (Pictures, "save"),
            "measurements": (measurements, "add"),
        }[self.step]
        step = getattr(owner, name)
        setattr(owner, name, lambda *a, **k: (step(*a, **k), os.kill(os.getpid(), signal.SIGKILL)))
        return super().grab()


def soak(folder, kills, seed):
    chance = random.Random(seed)
    acknowledged, saved, unsaved = set(), set(), set()
    for _ in range(kills):
        service = Service(folder, picture_budget_gb=_BUDGET_GB)
        acknowledged |= _capture_until_killed(service, chance)
        with Store(service.data_dir) as store:
            for capture in check_store(store, acknowledged):
                (saved if store.pictures.size_bytes(capture) else unsaved).add(capture.id)

    with Service(folder) as service, Store(service.data_dir) as store:
        wait_for(lambda: not _all(store, tables.captures.c.status == "pending"))
        check_store(store, acknowledged | saved)
        final = _all(store)
        named = {path for c in final if c.picture_bytes for path in store.pictures.paths(c)}
        assert {p for p in store.pictures.folder.rglob("*") if p.is_file()} <= named
    assert {c.id: c.failure for c in final if c.failure} == dict.fromkeys(unsaved, "interrupted")
    return Counter(
        {
            "kills": kills,
            "captures acknowledged, all whole": len(acknowledged),
            "frames saved but not measured, all picked up": len(saved),
            "captures cut off before their frame was saved, all recorded": len(unsaved),
            "captures pruned": sum(c.pictures_pruned_at is not None for c in final),
        }
    )


def check_store(store, measured_ids):
    """Returns the pending captures."""
    with store.database.driver() as raw:
        assert raw.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert raw.execute("PRAGMA foreign_key_check").fetchall() == []
    with store.read() as connection:
        capture_id = tables.measurements.c.capture_id
        counts = dict(
            connection.execute(select(capture_id, func.count()).group_by(capture_id)).all()
        )
    found = _all(store)
    assert measured_ids <= {capture.id for capture in found if capture.status == "measured"}
    for capture in found:
        assert counts.get(capture.id, 0) == (len(PLACES) if capture.status == "measured" else 0)
        if capture.has_pictures:
            assert captures.same_colour(capture, store.pictures.load(capture))
    return [capture for capture in found if capture.status == "pending"]


def _capture_until_killed(service, chance):
    acknowledged = set()
    service.start()
    if chance.random() < 0.1:
        time.sleep(chance.uniform(0, 0.3))
    else:
        service.wait_until_up()
        acknowledged.add(wait_for(lambda: _capture(service)))
        started = time.monotonic()
        acknowledged.add(wait_for(lambda: _capture(service)))
        # Timed by a capture, so that kills fall all through one on a machine of any speed.
        delay_s = chance.uniform(0, 2 * (time.monotonic() - started))
        threading.Timer(delay_s, service.process.kill).start()
        with suppress(httpx2.TransportError):
            while True:
                acknowledged.add(_capture(service))
    service.kill()
    service.client.close()
    return acknowledged - {None}


def _capture(service):
    answer = service.client.post("/api/v1/captures")
    # 409 while the service takes up what the last kill left.
    return None if answer.status_code == 409 else answer.raise_for_status().json()["id"]


def _all(store, *where):
    with store.read() as connection:
        return captures.CAPTURES.all(connection, *where)
