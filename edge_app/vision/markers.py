"""Printed markers on rafts: AprilTags of the family 36h11, which leaves seldom imitate."""

import cv2
import numpy as np

from edge_app.records.capture import Marker

_FAMILY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
LAST_MARKER = len(_FAMILY.bytesList) - 1
CELLS = 8


def find_markers(colour: np.ndarray) -> list[Marker]:
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    squares, numbers, _ = cv2.aruco.ArucoDetector(_FAMILY).detectMarkers(grey)
    places = [np.reshape(square, (4, 2)).mean(axis=0) / grey.shape[::-1] for square in squares]
    return [
        (int(number), round(float(x), 4), round(float(y), 4))
        for number, (x, y) in zip(np.ravel(numbers) if squares else (), places, strict=True)
    ]


def marker_cells(number: int) -> np.ndarray:
    """True where it is black. It needs a white margin of one cell."""
    return cv2.aruco.generateImageMarker(_FAMILY, number, CELLS) == 0
