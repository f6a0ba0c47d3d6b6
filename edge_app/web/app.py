"""Puts the web application together."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, BackgroundTasks, Depends, FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from edge_app.camera.live import CameraError
from edge_app.errors import InputError, RosetteError
from edge_app.station import hooks
from edge_app.station.care.health import VERSION
from edge_app.station.scheduler import Scheduler
from edge_app.station.station import Station
from edge_app.store.errors import BusyError
from edge_app.store.identity import station_id
from edge_app.store.pictures import MissingPictureError
from edge_app.web import metrics, pages, routers, sign_in
from edge_app.web.access import GuardBodies, require_access, require_sign_in
from edge_app.web.api.schemas import Problem
from edge_app.web.context import SchedulerAlive, ThisStation
from edge_app.web.problems import explain_error
from edge_app.web.protection import MAX_BODY_BYTES, SAFE_METHODS, BrowserProtection
from edge_app.web.templating import add_templates, error_page, wants_page
from edge_app.web.throttle import Throttle

_STATUS_OF: dict[type[RosetteError], int] = {
    InputError: 422,
    BusyError: 409,
    CameraError: 409,
    MissingPictureError: 410,
}

_REFUSALS: dict[int | str, Any] = {
    401: {"model": Problem, "description": "No valid token."},
    422: {"model": Problem, "description": "A parameter or the body cannot be used."},
}

_open = APIRouter(tags=["station"])


@_open.get("/healthz")
def liveness(station: ThisStation, scheduler_alive: SchedulerAlive) -> Response:
    """Open to all: 200 while the scheduler runs and the database answers, else 503."""
    try:
        with station.store.read() as connection:
            station_id(connection)
    except RosetteError:
        return JSONResponse({"status": "database failed"}, 503)
    if station.store.database.damage:
        return JSONResponse({"status": "database damaged"}, 503)
    if not scheduler_alive:
        return JSONResponse({"status": "scheduler stopped"}, 503)
    return JSONResponse({"status": "ok"})


def create_app(
    station: Station, scheduler: Scheduler | None = None, open_to_all: bool = False
) -> FastAPI:
    """`open_to_all` is for the demo: no sign-in, and no host name but this machine's own."""
    app = FastAPIOffline(
        title="Rosette",
        version=VERSION,
        summary="Lettuce traits, measured from above.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.station, app.state.scheduler = station, scheduler
    app.state.open_to_all, app.state.throttle = open_to_all, Throttle()
    with station.store.read() as connection:
        app.state.station_id = station_id(connection)

    app.include_router(_open)
    app.include_router(sign_in.router)
    app.include_router(metrics.router, dependencies=[Depends(require_access)], responses=_REFUSALS)
    app.state.plugins = plugins = routers.enabled_plugins(station.settings)
    for router in (*routers.API_ROUTERS, *(plugin.api for plugin in plugins)):
        steps = [Depends(require_access), Depends(_follow_writes)]
        app.include_router(router, prefix="/api/v1", dependencies=steps, responses=_REFUSALS)
    for router in (*pages.routers, *(plugin.pages for plugin in plugins)):
        app.include_router(router, dependencies=[Depends(require_sign_in)], include_in_schema=False)
    for plugin in plugins:
        add_templates(plugin.name, plugin.folder / "templates")
        app.mount(f"/static/{plugin.name}", StaticFiles(directory=plugin.folder / "static"))
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"), "static")

    app.add_exception_handler(HTTPException, _refusal)
    app.add_exception_handler(RosetteError, _plain_error)
    app.add_exception_handler(RequestValidationError, _invalid_request)
    app.add_middleware(GuardBodies)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(BrowserProtection)
    if open_to_all:
        # Else a page elsewhere could read the demo by pointing its own name at 127.0.0.1.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1"])
    return app


async def _follow_writes(request: Request, station: ThisStation, later: BackgroundTasks) -> None:
    if request.method not in SAFE_METHODS:
        later.add_task(hooks.after_request, station)


async def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code >= 400 and wants_page(request):
        return error_page(request, error.status_code, error.detail)
    return await http_exception_handler(request, error)


async def _plain_error(request: Request, error: Exception) -> Response:
    status = next((code for kind, code in _STATUS_OF.items() if isinstance(error, kind)), 503)
    if wants_page(request):
        return error_page(request, status, _printable(str(error)))
    headers = {"Retry-After": "10"} if isinstance(error, BusyError) else None
    return JSONResponse({"detail": _printable(str(error))}, status, headers)


async def _invalid_request(request: Request, error: Exception) -> Response:
    """FastAPI's own answer repeats the input, and fails on input that JSON cannot hold."""
    assert isinstance(error, RequestValidationError)
    if wants_page(request):
        first = error.errors()[0]
        words = f"the address has a wrong value for {first['loc'][-1]}: {explain_error(first)}"
        return error_page(request, 422, _printable(words))
    problems = [
        {
            "loc": [_printable(part) if isinstance(part, str) else part for part in problem["loc"]],
            "msg": _printable(problem["msg"]),
            "hint": _printable(explain_error(problem)),
            "type": problem["type"],
        }
        for problem in error.errors()
    ]
    return JSONResponse({"detail": problems}, 422)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
