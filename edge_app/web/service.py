"""The running service: the scheduler and the web server."""

import logging
import shlex
import socket
from contextlib import suppress

from edge_app.publish.service import publishing
from edge_app.station.scheduler import Scheduler
from edge_app.station.station import Station
from edge_app.store import credentials, timelines
from edge_app.store.errors import DiskFullError
from edge_app.web.app import create_app
from edge_app.web.server import make_server

log = logging.getLogger(__name__)


def run_service(station: Station, listener: socket.socket, open_to_all: bool = False) -> None:
    """Serves until SIGINT or SIGTERM, then lets a running capture finish."""
    settings = station.settings
    busy = f"a service is already running on {settings.data_dir}"
    with station.store.lock("service", busy), publishing(station):
        with suppress(DiskFullError), station.store.write() as connection:
            timelines.fork(connection)
        scheduler = Scheduler(station)
        server = make_server(create_app(station, scheduler, open_to_all), settings, listener)
        scheduler.start()
        _introduce(station, open_to_all)
        try:
            server.run()
        finally:
            scheduler.stop()


def _introduce(station: Station, open_to_all: bool) -> None:
    settings = station.settings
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
