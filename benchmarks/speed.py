"""Time `edge` beside the `paper` network and PlantCV, on a simulated 1920x1080 frame of 30 plants.

python -m benchmarks.speed [--plantcv-python PYTHON]

PlantCV brings its own build of OpenCV, so it is best given an environment of its own.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import plant_crop
from edge_app.records.frame import Frame
from edge_app.vision.paper.inputs import centre_crop, completed_depth_m, resized

PLANTS = 30
PEERS = ("paper", "plantcv")
# Rows and columns of seedlings, all under one camera, so that only their number changes.
NURSERIES = ((5, 6), (5, 15), (10, 15), (12, 25))
_PEER_REPEATS = 5


def bench_of_heads() -> Frame:
    """The plants stand just apart, so that a threshold can count them too."""
    return render(plant_crop(5, 6, pitch_m=0.22), 20, View(1920, 1080, distance_m=1.5)).frame


def nursery(rows: int, columns: int) -> Frame:
    return render(plant_crop(rows, columns, pitch_m=0.11), 3, View(1920, 1080, 2.05)).frame


def save_frame(frame: Frame, folder: Path) -> None:
    assert frame.depth is not None
    assert frame.intrinsics is not None
    np.save(folder / "colour.npy", frame.colour)
    np.save(folder / "depth.npy", frame.depth)
    (folder / "lens.json").write_text(json.dumps(asdict(frame.intrinsics)))


def save_paper_network(frame: Frame, folder: Path) -> None:
    """At full size and untrained: with the detections fixed, weights do not change the work."""
    import torch

    from export.paper.bundles import export_detector
    from export.paper.design import Design
    from export.paper.network import PaperNetwork

    torch.manual_seed(0)
    network = PaperNetwork(Design(("Aphylion", "Lugano", "Salanova", "Satine"))).eval()
    network.roi_heads.score_thresh, network.roi_heads.detections_per_img = 0.0, PLANTS
    crops = centre_crop(frame.colour), centre_crop(completed_depth_m(frame))
    colour, depth_m = resized(*crops, (network.side_px,) * 2)
    depth_m += float(network.bench_m) - np.median(depth_m)
    np.savez(folder / "tile.npz", colour=colour, depth_m=depth_m)
    examples = [(colour, depth_m), (colour[::-1].copy(), depth_m[::-1].copy())]
    (folder / "sha256").write_text(export_detector(network, examples, folder)["sha256"])


def timed(name: str, folder: Path, options: argparse.Namespace) -> dict[str, Any]:
    python = options.plantcv_python if name == "plantcv" else sys.executable
    repeats = options.repeats if name == "edge" else min(options.repeats, _PEER_REPEATS)
    arguments = name, folder, options.threads, repeats, options.model or ""
    command = [python, "-m", "benchmarks.speed_contender", *map(str, arguments)]
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode:
        sys.exit(f"error: {name} did not run under {python}")
    return json.loads(finished.stdout.splitlines()[-1])


def row(name: str, figures: dict[str, Any]) -> str:
    return (
        f"{name:12}{figures['plants']:7}{1000 * figures['seconds']:10.1f}"
        f"{1000 * figures['cpu_seconds']:10.1f}{figures['peak_mb']:9.0f}"
    )


def compare(folder: Path, options: argparse.Namespace) -> None:
    save_frame(frame := bench_of_heads(), folder)
    if "paper" in options.peers:
        save_paper_network(frame, folder)
    edge = timed("edge", folder, options)
    stages = (f"{stage} {1000 * seconds:.1f}" for stage, seconds in edge["stage_seconds"].items())
    print(f"{row('edge', edge)}  {', '.join(stages)}", flush=True)
    for name in options.peers:
        peer = timed(name, folder, options)
        ratio = peer["seconds"] / edge["seconds"]
        print(f"{row(name, peer)}  edge is {ratio:.1f} times faster", flush=True)


def scale(folder: Path, options: argparse.Namespace) -> None:
    for rows, columns in NURSERIES:
        save_frame(nursery(rows, columns), folder)
        figures = timed("edge", folder, options)
        each_ms = 1000 * figures["seconds"] / (rows * columns)
        print(f"{row(f'edge, {rows * columns}', figures)}  {each_ms:.2f} ms a plant", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", type=Path, help="an edge bundle other than the shipped one")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--plantcv-python", default=sys.executable, help="one that has PlantCV")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=21)
    options = parser.parse_args()
    print(f"Medians after a first run, on {options.threads} threads; each row in its own process.")
    print(f"{'':12}{'plants':>7}{'ms':>10}{'CPU ms':>10}{'peak MB':>9}")
    with TemporaryDirectory() as folder:
        compare(Path(folder), options)
        scale(Path(folder), options)


if __name__ == "__main__":
    main()
