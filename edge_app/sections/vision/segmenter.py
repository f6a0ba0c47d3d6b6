"""Runs a trained SegFormer-MLLA on one fruit at a time."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from edge_app.sections.vision.patch import Patch
from edge_app.sections.vision.tissue import Tissue, read_maps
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
        # A second look, upside down, averages out some of the network's errors.
        logits = (self._logits(view) + self._logits(view[:, ::-1, ::-1])[:, ::-1, ::-1]) / 2
        return read_maps(logits, patch, outline_px)

    def _logits(self, view: np.ndarray) -> np.ndarray:
        return self._network(colour=np.ascontiguousarray(view[None]))[0][0]
