"""The running service: the scheduler and the web server, under systemd or not."""

import ctypes
import gc
import logging
import signal
import socket
import ssl
from contextlib import suppress

import uvicorn

from edge_app.publish.service import publishing
from edge_app.settings import Settings, SettingsError
from edge_app.station import systemd
from edge_app.station.scheduler import Scheduler
from edge_app.station.station import Station
from edge_app.web.app import create_app

log = logging.getLogger(__name__)

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # Else every long list has the collector walk all that was imported, for tens of ms.
        gc.freeze()
        systemd.notify("READY=1")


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
    _check_tls(settings)
    _return_freed_memory()
    busy = f"a service is already running on {settings.data_dir}"
    with station.store.lock("service", busy), publishing(station):
        scheduler = Scheduler(station)
        config = uvicorn.Config(
            create_app(station, scheduler, open_to_all),
            ssl_certfile=settings.tls_certificate,
            ssl_keyfile=settings.tls_key,
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            lifespan="off",
            timeout_graceful_shutdown=5,
        )
        server = _Server(config)
        # Uvicorn raises the signal again when it has stopped, which would cut a capture short.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        scheduler.start()
        host, port = listener.getsockname()[:2]
        scheme = "https" if settings.tls_certificate else "http"
        log.info("serving on %s://%s:%d", scheme, f"[{host}]" if ":" in host else host, port)
        for camera in station.cameras:
            when = settings.schedule_of(camera).in_words()
            log.info("camera %s: %s (%s)", camera, when, settings.timezone)
        try:
            server.run([listener])
        finally:
            systemd.notify("STOPPING=1")
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            scheduler.stop()


def _check_tls(settings: Settings) -> None:
    if settings.tls_certificate is None:
        return
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        is_content = isinstance(error, ssl.SSLError)
        reason = "they are not a matching, unencrypted PEM pair" if is_content else error.strerror
        raise SettingsError(f"cannot use tls_certificate and tls_key: {reason}") from error


def _return_freed_memory() -> None:
    """By default glibc keeps a frame's worth of freed memory for each thread that handled one."""
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 512 * 1024)
        mallopt(_M_ARENA_MAX, 2)
