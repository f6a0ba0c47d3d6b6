"""Measure weighed plants with a bundle that never trained on them."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
from rich.progress import track

from edge_app.camera.wageningen import Entry
from edge_app.records.frame import Frame
from edge_app.records.frame_result import FrameResult, MeasuredPlant
from edge_app.vision.bundle import load_bundle
from edge_app.vision.measure import measure
from export.training.splits import Split


@dataclass(frozen=True, eq=False)
class Outcome:
    """A model's result on one held-out plant.

    `plant` is the heaviest that was weighed in the entry's frame, among `found` finds.
    """

    entry: Entry
    split: str
    plant: MeasuredPlant | None
    found: int

    @classmethod
    def of(cls, entry: Entry, split: str, result: FrameResult) -> "Outcome":
        weighed = [plant for plant in result.plants if plant.fresh_weight_g]
        heaviest = max(weighed, key=lambda plant: plant.fresh_weight_g or 0, default=None)
        return cls(entry, split, heaviest, len(result.plants))


def measure_held_out(
    bundles: Mapping[Split, Path], entries: Sequence[Entry], frame_of: Callable[[Entry], Frame]
) -> list[Outcome]:
    loaded = {split: load_bundle(folder, threads=1) for split, folder in bundles.items()}
    cases = [
        (split, entry) for split in bundles for entry in entries if entry.name in split.held_out
    ]

    def outcome(case: tuple[Split, Entry]) -> Outcome:
        split, entry = case
        return Outcome.of(entry, split.name, measure(frame_of(entry), loaded[split]))

    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        outcomes = pool.map(outcome, cases)
        return list(track(outcomes, "Measuring held-out plants", len(cases), disable=not cases))
