"""A run's folder remembers its recipe, so that it can resume, export and be evaluated."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from edge_app.camera.wageningen import Entry
from edge_app.errors import InputError
from edge_app.records.frame import Intrinsics
from edge_app.records.frame_result import TRAITS
from export.data.wageningen import weighed_entries
from export.training.splits import Split

RECIPE_FILE = "recipe.json"
# These only choose among a run's models, so they may change when it resumes.
_FREE = ("hold_out", "ablations", "only")


def read_recipe(run: Path) -> dict[str, Any]:
    try:
        return json.loads((run / RECIPE_FILE).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{run} is not a run of `rosette-train fit`: {error}") from error


class BaseRecipe(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def data(self) -> str: ...


AnyRecipe = TypeVar("AnyRecipe", bound=BaseRecipe)


@dataclass(frozen=True)
class BaseRun(Generic[AnyRecipe]):
    """What the runs of all presets share."""

    folder: Path
    recipe: AnyRecipe

    def start_or_resume(self) -> None:
        """Raises InputError when the run began with another recipe."""
        wanted = json.loads(json.dumps(asdict(self.recipe), default=str))
        if (self.folder / RECIPE_FILE).exists():
            begun = read_recipe(self.folder)
            changed = [key for key in wanted if key not in _FREE and wanted[key] != begun.get(key)]
            if changed:
                raise InputError(
                    f"{self.folder} was begun with another {', '.join(changed)}; "
                    "name a new folder with --run"
                )
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / RECIPE_FILE).write_text(json.dumps(wanted, indent=2) + "\n")

    @property
    def needed_traits(self) -> tuple[str, ...]:
        return TRAITS

    @cached_property
    def _data(self) -> tuple[list[Entry], Intrinsics]:
        return weighed_entries(Path(self.recipe.data), self.needed_traits)

    @property
    def entries(self) -> list[Entry]:
        return self._data[0]

    @property
    def lens(self) -> Intrinsics:
        return self._data[1]

    def training_entries(self, split: Split) -> list[Entry]:
        return [entry for entry in self.entries if entry.name in split.training]
