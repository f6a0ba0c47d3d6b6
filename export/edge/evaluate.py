"""Score a run's bundles on the plants that each held out."""

from edge_app.errors import InputError
from edge_app.vision.bundle import MANIFEST_FILE
from export.edge.bundles import export_run
from export.edge.run import Model, Run
from export.evaluation.held_out import measure_held_out
from export.evaluation.report import report
from export.training.splits import Scheme


def evaluate_run(run: Run) -> None:
    """Exports first, where a bundle is missing or older than its checkpoint."""
    if not run.recipe.hold_out or set(run.recipe.hold_out) == {Scheme.ALL.value}:
        raise InputError(f"{run.folder} held no plants out; fit it again with --hold-out folds")
    if not all(_is_current(run, model) for model in run.models):
        export_run(run)
    groups = dict.fromkeys((m.split.scheme, m.ablation) for m in run.models if m.split.held_out)
    for scheme, ablation in groups:
        outcomes = measure_held_out(run.bundles(scheme, ablation), run.entries, run.frame_of)
        name = ablation or scheme.value
        report(f"Held out: {name}", outcomes, run.folder / "scores" / name)


def _is_current(run: Run, model: Model) -> bool:
    description = run.bundle(model) / MANIFEST_FILE
    return description.exists() and description.stat().st_mtime >= run.traits(model).stat().st_mtime
