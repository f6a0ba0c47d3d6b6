"""Train the finder: on ever harder scenes, and then on each split's weighed plants.

The long first part is shared, and no split's finder ever sees a plant that the split holds out.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from export.data.wageningen import WeighedPlant
from export.edge.finder_targets import centre_targets, finder_loss
from export.networks.finder import Finder
from export.scenes.finder_scenes import FinderScenes
from export.training.loop import Batch, Job, Schedule, half_precision, train, trained_weights
from export.training.parallel import made_in_parallel
from export.training.splits import Split

_SCENES_A_CHUNK = 8
_WEIGHED_SHARE = 0.45

Draw = Callable[
    [np.random.Generator, Sequence[WeighedPlant]], tuple[dict[str, np.ndarray], np.ndarray]
]


@dataclass(frozen=True)
class FinderRecipe:
    plain: Schedule
    hard: Schedule
    extreme: Schedule
    tuning: Schedule
    scenes_a_round: int
    batch_size: int

    def scaled(self, effort: float) -> "FinderRecipe":
        plain, hard, extreme, tuning = (schedule.scaled(effort) for schedule in self.schedules)
        scenes = min(self.scenes_a_round, 6 * plain.steps_a_round)
        return FinderRecipe(plain, hard, extreme, tuning, scenes, min(self.batch_size, scenes // 3))

    @property
    def schedules(self) -> tuple[Schedule, ...]:
        return self.plain, self.hard, self.extreme, self.tuning


FINDER_RECIPE = FinderRecipe(
    plain=Schedule(rounds=24, steps_a_round=200, learning_rate=5e-3),
    hard=Schedule(rounds=12, steps_a_round=200, learning_rate=3e-3),
    extreme=Schedule(rounds=10, steps_a_round=200, learning_rate=2.5e-3),
    tuning=Schedule(rounds=3, steps_a_round=70, learning_rate=7e-4),
    scenes_a_round=400,
    batch_size=8,
)


def fit_base_finder(
    scenes: FinderScenes, recipe: FinderRecipe, checkpoint: Path, seed: int, device: torch.device
) -> None:
    torch.manual_seed(seed)
    finder = Finder()
    # Each lesson has its own checkpoint and its own stream of random numbers; the last is the base.
    lessons = (
        ("plain", scenes.draw, recipe.plain, checkpoint.with_stem("finder-plain"), 0),
        ("hard", scenes.draw_hard, recipe.hard, checkpoint.with_stem("finder-hard"), 2),
        ("extreme", scenes.draw_extreme, recipe.extreme, checkpoint, 3),
    )
    for name, draw, schedule, path, stream in lessons:
        pool = _ScenePool(draw, [], recipe, schedule.rounds, (seed, stream), device)
        train([_job(finder, pool, [], path)], schedule, f"Finder, on {name} scenes", device)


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
        scenes.draw_extreme, list(groups.values()), recipe, recipe.tuning.rounds, (seed, 1), device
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
        steps = max(schedule.steps_a_round for schedule in self.recipe.schedules)
        picks = torch.from_numpy(rng.choice(allowed, (steps, self.recipe.batch_size))).to(
            self.device
        )
        return (_mirrored([part[pick] for part in parts], step) for step, pick in enumerate(picks))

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
            inputs, labels = self.draw(rng, self.groups[group] if weighed else ())
            relief = inputs["relief"].astype(np.float16)
            rows.append((inputs["colour"], relief, labels > 0, centre_targets(labels), group))
        return [np.stack(part) for part in zip(*rows, strict=True)]


def _mirrored(batch: Sequence[Tensor], step: int) -> Batch:
    colour, relief, plant, targets = batch
    for axis, offset_channel in ((1, 2), (2, 1)):
        if step & axis:
            colour, relief, plant = colour.flip(axis), relief.flip(axis), plant.flip(axis)
            targets = targets.flip(axis + 1)
            targets[:, offset_channel] *= -1
    return colour, relief, plant, targets


def _job(finder: Finder, pool: _ScenePool, barred_groups: Sequence[int], checkpoint: Path) -> Job:
    def loss(colour: Tensor, relief: Tensor, plant: Tensor, targets: Tensor) -> Tensor:
        with half_precision(pool.device):
            outputs = finder.logits(colour, relief)
        return finder_loss(*outputs, plant, targets)

    return Job(finder, loss, partial(pool.batches, barred_groups), checkpoint)
