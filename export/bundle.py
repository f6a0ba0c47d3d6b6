"""Describe a folder of exported networks, which makes it a bundle."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from edge_app.camera.wageningen import Entry
from edge_app.records.frame_result import TRAITS
from edge_app.vision.bundle import (
    DESCRIPTION_FILE,
    FORMAT,
    description_checksum,
    finder_source,
    read_description,
)
from edge_app.vision.intervals import Spread

UNITS = dict(zip(TRAITS, ("g", "g", "cm", "cm", "cm²"), strict=True))


def varieties_of(entries: Sequence[Entry]) -> list[str]:
    return sorted({entry.variety for entry in entries if entry.variety})


def ranges_of(entries: Sequence[Entry]) -> dict[str, tuple[float, float]]:
    values = {t: [entry.traits[t] for entry in entries if t in entry.traits] for t in TRAITS}
    return {trait: (min(own), max(own)) for trait, own in values.items() if own}


def copy_finder(bundle: Path, folder: Path) -> tuple[dict[str, Any], dict[str, float]]:
    """Gives the description and thresholds of the finder that `bundle` runs with."""
    description = read_description(source := finder_source(bundle))
    finder = description["networks"]["finder"]
    shutil.copyfile(source / finder["file"], folder / finder["file"])
    return finder, description["thresholds"]


def describe_bundle(
    folder: Path,
    preset: str,
    networks: Mapping[str, Mapping[str, Any]],
    thresholds: Mapping[str, float],
    varieties: Sequence[str],
    training_ranges: Mapping[str, tuple[float, float]],
    settings: Mapping[str, Any],
) -> None:
    """Each of `networks` has its `file` and `sha256`, and its `inputs` and `outputs` in words."""
    traits = {
        trait: {"unit": UNITS[trait], "training_range": training_ranges[trait], "spread": None}
        for trait in TRAITS
    }
    description = {"format": FORMAT, "preset": preset, "networks": networks, "traits": traits}
    _write(
        folder,
        description | {"thresholds": thresholds, "varieties": varieties, "settings": settings},
    )


def add_spreads(folder: Path, spreads: Mapping[str, Spread]) -> None:
    description = read_description(folder)
    for trait, spread in spreads.items():
        description["traits"][trait]["spread"] = asdict(spread)
    _write(folder, description)


def _write(folder: Path, description: dict[str, Any]) -> None:
    sealed = description | {"sha256": description_checksum(description)}
    (folder / DESCRIPTION_FILE).write_text(json.dumps(sealed, indent=2) + "\n")
