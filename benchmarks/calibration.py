"""Weigh Georgia's plants from colour alone, after ten of them have been on a scale.

python -m benchmarks.calibration ../shared/data
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks.identity import georgia_frame
from edge_app.crop.calibration import Basis, calibrate
from edge_app.vision.bundle import load_bundle
from edge_app.vision.measure import measure
from edge_app.vision.results import Prior

HEADS = 10
DRAWS = 200
SAME_PLANT_PX = 60


def harvested(data: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The measured area, true weight and tray of each harvested plant that the model gave one."""
    with (data / "georgia-rafts" / "harvested.csv").open() as file:
        rows = list(csv.DictReader(file))
    bundle = load_bundle(threads=1)
    numbers = {row["frame"] for row in rows}
    found = {n: measure(georgia_frame(data, int(n)), bundle, Prior()).plants for n in numbers}
    heads = []
    for row in rows:
        place = complex(float(row["cx"]), float(row["cy"]))
        plant = min(found[row["frame"]], key=lambda p: abs(complex(*p.centre_px) - place))
        if abs(complex(*plant.centre_px) - place) < SAME_PLANT_PX and plant.projected_area_cm2:
            heads.append((plant.projected_area_cm2, float(row["fresh_g"]), int(row["tray"])))
    areas_cm2, weights_g, trays = np.array(heads).T
    return areas_cm2, weights_g, trays


def draw_errors(areas_cm2: np.ndarray, weights_g: np.ndarray, slip: float = 1.0) -> np.ndarray:
    """Each draw's errors on the other plants; NaN on its own. `slip` spoils one weight."""
    errors = np.empty((DRAWS, len(weights_g)))
    for seed in range(DRAWS):
        weighed = np.random.default_rng(seed).permutation(len(weights_g))[:HEADS]
        typed_g = weights_g[weighed] * np.array([slip] + [1] * (HEADS - 1))
        calibration = calibrate(areas_cm2[weighed].tolist(), typed_g.tolist(), Basis.AREA)
        assert calibration
        errors[seed] = np.abs([calibration.weight_g(area) for area in areas_cm2] / weights_g - 1)
        errors[seed, weighed] = np.nan
    return errors


def median_mape(errors: np.ndarray) -> float:
    return float(np.median(np.nanmean(errors, axis=1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    areas_cm2, weights_g, trays = harvested(parser.parse_args().data)
    errors = draw_errors(areas_cm2, weights_g)
    print(f"{len(weights_g)} of 83 plants have an area; median MAPE {median_mape(errors):.1%}")
    print(f"on tray 2 alone, which the finder never saw: {median_mape(errors[:, trays == 2]):.1%}")
    mistyped = median_mape(draw_errors(areas_cm2, weights_g, slip=10))
    print(f"with one weight typed ten times too large: {mistyped:.1%}")


if __name__ == "__main__":
    main()
