"""The `rosette-train` command. PyTorch is imported only once a command runs."""

import shutil
import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from edge_app.errors import RosetteError
from export.training.splits import Scheme

app = typer.Typer(
    help="Trains, evaluates and exports Rosette's networks.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Data = Annotated[Path, typer.Argument(help="Weighed plants, in the Wageningen download's layout.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `fit` wrote.")]
Effort = Annotated[float, typer.Option(min=1e-5, max=100, help="Scales the length of training.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same run.")]
HoldOut = Annotated[
    list[Scheme] | None,
    typer.Option(help="Also train with plants held out this way; repeatable.  [default: folds]"),
]


class Preset(str, Enum):
    EDGE = "edge"
    PAPER = "paper"


@app.command()
def fit(
    data: Data,
    preset: Annotated[Preset, typer.Option(help="The network to train.")] = Preset.EDGE,
    run: Annotated[Path | None, typer.Option(help="Where to work.  [default: runs/PRESET]")] = None,
    hold_out: HoldOut = None,
    effort: Effort = 1.0,
    seed: Seed = 0,
    rafts: Annotated[
        Path | None, typer.Option(help="edge: rafts with masks, for the finder.")
    ] = None,
    ablations: Annotated[bool, typer.Option("--ablations", help="edge: train them too.")] = False,
) -> None:
    """Train a preset. The same command again resumes it."""
    from export.edge.fit import fit as fit_edge
    from export.edge.run import Recipe, Run
    from export.networks.traits import ABLATIONS

    recipe = Recipe(
        data=str(data.resolve()),
        rafts=str(rafts.resolve()) if rafts else None,
        hold_out=tuple(scheme.value for scheme in hold_out or [Scheme.FOLDS]),
        ablations=tuple(ABLATIONS) if ablations else (),
        effort=effort,
        seed=seed,
    )
    fit_edge(Run(run or Path("runs", preset.value), recipe))


@app.command("export")
def export_bundle(
    run: RunFolder = Path("runs/edge"),
    to: Annotated[Path | None, typer.Option(help="Copy the final bundle into this folder.")] = None,
) -> None:
    """Write ONNX bundles, checked against PyTorch. Prints the final one's folder."""
    from export.edge.bundles import export_run
    from export.edge.run import Run

    bundle = export_run(Run.open(run))
    print(shutil.copytree(bundle, to, dirs_exist_ok=True) if to else bundle)


@app.command()
def evaluate(run: RunFolder = Path("runs/edge")) -> None:
    """Score the exported bundles on held-out plants. Writes tables and plots to RUN/scores."""
    from export.edge.evaluate import evaluate_run
    from export.edge.run import Run

    evaluate_run(Run.open(run))


def main() -> None:
    try:
        app(prog_name="rosette-train")
    except RosetteError as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: training needs {error.name}; install Rosette with its `train` extra")


if __name__ == "__main__":
    main()
