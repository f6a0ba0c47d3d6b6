"""The page that shows the latest overlay."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.templating import Jinja2Templates

from edge_app.store import captures
from edge_app.web.context import ThisStation

router = APIRouter()

_templates = Jinja2Templates(Path(__file__).parent / "templates")


@router.get("/")
def latest(request: Request, station: ThisStation) -> Response:
    with station.store.read() as connection:
        capture = captures.latest(connection, None, captures.HAS_PICTURES, measured=True)
    settings = station.settings
    values = {"name": settings.station_name, "zone": settings.zone, "capture": capture}
    return _templates.TemplateResponse(request, "latest.html", values)
