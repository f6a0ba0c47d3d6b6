"""How steady the growth curves are on 40 real plants' canopy widths, outliers and all.

python -m benchmarks.growth_curves DATA/growth-series
"""

import argparse
import csv
from datetime import datetime
from pathlib import Path

import numpy as np

from edge_app.agronomy.growth import fit_curve
from edge_app.records.days import to_day

JUMP = 0.1


def read_widths_cm(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    with (folder / "cornell-canopy-width-cm.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    days = [to_day(datetime.strptime(f"{row[0]}Z", "%Y-%m-%d %H_%M_%S%z")) for row in rows]
    widths_cm = [[float(cell or "nan") for cell in row[1:]] for row in rows]
    return np.array(days), np.array(widths_cm).T


def jump_shares(days: np.ndarray, widths_cm: np.ndarray, every: int = 6) -> tuple[float, float]:
    """How often the raw value, and the curve's end as it was known then, jumps by over 10%."""
    ends = range(60, len(days), every)
    raw = widths_cm[:, [end - 1 for end in ends]]
    curves = [[fit_curve(days[:end], plant[:end]) for end in ends] for plant in widths_cm]
    shown = np.array([[curve.latest for curve in plant if curve] for plant in curves])
    same_day = np.diff([days[end - 1] for end in ends]) < 0.2
    raw_share, shown_share = (
        float(np.mean(np.abs(np.diff(np.log(values))[:, same_day]) > JUMP))
        for values in (raw, shown)
    )
    return raw_share, shown_share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    raw, shown = jump_shares(*read_widths_cm(parser.parse_args().folder))
    print(f"hourly jumps of over 10%: raw readings {raw:.1%}, curves {shown:.2%}")


if __name__ == "__main__":
    main()
