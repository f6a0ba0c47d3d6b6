"""Finds the packages that add a job of their own, so that the rest need not import them.

A plug-in is a package here with a `commands.py`, whose `app` joins the command line, and maybe a
`routes.py`, whose `ROUTES` join the service.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal


def modules(name: Literal["commands", "routes"]) -> list[ModuleType]:
    found = sorted(Path(__file__).parent.glob(f"*/{name}.py"))
    return [import_module(f"{__package__}.{path.parent.name}.{name}") for path in found]
