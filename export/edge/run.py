"""One run of the `edge` preset: its recipe, its splits, and where their files lie."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from edge_app.camera.wageningen import Entry
from edge_app.errors import InputError
from edge_app.records.frame import Frame
from export.data.wageningen import WeighedPlant, frame_of, label_on_trays
from export.training.run_folder import BaseRun, read_recipe
from export.training.splits import Scheme, Split, splits_of


@dataclass(frozen=True)
class Recipe:
    """The settings of an `edge` training run. `effort` scales the length of training.

    With `finder`, the folder of a bundle, its finder is kept and only the traits are trained.
    """

    data: str
    finder: str | None = None
    outlines: str | None = None
    rafts: str | None = None
    sites: tuple[str, ...] = ()
    without_sites: tuple[str, ...] = ()
    hold_out: tuple[str, ...] = (Scheme.FOLDS.value,)
    ablations: tuple[str, ...] = ()
    effort: float = 1.0
    seed: int = 0
    preset: str = "edge"


@dataclass(frozen=True)
class Model:
    """A split's trait network: the preset's own, or one of its ablations."""

    split: Split
    ablation: str | None = None


@dataclass(frozen=True)
class Run(BaseRun[Recipe]):
    @classmethod
    def open(cls, folder: Path) -> "Run":
        recipe = read_recipe(folder)
        if "start_from" in recipe:
            raise InputError(f"{folder} is not a run of this version's `rosette-train fit`")
        return cls(folder, Recipe(**recipe))

    def frame_of(self, entry: Entry) -> Frame:
        return frame_of(entry, self.lens)

    def labelled_plants(self) -> list[WeighedPlant]:
        outlines = Path(self.recipe.outlines) if self.recipe.outlines else None
        return label_on_trays(self.entries, self.lens, outlines)

    @cached_property
    def splits(self) -> list[Split]:
        schemes = dict.fromkeys([Scheme.ALL, *map(Scheme, self.recipe.hold_out)])
        return [split for scheme in schemes for split in splits_of(self.entries, scheme)]

    @property
    def models(self) -> list[Model]:
        folds = [split for split in self.splits if split.scheme is Scheme.FOLDS]
        ablated = [Model(split, name) for name in self.recipe.ablations for split in folds]
        return [*map(Model, self.splits), *ablated]

    def bundles(self, scheme: Scheme, ablation: str | None = None) -> dict[Split, Path]:
        return {
            model.split: self.bundle(model)
            for model in self.models
            if (model.split.scheme, model.ablation) == (scheme, ablation)
        }

    @property
    def base_finder(self) -> Path:
        return self.folder / "finder.pt"

    def finder(self, split: Split) -> Path:
        return self.folder / split.name / "finder.pt"

    def traits(self, model: Model) -> Path:
        return self.folder / model.split.name / (model.ablation or "") / "traits.pt"

    def bundle(self, model: Model) -> Path:
        return self.traits(model).with_name("bundle")
