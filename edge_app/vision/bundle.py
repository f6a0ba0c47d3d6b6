"""A model bundle: a folder of ONNX files, and the `bundle.json` that describes them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge_app.errors import ModelError
from edge_app.vision.intervals import Spread
from edge_app.vision.runtime import Network, checksum

SHIPPED = Path(__file__).resolve().parents[1] / "models" / "edge"
DESCRIPTION_FILE = "bundle.json"
FORMAT = 1


@dataclass(frozen=True, eq=False)
class Bundle:
    """`spreads` is empty for a model that was never tried on held-out plants."""

    name: str
    preset: str
    networks: dict[str, Network]
    varieties: tuple[str, ...]
    training_ranges: dict[str, tuple[float, float]]
    spreads: dict[str, Spread]
    settings: dict[str, Any]


def description_checksum(description: dict[str, Any]) -> str:
    """Covers all but itself, and so, through their checksums, the networks too."""
    covered = {key: value for key, value in description.items() if key != "sha256"}
    return checksum(json.dumps(covered, sort_keys=True).encode())


def read_description(folder: Path) -> dict[str, Any]:
    """Raises ModelError when it is missing, damaged or of another format."""
    path = folder / DESCRIPTION_FILE
    try:
        description = dict(json.loads(path.read_bytes()))
    except OSError as error:
        raise ModelError(f"cannot read the model file {path}: {error.strerror}") from error
    except (TypeError, ValueError) as error:
        raise ModelError(f"the model file {path} is damaged: {error}") from error
    if (found := description.get("format")) != FORMAT:
        raise ModelError(f"the model file {path} has format {found}; this version reads {FORMAT}")
    if description.get("sha256") != description_checksum(description):
        raise ModelError(f"the model file {path} is damaged: its checksum does not match")
    return description


def load_bundle(folder: Path | None = None, threads: int | None = None) -> Bundle:
    """The shipped bundle, unless another is named. Raises ModelError."""
    folder = folder or SHIPPED
    description = read_description(folder)
    traits = description["traits"]
    return Bundle(
        name=f"{description['preset']}-{description['sha256'][:8]}",
        preset=description["preset"],
        networks={
            name: Network(folder / network["file"], network["sha256"], threads)
            for name, network in description["networks"].items()
        },
        varieties=tuple(description["varieties"]),
        training_ranges={name: tuple(trait["training_range"]) for name, trait in traits.items()},
        spreads={
            name: Spread(**trait["spread"]) for name, trait in traits.items() if trait["spread"]
        },
        settings=description["settings"],
    )
