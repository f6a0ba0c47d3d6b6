"""A station's parts, put together."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from edge_app.camera.live import Camera
from edge_app.camera.realsense import RealSense
from edge_app.cron import Schedule
from edge_app.settings import Settings
from edge_app.station.measuring import IsolatedMeasurer, Measurer
from edge_app.store.folder import Store

MAIN_CAMERA = "main"

# Longer than the slowest capture that can still succeed.
TURN_WAIT_S = 1200


@dataclass
class Station:
    """`unrecorded` is the cause of the last failure, if the database could not take it."""

    settings: Settings
    store: Store
    cameras: Mapping[str, Camera]
    measure: Measurer
    unrecorded: str | None = None

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.settings.schedule, self.settings.zone)

    def turn(self, wait_s: float = TURN_WAIT_S) -> AbstractContextManager[None]:
        """One frame at a time is taken or measured, across all threads and processes."""
        return self.store.lock("capture", "another capture is running", wait_s)


@contextmanager
def open_station(
    settings: Settings, measure: Measurer | None = None, check_s: float = 0.5
) -> Iterator[Station]:
    """Raises StoreError."""
    with Store(settings.data_dir, check_s) as store:
        measure = measure or IsolatedMeasurer(settings.model, settings.threads)
        yield Station(settings, store, open_cameras(settings), measure)


def open_cameras(settings: Settings) -> dict[str, Camera]:
    if settings.camera == "simulated":
        from edge_app.camera.simulator import SimulatedCamera

        return {MAIN_CAMERA: SimulatedCamera()}
    camera = RealSense(settings.camera_serial, settings.camera_timeout_s, settings.power_line_hz)
    return {MAIN_CAMERA: camera}
