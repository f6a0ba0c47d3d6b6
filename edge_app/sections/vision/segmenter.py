"""Runs a trained SegFormer-MLLA on one fruit at a time."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from edge_app.sections.vision.patch import Patch
from edge_app.sections.vision.scar_cap import with_cap
from edge_app.sections.vision.tissue import Tissue, read_looks
from edge_app.vision.manifest import Manifest
from edge_app.vision.runtime import Network

SHIPPED_MODEL = Path(__file__).parents[2] / "models" / "sections"
MODEL_FORMAT = "rosette-sections-1"
MANIFEST, WEIGHTS = "model.json", "segformer.onnx"


class SectionManifest(Manifest):
    format: Literal["rosette-sections-1"]
    name: str
    side_px: int
    trained_on: list[str] = Field(default_factory=list)


class Segmenter:
    """Raises ModelError when `folder` does not hold a whole model."""

    def __init__(self, folder: Path | None = None, threads: int | None = None) -> None:
        folder = folder or SHIPPED_MODEL
        self.manifest = SectionManifest.read(folder / MANIFEST)
        self.name = self.manifest.name
        self._network = Network(folder / WEIGHTS, self.manifest.sha256, threads)

    def __call__(self, colour: np.ndarray, outline_px: np.ndarray) -> Tissue:
        patch = Patch.around(outline_px, self.manifest.side_px)
        view = patch.cut_out(colour, outline_px).transpose(2, 0, 1).astype(np.float32)
        looks = [self._look(view, turns, mirrored=turns % 2 == 1) for turns in range(4)]
        tissue = read_looks(looks, patch, outline_px)
        if tissue.stem_scar is None:
            return tissue
        scar = with_cap(colour, outline_px, tissue.stem_scar, tissue.stemward)
        return replace(tissue, stem_scar=scar)

    def _look(self, view: np.ndarray, turns: int, mirrored: bool) -> np.ndarray:
        """The maps of the view when it is turned, turned back."""
        step = -1 if mirrored else 1
        turned = np.rot90(view, turns, (1, 2))[..., ::step]
        logits = self._network(colour=np.ascontiguousarray(turned[None]))[0][0]
        return np.rot90(logits[..., ::step], -turns, (1, 2))
