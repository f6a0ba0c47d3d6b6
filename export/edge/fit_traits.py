"""Train the trait network on augmented canopy maps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from export.data.wageningen import WeighedPlant
from export.networks.features import SHAPE_FEATURES, CanopyFeatures
from export.networks.traits import TraitNetwork, colour_and_size
from export.scenes.trait_views import trait_views
from export.training.loop import Batch, Job, Schedule
from export.training.parallel import made_in_parallel


@dataclass(frozen=True)
class TraitRecipe:
    schedule: Schedule
    views_a_plant: int
    batch_size: int

    def scaled(self, effort: float) -> "TraitRecipe":
        views = max(round(self.views_a_plant * min(effort, 1) ** 0.5), 4)
        return TraitRecipe(self.schedule.scaled(effort), views, self.batch_size)


TRAIT_RECIPE = TraitRecipe(Schedule(6, 250, 3e-3, 0.3), views_a_plant=128, batch_size=128)
FINE_TUNING = TraitRecipe(Schedule(2, 100, 5e-4, 0.0), views_a_plant=40, batch_size=32)


@dataclass(frozen=True, eq=False)
class Views:
    """Canopy maps with their raw features and log traits; each plant's lie together."""

    names: list[str]
    maps: Tensor
    context: Tensor
    features: Tensor
    log_traits: Tensor

    @classmethod
    def of(
        cls, plants: Sequence[WeighedPlant], count: int, seed: int, device: torch.device
    ) -> "Views":
        def make(index: int) -> list[Tensor]:
            views = trait_views(plants[index], count, np.random.default_rng([seed, index]))
            maps, context, log_traits = map(torch.from_numpy, views)
            return [
                maps,
                context,
                torch.cat(CanopyFeatures()(maps.float(), context), 1),
                log_traits,
            ]

        made = track(made_in_parallel(make, range(len(plants))), "Viewing plants", len(plants))
        rows = [[part.to(device, copy=True) for part in parts] for parts in made]
        return cls([p.entry.name for p in plants], *map(torch.cat, zip(*rows, strict=True)))

    @property
    def each(self) -> int:
        return len(self.maps) // len(self.names)

    @torch.no_grad()
    def filled_in_by(self, network: TraitNetwork) -> "Views":
        """A trait that nobody measured keeps the network's estimate, so that it does not drift."""
        network.to(self.maps.device).eval()
        parts = zip(self.maps.split(256), self.context.split(256), strict=True)
        estimates = torch.cat([network(maps.float(), context)[0].log() for maps, context in parts])
        return replace(
            self, log_traits=self.log_traits.where(self.log_traits.isfinite(), estimates)
        )

    def rows_of(self, names: Sequence[str]) -> Tensor:
        firsts = torch.tensor([self.names.index(name) for name in names]) * self.each
        return (firsts[:, None] + torch.arange(self.each)).flatten().to(self.maps.device)


def importance(log_traits: Tensor) -> Tensor:
    """Large heads are what is harvested, and their weights scatter less, so they count more."""
    return 0.6 + (log_traits[:, :1].exp() / 200).clamp(max=1.5)


@torch.no_grad()
def fit_closed_forms(network: TraitNetwork, views: Views, rows: Tensor, varieties: Tensor) -> None:
    """Everything but the convolutions has an exact solution. `varieties` has one index a row."""
    network.to(rows.device)
    raw, targets = views.features[rows], views.log_traits[rows]
    network.centre.copy_(raw.mean(0))
    network.spread.copy_(raw.std(0) + 1e-3)
    features, weights = network.standardised(raw), importance(targets)[:, 0] / views.each
    network.variety.fit(*colour_and_size(features), varieties, views.each)
    network.shape_kernel.fit(features[:, :SHAPE_FEATURES], targets, weights)
    network.colour_kernel.fit(features, targets, weights)
    terms = torch.cat([torch.ones_like(raw[:, :1]), features[:, : network.trend_features]], 1)
    ridge = 0.5 * torch.eye(terms.shape[1], device=terms.device)
    ridge[0, 0] = 0
    weighted = terms.T * weights
    network.trend.copy_(torch.linalg.solve(weighted @ terms + ridge, weighted @ targets))


def trait_job(
    network: TraitNetwork,
    views: Views,
    rows: Tensor,
    recipe: TraitRecipe,
    checkpoint: Path,
    seed: int,
    fine_tuning: bool = False,
) -> Job:
    """The convolutions learn alone or, in fine-tuning, to correct the whole estimate."""
    estimate = network.log_traits if fine_tuning else network.learnt

    def batches(round_number: int) -> Iterator[Batch]:
        generator = torch.Generator().manual_seed(seed * 1000 + round_number)
        shape = recipe.schedule.steps_a_round, recipe.batch_size
        picks = rows[torch.randint(len(rows), shape, generator=generator).to(rows.device)]
        return zip(picks, torch.rand(*shape, 4, generator=generator).to(rows.device), strict=True)

    def loss(pick: Tensor, chance: Tensor) -> Tensor:
        # A few plants of one size would throw the batch norms' statistics off.
        network.train(not fine_tuning)
        maps, heads = views.maps[pick].float(), (chance < 0.5)[:, :, None, None]
        maps = torch.where(heads[:, 0:1], maps.flip(2), maps)
        maps = torch.where(heads[:, 1:2], maps.flip(3), maps)
        maps = torch.where(heads[:, 2:3], maps.transpose(2, 3), maps)
        # Colour is often withheld, so that shape alone gives a good answer too.
        trust = (3 * chance[:, 3:] - 1).clamp(0, 1)
        targets = views.log_traits[pick]
        guess = estimate(
            maps, views.context[pick], network.standardised(views.features[pick]), trust
        )
        return (
            smooth_l1_loss(guess, targets, reduction="none", beta=0.15) * importance(targets)
        ).mean()

    return Job(network, loss, batches, checkpoint)
