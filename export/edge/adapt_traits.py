"""Fine-tunes the trait network on a site's weighed heads."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.progress import track

from edge_app.vision.bundle import load_bundle
from export.bundle import add_spreads, ranges_of
from export.data.folds import FOLD_COUNT, assign_folds
from export.data.weighed_heads import WeighedHead
from export.edge.bundles import derive_bundle
from export.edge.fit_traits import FINE_TUNING, as_estimated, trait_job
from export.edge.views import Views
from export.edge.weights import tunable_traits
from export.evaluation.held_out import Outcome
from export.evaluation.report import report
from export.evaluation.spreads import fit_spreads
from export.training.loop import best_device, train
from export.training.splits import Scheme, Split


def adapt_traits(
    heads: Sequence[WeighedHead], start: Path, parent: Path, folder: Path, effort: float, seed: int
) -> Path | None:
    """Give `parent` with tuned traits, if that weighs held-out heads better than `start` does."""
    first, bundle = load_bundle(start), load_bundle(parent)
    usable = [
        head
        for head in track(heads, "Finding the weighed heads")
        if head.measured(bundle) and (parent == start or head.measured(first))
    ]
    if len(usable) < len(heads):
        print(f"{len(heads) - len(usable)} heads are left out: their frames give them no weight.")
    if len({head.plant_id for head in usable}) < FOLD_COUNT:
        print(f"The traits stay as they are: they need {FOLD_COUNT} weighed heads with depth.")
        return None
    everything, *folds = splits = _splits(usable)

    recipe, device = FINE_TUNING.scaled(effort), best_device()
    plants = [head.outlined(bundle) for head in usable]
    # ONNX Runtime's threads do not survive the fork of the processes that make the views.
    finders = [load_bundle(parent, threads=1).finder] * len(plants)
    views = Views.of(plants, finders, 0, recipe.views_a_plant, seed, device)
    views = as_estimated(tunable_traits(parent), views)
    networks = {split: tunable_traits(parent) for split in splits}
    jobs = [
        trait_job(
            network,
            views,
            views.rows_of(split.training),
            recipe,
            folder / split.name / "traits.pt",
            seed,
            fine_tuning=True,
        )
        for split, network in networks.items()
    ]
    train(jobs, recipe.schedule, "Traits", device)
    ranges = ranges_of([head.entry for head in usable])
    bundles = {
        split: derive_bundle(parent, folder / split.name / "bundle", traits=network, ranges=ranges)
        for split, network in networks.items()
    }

    tuned = _outcomes(usable, {split: bundles[split] for split in folds})
    add_spreads(bundles[everything], fit_spreads(tuned))
    untuned = _outcomes(usable, dict.fromkeys(folds, start))
    before = report("Before fine-tuning", untuned, folder / "scores/before")["mape"]
    after = report("Held out: folds", tuned, folder / "scores/folds")["mape"]
    better = after["fresh_weight_g"] < before["fresh_weight_g"]
    print(
        f"On heads that it did not learn, weights were {before['fresh_weight_g']:.1%} off, and are "
        f"now {after['fresh_weight_g']:.1%} off."
    )
    print("That is better." if better else "That is no better, so the traits stay as they were.")
    return bundles[everything] if better else None


def _splits(heads: Sequence[WeighedHead]) -> list[Split]:
    """Make a split of all heads, and then folds that keep each plant's weighings together."""
    last_of = {head.plant_id: head.entry for head in heads}
    dealt = assign_folds(list(last_of.values()))
    fold_of = {head.entry.name: dealt[last_of[head.plant_id].name] for head in heads}
    folds = (
        Split(
            f"fold-{fold}",
            Scheme.FOLDS,
            tuple(name for name in fold_of if fold_of[name] != fold),
            tuple(name for name in fold_of if fold_of[name] == fold),
        )
        for fold in range(FOLD_COUNT)
    )
    return [Split("all", Scheme.ALL, tuple(fold_of), ()), *folds]


def _outcomes(heads: Sequence[WeighedHead], bundles: Mapping[Split, Path]) -> list[Outcome]:
    outcomes = []
    for split, folder in bundles.items():
        bundle = load_bundle(folder)
        own = (head for head in heads if head.entry.name in split.held_out)
        outcomes += [Outcome(head.entry, split.name, head.measured(bundle), 1) for head in own]
    return outcomes
