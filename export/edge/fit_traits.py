"""Train the trait network on augmented canopy maps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from export.edge.views import Views
from export.networks.features import SHAPE_FEATURES
from export.networks.traits import TraitNetwork, colour_and_size
from export.training.loop import Batch, Job, Schedule


@dataclass(frozen=True)
class TraitRecipe:
    schedule: Schedule
    views_a_plant: int
    simulated_plants: int
    batch_size: int

    def scaled(self, effort: float) -> "TraitRecipe":
        views = max(round(self.views_a_plant * min(effort, 1) ** 0.5), 4)
        return replace(self, schedule=self.schedule.scaled(effort), views_a_plant=views)


TRAIT_RECIPE = TraitRecipe(
    Schedule(4, 250, 2e-3, 0.3), views_a_plant=64, simulated_plants=48, batch_size=32
)
FINE_TUNING = TraitRecipe(
    Schedule(2, 100, 1.6e-3, 0.0), views_a_plant=40, simulated_plants=0, batch_size=32
)
_SIMULATED_IMPORTANCE = 6


def importance(log_traits: Tensor) -> Tensor:
    """Returns each plant's weight in the loss.

    Large heads are what is harvested, and their weights scatter less, so they count more.
    """
    return 0.8 + (log_traits[:, :1].exp() / 200).square().clamp(max=3)


@torch.no_grad()
def fit_closed_forms(network: TraitNetwork, views: Views, rows: Tensor, varieties: Tensor) -> Views:
    """Fits the parts of the trait network that need no gradient descent.

    Everything but the convolutions has an exact solution. `varieties` has one index a row.

    Gives the views with each simulated plant labelled by the mean estimate over its views, which
    teaches that the view must not matter, and nothing about weight.
    """
    network.to(rows.device)
    network.centre.copy_(views.features[rows].mean(0))
    network.spread.copy_(views.features[rows].std(0) + 1e-3)
    features = network.standardised(views.features)
    shapes, weights = features[:, :SHAPE_FEATURES], importance(views.log_traits)[:, 0] / views.each
    network.variety.fit(*colour_and_size(features[rows]), varieties, views.each)
    network.colour_kernel.fit(features[rows], views.log_traits[rows], weights[rows])
    network.shape_kernel.fit(shapes[rows], views.log_traits[rows], weights[rows])

    by_plant = network.shape_kernel(shapes).unflatten(0, (-1, views.each)).mean(1)
    views = views.filled_in(by_plant.repeat_interleave(views.each, 0))
    rows = torch.cat([rows, views.simulated_rows])
    targets, weights = (
        views.log_traits[rows],
        weights.nan_to_num(_SIMULATED_IMPORTANCE / views.each)[rows],
    )
    network.shape_kernel.fit(shapes[rows], targets, weights)

    terms = torch.cat([torch.ones_like(targets[:, :1]), shapes[rows, : network.trend_features]], 1)
    ridge = 0.5 * torch.eye(terms.shape[1], device=terms.device)
    ridge[0, 0] = 0
    weighted = terms.T * weights
    network.trend.copy_(torch.linalg.solve(weighted @ terms + ridge, weighted @ targets))
    return views


@torch.no_grad()
def as_estimated(network: TraitNetwork, views: Views) -> Views:
    """Fills each unmeasured trait with the network's estimate, so that it does not drift."""
    network.to(views.maps.device).eval()
    parts = zip(views.maps.split(256), views.context.split(256), strict=True)
    return views.filled_in(torch.cat([network(m.float(), c)[0].log() for m, c in parts]))


def trait_job(
    network: TraitNetwork,
    views: Views,
    rows: Tensor,
    recipe: TraitRecipe,
    checkpoint: Path,
    seed: int,
    fine_tuning: bool = False,
) -> Job:
    """Builds the job that trains the trait network.

    The convolutions learn alone or, in fine-tuning, to correct the whole estimate.
    """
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
