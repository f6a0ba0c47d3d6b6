"""Count plants at labelled sites with each of the finder's rules dropped in turn.

python -m benchmarks.sites BUNDLE DATA/other-sites DATA/more-sites [--site NAME]...

The counts say most at sites that the bundle's run left out, with `fit --without-site`.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from edge_app.vision.bundle import load_bundle
from edge_app.vision.finder.thresholds import Thresholds
from export.data.photographs import read_sites
from export.evaluation.counts import count_plants


def rules_off(limits: Thresholds) -> dict[str, dict[str, Any]]:
    """Give the thresholds that switch each rule off."""
    return {
        "nothing": {},
        "long leaves are no plants": {"leaf_score_share": 0},
        "fainter hearts at the edge": {"edge_score": limits.centre_score},
        "faint hearts in a closed canopy": {"closed_cover": 1},
        "the limit on a pixel's miss": {"vote_miss_radii": 100},
        "the least area": {"least_area_share": 0},
        "shrinking large heads": {"largest_radius_px": math.inf},
        "enlarging small heads": {"closed_radius_px": 0},
        "the second opinion": {"sure_confidence": 0},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--site", action="append", help="only this one; repeatable")
    options = parser.parse_args()
    bundle = load_bundle(options.bundle)
    pictures = [each for folder in options.folders for each in read_sites(folder)]
    pictures = [each for each in pictures if each.site in (options.site or [each.site])]
    for site in sorted({each.site for each in pictures}):
        print(f"{site}: {count_plants((each for each in pictures if each.site == site), bundle)}")
    for rule, off in rules_off(bundle.thresholds).items():
        without = replace(bundle, thresholds=replace(bundle.thresholds, **off))
        print(f"Without {rule}: {count_plants(pictures, without)}", flush=True)


if __name__ == "__main__":
    main()
