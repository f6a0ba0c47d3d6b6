"""Batches for the finder, drawn from a stock of scenes that is renewed as training goes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from export.data.wageningen import WeighedPlant
from export.edge.finder_targets import centre_targets, plant_targets
from export.scenes.finder_scenes import Example
from export.training.loop import Batch
from export.training.parallel import made_in_parallel

_MOST_SCENES_A_CHUNK = 16
_ROUNDS_KEPT = 6
_WEIGHED_SHARE = 0.35
_GREY_SHARE = 0.08
_LUMA = 0.3, 0.59, 0.11
_NO_GROUP, _NOT_MADE = -1, -2

Draw = Callable[[np.random.Generator, Sequence[WeighedPlant]], Example]


class ScenePool:
    """Holds the scenes of the last few rounds. The next round's are made while this one trains.

    A scene draws on at most one of `groups` of weighed plants, so a job can bar some groups.
    """

    def __init__(
        self,
        draw: Draw,
        groups: Sequence[Sequence[WeighedPlant]],
        rounds: int,
        scenes_a_round: int,
        seed: tuple[int, int],
        device: torch.device,
    ) -> None:
        self._draw, self._groups, self._seed, self._device = draw, groups, seed, device
        self._rounds, self._chunk_size = rounds, min(scenes_a_round, _MOST_SCENES_A_CHUNK)
        self._chunks_a_round = scenes_a_round // self._chunk_size
        self._slots = min(rounds, _ROUNDS_KEPT) * self._chunks_a_round
        self._group_of = np.full(self._slots * self._chunk_size, _NOT_MADE)
        self._parts: list[Tensor] = []
        self._chunks: Iterator[list[Tensor]] | None = None
        self._next_chunk = 0

    def batches(
        self, barred_groups: Sequence[int], steps: int, batch_size: int, round_number: int
    ) -> Iterator[Batch]:
        """Yield a round's batches, which are the same each time that they are asked for."""
        self._stock_up(round_number)
        allowed = np.flatnonzero(~np.isin(self._group_of, [*barred_groups, _NOT_MADE]))
        rng, shape = np.random.default_rng([*self._seed, round_number]), (steps, batch_size)
        passes = [rng.permutation(allowed) for _ in range(steps * batch_size // len(allowed) + 1)]
        picks = torch.from_numpy(np.resize(np.concatenate(passes), shape)).to(self._device)
        tints = torch.from_numpy(_tints(shape, rng)).to(self._device)
        return (
            _varied([part[picks[step]] for part in self._parts], tints[step], step)
            for step in range(steps)
        )

    def _stock_up(self, round_number: int) -> None:
        end = (round_number + 1) * self._chunks_a_round
        if self._chunks is None:
            self._next_chunk = max(end - self._slots, 0)
            numbers = range(self._next_chunk, self._rounds * self._chunks_a_round)
            self._chunks = made_in_parallel(self._chunk, numbers, ahead=10)
        for number in range(self._next_chunk, end):
            *parts, groups = next(self._chunks)
            if not self._parts:
                self._parts = [
                    part.new_empty(len(self._group_of), *part.shape[1:], device=self._device)
                    for part in parts
                ]
            first = number % self._slots * self._chunk_size
            self._group_of[first : first + self._chunk_size] = groups.numpy()
            for stock, part in zip(self._parts, parts, strict=True):
                stock[first : first + self._chunk_size] = part
        self._next_chunk = max(self._next_chunk, end)

    def _chunk(self, number: int) -> list[np.ndarray]:
        rng = np.random.default_rng([*self._seed, number, 1])
        sizes = np.array([len(group) for group in self._groups])
        rows = []
        for _ in range(self._chunk_size):
            weighed = self._groups and rng.random() < _WEIGHED_SHARE
            group = int(rng.choice(len(sizes), p=sizes / sizes.sum())) if weighed else _NO_GROUP
            inputs, scene = self._draw(rng, self._groups[group] if weighed else ())
            targets = plant_targets(scene.labels), centre_targets(scene.labels, scene.hearts_px)
            rows.append((inputs["colour"], inputs["hints"].astype(np.float16), *targets, group))
        return [np.stack(part) for part in zip(*rows, strict=True)]


def _tints(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Draw colour matrices: a scene comes round many times, each in another light, or in grey."""
    size, grey = (*shape, 1, 1), np.tile(_LUMA, (3, 1)).T
    saturation = np.exp(rng.normal(0, 0.2, size))
    gains = np.exp(rng.normal(0, 0.07, (*shape, 1, 3)) + rng.normal(-0.05, 0.1, size))
    mixing = rng.normal(0, 0.04, (*shape, 3, 3))
    tints = (grey + (saturation * np.eye(3) + mixing) @ (np.eye(3) - grey)) * gains
    return np.where(rng.random(size) < _GREY_SHARE, grey, tints).astype(np.float32)


def _varied(batch: Sequence[Tensor], tints: Tensor, step: int) -> Batch:
    """Tint a batch, and turn it into one of its eight mirror images."""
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
        score, right, down, *others = targets.transpose(2, 3).unbind(1)
        targets = torch.stack([score, down, right, *others], 1)
    red, green, blue = colour.split(1, 3)
    of_red, of_green, of_blue = tints[:, None, None].unbind(3)
    colour = (red * of_red).addcmul_(green, of_green).addcmul_(blue, of_blue)
    return colour.clamp_(0, 255), hints, plant, targets
