"""Parting plants, given what a perfect network would say."""

import cv2
import numpy as np
import pytest

from edge_app.records.frame import Frame
from edge_app.vision.finder.inputs import finder_inputs
from edge_app.vision.finder.instances import separate_plants
from edge_app.vision.finder.known_centres import deep_in_leaves, with_known_centres
from edge_app.vision.finder.looks import look
from edge_app.vision.geometry.silhouette import silhouettes
from edge_app.vision.geometry.working_view import LONG_SIDE_PX, working_view
from export.edge.finder_targets import centre_targets
from export.edge.fit_finder import THRESHOLDS

PLACES = ((50, 60), (100, 60), (150, 66))


def touching_discs():
    labels = np.zeros((128, 224), np.int32)
    for number, place in enumerate(PLACES, 1):
        cv2.circle(labels, place, 28, number, -1)
    logits = np.where(labels > 0, 5, -5).astype(np.float32)
    return labels, logits, centre_targets(labels)[:4].astype(np.float32)


def test_touching_plants_are_parted():
    labels, logits, centre_maps = touching_discs()

    found = separate_plants(logits, centre_maps, THRESHOLDS).labels

    assert found.max() == 3
    for number, (x, y) in enumerate(PLACES, 1):
        own, true = found == found[y, x], labels == number
        assert (own & true).sum() / (own | true).sum() > 0.95


def test_a_second_peak_within_a_plant_does_not_split_it():
    _, logits, centre_maps = touching_discs()
    centre_maps[0, 18, 13] = 0.8
    assert len(separate_plants(logits, centre_maps, THRESHOLDS).windows) == 3


def test_leaves_without_a_centre_join_no_plant_and_lower_the_confidence():
    labels, logits, centre_maps = touching_discs()
    whole = separate_plants(logits, centre_maps, THRESHOLDS)
    centre_maps[0, :, 19:31] = 0

    masks = separate_plants(logits, centre_maps, THRESHOLDS)

    assert len(masks.windows) == 2
    assert np.mean(masks.labels[labels == 2] > 0) < 0.1
    assert masks.confidence == pytest.approx(2 / 3 * whole.confidence, abs=0.05)


def test_known_places_are_marked_for_the_network_unless_outside_the_picture():
    hints = finder_inputs(np.zeros((100, 200, 3), np.uint8), None, [(50, 61), (-5, 900)])["hints"]
    assert np.argwhere(hints[..., 2] == hints[..., 2].max()).tolist() == [[15, 12]]


def test_masks_are_enlarged_to_the_frame_without_overlapping():
    labels, logits, centre_maps = touching_discs()

    shapes = silhouettes(separate_plants(logits, centre_maps, THRESHOLDS), 3 * 224, 3 * 128)

    owners = np.zeros((3 * 128, 3 * 224), int)
    for shape in shapes:
        owners[shape.mask.window] += shape.mask.pixels
    assert owners.max() == 1
    assert abs(owners.sum() / (9 * np.count_nonzero(labels)) - 1) < 0.02
    assert not any(shape.cut_by_frame for shape in shapes)


def closed_canopy():
    labels = 1 + np.arange(192)[:, None] // 64 * 3 + np.arange(192) // 64
    return np.full((192, 192), 5, np.float32), centre_targets(labels)[:4].astype(np.float32)


def test_a_faint_centre_counts_in_a_closed_canopy_and_not_in_the_open():
    logits, centre_maps = closed_canopy()
    centre_maps[0, 16:32, 16:32] *= 0.2
    assert len(separate_plants(logits, centre_maps, THRESHOLDS).windows) == 9

    _, logits, centre_maps = touching_discs()
    centre_maps[0, :, :19] *= 0.2
    assert len(separate_plants(logits, centre_maps, THRESHOLDS).windows) == 2


def test_a_sliver_at_the_edge_counts_only_where_a_plant_is_known():
    logits, centre_maps = closed_canopy()
    logits[:64, 18:64] = -5
    others = [(x, y) for x in (32, 96, 160) for y in (96, 160)]

    counts = [
        len(separate_plants(logits, centre_maps, THRESHOLDS, known).windows)
        for known in (others, [*others, (17, 32)])
    ]

    assert counts == [8, 9]


GRID = [(x, y) for y in (32, 96, 160) for x in (32, 96, 160)]


def count_with_known(logits, centre_maps, places):
    maps = with_known_centres(centre_maps, places, 36, THRESHOLDS)
    return len(separate_plants(logits, maps, THRESHOLDS, places).windows)


@pytest.mark.parametrize(("score", "plants"), [(0.12, 9), (0.02, 8)], ids=["leaning", "gone"])
def test_a_known_place_stands_in_for_a_heart_that_barely_shows(score, plants):
    logits, centre_maps = closed_canopy()
    # Its leaves all point at its neighbour.
    centre_maps[0, 16:32, 16:32] = np.linspace(score, score / 2, 16)
    centre_maps[1, 16:32, 16:32] -= 64
    assert count_with_known(logits, centre_maps, GRID) == plants


def test_known_places_split_nothing_in_a_crop_that_has_moved():
    logits, centre_maps = closed_canopy()
    centre_maps[0] = np.maximum(centre_maps[0], 0.09)
    assert count_with_known(logits, centre_maps, [(x + 31, y + 31) for x, y in GRID]) == 9


def test_a_known_place_on_bare_bench_is_not_used():
    _, logits, _ = touching_discs()
    assert deep_in_leaves([(200, 110), (60, 66), (-5, 900)], logits, 20) == [(60, 66)]


def brightness_network(colour, hints):
    """Marks bright pixels, and refuses a picture larger than a working view."""
    assert max(colour.shape) <= LONG_SIDE_PX
    logits = colour[..., 0].astype(np.float32)
    return [logits, np.stack([logits[:, 2::4, 2::4]] * 4, axis=1)]


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_close_look_is_put_together_from_tiles_of_the_whole_frame(mirrored):
    frame = cv2.resize(
        np.random.default_rng(0).integers(255, size=(9, 16, 3), dtype="u1"), (1920, 1152)
    )
    view = working_view(Frame(frame))

    logits, maps = look(view, brightness_network, zoom=3, mirrored=mirrored)

    assert np.abs(logits - view.colour[..., 0]).max() <= 1
    assert np.abs(maps[0] - view.colour[2::4, 2::4, 0]).max() <= 8
    assert np.allclose(maps[3], maps[0] / 3)


@pytest.mark.parametrize("zoom", [1.2, 2.1, 3])
def test_a_known_place_stays_where_it_is_in_every_tile(zoom):
    def hint_network(colour, hints):
        assert max(colour.shape) <= LONG_SIDE_PX
        return [np.zeros(colour.shape[:3], "f"), np.stack([hints[..., 2]] * 4, axis=1)]

    view = working_view(Frame(np.zeros((650, 1274, 3), np.uint8)))
    places_px = [(30, 22), (322, 162), (610, 298)]

    logits, maps = look(view, hint_network, places_px, zoom)

    _, _, _, peaks = cv2.connectedComponentsWithStats((maps[0] > 1).view(np.uint8))
    assert logits.shape == view.colour.shape[:2]
    assert 4 * peaks[1:] + 2 == pytest.approx(np.array(places_px), abs=4)
