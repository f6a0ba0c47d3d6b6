"""HTTPS and plain HTTP on one port, so that a browser that asks for http:// can be sent on."""

import asyncio
import logging
import socket
from collections.abc import Callable
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from edge_app.errors import RosetteError
from edge_app.station.care.tls import Tls, is_loopback

log = logging.getLogger(__name__)

_TLS_HANDSHAKE = b"\x16"
_FIRST_BYTE_S = 30
_RENEWAL_CHECK_S = 60

Protocol = Callable[[], asyncio.BaseProtocol]


class RequireHttps:
    """Plain HTTP is served only to a proxy that says it took HTTPS and, if allowed, on loopback."""

    def __init__(self, app: ASGIApp, plain_on_loopback: bool) -> None:
        self.app, self._plain_on_loopback = app, plain_on_loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        proxied = request.headers.get("x-forwarded-proto", "").lower().startswith("https")
        local = self._plain_on_loopback and is_loopback(scope["server"][0])
        if scope["scheme"] == "https" or proxied or local:
            await self.app({**scope, "scheme": "https"} if proxied else scope, receive, send)
            return
        secure = request.url.replace(scheme="https")
        answer: Response = RedirectResponse(secure, 307)
        if request.method not in ("GET", "HEAD") or "authorization" in request.headers:
            # A program that was sent on would keep sending its token in the clear first.
            detail = f"Rosette speaks HTTPS here; use https://{secure.netloc}"
            answer = JSONResponse({"detail": detail}, 400)
        await answer(scope, receive, send)


async def accept_both(listener: socket.socket, protocol: Protocol, tls: Tls) -> None:
    """Runs until it is cancelled."""
    loop = asyncio.get_running_loop()
    listener.setblocking(False)
    greetings = set()
    while True:
        try:
            connection, _ = await loop.sock_accept(listener)
        except OSError:
            # Out of descriptors, until some silent connection times out.
            await asyncio.sleep(1)
            continue
        greeting = loop.create_task(_greet(connection, protocol, tls))
        greetings.add(greeting)
        greeting.add_done_callback(greetings.discard)


async def keep_renewed(tls: Tls) -> None:
    """Runs until it is cancelled. Addresses come and go, and a clock may have been wrong."""
    while True:
        await asyncio.sleep(_RENEWAL_CHECK_S)
        before = tls.own
        try:
            await asyncio.to_thread(tls.renew)
        except RosetteError as error:
            log.error("cannot renew the certificate: %s", error)
        if tls.own and tls.own != before:
            log.info("the new certificate's SHA-256 fingerprint is %s", tls.own.fingerprint)


async def _greet(connection: socket.socket, protocol: Protocol, tls: Tls) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, readable.set)
    with suppress(asyncio.TimeoutError):
        await asyncio.wait_for(readable.wait(), _FIRST_BYTE_S)
    loop.remove_reader(connection)
    try:
        is_tls = connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE
        await loop.connect_accepted_socket(
            protocol, connection, ssl=tls.context if is_tls else None
        )
    except OSError:
        # It said nothing, or did not trust the certificate.
        connection.close()
