"""Export each model of a run as a bundle, with intervals from its held-out plants."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.progress import track

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import plant_crop
from edge_app.errors import InputError
from edge_app.records.frame_result import TRAITS
from edge_app.vision.bundle import load_bundle
from edge_app.vision.edge.canopy_maps import CHANNELS, CONTEXT, MAP_CELLS, canopy_maps
from edge_app.vision.finder.inputs import HINTS, SIZE_MULTIPLE_PX, STRIDE_PX, finder_inputs
from edge_app.vision.geometry.working_view import working_view
from export.bundle import add_spreads, copy_finder, describe_bundle, ranges_of, varieties_of
from export.edge.fit_finder import THRESHOLDS
from export.edge.run import Model, Run
from export.edge.weights import TUNABLE_TRAITS, finder_network, trait_network, tunable_traits
from export.evaluation.held_out import measure_held_out
from export.evaluation.spreads import fit_spreads
from export.networks.finder import Finder
from export.networks.traits import ABLATIONS, TraitDesign, TraitNetwork
from export.onnx_export import export_checked
from export.training.loop import trained_weights
from export.training.splits import Scheme

Example = dict[str, torch.Tensor]

_FINDER = {
    "file": "finder.onnx",
    "inputs": {
        "colour": f"1 x H x W x 3, 8-bit RGB; H and W are multiples of {SIZE_MULTIPLE_PX}",
        "hints": f"1 x H/{STRIDE_PX} x W/{STRIDE_PX} x {len(HINTS)}: {', '.join(HINTS)}",
    },
    "outputs": {
        "plant": "1 x H x W logits",
        "centres": f"1 x 4 x H/{STRIDE_PX} x W/{STRIDE_PX}: centre score; x and y offset to the "
        "centre, and the plant's radius, in px",
    },
}
_TRAITS = {
    "file": "traits.onnx",
    "inputs": {
        "maps": f"plants x {len(CHANNELS)} x {MAP_CELLS} x {MAP_CELLS}: {', '.join(CHANNELS)}",
        "context": f"plants x {len(CONTEXT)}: {', '.join(CONTEXT)}",
    },
    "outputs": {
        "traits": f"plants x {len(TRAITS)}: {', '.join(TRAITS)}",
        "varieties": "plants x varieties: probabilities among the known ones",
        "familiarity": "plants x 1: near 0 for a plant like none of them",
    },
}


def export_run(run: Run) -> Path:
    """Gives the folder of the bundle that trained on all plants."""
    if unfit := [model for model in run.models if not run.traits(model).exists()]:
        raise InputError(f"{run.traits(unfit[0])} is missing; run `rosette-train fit` to its end")
    for model in track(run.models, "Exporting"):
        _export(run, model)

    folds, everything = run.bundles(Scheme.FOLDS), run.bundles(Scheme.ALL)
    known = measure_held_out(folds, run.entries, run.frame_of)
    strange = measure_held_out(run.bundles(Scheme.VARIETIES), run.entries, run.frame_of)
    # A fold's intervals come from the other folds' plants, so its coverage is a fair test.
    for split, bundle in (folds | everything | run.bundles(Scheme.VARIETIES)).items():
        usable = ([o for o in part if o.entry.name in split.training] for part in (known, strange))
        add_spreads(bundle, fit_spreads(*usable))
    return next(iter(everything.values()))


def derive_bundle(
    parent: Path,
    folder: Path,
    finder: Finder | None = None,
    traits: TraitNetwork | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
) -> Path:
    """Write a bundle that is `parent` but for the networks and training ranges given."""
    folder.mkdir(parents=True, exist_ok=True)
    old = load_bundle(parent, 1)
    networks = {
        "finder": _write_finder(finder, folder) if finder else copy_finder(parent, folder)[0],
        "traits": _write_traits(traits or tunable_traits(parent), folder),
    }
    ranges = old.training_ranges | dict(ranges or {})
    settings = old.settings | {"fine_tuned_from": old.name}
    describe_bundle(
        folder, "edge", networks, asdict(old.thresholds), old.varieties, ranges, settings
    )
    add_spreads(folder, old.spreads)
    return folder


def _export(run: Run, model: Model) -> None:
    folder, entries = run.bundle(model), run.training_entries(model.split)
    folder.mkdir(exist_ok=True)
    design = ABLATIONS[model.ablation] if model.ablation else TraitDesign()
    if run.recipe.finder:
        finder, thresholds = copy_finder(Path(run.recipe.finder), folder)
    else:
        network = finder_network(trained_weights(run.finder(model.split)))
        finder, thresholds = _write_finder(network, folder), asdict(THRESHOLDS)
    traits = _write_traits(trait_network(trained_weights(run.traits(model)), design), folder)
    networks = {"finder": finder, "traits": traits}
    settings = {
        "training_plants": len(entries),
        "effort": run.recipe.effort,
        "seed": run.recipe.seed,
    }
    varieties, ranges = varieties_of(entries), ranges_of(entries)
    describe_bundle(folder, "edge", networks, thresholds, varieties, ranges, settings)


def _write_finder(network: Finder, folder: Path) -> dict[str, Any]:
    axes = {
        name: {1: f"{name}_rows", 2: f"{name}_columns"} for name in ("colour", "hints", "plant")
    }
    axes["centres"] = {2: "rows", 3: "columns"}
    return _onnx(network, _FINDER, _examples()[0], folder, axes)


def _write_traits(network: TraitNetwork, folder: Path) -> dict[str, Any]:
    torch.save(network.state_dict(), folder / TUNABLE_TRAITS)
    axes = {name: {0: "plants"} for name in (*_TRAITS["inputs"], *_TRAITS["outputs"])}
    return _onnx(network, _TRAITS, _examples()[1], folder, axes)


def _onnx(
    network: torch.nn.Module,
    about: dict[str, Any],
    example: Example,
    folder: Path,
    free_axes: dict[str, dict[int, str]],
) -> dict[str, Any]:
    path = folder / about["file"]
    return about | {"sha256": export_checked(network, example, about["outputs"], path, free_axes)}


@cache
def _examples() -> tuple[Example, Example]:
    """Both networks' inputs for a simulated bench, on which ONNX must agree with PyTorch."""
    camera = View(320, 256, distance_m=0.9)
    truth = render(plant_crop(2, 3), 20, camera)
    view = working_view(truth.frame)
    assert view.depth is not None
    distances_m, light = np.full(6, camera.distance_m), np.full(3, 220)
    canopy = canopy_maps(
        view.colour,
        view.depth.depth_m,
        truth.labels,
        camera.intrinsics,
        (0, 0, 1),
        distances_m,
        light,
    )
    inputs = finder_inputs(view.colour, view.depth.depth_m, [(160, 128)])
    scene = {name: torch.from_numpy(part[None]) for name, part in inputs.items()}
    return scene, {
        "maps": torch.from_numpy(canopy.maps),
        "context": torch.from_numpy(canopy.context),
    }
