"""Scores as tables on the terminal, and as files."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from rich.console import Console
from rich.table import Table
from rich.text import Text

from edge_app.records.frame_result import TRAITS
from export.bundle import UNITS
from export.evaluation.held_out import Outcome
from export.evaluation.scores import scores, true_and_estimated

_TITLES = ("Fresh weight", "Dry weight", "Height", "Diameter", "Leaf area")


def report(title: str, outcomes: Sequence[Outcome], stem: Path) -> dict[str, Any]:
    """Print the scores, and save them, each plant's values and a plot, under `stem`."""
    figures = scores(outcomes)
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".json").write_text(json.dumps(_without_nan(figures), indent=2) + "\n")
    _save_values(outcomes, stem.with_suffix(".csv"))
    _plot(outcomes, figures).savefig(stem.with_suffix(".png"), dpi=110)
    _print(title, figures)
    return figures


def _without_nan(figures: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(figures), parse_constant=lambda _: None)


def _print(title: str, figures: dict[str, Any]) -> None:
    table = Table("", "NMSE", "", *_TITLES, title=title)
    for name, row in {"all": figures, **figures["by_split"], **figures["by_variety"]}.items():
        cells = (f"{row['r2'][t]:.3f}\n{row['mape'][t]:.1%}\n{row['nrmse'][t]:.1%}" for t in TRAITS)
        label = Text(f"{name}\n{row['plants']} plants")
        table.add_row(label, f"{row['nmse']:.4f}", "R²\nMAPE\nNRMSE", *cells, end_section=True)
    if any(coverage := figures["interval_coverage"].values()):
        table.add_row("90% intervals", "", "cover", *(f"{share:.1%}" for share in coverage))
    table.caption = (
        f"Of {figures['plants']} plants, {figures['found_once']} were found once. The closest "
        f"variety was right for {figures['closest_variety_right']}; {figures['variety_named']} "
        f"were named, {figures['variety_named_wrongly']} of them wrongly."
    )
    Console().print(table)


def _save_values(outcomes: Sequence[Outcome], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["plant", "split", "found", *(f"true_{t}" for t in TRAITS), *TRAITS])
        for outcome, true, estimated in zip(outcomes, *true_and_estimated(outcomes), strict=True):
            # A spreadsheet would run a name that starts like a formula.
            name = (
                outcome.entry.name if outcome.entry.name[:1].isalnum() else f"'{outcome.entry.name}"
            )
            writer.writerow([name, outcome.split, outcome.found, *true, *estimated.round(3)])


def _plot(outcomes: Sequence[Outcome], figures: dict[str, Any]) -> Figure:
    true, estimated = true_and_estimated(outcomes)
    varieties = np.array([outcome.entry.variety or "unnamed" for outcome in outcomes])
    figure = Figure((16, 3.7), layout="constrained")
    for column, (axes, trait) in enumerate(zip(figure.subplots(1, 5), TRAITS, strict=True)):
        for variety in np.unique(varieties):
            own = varieties == variety
            axes.scatter(true[own, column], estimated[own, column], 10, alpha=0.7, label=variety)
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        axes.set_title(f"{_TITLES[column]}, R² {figures['r2'][trait]:.3f}")
        axes.set(xlabel=f"Measured, {UNITS[trait]}", ylabel=f"Estimated, {UNITS[trait]}")
    figure.axes[0].legend(frameon=False)
    return figure
