"""A run's folder remembers its recipe, so that it can resume, export and be evaluated."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from edge_app.errors import InputError

RECIPE_FILE = "recipe.json"


def read_recipe(run: Path) -> dict[str, Any]:
    try:
        return json.loads((run / RECIPE_FILE).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{run} is not a run of `rosette-train fit`: {error}") from error


def start_or_resume(run: Path, recipe: Mapping[str, Any], free: tuple[str, ...] = ()) -> None:
    """Raises InputError when the run began with another recipe, but for the `free` keys."""
    wanted = json.loads(json.dumps(recipe, default=str))
    if (run / RECIPE_FILE).exists():
        begun = read_recipe(run)
        if changed := [key for key in wanted if key not in free and wanted[key] != begun.get(key)]:
            raise InputError(
                f"{run} was begun with another {', '.join(changed)}; name a new folder with --run"
            )
    run.mkdir(parents=True, exist_ok=True)
    (run / RECIPE_FILE).write_text(json.dumps(wanted, indent=2) + "\n")
