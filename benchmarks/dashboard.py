"""Time the dashboard's pages in Chromium, over a year of half-hourly captures of 60 plants.

python -m benchmarks.dashboard
"""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.history import FullBench, build_history
from tests.support.service import Service

LOADS = 5

# The hardest case: the standing crop has been in view all year, and its plants for five weeks.
_ONE_LONG_CROP = """
CREATE TEMP TABLE newest AS SELECT id FROM crops WHERE ended_at IS NULL;
CREATE TEMP TABLE kept AS SELECT id FROM crops WHERE ended_at NOT NULL ORDER BY id DESC LIMIT 1;
DELETE FROM measurements WHERE crop_id IN newest;
DELETE FROM plants WHERE crop_id IN newest;
DELETE FROM crop_readings WHERE crop_id IN newest;
DELETE FROM crops WHERE id IN newest;
UPDATE crops SET started_at = NULL, ended_at = NULL WHERE id IN kept;
UPDATE plants SET closed_at = NULL WHERE crop_id IN kept;
UPDATE crop_readings SET crop_id = (SELECT id FROM kept);
"""
_YEARS = 385 / 365


def main() -> None:
    with TemporaryDirectory() as folder:
        build_history(Path(folder) / "data", _YEARS)
        with closing(sqlite3.connect(Path(folder) / "data" / "rosette.db")) as database:
            database.executescript(_ONE_LONG_CROP)
        with Service(folder, FullBench()) as service:
            started = time.perf_counter()
            capture = service.client.post("/api/v1/captures").raise_for_status().json()
            print(f"a capture with its alerts: {time.perf_counter() - started:.2f} s")
            seen = capture["measurements"][0]
            crop = f"/crops/{seen['crop_id']}"
            own = [f"/plants/{seen['plant_id']}", f"/captures/{capture['id']}"]
            pages = ["/", "/crops", crop, f"{crop}/calibration", *own, "/captures", "/station"]
            time_pages(service, pages)


def time_pages(service: Service, addresses: list[str]) -> None:
    token = {"Authorization": service.client.headers["Authorization"]}
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 844}, extra_http_headers=token)
        print("median ms to the first byte, and to the load event")
        for address in addresses:
            timings = []
            for _ in range(LOADS):
                answer = page.goto(service.url + address)
                assert answer
                assert answer.ok
                timings.append(
                    page.evaluate("performance.getEntriesByType('navigation')[0].toJSON()")
                )
            first, loaded = (
                np.median([t[key] for t in timings]) for key in ("responseStart", "loadEventStart")
            )
            print(f"{first:6.0f}{loaded:6.0f}  {address}")


if __name__ == "__main__":
    main()
