"""The families of network that a bundle can hold."""

from collections.abc import Callable
from importlib import import_module

from edge_app.records.frame_result import MeasuredPlant

# Each module has an `estimate_traits`, and is loaded only for a bundle of its preset.
PRESETS = {"edge": "edge_app.vision.edge.traits", "paper": "edge_app.vision.paper.traits"}


def trait_estimator(preset: str) -> Callable[..., list[MeasuredPlant]]:
    return import_module(PRESETS[preset]).estimate_traits
