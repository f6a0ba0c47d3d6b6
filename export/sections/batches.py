"""Keeps every example on the training device, and deals out augmented batches."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from export.sections.augment import augment
from export.sections.example import Example


class BatchSampler:
    def __init__(self, examples: Sequence[Example], device: torch.device) -> None:
        side_px = len(examples[0].fruit)
        planes = np.zeros((len(examples), 6, side_px, side_px), np.uint8)
        for stack, example in zip(planes, examples, strict=True):
            stack[:3] = example.colour.transpose(2, 0, 1)
            for index, mask in enumerate((example.fruit, example.structure, example.stem_half), 3):
                stack[index] = 0 if mask is None else mask
        facts = [
            (one.longitudinal, one.structure is not None, one.stem_half is not None)
            for one in examples
        ]
        self.planes = torch.from_numpy(planes).to(device)
        self.facts = torch.tensor(facts, dtype=torch.float32, device=device)

    def deal(self, picks: np.ndarray, seed: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """For each row of indices: the pictures, the true maps, and where those are known."""
        random = torch.Generator(self.planes.device).manual_seed(seed)
        for row in torch.from_numpy(picks).to(self.planes.device):
            planes = self.planes[row].float()
            longitudinal, outlined, has_axis = self.facts[row, :, None, None, None].unbind(1)
            colour, masks = augment(planes[:, :3], planes[:, 3:], longitudinal, random)
            # The loss is taken at half size: the network's own maps are coarser still.
            fruit, structure, stem_half = functional.avg_pool2d(masks, 2).split(1, dim=1)
            truth = [structure, structure, longitudinal.expand_as(fruit), stem_half]
            known = [outlined * (1 - longitudinal), outlined * longitudinal]
            known += [torch.ones_like(has_axis), has_axis]
            yield colour, torch.cat(truth, dim=1), torch.cat(known, dim=1) * fruit
