"""Count plants at the sites that a run's finder left out, to choose its thresholds by.

python -m benchmarks.sites runs/without-sites
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.commands import matched, measured
from export.data.photographs import read_sites
from export.edge.run import Run
from export.training.splits import Scheme


def main(folder: Path) -> None:
    run = Run.open(folder)
    if not (run.recipe.sites and run.recipe.without_sites):
        sys.exit(f"error: {folder} left no site out; fit it with --sites and --without-site")
    (bundle,), sites = run.bundles(Scheme.ALL).values(), Path(run.recipe.sites)
    photographs = read_sites(sites)
    for site in run.recipe.without_sites:
        found, counts = measured(sites / site, "--model", bundle), np.zeros(3, int)
        for photograph in (each for each in photographs if each.site == site):
            places_px = np.array([*photograph.hearts_px.values()])[:, :2]
            centres_px = [plant["centre_px"] for plant in found.get(Path(photograph.name).stem, [])]
            right = matched(centres_px, places_px, photograph.typical_radius_px)
            counts += len(right), len(places_px), len(centres_px) - len(right)
        print("{}: {} of {} plants, {} extras".format(site, *counts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
