"""Fruits and samples as plain records: what the commands print and the REST API answers."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from edge_app.sections.results import Flag, Fruit, Section
from edge_app.sections.vision.colour import to_lab

Record = dict[str, Any]

NUMBERS = (
    "transverse_diameter_mm",
    "longitudinal_diameter_mm",
    "shape_index",
    "stem_scar_width_mm",
    "stem_scar_depth_mm",
    "locule_count",
    "locule_area_mm2",
    "mesocarp_thickness_mm",
)
TISSUES = ("mesocarp", "locule")


def fruit_record(fruit: Fruit, stated: Section | None = None) -> Record:
    """`stated` overrules the kind of section that was found."""
    traits = asdict(fruit.readings[stated or fruit.section])
    return {"number": fruit.number, **asdict(fruit.placement), **corrected(traits, stated, None)}


def corrected(traits: Record, stated: str | None, locule_count: int | None) -> Record:
    """One reading of a fruit, with what a person has said of it."""
    flags = [flag for flag in traits["flags"] if not (stated and flag == Flag.SECTION_UNSURE)]
    if locule_count is None or traits["section"] != Section.TRANSVERSE:
        return traits | {"flags": flags}
    return traits | {"locule_count": locule_count, "flags": [*flags, Flag.COUNT_CORRECTED]}


def sample_record(fruits: Sequence[Record]) -> Record:
    """Joins a sample's cuts. Each trait is the mean over the fruits that give it."""
    cuts = {kind: [one for one in fruits if one["section"] == kind] for kind in Section}
    joined: Record = {"sample": fruits[0]["sample"]}
    joined |= {f"{kind.value}_cuts": len(cuts[kind]) for kind in Section}
    joined |= {name: _mean(fruits, name) for name in NUMBERS}
    # As in the paper, and so that the shape index is the ratio of the two diameters.
    if width_mm := _mean(cuts[Section.LONGITUDINAL], "transverse_diameter_mm"):
        joined["transverse_diameter_mm"] = width_mm
    for tissue in TISSUES:
        mean = _mean(fruits, f"{tissue}_rgb")
        rgb = mean and (round(mean[0]), round(mean[1]), round(mean[2]))
        joined |= {f"{tissue}_rgb": rgb, f"{tissue}_lab": rgb and to_lab(rgb)}
    return joined | {"flags": [flag for flag in Flag if any(flag in f["flags"] for f in fruits)]}


def _mean(fruits: Sequence[Record], name: str) -> Any:
    values = [one[name] for one in fruits if one[name] is not None]
    return np.mean(values, axis=0).round(3).tolist() if values else None
