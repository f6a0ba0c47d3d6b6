"""Train the finder: on scenes from many sites, and then on each split's weighed plants.

The long first part is shared, and no split's finder ever sees a plant that the split holds out.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from edge_app.vision.finder.instances import Thresholds
from export.data.wageningen import WeighedPlant
from export.edge.finder_targets import SMALLEST_PLANT_PX, centre_targets, finder_loss, plant_targets
from export.networks.finder import Finder
from export.scenes.finder_scenes import Example, FinderScenes
from export.training.loop import Batch, Job, Schedule, half_precision, train, trained_weights
from export.training.parallel import made_in_parallel
from export.training.splits import Split

_SCENES_A_CHUNK = 8
_WEIGHED_SHARE = 0.35
# The pretrained encoder learns more slowly than the new layers.
_RATE_FACTORS = {"encoder": 0.35}

Draw = Callable[[np.random.Generator, Sequence[WeighedPlant]], Example]


@dataclass(frozen=True)
class FinderRecipe:
    base: Schedule
    tuning: Schedule
    scenes_a_round: int
    batch_size: int

    def scaled(self, effort: float) -> "FinderRecipe":
        base, tuning = self.base.scaled(effort), self.tuning.scaled(effort)
        scenes = min(self.scenes_a_round, 6 * base.steps_a_round)
        return FinderRecipe(base, tuning, scenes, min(self.batch_size, scenes // 3))


FINDER_RECIPE = FinderRecipe(
    base=Schedule(rounds=50, steps_a_round=200, learning_rate=3e-3),
    tuning=Schedule(rounds=1, steps_a_round=140, learning_rate=4e-4),
    scenes_a_round=560,
    batch_size=10,
)


THRESHOLDS = Thresholds(
    leaf_logit=0.8,
    centre_score=0.36,
    centre_gap_radii=0.9,
    leaf_reach_radii=2.2,
    leaf_score_share=0.68,
    edge_score=0.28,
    closed_cover=0.8,
    faint_score=0.1,
    vote_miss_radii=1.0,
    least_area_px=SMALLEST_PLANT_PX,
    least_area_share=0.17,
    known_area_share=0.08,
    newcomer_area_share=0.35,
    largest_radius_px=80.0,
    best_radius_px=65.0,
    sure_confidence=0.8,
    grown_radius_px=20.0,
    least_judged_cover=0.03,
    least_confidence=0.2,
)


def fit_base_finder(
    scenes: FinderScenes, recipe: FinderRecipe, checkpoint: Path, seed: int, device: torch.device
) -> None:
    torch.manual_seed(seed)
    finder = Finder(pretrained=not checkpoint.exists())
    pool = _ScenePool(scenes.draw, [], recipe, recipe.base.rounds, (seed, 0), device)
    train([_job(finder, pool, [], checkpoint)], recipe.base, "Finder", device)


def tune_finders(
    scenes: FinderScenes,
    plants: Sequence[WeighedPlant],
    checkpoints: Mapping[Split, Path],
    base_checkpoint: Path,
    recipe: FinderRecipe,
    seed: int,
    device: torch.device,
) -> None:
    # A scene draws on plants that all splits treat alike, so each split can take it or leave it.
    groups: dict[tuple[bool, ...], list[WeighedPlant]] = {}
    for plant in plants:
        uses = tuple(plant.entry.name in split.training for split in checkpoints)
        groups.setdefault(uses, []).append(plant)
    pool = _ScenePool(
        scenes.draw, list(groups.values()), recipe, recipe.tuning.rounds, (seed, 1), device
    )
    jobs = []
    for index, checkpoint in enumerate(checkpoints.values()):
        finder = Finder()
        finder.load_state_dict(trained_weights(base_checkpoint))
        barred = [group for group, uses in enumerate(groups) if not uses[index]]
        jobs.append(_job(finder, pool, barred, checkpoint))
    train(jobs, recipe.tuning, "Finder, on weighed plants", device)


class _ScenePool:
    """Fresh scenes for each round, made while the round before it trains."""

    def __init__(
        self,
        draw: Draw,
        groups: Sequence[Sequence[WeighedPlant]],
        recipe: FinderRecipe,
        rounds: int,
        seed: tuple[int, int],
        device: torch.device,
    ) -> None:
        self.draw, self.groups, self.recipe = draw, groups, recipe
        self.rounds, self.seed, self.device = rounds, seed, device
        self._chunks: Iterator[list[Tensor]] | None = None
        self._round, self._parts = -1, list[Tensor]()

    def batches(self, barred_groups: Sequence[int], round_number: int) -> Iterator[Batch]:
        *parts, groups = self._scenes_of(round_number)
        allowed = np.flatnonzero(~np.isin(groups.cpu().numpy(), barred_groups))
        rng = np.random.default_rng([*self.seed, round_number])
        steps = max(self.recipe.base.steps_a_round, self.recipe.tuning.steps_a_round)
        shape = steps, self.recipe.batch_size
        passes = [rng.permutation(allowed) for _ in range(steps * shape[1] // len(allowed) + 1)]
        picks = torch.from_numpy(np.resize(np.concatenate(passes), shape)).to(self.device)
        return (_varied([part[pick] for part in parts], step) for step, pick in enumerate(picks))

    def _scenes_of(self, round_number: int) -> list[Tensor]:
        count = -(-self.recipe.scenes_a_round // _SCENES_A_CHUNK)
        if self._chunks is None:
            numbers = range(round_number * count, self.rounds * count)
            self._chunks = made_in_parallel(self._chunk, numbers, ahead=12)
        if round_number != self._round:
            chunks = [[part.to(self.device) for part in next(self._chunks)] for _ in range(count)]
            self._round = round_number
            self._parts = [torch.cat(part) for part in zip(*chunks, strict=True)]
            if self.device.type == "cuda":
                torch.cuda.synchronize()
        return self._parts

    def _chunk(self, number: int) -> list[np.ndarray]:
        rng = np.random.default_rng([*self.seed, number, 1])
        sizes = np.array([len(group) for group in self.groups])
        rows = []
        for _ in range(_SCENES_A_CHUNK):
            weighed = self.groups and rng.random() < _WEIGHED_SHARE
            group = int(rng.choice(len(sizes), p=sizes / sizes.sum())) if weighed else -1
            inputs, scene = self.draw(rng, self.groups[group] if weighed else ())
            targets = plant_targets(scene.labels), centre_targets(scene.labels, scene.hearts_px)
            rows.append((inputs["colour"], inputs["hints"].astype(np.float16), *targets, group))
        return [np.stack(part) for part in zip(*rows, strict=True)]


def _varied(batch: Sequence[Tensor], step: int) -> Batch:
    colour, hints, plant, targets = batch
    for axis, offset_channel in ((1, 2), (2, 1)):
        if step & axis:
            colour, hints, plant = colour.flip(axis), hints.flip(axis), plant.flip(axis)
            targets = targets.flip(axis + 1)
            targets[:, offset_channel] *= -1
    if step & 4:
        colour, hints, plant = (
            part.transpose(1, 2).contiguous() for part in (colour, hints, plant)
        )
        targets = targets.transpose(2, 3)[:, [0, 2, 1, 3, 4]]
    # A scene comes round a few times, each time with another white balance.
    generator = torch.Generator().manual_seed(step)
    gains = (0.06 * torch.randn(len(colour), 1, 1, 3, generator=generator)).exp()
    colour = (colour * gains.to(colour.device)).clamp(max=255)
    return colour, hints, plant, targets


def _job(finder: Finder, pool: _ScenePool, barred_groups: Sequence[int], checkpoint: Path) -> Job:
    def loss(colour: Tensor, hints: Tensor, plant: Tensor, targets: Tensor) -> Tensor:
        with half_precision(pool.device):
            outputs = finder.logits(colour, hints)
        return finder_loss(*outputs, plant, targets)

    return Job(finder, loss, partial(pool.batches, barred_groups), checkpoint, _RATE_FACTORS)
