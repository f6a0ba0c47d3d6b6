"""Where plants should stand in a capture, which helps the finder to part a closed canopy."""

import math
from datetime import timedelta

from edge_app.records.capture import Capture
from edge_app.station.scene import RememberedScene
from edge_app.store import detections, plant_marks, plants
from edge_app.store.database import Connection
from edge_app.tracking.identity import FORGOTTEN_AFTER, REMEMBERED_SIGHTINGS, expected_centres_px

Centres = tuple[tuple[float, float], ...]

# A known place this near to one that the grower pointed out, as a share of the width, is that one.
_SAME_PLACE = 0.03


def expected(connection: Connection, capture: Capture, known: RememberedScene) -> Centres:
    """Goes by the pictures before this one in time, so a late frame gets its own past."""
    if not known.same_plants:
        return ()
    until = capture.captured_at - timedelta.resolution
    before = detections.pictures(connection, capture.camera, REMEMBERED_SIGHTINGS, until=until)
    return expected_centres_px([each for each in before if until - each.at < FORGOTTEN_AFTER])


def added_plants(connection: Connection, capture: Capture) -> dict[str, tuple[float, float]]:
    """Returns the places that the grower pointed out in this capture or before it, by mark."""
    if capture.standalone:
        return {}
    at, (width, height) = capture.captured_at, capture.size_px
    earlier = {
        plant.added_by or "": (plant.x_share * width, plant.y_share * height)
        for plant in plants.added_under(connection, capture.camera, at - FORGOTTEN_AFTER)
        if plant.first_seen_at < at < (plant.closed_at or at + FORGOTTEN_AFTER)
    }
    own = plant_marks.additions_to(connection, capture.id)
    return earlier | {mark.id: (float(mark.x_px), float(mark.y_px)) for mark in own}


def with_added(
    connection: Connection, capture: Capture, centres_px: Centres, added: Centres
) -> Centres:
    """Returns the known places, with those that the grower pointed out."""
    if not added:
        return centres_px
    if not centres_px:
        # The finder heeds known places only if it sees a plant in most of them.
        own = detections.pictures(connection, capture.camera, 1, until=capture.captured_at)
        centres_px = tuple((each.x_px, each.y_px) for picture in own for each in picture.detections)
    apart = _SAME_PLACE * capture.size_px[0]
    others = (c for c in centres_px if all(math.dist(c, place) > apart for place in added))
    return (*others, *added)
