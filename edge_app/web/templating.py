"""Renders a page into the dashboard's frame."""

from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.templating import Jinja2Templates
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from edge_app.store.columns import utc_now
from edge_app.web import wording

_environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(number=wording.number, percent=wording.percent, counted=wording.counted)
_environment.globals.update(words=wording)
_templates = Jinja2Templates(env=_environment)


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    """Every template also has `settings`, `words`, and `local`, a `wording.LocalTime`."""
    shared = {"settings": request.app.state.station.settings, "local": local_time(request)}
    return _templates.TemplateResponse(request, template, shared | values, status)


def local_time(request: Request) -> wording.LocalTime:
    return wording.LocalTime(request.app.state.station.settings.zone, utc_now())


def wants_page(request: Request) -> bool:
    is_api = request.url.path.startswith("/api/")
    return not is_api and "text/html" in request.headers.get("accept", "")


def error_page(request: Request, status: int, detail: str) -> Response:
    if detail == HTTPStatus.NOT_FOUND.phrase:
        detail = "there is no page at this address"
    return render(request, "error.html", status, detail=detail, missing=status == 404)
