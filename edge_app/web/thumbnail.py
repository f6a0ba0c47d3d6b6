"""One plant, cut from its capture's picture."""

import threading

import cv2
import numpy as np

from edge_app.records.capture import Capture
from edge_app.records.measurement import OutlinedMeasurement
from edge_app.store.pictures import Pictures
from edge_app.web.rendering import encode_jpeg

_SIDE_PX = 320
_MARGIN = 1.15
# Every portrait spans at least this much bench, so that a row of them shows the plant growing.
_LEAST_SPAN_MM = 280
_BEYOND_THE_FRAME = (216, 223, 211)
_one_at_a_time = threading.Lock()


def render_portrait(
    pictures: Pictures, capture: Capture, measurement: OutlinedMeasurement
) -> bytes:
    centre = measurement.centre_px
    outline = np.array(measurement.outline_px or [centre], np.int32)
    left, top, width, height = cv2.boundingRect(outline)
    span_px = max(_MARGIN * max(width, height), _LEAST_SPAN_MM / (capture.mm_per_px or np.inf))
    zoom = _SIDE_PX / span_px
    shift = _SIDE_PX / 2 - zoom * np.array([left + width / 2, top + height / 2])
    with _one_at_a_time:
        square = cv2.warpAffine(
            pictures.colour(capture),
            np.column_stack([zoom * np.eye(2), shift]),
            (_SIDE_PX, _SIDE_PX),
            flags=cv2.INTER_CUBIC,
            borderValue=_BEYOND_THE_FRAME,
        )
    corners = [np.rint(zoom * outline + shift).astype(np.int32)]
    cv2.polylines(square, corners, True, (20, 32, 26), 3, cv2.LINE_AA)
    cv2.polylines(square, corners, True, (255, 255, 255), 1, cv2.LINE_AA)
    return encode_jpeg(square)
