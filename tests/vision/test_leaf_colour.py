import cv2
import numpy as np
import pytest

from edge_app.records.frame_result import Mask
from edge_app.vision.leaf_colour import leaf_colours

GREEN, YELLOW, RED = (70, 130, 40), (210, 175, 60), (95, 30, 45)
WHOLE = Mask(0, 0, np.ones((42, 42), bool))


def leaf_colour(picture, mask):
    return leaf_colours(picture, [mask])[0]


def painted(*colours):
    """In stripes of one width, inside a blue rim."""
    stripes = np.repeat(np.array([colours], np.uint8), 40 // len(colours), axis=1)
    return cv2.copyMakeBorder(
        np.repeat(stripes, 40, axis=0), *[1] * 4, cv2.BORDER_CONSTANT, value=(0, 0, 255)
    )


@pytest.mark.parametrize("colour", [GREEN, YELLOW, RED])
def test_cielab_is_opencvs(colour):
    found = leaf_colour(painted(colour), WHOLE)
    expected = cv2.cvtColor(np.float32([[colour]]) / 255, cv2.COLOR_RGB2Lab)[0, 0]
    assert [found[f"lab_{axis}"] for axis in "lab"] == pytest.approx(expected, abs=0.4)


def test_shares_leave_out_shade_and_glare():
    found = leaf_colour(
        painted(GREEN, GREEN, YELLOW, RED, *[(0, 20, 0), (250, 255, 240)] * 2), WHOLE
    )
    assert [found[f"{hue}_share"] for hue in ("green", "yellow", "red")] == [0.5, 0.25, 0.25]


def test_what_has_no_colour_gives_none():
    assert leaf_colour(painted((0, 0, 0)), WHOLE) == {}
    assert list(leaf_colour(painted((120, 120, 120)), WHOLE)) == ["lab_l", "lab_a", "lab_b"]


def test_each_plant_of_a_frame_gets_its_own_colour():
    picture = painted(GREEN, (0, 0, 0), RED, YELLOW)
    masks = [Mask(1 + 10 * stripe, 1, np.ones((40, 10), bool)) for stripe in range(4)]

    green, black, red, yellow = leaf_colours(picture, masks)

    assert (green["green_share"], black, red["red_share"], yellow["yellow_share"]) == (1, {}, 1, 1)


def test_hundreds_of_plants_keep_their_order():
    picture = painted(GREEN, (0, 0, 0), RED, YELLOW)
    masks = [Mask(1 + 10 * stripe, 1, np.ones((40, 10), bool)) for stripe in (0, 2, 3)]

    assert leaf_colours(picture, masks * 101) == leaf_colours(picture, masks) * 101
    assert leaf_colours(picture, []) == []
