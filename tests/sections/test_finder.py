import csv

import cv2
import numpy as np
import pytest

from edge_app.camera.pictures import read_colour
from edge_app.errors import InputError
from edge_app.sections.vision import geometry
from edge_app.sections.vision.finder import MAX_FRUITS, find_fruits
from tests.support.trays import BLACK, WHITE

COLOURS = {
    "red": (170, 40, 35),
    "yellow": (215, 180, 50),
    "green": (110, 150, 60),
    "brown": (75, 45, 30),
    "purple": (80, 35, 85),
    "ivory": (215, 200, 150),
}


def discs(places, tray=WHITE, colours=None, radius=50, size=(480, 800)):
    picture = np.full((*size, 3), tray, np.uint8)
    for index, place in enumerate(places):
        ink = colours[index] if colours else COLOURS["red"]
        cv2.circle(picture, place, radius, ink, cv2.FILLED, cv2.LINE_AA)
    return picture


def centres(picture):
    return np.array([geometry.centroid(outline) for outline in find_fruits(picture)])


@pytest.mark.parametrize("tray", [WHITE, BLACK])
def test_every_colour_is_found_in_reading_order_though_the_rows_climb(tray):
    places = [(120, 160), (380, 130), (640, 100), (150, 380), (400, 350), (660, 320)]
    outlines = find_fruits(discs(places, tray, list(COLOURS.values())))
    assert np.array(list(map(geometry.centroid, outlines))) == pytest.approx(
        np.array(places), abs=1
    )
    assert list(map(geometry.radius, outlines)) == pytest.approx([50.5] * 6, abs=0.7)


@pytest.mark.parametrize("side", [2, 4])
def test_fruits_packed_in_a_square_are_parted(side):
    places = [(200 + 99 * x, 90 + 99 * y) for y in range(side) for x in range(side)]
    assert centres(discs(places)) == pytest.approx(np.array(places), abs=2)


def test_a_long_fruit_keeps_its_tip_where_it_touches_a_round_one():
    picture = discs([(500, 240)], radius=100)
    cv2.ellipse(picture, (301, 240), (100, 45), 0, 0, 360, COLOURS["red"], cv2.FILLED)
    widths = [np.ptp(outline[:, 0]) for outline in find_fruits(picture)]
    assert widths == pytest.approx([200, 200], abs=5)


def test_shadows_labels_seeds_and_the_table_are_no_fruits():
    picture = discs([(420, 250)], colours=[(120, 120, 124)], radius=70)
    cv2.circle(picture, (400, 240), 70, COLOURS["red"], cv2.FILLED)
    cv2.rectangle(picture, (80, 380), (220, 440), (240, 220, 60), cv2.FILLED)
    cv2.circle(picture, (600, 300), 8, COLOURS["yellow"], cv2.FILLED)
    picture[:50] = (150, 110, 70)
    (outline,) = find_fruits(picture)
    assert geometry.centroid(outline) == pytest.approx((400, 240), abs=1)
    assert geometry.radius(outline) == pytest.approx(70.5, abs=1)


def test_the_black_gap_in_a_holder_is_not_fruit():
    picture = discs([(400, 240)], colours=[(42, 16, 18)], radius=120)
    cv2.ellipse(picture, (400, 246), (130, 114), 0, 0, 360, COLOURS["red"], cv2.FILLED)
    (outline,) = find_fruits(picture)
    assert np.ptp(outline[:, 1]) == pytest.approx(229, abs=2)


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_an_empty_tray_has_no_fruits(shade):
    assert find_fruits(np.full((100, 100, 3), shade, np.uint8)) == []


def test_too_many_fruits_are_refused():
    places = [(x, y) for x in range(20, 790, 36) for y in range(20, 470, 36)]
    with pytest.raises(InputError, match=f"over {MAX_FRUITS} fruits"):
        find_fruits(discs(places, radius=11))


def test_every_fruit_in_the_real_frames_is_found(tomato):
    with (tomato / "frames.csv").open() as file:
        expected = {row["file"]: int(row["fruits"]) for row in csv.DictReader(file)}
    found = {name: len(find_fruits(read_colour(tomato / "frames" / name))) for name in expected}
    assert found == expected
    assert sum(found.values()) == 53
