"""Time the REST API of a running service over a long history: about a million rows a year.

python -m benchmarks.api --years 1
python -m benchmarks.api --years 10 --folder /var/tmp/rosette-history
"""

import argparse
import os
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import numpy as np

from benchmarks.history import FullBench, build_history
from benchmarks.memory import memory_mb
from edge_app.store.columns import utc_now
from tests.support.service import Service
from tests.support.web import all_pages

REQUESTS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=float, default=1)
    parser.add_argument("--folder", type=Path, help="Keeps the database here for the next run.")
    parser.add_argument("--csv-days", type=int, default=90, help="How much history to export.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = (arguments.folder or Path(scratch)) / f"{arguments.years:g}-years"
        if not folder.exists():
            build_history(folder / "data", arguments.years)
        print(f"database: {(folder / 'data' / 'rosette.db').stat().st_size / 1e9:.2f} GB")
        with Service(folder, FullBench()) as service:
            plants = all_pages(service.client, "/api/v1/plants", limit=2000)
            requests = _requests([plant for plant in plants if plant["closed_at"]])
            _time_requests(service, requests)
            _read_during_captures(service.client, requests)
            _export(service, arguments.csv_days)


def _requests(plants: list[dict]) -> dict[str, Callable[[], str]]:
    """Each asks about a plant, a crop or a time drawn from the whole history."""
    chance = random.Random(0)

    def about_any(template: str) -> Callable[[], str]:
        return lambda: template.format(change=chance.randrange(10**5), **chance.choice(plants))

    return {
        "one plant's history, 1,680 rows": about_any("measurements?plant_id={id}&limit=2000"),
        "100 measurements of a plant": about_any("measurements?plant_id={id}"),
        "100 measurements from a time": about_any("measurements?since={last_seen_at}"),
        "100 newest measurements of a crop": about_any(
            "measurements?crop_id={crop_id}&order=newest"
        ),
        "100 captures from a time": about_any("captures?since={last_seen_at}"),
        "100 captures of a crop": about_any("captures?crop_id={crop_id}"),
        "100 plants from a time": about_any("plants?since={last_seen_at}"),
        "100 changes": about_any("changes?cursor={change}"),
        "health": about_any("health"),
    }


def _time_requests(service: Service, requests: dict[str, Callable[[], str]]) -> None:
    print(f"{'ms':36}{'median':>8}{'95th':>8}{'service CPU':>13}")
    for name, address in requests.items():
        spent_ms, cpu_before_s = [], _cpu_s(service.process.pid)
        for _ in range(REQUESTS):
            started = time.perf_counter()
            service.client.get(f"/api/v1/{address()}").raise_for_status()
            spent_ms.append(1000 * (time.perf_counter() - started))
        cpu_ms = 1000 * (_cpu_s(service.process.pid) - cpu_before_s) / REQUESTS
        median, slow = np.percentile(spent_ms, (50, 95))
        print(f"{name:36}{median:8.1f}{slow:8.1f}{cpu_ms:13.1f}", flush=True)


def _cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _read_during_captures(client: httpx2.Client, requests: dict[str, Callable[[], str]]) -> None:
    def read(_: int) -> list[int]:
        statuses: list[int] = []
        while not statuses or not writer.done():
            statuses += [client.get(f"/api/v1/{ask()}").status_code for ask in requests.values()]
        return statuses

    with ThreadPoolExecutor(11) as pool:
        writer = pool.submit(lambda: [client.post("/api/v1/captures").json() for _ in range(3)])
        statuses = [status for found in pool.map(read, range(10)) for status in found]
    measured = sum(capture["status"] == "measured" for capture in writer.result())
    errors = sum(status != 200 for status in statuses)
    print(f"ten readers during {measured} captures: {errors} errors in {len(statuses)} requests")


def _export(service: Service, days: int) -> None:
    since = f"{utc_now() - timedelta(days):%Y-%m-%d}"
    rows, seen_mb, started = 0, [], time.perf_counter()
    with service.client.stream("GET", f"/api/v1/measurements.csv?since={since}") as answer:
        for chunk in answer.iter_bytes():
            rows += chunk.count(b"\n")
            if rows > days * 300 * len(seen_mb) + 5000:
                seen_mb.append(memory_mb(service.process.pid))
    print(f"CSV: {rows - 1} rows in {time.perf_counter() - started:.0f} s; service MB on the way:")
    print(*(f"{megabytes:.0f}" for megabytes in seen_mb))


if __name__ == "__main__":
    main()
