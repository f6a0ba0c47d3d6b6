"""SegFormer-MLLA as a recipe shapes it: with finer maps, and a head for the teacher's features."""

from torch import Tensor
from torch.nn import functional

from export.sections import teacher
from export.sections.network import SegFormerMLLA
from export.sections.recipe import Recipe


class Student(SegFormerMLLA):
    def __init__(self, recipe: Recipe) -> None:
        self.upscale, self.channels = recipe.upscale, len(recipe.maps) * recipe.upscale**2
        features = teacher.CHANNELS if recipe.teacher_weight else 0
        super().__init__(recipe.variant, self.channels + features, recipe.side_px)

    def forward(self, colour: Tensor) -> Tensor:
        return self.maps_and_features(colour)[0]

    def maps_and_features(self, colour: Tensor) -> tuple[Tensor, Tensor]:
        outputs = super().forward(colour)
        # A scar's cap and a septum are thinner than a cell of the paper's maps.
        maps = functional.pixel_shuffle(outputs[:, : self.channels], self.upscale)
        return maps, outputs[:, self.channels :]
