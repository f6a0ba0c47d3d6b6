"""How well `rosette measure` finds plants in single frames that it never trained on.

python -m benchmarks.field_frames DATA
"""

import csv
import sys
from pathlib import Path

import numpy as np

from benchmarks.commands import Record, f1_score, matched, measured
from edge_app.camera.pictures import read_frame
from edge_app.settings.schema import Settings
from edge_app.vision.bundle import Bundle, load_bundle
from edge_app.vision.measure import measure
from export.data.rafts import read_mask

CORNELL_WITHIN_PX = 20
# Cornell's green heads stand to the right of this, and its raft's middle is at that height.
_GREEN_FROM_PX, _MIDDLE_PX = 330, 240


def georgia_f1(data: Path) -> float:
    """On tray 2, averaged over its frames."""
    tray = data / "georgia-rafts/tray2"
    centres = np.loadtxt(tray / "centres.csv", delimiter=",", skiprows=1)
    found, scores = measured(tray / "rgb"), []
    for path in tray.glob("rgb/*.jpg"):
        centres_px = [plant["centre_px"] for plant in found.get(path.stem, [])]
        scores.append(f1_score(centres_px, centres[centres[:, 0] == int(path.stem), 1:], 40))
    return float(np.mean(scores))


def georgia_iou(data: Path, bundle: Bundle) -> float:
    """Of all leaves on tray 2. The command prints simplified outlines, so this takes the masks."""
    scores = []
    for path in (data / "georgia-rafts/tray2").glob("rgb/*.jpg"):
        mask = np.zeros_like(true_mask := read_mask(path))
        for plant in measure(read_frame(path), bundle).plants:
            mask[plant.mask.window] |= plant.mask.pixels
        scores.append((mask & true_mask).sum() / (mask | true_mask).sum())
    return float(np.mean(scores))


def cornell_options(data: Path) -> tuple[Path, str, Path]:
    return data / "cornell-raft", "--intrinsics", data / "cornell-raft/intrinsics.json"


def cornell_known(data: Path, plants: list[Record]) -> tuple[dict[int, Record], list[Record]]:
    """The labelled plants that were found, and the extras that the frame does not cut."""
    with (data / "cornell-raft/plant_centres.csv").open() as file:
        places_px = np.array([(row["x_px"], row["y_px"]) for row in csv.DictReader(file)], float)
    found = matched([plant["centre_px"] for plant in plants], places_px, CORNELL_WITHIN_PX)
    others = [plant for index, plant in enumerate(plants) if index not in found.values()]
    extras = [plant for plant in others if "cut_by_frame" not in plant["flags"]]
    return {place: plants[index] for place, index in found.items()}, extras


def cornell_finds(data: Path) -> list[tuple[dict[int, Record], list[Record]]]:
    """For each date, alone."""
    found = measured(*cornell_options(data))
    return [cornell_known(data, found[stem]) for stem in sorted(found)]


def green_halves(known: dict[int, Record]) -> dict[str, list[float]]:
    """Give the mean green head's weight in g and area in cm², in each half of Cornell's raft."""
    halves: dict[str, list[tuple[float, float]]] = {"top": [], "bottom": []}
    for plant in known.values():
        x_px, y_px = plant["centre_px"]
        if plant["fresh_weight_g"] and x_px > _GREEN_FROM_PX:
            sizes = plant["fresh_weight_g"], plant["projected_area_cm2"]
            halves["top" if y_px < _MIDDLE_PX else "bottom"].append(sizes)
    return {half: np.mean(own, 0).round().tolist() for half, own in halves.items()}


def close_views(data: Path) -> list[int | None]:
    """The count in each close view of a closed canopy; None where it gets a reason."""
    found = measured(data / "hard-frames")
    stems = sorted(path.stem for path in data.glob("hard-frames/closed-canopy-*"))
    return [len(found[stem]) if stem in found else None for stem in stems]


def main(data: Path) -> None:
    bundle = load_bundle(Settings().model)
    print(f"Georgia tray 2: F1 {georgia_f1(data):.3f}, IoU {georgia_iou(data, bundle):.3f}")
    for day, (known, extras) in zip((13, 20, 26), cornell_finds(data), strict=True):
        print(f"Cornell, {day} March: {len(known)} of 40, {len(extras)} extras")
    print("  green heads, g and cm²:", green_halves(known))
    print("Close views of a closed canopy:", close_views(data))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
