"""Adapt a bundle's trait network to a grower's own weighed plants. The finder stays as it is."""

from pathlib import Path

from export.edge.bundles import export_run
from export.edge.evaluate import evaluate_run
from export.edge.fit import fit
from export.edge.run import Run
from export.evaluation.held_out import measure_held_out
from export.evaluation.report import report
from export.training.splits import Scheme


def fine_tune_run(run: Run) -> Path:
    """Gives the new bundle's folder."""
    assert run.recipe.start_from is not None
    fit(run)
    bundle = export_run(run)
    unchanged = dict.fromkeys(run.bundles(Scheme.FOLDS), Path(run.recipe.start_from))
    before = measure_held_out(unchanged, run.entries, run.frame_of)
    report("Before fine-tuning", before, run.folder / "scores/before")
    evaluate_run(run)
    return bundle
