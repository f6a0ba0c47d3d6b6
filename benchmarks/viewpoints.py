"""How much one simulated plant's traits change with the view. This tests geometry, not accuracy.

python -m benchmarks.viewpoints [BUNDLE]
"""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import Seedling
from edge_app.camera.simulated.sensor import nearest_sample
from edge_app.records.frame import Frame
from edge_app.vision.bundle import Bundle, load_bundle
from edge_app.vision.measure import measure

COMPARED = ("fresh_weight_g", "height_cm", "diameter_cm", "projected_area_cm2")
TRAY_M = (0.4, 0.6)
CLOUD_POINTS = 1024


def changes(seedling: Seedling, age_days: float, bundle: Bundle) -> dict[str, np.ndarray]:
    """For each pair of views, the relative change in each of COMPARED."""

    def frame(distance_m: float, tilt_deg: float = 0, x_m: float = 0) -> Frame:
        view = View(distance_m=distance_m, tilt_deg=tilt_deg)
        return render([replace(seedling, x_m=x_m)], age_days, view).frame

    def traits(seen: Frame) -> np.ndarray:
        plant = max(measure(seen, bundle).plants, key=lambda plant: plant.mask.area_px)
        return np.array([getattr(plant, name) for name in COMPARED], float)

    square = frame(0.9)
    usual, high = traits(square), traits(frame(1.2))
    off_axis = traits(frame(1.8, x_m=1.8 * np.tan(np.radians(30))))
    return {
        "0.6 m against 1.2 m": traits(frame(0.6)) / high - 1,
        "tilted by 10°": traits(frame(0.9, tilt_deg=10)) / usual - 1,
        "thinned to 1,024 points": traits(thinned(square, 0.9)) / usual - 1,
        "30° off the axis": off_axis / traits(frame(1.8)) - 1,
    }


def thinned(frame: Frame, distance_m: float) -> Frame:
    """As a Wageningen frame is rebuilt: each pixel of the tray takes the nearest point's values."""
    assert frame.depth is not None
    assert frame.intrinsics is not None
    rows, columns = np.indices(frame.depth.shape)
    places_m = frame.intrinsics.rays(columns, rows)[..., 1::-1] * distance_m
    on_tray = np.all(np.abs(places_m) < np.divide(TRAY_M, 2), axis=2)
    candidates = np.flatnonzero(on_tray & (frame.depth > 0))
    sampled = np.zeros(frame.depth.shape, bool)
    sampled.flat[np.random.default_rng(0).choice(candidates, CLOUD_POINTS, replace=False)] = True
    source = nearest_sample(sampled)[:2]
    colour = np.where(on_tray[..., None], frame.colour[source], np.uint8(120))
    return replace(frame, colour=colour, depth=frame.depth[source] * on_tray)


def main(folder: Path | None = None) -> None:
    bundle = load_bundle(folder)
    cases = list(product(range(4), (14, 21, 28)))
    rows = [changes(Seedling(seed=s, redness=float(s == 3)), age, bundle) for s, age in cases]
    print(f"Median and largest change over {len(cases)} plants:", ", ".join(COMPARED))
    for pair in rows[0]:
        sizes = np.abs([row[pair] for row in rows])
        cells = zip(np.median(sizes, axis=0), sizes.max(axis=0), strict=True)
        print(f"{pair:25}", *(f"{median:6.1%} {most:6.1%}  " for median, most in cells))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
