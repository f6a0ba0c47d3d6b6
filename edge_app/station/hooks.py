"""Work that follows captures, or recurs. None of it can lose a capture."""

import logging
from collections.abc import Callable

from edge_app.records.capture import Capture
from edge_app.station.growing import climate_log, maintenance
from edge_app.station.growing.planning import review_supply
from edge_app.station.station import Station
from edge_app.station.updates import announce

log = logging.getLogger(__name__)

# After each capture is committed, measured or failed.
AFTER_CAPTURE: list[Callable[[Station, Capture], None]] = [
    maintenance.follow_crops,
    review_supply,
    announce,
]
# When the service starts, and every ten minutes from then on.
RECURRING: list[Callable[[Station], None]] = [
    maintenance.keep_crops_current,
    climate_log.follow_time_zone,
    review_supply,
    announce,
]


def after_capture(station: Station, capture: Capture) -> None:
    for step in AFTER_CAPTURE:
        _attempt(step, station, capture)


def after_request(station: Station) -> None:
    """After somebody has changed something through the API."""
    for step in (review_supply, announce):
        _attempt(step, station)


def recurring(station: Station) -> None:
    for step in RECURRING:
        _attempt(step, station)


def _attempt(step: Callable[..., None], *arguments: object) -> None:
    try:
        step(*arguments)
    except Exception:
        log.exception("%s failed", step.__name__)
