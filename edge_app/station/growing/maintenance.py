"""What follows each capture, and what recurs, for the crops."""

from edge_app.records.capture import Capture, Origin, Status
from edge_app.station import clock
from edge_app.station.capturing import capture_edits, matching
from edge_app.station.care.station_alerts import review_station
from edge_app.station.growing import assignment, harvests, recompute, weighed_heads
from edge_app.station.growing.crop_alerts import review_crops
from edge_app.station.growing.other_models import estimate_weighed_heads
from edge_app.station.growing.recalibration import follow_canopy, recalibrate
from edge_app.station.station import Station
from edge_app.store import forecasts
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection


def follow_crops(station: Station, capture: Capture) -> None:
    if capture.status == Status.MEASURED and capture.model:
        estimate_weighed_heads(station, capture.camera, capture.model)
    with station.store.write() as connection:
        if capture.status == Status.MEASURED:
            _follow_measured(station, connection, capture)
        if clock.is_set():
            now = utc_now() if capture.origin == Origin.IMPORT else capture.captured_at
            review_station(station, connection, now)


def keep_crops_current(station: Station) -> None:
    """Notices a silent camera, and takes up what reprocessing or a large change has left."""
    with station.store.write() as connection:
        capture_edits.set_aside_future_captures(station, connection)
        if recalibrate(connection):
            review_crops(connection)
        if clock.is_set():
            review_station(station, connection, utc_now())
    recompute.catch_up(station.store)
    with station.store.write() as connection:
        if forecasts.unsummarised(connection):
            review_crops(connection)


def _follow_measured(station: Station, connection: Connection, capture: Capture) -> None:
    if not matching.continues_series(connection, capture):
        if weighed_heads.link_around(connection, [capture]):
            recalibrate(connection)
        return
    harvests.follow(connection, capture, station.settings.zone)
    if weighed_heads.link_outdated(connection):
        recalibrate(connection)
    for crop in assignment.crops_in(connection, capture):
        follow_canopy(connection, crop)
    review_crops(connection, capture.camera)
