import cv2
import numpy as np
import pytest

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import plant_crop
from edge_app.vision.markers import find_markers, marker_cells


@pytest.mark.parametrize("side_px", [50, 150])
def test_a_turned_and_blurred_marker_is_read_among_plants(side_px):
    colour = render(plant_crop(), 20, View(960, 540)).frame.colour.copy()
    assert find_markers(colour) == []
    paper = np.where(np.pad(marker_cells(17), 1), 40, 210).astype(np.uint8)
    paper = cv2.resize(paper, (side_px, side_px), interpolation=cv2.INTER_NEAREST)
    laying = cv2.getRotationMatrix2D((side_px / 2, side_px / 2), 25, 1)
    laying[:, 2] += np.array([240, 270]) - side_px / 2
    cv2.warpAffine(
        np.dstack([paper] * 3), laying, (960, 540), colour, borderMode=cv2.BORDER_TRANSPARENT
    )
    ((number, x, y),) = find_markers(cv2.GaussianBlur(colour, (0, 0), 0.8))
    assert (number, x, y) == pytest.approx((17, 0.25, 0.5), abs=0.01)
