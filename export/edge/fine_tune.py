"""Adapts a bundle to a grower's own site, and keeps each part only if it is then better."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from edge_app.camera.wageningen import ground_truth_files
from edge_app.errors import InputError
from edge_app.vision.bundle import load_bundle
from export.data.coco import LabelledPicture, coco_file, read_coco
from export.data.folds import FOLD_COUNT
from export.data.weighed_heads import wageningen_heads
from export.edge.adapt_finder import LEAST_PICTURES, adapt_finder
from export.edge.adapt_traits import adapt_traits
from export.training.run_folder import BaseRun


@dataclass(frozen=True)
class FineTuning:
    """The settings of one run of fine-tuning.

    `start_from` is a bundle's folder. `categories` are those of a COCO file that are plants.
    """

    data: str
    start_from: str
    categories: tuple[str, ...] = ()
    effort: float = 1.0
    seed: int = 0
    preset: str = "edge"


def fine_tune(folder: Path, recipe: FineTuning) -> Path | None:
    """Give the adapted bundle's folder, or None if neither network got better."""
    data, start = Path(recipe.data), Path(recipe.start_from)
    if (preset := load_bundle(start, 1).preset) != "edge":
        raise InputError(f"{start} is a bundle of the preset {preset}; only edge can be fine-tuned")
    pictures: list[LabelledPicture] = []
    if ground_truth_files(data):
        heads = wageningen_heads(data)
    else:
        pictures = read_coco(coco_file(data), recipe.categories)
        heads = [head for picture in pictures for head in picture.weighed_heads()]
    if len(pictures) < LEAST_PICTURES and len(heads) < FOLD_COUNT:
        raise InputError(
            f"{data} has {len(pictures)} labelled pictures and {len(heads)} weighed heads with "
            f"depth; fine-tuning needs {LEAST_PICTURES} pictures or {FOLD_COUNT} heads"
        )
    BaseRun(folder, recipe).start_or_resume()

    best = adapt_finder(pictures, start, folder / "finder", recipe.effort, recipe.seed) or start
    best = adapt_traits(heads, start, best, folder, recipe.effort, recipe.seed) or best
    # A bundle that was turned down, or made only to be scored, could be served by mistake.
    for other in {*folder.glob("*/bundle")} - {best, start}:
        shutil.rmtree(other)
    if best == start:
        return None
    bundle = folder / "all/bundle"
    bundle.parent.mkdir(exist_ok=True)
    return best.rename(bundle)
