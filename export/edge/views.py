"""All the canopy maps that a run's trait networks learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from edge_app.vision.finder.inference import Finder
from export.data.wageningen import WeighedPlant
from export.networks.features import CanopyFeatures
from export.scenes.simulated_views import simulated_views
from export.scenes.trait_views import trait_views
from export.training.parallel import made_in_parallel


@dataclass(frozen=True, eq=False)
class Views:
    """Maps, raw features and log traits, `each` a plant: the named, then the simulated."""

    names: list[str]
    each: int
    maps: Tensor
    context: Tensor
    features: Tensor
    log_traits: Tensor

    @classmethod
    def of(
        cls,
        plants: Sequence[WeighedPlant],
        finders: Sequence[Finder],
        simulated_count: int,
        each: int,
        seed: int,
        device: torch.device,
    ) -> "Views":
        def make(index: int) -> list[Tensor]:
            rng = np.random.default_rng([seed, index])
            if index < len(plants):
                views = trait_views(plants[index], finders[index], each, rng)
            else:
                views = simulated_views(each, rng)
            maps, context, log_traits = map(torch.from_numpy, views)
            features = torch.cat(CanopyFeatures()(maps.float(), context), 1)
            return [maps, context, features, log_traits]

        count = len(plants) + simulated_count
        made = track(made_in_parallel(make, range(count)), "Viewing plants", count)
        rows = [[part.to(device, copy=True) for part in parts] for parts in made]
        names = [plant.entry.name for plant in plants]
        return cls(names, each, *map(torch.cat, zip(*rows, strict=True)))

    @property
    def simulated_rows(self) -> Tensor:
        return torch.arange(len(self.names) * self.each, len(self.maps), device=self.maps.device)

    def rows_of(self, names: Sequence[str]) -> Tensor:
        firsts = torch.tensor([self.names.index(name) for name in names]) * self.each
        return (firsts[:, None] + torch.arange(self.each)).flatten().to(self.maps.device)

    def filled_in(self, estimates: Tensor) -> "Views":
        """Returns the views with these log traits wherever nobody measured one."""
        return replace(
            self, log_traits=self.log_traits.where(self.log_traits.isfinite(), estimates)
        )
