"""Back-test the harvest forecast on six compartments of heads weighed week by week.

python -m benchmarks.forecast DATA/growth-series
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edge_app.agronomy.forecast import GrowthPrior, Projection, project_weight
from edge_app.agronomy.growth import fit_curve

HORIZONS_DAYS = (7, 14, 21)
# The published baseline's forecasts start from the third weighing.
FIRST_ORIGIN = 3

Series = tuple[np.ndarray, np.ndarray]


@dataclass
class Score:
    """One entry a forecast. The error in days is that of the date for the weight really reached."""

    errors: list[float] = field(default_factory=list)
    errors_days: list[float] = field(default_factory=list)
    covered: list[bool] = field(default_factory=list)
    widths_days: list[float] = field(default_factory=list)
    baseline_errors: list[float] = field(default_factory=list)
    baseline_errors_days: list[float] = field(default_factory=list)


def read_compartments(folder: Path) -> dict[str, Series]:
    heads: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with (folder / "wageningen-2022-weighed-heads.csv").open() as file:
        for row in csv.DictReader(file):
            day = int(row["days_since_2022_02_02"])
            heads[row["compartment"]][day].append(float(row["fresh_weight_g"]))
    return {
        name: (np.array(list(days), float), np.array([np.mean(each) for each in days.values()]))
        for name, days in heads.items()
    }


def trials(series: Series, prior: GrowthPrior) -> Iterator[tuple[Projection, float, int, float]]:
    """Each forecast, the baseline's slope, the days ahead and the weight then."""
    days, weights_g = series
    for known in range(FIRST_ORIGIN, len(days)):
        curve = fit_curve(days[:known], weights_g[:known])
        assert curve
        projection = project_weight(curve, prior)
        assert isinstance(projection, Projection)
        last_two = slice(known - 2, known)
        slope = (np.diff(np.sqrt(weights_g[last_two])) / np.diff(days[last_two])).item()
        for ahead, weight_g in zip(days[known:] - days[known - 1], weights_g[known:], strict=True):
            if ahead in HORIZONS_DAYS:
                yield projection, slope, int(ahead), weight_g


def fit_habit(compartments: Iterable[Series]) -> GrowthPrior:
    """The mean slope, and the least spread whose intervals hold nine outcomes in ten."""
    compartments = list(compartments)
    slope = float(np.mean([np.polyfit(days, np.sqrt(g), 1)[0] for days, g in compartments]))
    for spread in np.arange(0.05, 1, 0.01):
        prior = GrowthPrior(slope, float(spread))
        covered = [
            low <= weight_g <= high
            for series in compartments
            for projection, _, ahead, weight_g in trials(series, prior)
            for low, _, high in [projection.values(np.array(ahead))]
        ]
        if np.mean(covered) >= 0.9:
            break
    return prior


def back_test(compartments: dict[str, Series]) -> dict[int, Score]:
    scores = {ahead: Score() for ahead in HORIZONS_DAYS}
    for name, series in compartments.items():
        prior = fit_habit(other for key, other in compartments.items() if key != name)
        for projection, slope, ahead, weight_g in trials(series, prior):
            score, last_g = scores[ahead], np.interp(projection.day, *series)
            crossing = projection.crossing(weight_g)
            assert crossing.day
            assert crossing.earliest_day
            assert crossing.latest_day
            score.errors.append(float(projection.values(np.array(ahead))[1]) / weight_g - 1)
            score.errors_days.append(crossing.day - projection.day - ahead)
            score.covered.append(
                crossing.earliest_day <= projection.day + ahead <= crossing.latest_day
            )
            score.widths_days.append(crossing.latest_day - crossing.earliest_day)
            score.baseline_errors.append((last_g**0.5 + slope * ahead) ** 2 / weight_g - 1)
            score.baseline_errors_days.append((weight_g**0.5 - last_g**0.5) / slope - ahead)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    compartments = read_compartments(parser.parse_args().folder)
    print("all compartments:", fit_habit(compartments.values()))
    for ahead, score in back_test(compartments).items():
        print(
            f"{ahead:2} days ahead, {len(score.errors)} forecasts: "
            f"weight {np.abs(score.errors).mean():.1%} off "
            f"(baseline {np.abs(score.baseline_errors).mean():.1%}), "
            f"date {np.abs(score.errors_days).mean():.1f} days off "
            f"(baseline {np.abs(score.baseline_errors_days).mean():.1f}), "
            f"{sum(score.covered)} inside an interval {np.mean(score.widths_days):.1f} days wide"
        )


if __name__ == "__main__":
    main()
