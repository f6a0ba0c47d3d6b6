"""How well a bundle finds plants on rafts that it never trained on.

python -m benchmarks.field_frames ../shared/data [BUNDLE]
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from edge_app.camera.pictures import read_frame, read_intrinsics
from edge_app.frame import Frame
from edge_app.vision.bundle import Bundle, load_bundle
from edge_app.vision.measure import measure
from edge_app.vision.results import Flag, Plant
from export.data.rafts import read_mask


def matched(plants: Sequence[Plant], places_px: np.ndarray, within_px: float) -> dict[int, Plant]:
    """The plant at each place that has one, one to one."""
    centres_px = np.reshape([plant.centre_px for plant in plants], (-1, 2))
    gaps_px = cdist(places_px, centres_px)
    pairs = zip(*linear_sum_assignment(np.where(gaps_px <= within_px, gaps_px, 1e6)), strict=True)
    return {int(place): plants[at] for place, at in pairs if gaps_px[place, at] <= within_px}


def georgia_scores(data: Path, bundle: Bundle) -> tuple[float, float]:
    """Plant F1 and foreground IoU on tray 2, averaged over its frames."""
    tray = data / "georgia-rafts/tray2"
    centres = np.loadtxt(tray / "centres.csv", delimiter=",", skiprows=1)
    scores = []
    for path in sorted(tray.glob("rgb/*.jpg")):
        plants, true_mask = measure(read_frame(path), bundle).plants, read_mask(path)
        places_px = centres[centres[:, 0] == int(path.stem), 1:]
        mask = np.zeros_like(true_mask)
        for plant in plants:
            mask[plant.mask.window] |= plant.mask.pixels
        f1 = 2 * len(matched(plants, places_px, 40)) / (len(plants) + len(places_px))
        scores.append((f1, (mask & true_mask).sum() / (mask | true_mask).sum()))
    return tuple(np.mean(scores, axis=0).tolist())


def cornell_frames(data: Path) -> list[Frame]:
    raft = data / "cornell-raft"
    pairs = zip(sorted(raft.glob("rgb/*")), sorted(raft.glob("depth/*")), strict=True)
    return [read_frame(*pair, read_intrinsics(raft / "intrinsics.json")) for pair in pairs]


def cornell_finds(data: Path, bundle: Bundle) -> list[tuple[dict[int, Plant], list[Plant]]]:
    """For each date, alone: the known plants that were found, and the uncut extras."""
    with (data / "cornell-raft/plant_centres.csv").open() as file:
        places_px = np.array([(row["x_px"], row["y_px"]) for row in csv.DictReader(file)], float)
    finds = []
    for frame in cornell_frames(data):
        plants = measure(frame, bundle).plants
        known = matched(plants, places_px, 20)
        others = [plant for plant in plants if plant not in known.values()]
        finds.append((known, [plant for plant in others if Flag.CUT_BY_FRAME not in plant.flags]))
    return finds


def main(data: Path, folder: Path | None = None) -> None:
    bundle = load_bundle(folder)
    print("Georgia tray 2: F1 {:.3f}, IoU {:.3f}".format(*georgia_scores(data, bundle)))
    for day, (known, extras) in zip((13, 20, 26), cornell_finds(data, bundle), strict=True):
        weights_g = [plant.fresh_weight_g for plant in known.values() if plant.fresh_weight_g]
        print(
            f"Cornell, {day} March: {len(known)} of 40, {len(extras)} extras; {len(weights_g)} "
            f"weighed, median {np.median(weights_g or [0]):.0f} g; "
            f"{sum(bool(plant.flags) for plant in known.values())} flagged"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
