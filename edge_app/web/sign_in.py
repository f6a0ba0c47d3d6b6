"""Signing in with the station's password, and out again."""

import math
import re
import threading
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.templating import Jinja2Templates

from edge_app.station.station import Station
from edge_app.store import credentials
from edge_app.web.access import Access, Granted, session_cookie
from edge_app.web.context import ThisStation

router = APIRouter(include_in_schema=False)

_templates = Jinja2Templates(Path(__file__).parent / "templates")
# Each check takes 19 MB, and guesses that arrive together must be counted one by one.
_one_check_at_a_time = threading.Lock()
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")

Next = Annotated[str, Query(alias="next")]


@router.get("/sign-in")
def show_form(request: Request, station: ThisStation, access: Granted, to: Next = "/") -> Response:
    return _back_to(to) if access is Access.FULL else _form(request, station)


@router.post("/sign-in")
def sign_in(
    request: Request, station: ThisStation, password: Annotated[str, Form()] = "", to: Next = "/"
) -> Response:
    address = request.client.host if request.client else ""
    throttle = request.app.state.throttle
    with _one_check_at_a_time:
        if wait_s := throttle.wait_s(address):
            problem = f"Too many tries. Wait {math.ceil(wait_s / 60)} min, then try again."
            response = _form(request, station, problem, 429)
            response.headers["Retry-After"] = str(wait_s)
            return response
        with station.store.read() as connection:
            stored = credentials.password_hash(connection)
        if stored is None or not credentials.password_matches(stored, password):
            throttle.count_failure(address)
            return _form(request, station, "That is not this station's password.", 401)
        throttle.forgive(address)
    with station.store.write() as connection:
        secret = credentials.open_session(connection)
    response = _back_to(to)
    response.set_cookie(
        session_cookie(request),
        secret,
        max_age=int(credentials.SESSION_LIFE.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request, station: ThisStation) -> Response:
    if secret := request.cookies.get(session_cookie(request)):
        with station.store.write() as connection:
            credentials.close_session(connection, secret)
    response = _back_to("/sign-in")
    response.delete_cookie(session_cookie(request))
    return response


def _form(request: Request, station: Station, problem: str = "", status: int = 200) -> Response:
    with station.store.read() as connection:
        has_password = credentials.password_hash(connection) is not None
    values = {"name": station.settings.station_name, "has_password": has_password}
    return _templates.TemplateResponse(
        request, "sign_in.html", values | {"problem": problem}, status
    )


def _back_to(path: str) -> Response:
    """Never to another site."""
    return RedirectResponse(path if _OWN_PATH.fullmatch(path) else "/", 303)
