"""A bench of growing rosettes, rendered as a depth camera would see it, with its true sizes."""

from edge_app.camera.simulated.bench import Rendering, View, render
from edge_app.camera.simulated.rosette import Seedling, plant_crop

__all__ = ["Rendering", "Seedling", "View", "plant_crop", "render"]
