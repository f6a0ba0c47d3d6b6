"""Which plant is which between stored measurements, where no remembered state can help."""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from edge_app.records.capture import Capture
from edge_app.records.frame_result import Mask, MeasuredPlant
from edge_app.records.measurement import OutlinedMeasurement
from edge_app.records.plant import TrackState
from edge_app.tracking.identity import Matching, match_plants

Rows = Sequence[OutlinedMeasurement]


def states_in(capture: Capture, rows: Rows) -> list[TrackState]:
    """What would be remembered of each plant if this were its first picture."""
    return list(_match({}, capture, rows).memories)


def pair_captures(
    earlier: Capture, before: Rows, later: Capture, after: Rows
) -> list[tuple[int, int]]:
    """The plants that both show, as an index into `before` and one into `after`."""
    known = {str(index): state for index, state in enumerate(states_in(earlier, before))}
    ids = _match(known, later, after).ids
    return [(int(name), index) for index, name in enumerate(ids) if name is not None]


def pair_remeasured(new: Rows, old: Rows) -> Iterator[tuple[int, OutlinedMeasurement]]:
    """Two measurements of one frame are one plant if each is the other's nearest, and close."""
    if not new or not old:
        return
    places = [np.array([complex(*row.centre_px) for row in rows]) for rows in (new, old)]
    apart_px = np.abs(places[0][:, np.newaxis] - places[1])
    for index, nearest in enumerate(apart_px.argmin(axis=1)):
        radius_px = np.sqrt(max(new[index].area_px, old[nearest].area_px) / np.pi)
        if apart_px[:, nearest].argmin() == index and apart_px[index, nearest] <= radius_px:
            yield index, old[nearest]


def _match(known: Mapping[str, TrackState], capture: Capture, rows: Rows) -> Matching:
    found = [_from_outline(row) for row in rows]
    return match_plants(known, found, capture.captured_at, capture.size_px)


def _from_outline(row: OutlinedMeasurement) -> MeasuredPlant:
    centre_px = row.centre_px
    corners = np.array(row.outline_px or [centre_px], np.int32)
    left, top, width, height = cv2.boundingRect(corners)
    pixels = cv2.fillPoly(
        np.zeros((height, width), np.uint8), [corners], (1,), offset=(-left, -top)
    )
    return MeasuredPlant(centre_px, Mask(left, top, pixels > 0), ())
