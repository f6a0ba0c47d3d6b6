"""Who may do what: a session for people, a token for programs."""

from enum import Enum
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edge_app.store import credentials
from edge_app.web.context import ThisStation
from edge_app.web.protection import SAFE_METHODS

_bearer = HTTPBearer(auto_error=False, description="From `rosette token create NAME`.")


class Access(Enum):
    NONE = "none"
    READ = "read"
    FULL = "full"


def session_cookie(request: Request) -> str:
    """Browsers share cookies between a host's ports, where another station may be tunnelled."""
    return f"rosette_{request.app.state.station_id[:8]}"


def _access(
    request: Request,
    station: ThisStation,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Access:
    if request.app.state.open_to_all:
        return Access.FULL
    with station.store.read() as connection:
        if bearer is not None:
            token = credentials.find_token(connection, bearer.credentials)
            if token is None:
                return Access.NONE
            return Access.READ if token.read_only else Access.FULL
        secret = request.cookies.get(session_cookie(request))
        signed_in = secret is not None and credentials.session_is_open(connection, secret)
    return Access.FULL if signed_in else Access.NONE


Granted = Annotated[Access, Depends(_access)]


async def require_access(request: Request, access: Granted) -> None:
    """Guards every API route. Anything but a read needs full access."""
    if access is Access.NONE:
        detail = "send a valid token as `Authorization: Bearer TOKEN`, or sign in"
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    if request.method not in SAFE_METHODS:
        await require_full_access(access)


async def require_full_access(access: Granted) -> None:
    if access is not Access.FULL:
        raise HTTPException(403, "this token is read-only")


async def require_sign_in(request: Request, access: Granted) -> None:
    """Guards every page. A stranger is sent to sign in, and then back."""
    if access is not Access.FULL:
        wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
        back = (
            f"?{urlencode({'next': wanted})}" if request.method == "GET" and wanted != "/" else ""
        )
        raise HTTPException(303, "sign in first", {"Location": f"/sign-in{back}"})


class GuardBodies:
    """FastAPI reads a body before it runs a route's guards. A stranger's is not read at all."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        admitted = scope.get("method", "GET") in SAFE_METHODS or not scope["path"].startswith(
            "/api/"
        )

        async def receive_if_admitted() -> Message:
            nonlocal admitted
            if not admitted:
                request = Request(scope)
                sent = request, request.app.state.station, await _bearer(request)
                await require_access(request, await run_in_threadpool(_access, *sent))
                admitted = True
            return await receive()

        await self.app(scope, receive_if_admitted, send)
