"""Parting plants, given what a perfect network would say."""

import cv2
import numpy as np
import pytest

from edge_app.vision.finder import Finding, part_plants
from edge_app.vision.merging import merged
from edge_app.vision.silhouette import silhouettes
from export.edge.finder_targets import centre_targets

PLACES = ((50, 60), (100, 60), (150, 66))


def touching_discs():
    labels = np.zeros((128, 224), np.int32)
    for number, place in enumerate(PLACES, 1):
        cv2.circle(labels, place, 28, number, -1)
    logits = np.where(labels > 0, 5, -5).astype(np.float32)
    return labels, logits, centre_targets(labels)[:4].astype(np.float32)


def test_touching_plants_are_parted():
    labels, logits, centre_maps = touching_discs()

    found = part_plants(logits, centre_maps, ()).labels

    assert found.max() == 3
    for number, (x, y) in enumerate(PLACES, 1):
        own, true = found == found[y, x], labels == number
        assert (own & true).sum() / (own | true).sum() > 0.95


def test_a_known_place_stands_in_for_a_centre_that_was_missed():
    _, logits, centre_maps = touching_discs()
    centre_maps[0, :, 20:30] = 0

    assert len(part_plants(logits, centre_maps, ()).windows) == 2
    assert len(part_plants(logits, centre_maps, PLACES).windows) == 3


def test_a_head_that_is_half_seen_counts_only_where_one_stood():
    labels, logits, centre_maps = touching_discs()
    logits[labels == 2] = -1

    assert len(part_plants(logits, centre_maps, ()).windows) == 2
    assert len(part_plants(logits, centre_maps, PLACES).windows) == 3


def test_a_known_place_makes_no_plant_of_bare_bench_and_splits_none():
    _, logits, centre_maps = touching_discs()
    known = ((200, 110), (60, 66), (-5, 900))
    assert len(part_plants(logits, centre_maps, known).windows) == 3


def test_known_places_keep_a_closed_canopy_from_being_cut_into_leaves():
    leaves = 1 + np.arange(192)[:, None] // 24 * 8 + np.arange(192) // 24
    logits, centre_maps = np.full((192, 192), 5.0), centre_targets(leaves)[:4].astype(np.float32)
    centre_maps[0] *= 0.5
    known = [(x, y) for x in (48, 144) for y in (48, 144)]

    assert len(part_plants(logits, centre_maps, ()).windows) == 64
    assert len(part_plants(logits, centre_maps, known).windows) == 4


@pytest.mark.parametrize(
    ("discs", "height_m", "plants"),
    [
        ([(200, 200, 60), (180, 200, 40), (220, 180, 30)], 0.12, 1),
        ([(200, 200, 25), (200, 245, 12)], 0.03, 1),
        ([(150, 200, 70), (260, 200, 70)], 0.12, 2),
        ([(x, y, 38) for x in (170, 235) for y in (170, 235)], 0.04, 4),
        ([(x, y, 10) for x in range(100, 300, 30) for y in (170, 200, 230)], 0.02, 21),
    ],
    ids=["a head in pieces", "a leaf on a stalk", "two heads", "four flat rosettes", "a plug tray"],
)
def test_finds_are_joined_only_where_they_cannot_be_separate_plants(discs, height_m, plants):
    labels = np.zeros((400, 400), np.int32)
    for number, (x, y, radius) in enumerate(discs, 1):
        cv2.circle(labels, (x, y), radius, number, -1)
    windows = tuple(np.s_[y - r : y + r + 1, x - r : x + r + 1] for x, y, r in discs)

    finding = merged(Finding(labels, labels - 0.5, windows), 1 - height_m * (labels > 0), 500)

    assert len(finding.windows) == finding.labels.max() == plants
    for number, window in enumerate(finding.windows, 1):
        assert (finding.labels[window] == number).sum() == (finding.labels == number).sum()


def test_masks_are_enlarged_to_the_frame_without_overlapping():
    labels, logits, centre_maps = touching_discs()

    shapes = silhouettes(part_plants(logits, centre_maps, ()), 3 * 224, 3 * 128)

    owners = np.zeros((3 * 128, 3 * 224), int)
    for shape in shapes:
        owners[shape.mask.window] += shape.mask.pixels
    assert owners.max() == 1
    assert abs(owners.sum() / (9 * np.count_nonzero(labels)) - 1) < 0.02
    assert not any(shape.cut_by_frame for shape in shapes)
