"""The running service: the scheduler and the web server, under systemd or not."""

import asyncio
import ctypes
import gc
import logging
import shlex
import signal
import socket
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn

from edge_app.errors import SettingsError
from edge_app.publish.service import publishing
from edge_app.station import systemd
from edge_app.station.care.tls import Tls, speaks_tls
from edge_app.station.scheduler import Scheduler
from edge_app.station.station import Station
from edge_app.store import credentials
from edge_app.web.app import create_app
from edge_app.web.https import RequireHttps, accept_both, keep_renewed

log = logging.getLogger(__name__)

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


class _Server(uvicorn.Server):
    """With `tls` it accepts connections itself, since uvicorn speaks one scheme on a port."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, tls: Tls | None) -> None:
        super().__init__(config)
        self._listener, self._tls = listener, tls
        self._tasks: list[asyncio.Task[None]] = []

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([] if self._tls else [self._listener])
        if self._tls:
            protocol: Any = self.config.http_protocol_class
            shared = {"config": self.config, "server_state": self.server_state, "app_state": {}}
            accepting = accept_both(self._listener, partial(protocol, **shared), self._tls)
            self._tasks = list(map(asyncio.create_task, (accepting, keep_renewed(self._tls))))
        # Else every long list has the collector walk all that was imported, for tens of ms.
        gc.freeze()
        systemd.notify("READY=1")

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._tasks:
            task.cancel()
        await super().shutdown()


def listen(host: str, port: int) -> socket.socket:
    """Raises SettingsError."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise SettingsError(f"cannot listen on {host} port {port}: {reason}") from error
    # Inherited by each connection. Without it, a small answer can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_service(station: Station, listener: socket.socket, open_to_all: bool = False) -> None:
    """Serves until SIGINT or SIGTERM, then lets a running capture finish."""
    settings = station.settings
    host, port = listener.getsockname()[:2]
    tls = Tls(settings) if speaks_tls(settings, host) else None
    _return_freed_memory()
    busy = f"a service is already running on {settings.data_dir}"
    with station.store.lock("service", busy), publishing(station):
        scheduler = Scheduler(station)
        app = create_app(station, scheduler, open_to_all)
        config = uvicorn.Config(
            RequireHttps(app, plain_on_loopback=not settings.tls_certificate) if tls else app,
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            lifespan="off",
            timeout_graceful_shutdown=5,
        )
        server = _Server(config, listener, tls)
        # Uvicorn raises the signal again when it has stopped, which would cut a capture short.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        scheduler.start()
        _introduce(station, host, port, tls, open_to_all)
        try:
            server.run()
        finally:
            systemd.notify("STOPPING=1")
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            scheduler.stop()


def _introduce(station: Station, host: str, port: int, tls: Tls | None, open_to_all: bool) -> None:
    settings = station.settings
    shown = f"[{host}]" if ":" in host else host
    log.info("serving on %s://%s:%d", "https" if tls else "http", shown, port)
    if tls and tls.own:
        log.info("the certificate's SHA-256 fingerprint is %s", tls.own.fingerprint)
    log.info("the data is in %s", settings.data_dir)
    with station.store.read() as connection:
        has_password = credentials.password_hash(connection) is not None
    command = f"ROSETTE_DATA_DIR={shlex.quote(str(settings.data_dir))} rosette password"
    if has_password:
        log.info("sign in with the station's password; to set another, run: %s", command)
    elif not open_to_all:
        log.warning("nobody can sign in until there is a password; run: %s", command)
    for camera in station.cameras:
        when = settings.schedule_of(camera).in_words()
        log.info("camera %s: %s (%s)", camera, when, settings.timezone)


def _return_freed_memory() -> None:
    """By default glibc keeps a frame's worth of freed memory for each thread that handled one."""
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 512 * 1024)
        mallopt(_M_ARENA_MAX, 2)
