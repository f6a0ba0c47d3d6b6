"""Fine-tunes the finder on a site's labelled pictures."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from edge_app.records.frame import Frame
from edge_app.vision.bundle import Bundle, load_bundle
from edge_app.vision.finder.inference import find_plants
from edge_app.vision.geometry.working_view import working_view
from export.data.coco import LabelledPicture
from export.edge.bundles import derive_bundle
from export.edge.fit_finder import FinderRecipe, finder_job, for_tuning
from export.edge.scene_pool import ScenePool
from export.edge.weights import tunable_finder
from export.evaluation.counts import Counts, count_plants
from export.scenes.finder_scenes import FinderScenes, made_up_count
from export.training.loop import Schedule, best_device, train

LEAST_PICTURES = 3
# More would cost time and memory, and a station's pictures are much alike.
MOST_PICTURES = 160
RECIPE = FinderRecipe(Schedule(6, 200, 3e-4, 0.0), scenes_a_round=320, batch_size=8)
_MADE_UP_EFFORT = 0.01
_STRETCHES = 8
# Less than this may be chance.
_LEAST_ERRORS_GONE, _LEAST_OVERLAP_GAIN = 2, 0.01


def adapt_finder(
    pictures: Sequence[LabelledPicture], start: Path, folder: Path, effort: float, seed: int
) -> Path | None:
    """Give a bundle with the tuned finder, if that does better on the pictures that it left out."""
    if len(pictures) < LEAST_PICTURES:
        print(f"The finder stays as it is: it needs {LEAST_PICTURES} labelled pictures.")
        return None
    bundle, finder, device = load_bundle(start), tunable_finder(start), best_device()
    chosen = np.linspace(0, len(pictures) - 1, min(len(pictures), MOST_PICTURES)).astype(int)
    photographs = [
        pictures[index].photograph(partial(_leaves, bundle))
        for index in track(chosen, "Reading pictures")
    ]
    held_out = [photographs[index] for index in held_out_indices(len(photographs))]
    training = [each for each in photographs if each not in held_out]

    # Made-up scenes among the site's own keep the finder from forgetting other crops.
    scenes = FinderScenes(training, made_up_count(_MADE_UP_EFFORT * effort))
    recipe = RECIPE.scaled(effort)
    rounds = recipe.schedule.rounds
    pool = ScenePool(scenes.draw_for_tuning, [], rounds, recipe.scenes_a_round, (seed, 2), device)
    job = for_tuning(finder_job(finder, pool, recipe, folder / "finder.pt"))
    train([job], recipe.schedule, "Finder", device)
    tuned = derive_bundle(start, folder / "bundle", finder=finder)

    before, after = (count_plants(held_out, each) for each in (bundle, load_bundle(tuned)))
    better = is_better(after, before)
    print(f"The finder, on {len(held_out)} of {len(photographs)} pictures that it did not learn:")
    print(f"  before: {before}\n  after:  {after}")
    print("It is better." if better else "It is no better, so it stays as it was.")
    return tuned if better else None


def is_better(after: Counts, before: Counts) -> bool:
    """Says whether the counts or the outlines are clearly better, and the counts no worse."""
    errors_gone, gain = before.errors - after.errors, after.overlap - before.overlap
    return errors_gone >= _LEAST_ERRORS_GONE or (errors_gone >= 0 and gain > _LEAST_OVERLAP_GAIN)


def held_out_indices(count: int) -> list[int]:
    """Pick a quarter of a series in unbroken stretches, since neighbours are nearly the same."""
    return [index for index in range(count) if index * min(count, _STRETCHES) // count % 4 == 2]


def _leaves(bundle: Bundle, colour: np.ndarray) -> np.ndarray:
    logits = find_plants(working_view(Frame(colour)), bundle.finder, ()).logits
    return cv2.resize(logits, colour.shape[1::-1]) > 0
