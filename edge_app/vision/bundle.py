"""A model bundle: a folder of ONNX files, and the `bundle.json` that describes them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge_app.errors import ModelError
from edge_app.vision.finder.instances import Thresholds
from edge_app.vision.intervals import Spread
from edge_app.vision.presets import PRESETS
from edge_app.vision.runtime import Network, checksum

SHIPPED = Path(__file__).resolve().parents[1] / "models" / "edge"
DESCRIPTION_FILE = "bundle.json"
FORMAT = 2
# The finder of format 1 needed rules that are gone, so such a bundle lends only its weighing.
_WITHOUT_THRESHOLDS = 1


@dataclass(frozen=True, eq=False)
class Bundle:
    """`spreads` is empty for a model that was never tried on held-out plants."""

    name: str
    preset: str
    networks: dict[str, Network]
    thresholds: Thresholds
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
    if (found := description.get("format")) not in (_WITHOUT_THRESHOLDS, FORMAT):
        raise ModelError(
            f"the model file {path} has format {found}; this version reads up to {FORMAT}"
        )
    if description.get("sha256") != description_checksum(description):
        raise ModelError(f"the model file {path} is damaged: its checksum does not match")
    if (preset := description.get("preset")) not in PRESETS:
        raise ModelError(
            f"the model file {path} is of the preset {preset!r}; this version runs "
            f"{' and '.join(PRESETS)}"
        )
    return description


def finder_source(folder: Path) -> Path:
    """The bundle whose finder and thresholds this one runs with."""
    return folder if read_description(folder)["format"] == FORMAT else SHIPPED


def load_bundle(folder: Path | None = None, threads: int | None = None) -> Bundle:
    """The shipped bundle, unless another is named. Raises ModelError."""
    folder = folder or SHIPPED
    description = read_description(folder)
    traits, sha256 = description["traits"], description["sha256"]
    files = {name: (folder, about) for name, about in description["networks"].items()}
    lender = read_description(source := finder_source(folder))
    if source != folder:
        files["finder"] = source, lender["networks"]["finder"]
        sha256 = checksum((sha256 + lender["sha256"]).encode())
    return Bundle(
        name=f"{description['preset']}-{sha256[:8]}",
        preset=description["preset"],
        networks={
            name: Network(home / about["file"], about["sha256"], threads)
            for name, (home, about) in files.items()
        },
        thresholds=Thresholds(**lender["thresholds"]),
        varieties=tuple(description["varieties"]),
        training_ranges={name: tuple(trait["training_range"]) for name, trait in traits.items()},
        spreads={
            name: Spread(**trait["spread"]) for name, trait in traits.items() if trait["spread"]
        },
        settings=description["settings"],
    )
