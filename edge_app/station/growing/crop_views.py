"""Which crops a picture shows, and which are worth listing."""

from dataclasses import dataclass, replace
from datetime import timedelta

from edge_app.records.capture import Capture
from edge_app.records.crop import Crop, Stay
from edge_app.records.days import EARLIEST
from edge_app.records.places import Move
from edge_app.store import (
    cameras,
    captures,
    crop_entries,
    crops,
    detections,
    notes,
    places,
    plants,
    readings,
    stays,
)
from edge_app.store.database import Connection
from edge_app.tracking.stays import in_view
from edge_app.tracking.visits import Visits, in_time_order
from edge_app.tracking.zones import overlap

# Two zones that were drawn edge to edge by hand share about this much.
_LEAST_OVERLAP = 0.04
_ASKED_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Locator:
    """The moving crops that may come under one camera, and the stays of its own."""

    visits: Visits
    fixed: list[Stay]

    @classmethod
    def under(cls, connection: Connection, camera: str) -> "Locator":
        told = places.list_moves(connection), places.list_rules(connection)
        return cls(Visits(camera, crops.moving(connection), *told), stays.under(connection, camera))

    def stays_in(self, capture: Capture) -> list[Stay]:
        """Returns the crops' stays in a capture. A frame that is no part of a series has none."""
        if capture.standalone:
            return []
        visiting = self.visits.at(capture.captured_at, capture.markers or (), capture.size_px)
        return in_view(visiting, self.fixed, capture.captured_at)


def crops_in(connection: Connection, capture: Capture) -> list[Crop]:
    """Returns the crops that a capture shows, each with the camera and zone that it has there."""
    shown = Locator.under(connection, capture.camera).stays_in(capture)
    known = crops.with_ids(connection, [stay.crop_id for stay in shown])
    return [
        replace(known[s.crop_id], camera=s.camera, zone=s.zone, figures_only=not s.follows_plants)
        for s in shown
    ]


def moving_in_view(connection: Connection) -> dict[str, list[Crop]]:
    """Returns the moving crops in each camera's last picture."""
    names = cameras.names(connection) if crops.moving(connection) else []
    newest = filter(None, (captures.newest_in_series(connection, name) for name in names))
    return {last.camera: [c for c in crops_in(connection, last) if c.moves] for last in newest}


def way_of(connection: Connection, crop: Crop) -> list[Move]:
    """Returns a crop's moves in time order, starting with its own place if it had one."""
    made, home = places.list_moves(connection, crop.id), stays.of_crop(connection, crop.id)
    if not (made and home):
        return in_time_order(made)
    return [Move(crop.id, crop.id, home.camera, home.zone, home.since, True), *in_time_order(made)]


def listed(connection: Connection) -> list[Crop]:
    """Returns the crops to list.

    Automatic ones that zones, moves or exclusions left empty are left out.
    """
    every = crops.every(connection)
    zoned = {crop.camera for crop in every if crop.zone and crop.ended_at is None}
    visited = {name for name, found in moving_in_view(connection).items() if found}
    entered = notes.crops_with_entries(connection)

    def is_left_empty(crop: Crop) -> bool:
        if crop.camera in visited and not crop.harvested_at and not is_in_view(connection, crop):
            return True
        if not readings.newest(connection, crop.id, 1):
            awaits_plants = crop.place_id and not crop.ended_at
            return not awaits_plants
        no_plants = not (crop.harvested_at or plants.has_open(connection, crop.id))
        return crop.camera in zoned and no_plants

    def gave_way(crop: Crop) -> bool:
        """Says whether a crop is empty and unedited while zones or moving crops have plants."""
        if crop.zone or crop.camera not in zoned | visited or readings.first(connection, crop.id):
            return False
        zones = (c for c in every if c.camera == crop.camera and c.zone and not c.harvested_at)
        planted = crop.camera in visited or any(plants.has_open(connection, c.id) for c in zones)
        return planted and not crop_entries.get(connection, crop.id).typed

    return [
        crop
        for crop in every
        if crop.id in entered or not ((crop.automatic and is_left_empty(crop)) or gave_way(crop))
    ]


def is_in_view(connection: Connection, crop: Crop) -> bool:
    """Says whether a crop's plants are in a camera's last picture."""
    last = readings.last_with_plants(connection, crop)
    capture = captures.get(connection, last.capture_id) if last else None
    return capture is not None and captures.newest_in_series(connection, capture.camera) == capture


def doubtful_capture(connection: Connection, crop: Crop) -> Capture | None:
    """Returns a standing crop's recent capture whose plants may not be those of the one before."""
    last = (
        None
        if crop.harvested_at or crop.figures_only
        else readings.last_with_plants(connection, crop)
    )
    capture = captures.get(connection, last.capture_id) if last else None
    if capture is None:
        return None
    since = max(capture.captured_at - _ASKED_FOR, crop.started_at or EARLIEST)
    return detections.last_doubtful(connection, capture.camera, since)


def overlapping(connection: Connection, crop: Crop) -> list[Crop]:
    """Returns the other standing crops whose zones lie partly in this one's."""
    if not crop.zone or crop.ended_at:
        return []
    return [
        other
        for other in crops.of_camera(connection, crop.camera)
        if other.id != crop.id and other.zone and not other.ended_at
        if overlap(crop.zone, other.zone) > _LEAST_OVERLAP
    ]
