"""The whole service on a simulated bench, in a folder that is thrown away afterwards."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_app.camera.simulated import View
from edge_app.camera.simulator import SimulatedCamera
from edge_app.cli.output import with_progress
from edge_app.settings import Settings
from edge_app.station import intake
from edge_app.station.measuring import load_measurer
from edge_app.station.station import MAIN_CAMERA, Station
from edge_app.store.captures import Origin
from edge_app.store.columns import utc_now
from edge_app.store.folder import Store
from edge_app.web.service import listen, run_service

_AGE_DAYS = 28


def run_demo(port: int | None) -> None:
    with TemporaryDirectory(prefix="rosette-demo-") as folder:
        # Built without validation so that no variable or file of a real station is read.
        settings = Settings.model_construct(data_dir=Path(folder), station_name="Simulated bench")
        planted_at = utc_now() - timedelta(days=_AGE_DAYS)
        camera = SimulatedCamera(planted_at, view=View(width=640, height=360))
        with listen("127.0.0.1", port or settings.port) as listener, Store(Path(folder)) as store:
            station = Station(settings, store, {MAIN_CAMERA: camera}, load_measurer(None, None)[1])
            days = range(0, _AGE_DAYS + 1, 2)
            for day in with_progress(days, "Growing a crop", len(days)):
                moment = planted_at + timedelta(days=day)
                frame = camera.frame_at(moment)
                intake.take_in(station, MAIN_CAMERA, frame, moment, Origin.SCHEDULE)
            run_service(station, listener, open_to_all=True)
