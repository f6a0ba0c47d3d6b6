"""Score a run's bundles as the paper does: on the centre crops of the plants held out."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from edge_app.errors import InputError
from edge_app.vision.bundle import load_bundle
from export.evaluation.held_out import Outcome
from export.evaluation.report import report
from export.paper.bundles import exported
from export.paper.held_out import detect_in, outcome_of
from export.paper.precision import FIGURES, HeldOutDetections, precisions
from export.paper.run import Run
from export.training.splits import Split


def evaluate_run(run: Run) -> None:
    """Exports first, where a bundle is missing."""
    splits = [split for split in run.splits if split.held_out]
    if not splits:
        raise InputError(f"{run.folder} held no plants out; fit it again with --hold-out folds")
    for scheme in dict.fromkeys(split.scheme for split in splits):
        tried = [pair for split in splits if split.scheme is scheme for pair in _try(run, split)]
        stem = run.folder / "scores" / scheme.value
        report(f"Held out: {scheme.value}", [outcome for outcome, _ in tried], stem)
        _report_precisions([detected for _, detected in tried], Path(f"{stem}-precision.json"))


def _try(run: Run, split: Split) -> list[tuple[Outcome, HeldOutDetections]]:
    bundle = load_bundle(exported(run, split), threads=1)
    samples = run.samples(split.held_out)
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        found = pool.map(partial(detect_in, bundle.networks["detector"]), samples)
        return [
            (
                outcome_of(sample, split, detections, bundle.varieties, bundle.spreads),
                HeldOutDetections(sample, split.name, detections, bundle.varieties),
            )
            for detections, sample in zip(
                track(found, f"Testing {split.name}", len(samples)), samples, strict=True
            )
        ]


def _report_precisions(all_detected: Sequence[HeldOutDetections], path: Path) -> None:
    figures = precisions(all_detected)
    model_labelled = sum(detected.sample.model_labelled for detected in all_detected)
    path.write_text(json.dumps(figures | {"model_labelled": model_labelled}, indent=2) + "\n")
    table = Table("", "", *FIGURES, title="Detection and segmentation")
    for name, row in {"all": figures, **figures["by_split"], **figures["by_variety"]}.items():
        cells = (f"{row['box'][figure]:.3f}\n{row['mask'][figure]:.3f}" for figure in FIGURES)
        table.add_row(Text(name), "box\nmask", *cells, end_section=True)
    table.caption = (
        f"The shipped finder labelled {model_labelled} of the {len(all_detected)} masks."
    )
    Console().print(table)
