"""The service's resident memory when idle, and whether it grows with the captures taken.

python -m benchmarks.memory
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from benchmarks.history import FullBench
from tests.support.service import Service, create_token, free_port


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=int, default=5, help="Captures with the shipped model.")
    parser.add_argument("--toy", type=int, default=2000, help="Captures with a stand-in for it.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as real, TemporaryDirectory() as toy:
        _as_installed(Path(real), arguments.real)
        print("60 plants, with a stand-in for the camera and the model")
        with Service(toy, FullBench(), picture_budget_gb=0.01) as service:
            _capture(service.client, service.process.pid, arguments.toy)


def memory_mb(pid: int) -> float:
    return _status(pid, "VmRSS") * 1024 / 1e6


def peak_mb(pid: int) -> float:
    return _status(pid, "VmHWM") * 1024 / 1e6


def _as_installed(data_dir: Path, captures: int) -> None:
    print("rosette serve on the simulated bench, with the shipped model")
    port, token = free_port(), create_token(data_dir)
    settings = {
        "config": os.devnull,
        "data_dir": data_dir,
        "camera": "simulated",
        "schedule": "off",
    }
    variables = {f"ROSETTE_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, "-m", "edge_app", "serve", "--port", str(port)]
    with (
        subprocess.Popen(command, env=variables, stderr=subprocess.PIPE) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        try:
            assert process.stderr is not None
            assert b"serving on" in (said := process.stderr.readline()), said
            client.headers["Authorization"] = f"Bearer {token}"
            _capture(client, process.pid, captures)
        finally:
            process.terminate()


def _capture(client: httpx2.Client, pid: int, count: int) -> None:
    """After each capture its overlay is fetched, as an open dashboard does."""
    for number in range(count + 1):
        if number:
            capture = client.post("/api/v1/captures").raise_for_status().json()
            assert capture["status"] == "measured", capture["cause"]
            client.get(capture["pictures"]["overlay"]).raise_for_status()
        if number % max(1, count // 5) == 0:
            client.get("/").raise_for_status()
            time.sleep(1)
            files = len(list(Path(f"/proc/{pid}/fd").iterdir()))
            held = f"{memory_mb(pid):.1f} MB, {_status(pid, 'Threads')} threads, {files} open files"
            print(f"{number:6} captures: {held}", flush=True)


def _status(pid: int, key: str) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{key}:")[2].split()[0])


if __name__ == "__main__":
    main()
