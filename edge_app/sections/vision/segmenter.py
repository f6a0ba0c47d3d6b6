"""Runs a trained SegFormer-MLLA on one fruit at a time."""

from pathlib import Path

import numpy as np

from edge_app.camera.pictures import read_json
from edge_app.errors import InputError, ModelError
from edge_app.sections.vision.patch import Crop
from edge_app.sections.vision.tissue import Tissue, read_maps
from edge_app.vision.runtime import Network

SHIPPED_MODEL = Path(__file__).parents[2] / "models" / "sections"
MODEL_FORMAT = "rosette-sections-1"
MANIFEST, WEIGHTS = "model.json", "segformer.onnx"


class Segmenter:
    """Raises ModelError when `folder` does not hold a whole model."""

    def __init__(self, folder: Path | None = None, threads: int | None = None) -> None:
        folder = folder or SHIPPED_MODEL
        try:
            self.manifest = read_json(folder / MANIFEST)
        except InputError as error:
            raise ModelError(f"cannot open the section model: {error}") from error
        complete = {"name", "side_px", "sha256"} <= self.manifest.keys()
        if self.manifest.get("format") != MODEL_FORMAT or not complete:
            raise ModelError(f"{folder} does not hold a section model")
        self.name = str(self.manifest["name"])
        self._network = Network(folder / WEIGHTS, self.manifest["sha256"], threads)

    def __call__(self, colour: np.ndarray, outline_px: np.ndarray) -> Tissue:
        crop = Crop.around(outline_px, self.manifest["side_px"])
        view = crop.cut_out(colour, outline_px).transpose(2, 0, 1).astype(np.float32)
        # A second look, upside down, evens out the network's doubts.
        logits = (self._logits(view) + self._logits(view[:, ::-1, ::-1])[:, ::-1, ::-1]) / 2
        return read_maps(logits, crop, outline_px)

    def _logits(self, view: np.ndarray) -> np.ndarray:
        return self._network(colour=np.ascontiguousarray(view[None]))[0][0]
