"""The `rosette-train` command. PyTorch is imported only once a command runs."""

import shutil
import sys
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from edge_app.errors import InputError, RosetteError
from edge_app.vision.bundle import SHIPPED
from export.paper.design import Part, Size
from export.sections import cli as sections
from export.training.run_folder import read_recipe
from export.training.splits import Scheme

app = typer.Typer(
    help="Trains, evaluates and exports Rosette's networks.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(sections.app, name="sections")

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
    finder: Annotated[
        Path | None, typer.Option(help="edge: a bundle whose finder is kept, and not trained.")
    ] = None,
    outlines: Annotated[
        Path | None, typer.Option(help="edge: masks of some plants.  [default: model-labelled]")
    ] = None,
    rafts: Annotated[
        Path | None, typer.Option(help="edge: rafts with masks, for the finder.")
    ] = None,
    sites: Annotated[
        list[Path] | None, typer.Option(help="edge: labelled sites, for the finder; repeatable.")
    ] = None,
    without_site: Annotated[
        list[str] | None, typer.Option(help="edge: a site to leave out; repeatable.")
    ] = None,
    ablations: Annotated[bool, typer.Option("--ablations", help="edge: train them too.")] = False,
    masks: Annotated[
        Path | None, typer.Option(help="paper: a VIA or COCO file.  [default: model-labelled]")
    ] = None,
    without: Annotated[
        list[Part] | None, typer.Option(help="paper: a part to switch off; repeatable.")
    ] = None,
    narrow: Annotated[bool, typer.Option("--narrow", help="paper: a size for a CPU.")] = False,
    side_px: Annotated[
        int | None,
        typer.Option(min=64, max=1024, help="paper: the picture's size.  [default: 800]"),
    ] = None,
    side_by_side: Annotated[
        int | None, typer.Option(min=1, help="paper: models to train at once, on a large GPU.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="paper: just this model, such as fold-0; repeatable.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0.001, help="paper: the longest that a model may train.")
    ] = None,
    then_evaluate: Annotated[
        bool, typer.Option("--evaluate", help="Then export, and score on held-out plants.")
    ] = False,
    to: Annotated[
        Path | None, typer.Option(help="Then export, and copy the final bundle into this folder.")
    ] = None,
) -> None:
    """Train a preset. The same command again resumes it."""
    edge_options = {
        "finder": finder,
        "outlines": outlines,
        "rafts": rafts,
        "sites": sites,
        "without-site": without_site,
        "ablations": ablations,
    }
    paper_options = {
        "masks": masks,
        "without": without,
        "narrow": narrow,
        "side-px": side_px,
        "side-by-side": side_by_side,
        "only": only,
        "minutes": minutes,
    }
    for name, value in (paper_options if preset is Preset.EDGE else edge_options).items():
        if value:
            raise InputError(f"--{name} is not an option of --preset {preset.value}")
    if finder and (rafts or sites or without_site):
        raise InputError("--finder keeps a finder, so it cannot learn from rafts or sites")
    folder = run or Path("runs", preset.value)
    common: dict[str, Any] = {
        "data": str(data.resolve()),
        "hold_out": tuple(scheme.value for scheme in hold_out or [Scheme.FOLDS]),
        "effort": effort,
        "seed": seed,
    }
    if preset is Preset.PAPER:
        from export.paper import run as paper
        from export.paper.fit import fit_run

        paper_recipe = paper.Recipe(
            masks=str(masks.resolve()) if masks else None,
            size=(Size.NARROW if narrow else Size.FULL).value,
            side_px=side_px,
            without=tuple(sorted({part.value for part in without or ()})),
            only=tuple(only or ()),
            minutes=minutes,
            **common,
        )
        fit_run(paper.Run(folder, paper_recipe), side_by_side or 1)
    else:
        from export.edge.fit import fit as fit_edge
        from export.edge.run import Recipe, Run
        from export.networks.traits import ABLATIONS

        recipe = Recipe(
            finder=str(finder.resolve()) if finder else None,
            outlines=str(outlines.resolve()) if outlines else None,
            rafts=str(rafts.resolve()) if rafts else None,
            sites=tuple(str(each.resolve()) for each in sites or ()),
            without_sites=tuple(sorted(without_site or ())),
            ablations=tuple(ABLATIONS) if ablations else (),
            **common,
        )
        fit_edge(Run(folder, recipe))
    if to:
        export_bundle(folder, to)
    if then_evaluate:
        evaluate(folder)


@app.command()
def label(
    sites: Annotated[Path, typer.Argument(help="A folder of pictures for each site.")],
) -> None:
    """Trace the sketched plants with SAM 2.1, and rewrite the masks that the finder learns."""
    from export.data.photographs import MASKS_FILE, write_masks
    from export.data.site_tracing import load_sam, trace_sites

    write_masks(trace_sites(sites, load_sam()))
    print(MASKS_FILE)


@app.command()
def fine_tune(
    data: Annotated[
        Path,
        typer.Argument(
            help="What `rosette training-set` wrote, a COCO file or its folder, or weighed plants "
            "in the Wageningen download's layout."
        ),
    ],
    category: Annotated[
        list[str] | None,
        typer.Option(help="A COCO category that is a whole plant, if there are more; repeatable."),
    ] = None,
    start_from: Annotated[
        Path,
        typer.Option(
            "--from", help="An edge bundle.  [default: the shipped one]", show_default=False
        ),
    ] = SHIPPED,
    run: Annotated[Path, typer.Option(help="Where to work.")] = Path("runs/fine-tuned"),
    effort: Effort = 1.0,
    seed: Seed = 0,
) -> None:
    """Adapt `edge` to your own site, and print the new bundle's folder if it is better."""
    from export.edge.fine_tune import FineTuning, fine_tune

    paths = str(data.resolve()), str(start_from.resolve())
    bundle = fine_tune(run, FineTuning(*paths, tuple(category or ()), effort, seed))
    print(bundle or "Nothing got better, so keep the model that you have.")


@app.command("export")
def export_bundle(
    run: RunFolder = Path("runs/edge"),
    to: Annotated[Path | None, typer.Option(help="Copy the final bundle into this folder.")] = None,
) -> None:
    """Write ONNX bundles, checked against PyTorch. Prints the final one's folder."""
    bundle = _module_for(run, "bundles").export_run(_module_for(run, "run").Run.open(run))
    print(shutil.copytree(bundle, to, dirs_exist_ok=True) if to else bundle)


@app.command()
def evaluate(run: RunFolder = Path("runs/edge")) -> None:
    """Score the exported bundles on held-out plants. Writes tables and plots to RUN/scores."""
    _module_for(run, "evaluate").evaluate_run(_module_for(run, "run").Run.open(run))


def _module_for(run: Path, name: str) -> ModuleType:
    """Each preset's package has the same modules for exporting and evaluating."""
    return import_module(f"export.{Preset(read_recipe(run)['preset']).value}.{name}")


def main() -> None:
    try:
        app(prog_name="rosette-train")
    except RosetteError as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: training needs {error.name}; install Rosette with its `train` extra")


if __name__ == "__main__":
    main()
