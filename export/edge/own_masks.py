"""Weighed plants as the finder outlines them, which is how the trait network will meet them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import torch

from edge_app.errors import InputError
from edge_app.records.frame_result import Bench
from edge_app.vision.finder.inference import Finder
from export.data.wageningen import WeighedPlant, weighed_plant
from export.edge.fit_finder import THRESHOLDS
from export.edge.weights import finder_network
from export.networks.finder import Finder as FinderNetwork
from export.scenes.found_labels import found_labels
from export.training.loop import trained_weights
from export.training.parallel import mapped_in_parallel
from export.training.splits import Split


def finder_of_each(plants: Sequence[WeighedPlant], finders: Mapping[Split, Finder]) -> list[Finder]:
    """Returns, for each plant, the first finder that never saw it, or else the first of all."""
    return [
        finders[max(finders, key=lambda split: plant.entry.name in split.held_out)]
        for plant in plants
    ]


def outlined_by_finders(
    plants: Sequence[WeighedPlant], finders: Sequence[Finder]
) -> list[WeighedPlant]:
    """Outlines each plant with its finder. One that the finder misses keeps its label."""

    def outlined(index: int) -> tuple[np.ndarray, Bench]:
        plant = plants[index]
        labels = found_labels(plant.view, finders[index], plant.mask.astype(np.int32), 1)
        if labels is not None:
            with suppress(InputError):
                plant = weighed_plant(plant.entry, plant.view, labels == 1)
        return plant.mask, plant.bench

    outlines = zip(plants, mapped_in_parallel(outlined, range(len(plants))), strict=True)
    return [WeighedPlant(plant.entry, plant.view, *outline) for plant, outline in outlines]


def trained_finder(checkpoint: Path) -> Finder:
    network = finder_network(trained_weights(checkpoint))
    return Finder(partial(_outputs, network), THRESHOLDS)


@torch.no_grad()
def _outputs(network: FinderNetwork, **inputs: np.ndarray) -> list[np.ndarray]:
    tensors = {name: torch.from_numpy(part.copy()) for name, part in inputs.items()}
    return [output.numpy() for output in network(**tensors)]
