"""Train every network of a run, from its checkpoints where it has any."""

from collections.abc import Sequence
from pathlib import Path

import torch

from edge_app.errors import InputError
from edge_app.vision.bundle import load_bundle
from edge_app.vision.finder.inference import Finder
from export.bundle import varieties_of
from export.data.photographs import Photograph, read_sites
from export.data.rafts import read_training_rafts
from export.data.wageningen import WeighedPlant
from export.edge.fit_finder import BASE_RECIPE, WEIGHED_RECIPE, fit_base_finder, tune_finders
from export.edge.fit_traits import (
    TRAIT_RECIPE,
    TraitRecipe,
    fit_closed_forms,
    trait_job,
)
from export.edge.own_masks import finder_of_each, outlined_by_finders, trained_finder
from export.edge.run import Model, Recipe, Run
from export.edge.views import Views
from export.networks.traits import ABLATIONS, TraitDesign, TraitNetwork
from export.scenes.finder_scenes import FinderScenes, made_up_count
from export.training.loop import Job, best_device, train

# An ablation is the convolutions alone, trained briefly, so that 2 cores can do it.
_ABLATION_EFFORT = 0.4


def fit(run: Run) -> None:
    device = best_device()
    run.splits  # noqa: B018 - Unusable data is refused before a folder is made for it.
    kept = load_bundle(Path(run.recipe.finder), threads=1).finder if run.recipe.finder else None
    run.start_or_resume()
    plants = run.labelled_plants()
    if not kept:
        _fit_finders(run, plants, device)
    by_split = {split: kept or trained_finder(run.finder(split)) for split in run.splits}
    finders = finder_of_each(plants, by_split)
    _fit_traits(run, outlined_by_finders(plants, finders), finders, device)


def training_photographs(recipe: Recipe) -> list[Photograph]:
    rafts = read_training_rafts(Path(recipe.rafts)) if recipe.rafts else []
    photographs = rafts + [each for folder in recipe.sites for each in read_sites(Path(folder))]
    if unknown := set(recipe.without_sites) - {each.site for each in photographs}:
        raise InputError(f"there is no labelled site {min(unknown)} to leave out")
    return [each for each in photographs if each.site not in recipe.without_sites]


def _fit_finders(run: Run, plants: Sequence[WeighedPlant], device: torch.device) -> None:
    effort, seed = run.recipe.effort, run.recipe.seed
    scenes = FinderScenes(training_photographs(run.recipe), made_up_count(effort))
    fit_base_finder(scenes.draw, BASE_RECIPE.scaled(effort), run.base_finder, seed, device)
    checkpoints = {split: run.finder(split) for split in run.splits}
    recipe = WEIGHED_RECIPE.scaled(effort)
    tune_finders(scenes.draw_for_tuning, plants, checkpoints, run.base_finder, recipe, seed, device)


def _fit_traits(
    run: Run, plants: Sequence[WeighedPlant], finders: Sequence[Finder], device: torch.device
) -> None:
    recipe = TRAIT_RECIPE.scaled(run.recipe.effort)
    views = Views.of(
        plants,
        finders,
        min(recipe.simulated_plants, len(plants) // 4),
        recipe.views_a_plant,
        run.recipe.seed,
        device,
    )
    for ablated, title in ((False, "Traits"), (True, "Ablations")):
        own = recipe.scaled(_ABLATION_EFFORT) if ablated else recipe
        models = [model for model in run.models if bool(model.ablation) == ablated]
        if jobs := [_trait_job(run, model, views, own) for model in models]:
            train(jobs, own.schedule, title, device)


def _trait_job(run: Run, model: Model, views: Views, recipe: TraitRecipe) -> Job:
    torch.manual_seed(run.recipe.seed)
    entries = run.training_entries(model.split)
    rows = views.rows_of([entry.name for entry in entries])
    names = varieties_of(entries)
    design = ABLATIONS[model.ablation] if model.ablation else TraitDesign()
    network = TraitNetwork(max(len(names), 1), design)
    varieties = torch.tensor([names.index(e.variety) if e.variety else 0 for e in entries])
    views = fit_closed_forms(network, views, rows, varieties.repeat_interleave(views.each).to(rows))
    rows = torch.cat([rows, views.simulated_rows])
    return trait_job(network, views, rows, recipe, run.traits(model), run.recipe.seed)
