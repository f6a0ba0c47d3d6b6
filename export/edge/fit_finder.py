"""Train the finder: on scenes from many sites, and then on each split's weighed plants.

The long first part is shared, and no split's finder ever sees a plant that the split holds out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from edge_app.vision.finder.thresholds import Thresholds
from export.data.wageningen import WeighedPlant
from export.edge.finder_targets import SMALLEST_PLANT_PX, finder_loss
from export.edge.scene_pool import Draw, ScenePool
from export.networks.finder import Finder
from export.training.loop import Job, Schedule, half_precision, train, trained_weights
from export.training.splits import Split

# The pretrained encoder learns more slowly than the new layers.
_RATE_FACTORS = {"encoder": 0.2}


@dataclass(frozen=True)
class FinderRecipe:
    schedule: Schedule
    scenes_a_round: int
    batch_size: int

    def scaled(self, effort: float) -> "FinderRecipe":
        schedule = self.schedule.scaled(effort)
        scenes = min(self.scenes_a_round, 6 * schedule.steps_a_round)
        return FinderRecipe(schedule, scenes, min(self.batch_size, scenes // 3))


BASE_RECIPE = FinderRecipe(Schedule(150, 220, 3e-3), scenes_a_round=560, batch_size=10)
WEIGHED_RECIPE = FinderRecipe(Schedule(4, 150, 3e-4), scenes_a_round=560, batch_size=10)


THRESHOLDS = Thresholds(
    leaf_logit=0.4,
    centre_score=0.29,
    centre_gap_radii=0.9,
    leaf_reach_radii=2.2,
    leaf_score_share=0.68,
    edge_score=0.25,
    closed_cover=0.8,
    faint_score=0.1,
    vote_miss_radii=1.0,
    plant_reach_radii=3.5,
    speck_share=0.03,
    least_area_px=SMALLEST_PLANT_PX,
    least_area_share=0.19,
    largest_radius_px=80.0,
    best_radius_px=65.0,
    closed_radius_px=45.0,
    most_zoom=3.0,
    sure_confidence=0.8,
    second_zoom=0.75,
    grown_radius_px=20.0,
    known_area_share=0.08,
    newcomer_area_share=0.42,
    hidden_heart_radii=0.4,
    hidden_reach_radii=1.3,
    least_judged_cover=0.03,
    least_confidence=0.3,
    blurred_sharpness=0.45,
    blurred_least_confidence=0.6,
)


def fit_base_finder(
    draw: Draw, recipe: FinderRecipe, checkpoint: Path, seed: int, device: torch.device
) -> None:
    torch.manual_seed(seed)
    finder = Finder(pretrained=not checkpoint.exists())
    pool = ScenePool(draw, [], recipe.schedule.rounds, recipe.scenes_a_round, (seed, 0), device)
    train([finder_job(finder, pool, recipe, checkpoint)], recipe.schedule, "Finder", device)


def tune_finders(
    draw: Draw,
    plants: Sequence[WeighedPlant],
    checkpoints: Mapping[Split, Path],
    base_checkpoint: Path,
    recipe: FinderRecipe,
    seed: int,
    device: torch.device,
) -> None:
    """Give each split a copy of the base finder, tuned on its own training plants."""
    # A scene draws on plants that all splits treat alike, so each split can take it or leave it.
    groups: dict[tuple[bool, ...], list[WeighedPlant]] = {}
    for plant in plants:
        uses = tuple(plant.entry.name in split.training for split in checkpoints)
        groups.setdefault(uses, []).append(plant)
    pool = ScenePool(
        draw, [*groups.values()], recipe.schedule.rounds, recipe.scenes_a_round, (seed, 1), device
    )
    jobs = []
    for index, checkpoint in enumerate(checkpoints.values()):
        finder = Finder()
        finder.load_state_dict(trained_weights(base_checkpoint))
        barred = [group for group, uses in enumerate(groups) if not uses[index]]
        jobs.append(for_tuning(finder_job(finder, pool, recipe, checkpoint, barred)))
    train(jobs, recipe.schedule, "Finder, on weighed plants", device)


def for_tuning(job: Job) -> Job:
    """Returns the job with its network's batch statistics held fixed."""

    def loss(*batch: Tensor) -> Tensor:
        # Batches that are mostly of one site would shift the batch norms for all other sites.
        job.network.eval()
        return job.loss(*batch)

    return replace(job, loss=loss)


def finder_job(
    finder: Finder,
    pool: ScenePool,
    recipe: FinderRecipe,
    checkpoint: Path,
    barred_groups: Sequence[int] = (),
) -> Job:
    def loss(colour: Tensor, hints: Tensor, plant: Tensor, targets: Tensor) -> Tensor:
        with half_precision(colour.device):
            outputs = finder.logits(colour, hints)
        return finder_loss(*outputs, plant, targets)

    batches = partial(pool.batches, barred_groups, recipe.schedule.steps_a_round, recipe.batch_size)
    return Job(finder, loss, batches, checkpoint, _RATE_FACTORS)
