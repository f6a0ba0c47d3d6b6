"""Trained networks, from checkpoints and from a bundle."""

from pathlib import Path

import torch
from torch import Tensor

from edge_app.errors import ModelError
from export.networks.traits import TraitDesign, TraitNetwork

# ONNX holds the folded network, so a bundle keeps the unfolded one beside it for fine-tuning.
TUNABLE_FILE = "traits.pt"


def trait_network(weights: dict[str, Tensor], design: TraitDesign) -> TraitNetwork:
    network = TraitNetwork(len(weights["variety.trends"]), design)
    network.load_state_dict(weights)
    return network


def tunable_traits(bundle: Path) -> TraitNetwork:
    if not (bundle / TUNABLE_FILE).is_file():
        raise ModelError(f"{bundle} has no {TUNABLE_FILE}, so it cannot be fine-tuned")
    return trait_network(torch.load(bundle / TUNABLE_FILE), TraitDesign())
