"""`rosette serve` in a process of its own, on a free loopback port."""

import multiprocessing
import os
import socket
import sys
import time
from pathlib import Path

import httpx2
import time_machine

from edge_app import cli
from edge_app.station import scheduler, station
from edge_app.store import credentials
from edge_app.store.columns import new_id
from edge_app.store.folder import Store
from tests.support.toys import ToyCamera, use_toy_model

PATIENCE_S = 180

# Forking from a process that has done the imports saves over a second a start.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([__name__, "edge_app.web.service", "alembic.command"])


def wait_for(condition, patience_s=PATIENCE_S):
    """The condition's first true value."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def create_token(data_dir):
    with Store(data_dir) as store, store.write() as connection:
        return credentials.create_token(connection, new_id(), False)[1]


class Service:
    """Keeps its data in `folder`/data. `clock` is the time at which its scheduler starts."""

    def __init__(
        self,
        folder,
        camera=None,
        real_model=False,
        clock=None,
        variables=(),
        verify=True,
        command=("serve",),
        token=None,
        **values,
    ):
        self.data_dir, self._log = Path(folder) / "data", Path(folder) / "service.log"
        self._parts = camera or ToyCamera(), real_model, clock, command
        values = {"timezone": "UTC", "min_free_gb": 0, "schedule": "off", "threads": 1, **values}
        values |= {"data_dir": self.data_dir, "port": free_port(), "config": os.devnull}
        self._variables = {f"ROSETTE_{name.upper()}": str(value) for name, value in values.items()}
        self._variables.update(variables)
        scheme = "https" if "tls_certificate" in values else "http"
        self.url = f"{scheme}://127.0.0.1:{values['port']}"
        headers = {"Authorization": f"Bearer {token or create_token(self.data_dir)}"}
        self.client = httpx2.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE_S, verify=verify, trust_env=False
        )

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        """Returns at once; `wait_until_up` waits."""
        self._log.touch()
        arguments = self._variables, self._log, *self._parts
        self.process = _processes.Process(target=_serve, args=arguments)
        self.process.start()

    def wait_until_up(self):
        def answers():
            assert self.process.is_alive(), self.log
            try:
                return self.client.get("/healthz")
            except httpx2.TransportError:
                return None

        wait_for(answers)

    def kill(self):
        self.process.kill()
        self.process.join()

    def __enter__(self):
        self.start()
        try:
            self.wait_until_up()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        self.process.join(PATIENCE_S)
        self.kill()


def _serve(variables, log, camera, real_model, clock, command):
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    for name in list(os.environ):
        if name.startswith(("ROSETTE_", "WATCHDOG_", "NOTIFY_SOCKET")):
            del os.environ[name]
    os.environ.update(variables)
    station.open_cameras = lambda settings: dict.fromkeys(settings.serials, camera)
    if not real_model:
        use_toy_model()
    if clock is not None:
        _start_scheduler_at(clock)
    sys.argv = ["rosette", *command]
    cli.main()


def _start_scheduler_at(clock):
    start = scheduler.Scheduler.start

    def start_at_clock(self):
        # Time stands still until the first run is planned, however slow the machine.
        time_machine.travel(clock, tick=False).start()
        start(self)
        time_machine.travel(clock).start()

    scheduler.Scheduler.start = start_at_clock
