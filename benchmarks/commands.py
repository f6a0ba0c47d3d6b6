"""Rosette as its users run it: the command line, and the service on a folder of its own."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

Record = dict[str, Any]

_ROSETTE = sys.executable, "-m", "edge_app"
_START_S = 60


def rosette(*arguments: object, data_dir: Path | None = None) -> subprocess.CompletedProcess[str]:
    command = [*_ROSETTE, *map(str, arguments)]
    return subprocess.run(
        command, env=_environment(data_dir), capture_output=True, text=True, check=False
    )


def measured(path: Path, *options: object) -> dict[str, list[Record]]:
    """The plants of each frame that `rosette measure` could read, by its file's stem."""
    finished = rosette("measure", path, "--json", *options)
    frames = [json.loads(line) for line in finished.stdout.splitlines()]
    if finished.returncode not in (0, 1):
        raise RuntimeError(finished.stderr)
    return {Path(frame["source"]).stem: frame["plants"] for frame in frames}


def matched(centres_px: Any, places_px: np.ndarray, within_px: float) -> dict[int, int]:
    """For each place that has one, the index of its centre; one to one."""
    gaps_px = cdist(places_px, np.reshape(centres_px, (-1, 2)))
    pairs = zip(*linear_sum_assignment(np.where(gaps_px <= within_px, gaps_px, 1e6)), strict=True)
    return {int(place): int(at) for place, at in pairs if gaps_px[place, at] <= within_px}


def f1_score(centres_px: list[Any], places_px: np.ndarray, within_px: float) -> float:
    return 2 * len(matched(centres_px, places_px, within_px)) / (len(centres_px) + len(places_px))


@dataclass(frozen=True)
class Station:
    data_dir: Path
    client: httpx2.Client

    def ingest(self, path: Path, *options: object) -> None:
        rosette("ingest", path, *options, data_dir=self.data_dir)

    def get(self, path: str) -> Any:
        return self.client.get(path).raise_for_status().json()

    def items(self, path: str, **filters: str) -> list[Record]:
        items: list[Record] = []
        while True:
            page = self.client.get(path, params={"limit": 500, **filters}).raise_for_status().json()
            items += page["items"]
            if page["next"] is None:
                return items
            filters["cursor"] = page["next"]

    def frames(self) -> list[list[Record]]:
        """The measurements of each capture, in time order."""
        rows = self.items("/measurements")
        captures = self.items("/captures")
        return [[row for row in rows if row["capture_id"] == each["id"]] for each in captures]

    def weigh(self, measurement: Record, weight_g: float) -> str | None:
        """The weighing's identifier, or None for a head that the station refuses."""
        body = {"measurement_id": measurement["id"], "weight_g": weight_g}
        answer = self.client.post("/weighings", json=body)
        if answer.status_code == HTTPStatus.UNPROCESSABLE_ENTITY:
            return None
        heads = answer.raise_for_status().json()["calibration"]["heads"]
        return next(head["id"] for head in heads if head["measurement_id"] == measurement["id"])

    def forget(self, weighing_id: str) -> None:
        self.client.delete(f"/weighings/{weighing_id}").raise_for_status()


@contextmanager
def served() -> Iterator[Station]:
    """A new station without a camera, on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:
        token = rosette("token", "create", "benchmark", data_dir=Path(folder)).stdout.strip()
        command = [*_ROSETTE, "serve", "--host", "127.0.0.1", "--port", str(port)]
        with (
            subprocess.Popen(
                command, env=_environment(Path(folder)), stderr=subprocess.DEVNULL
            ) as service,
            httpx2.Client(
                base_url=f"http://127.0.0.1:{port}/api/v1",
                headers={"Authorization": f"Bearer {token}"},
                timeout=_START_S,
                trust_env=False,
            ) as client,
        ):
            try:
                _wait_until_up(client)
                yield Station(Path(folder), client)
            finally:
                service.terminate()


def _wait_until_up(client: httpx2.Client) -> None:
    for _ in range(10 * _START_S):
        with suppress(httpx2.TransportError):
            client.get("/health")
            return
        time.sleep(0.1)
    raise TimeoutError("the service did not start")


def _environment(data_dir: Path | None) -> dict[str, str]:
    """ROSETTE_MODEL passes through, to try another bundle."""
    settings = {"CONFIG": os.devnull, "SCHEDULE": "off", "TIMEZONE": "UTC", "MIN_FREE_GB": "0"}
    settings |= {"DATA_DIR": str(data_dir)} if data_dir else {}
    return {**os.environ, **{f"ROSETTE_{name}": value for name, value in settings.items()}}
