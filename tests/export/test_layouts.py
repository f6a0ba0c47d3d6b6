"""Scenes of leaves that belong to no plant."""

import numpy as np

from export.data.photographs import UNOWNED
from export.scenes import layouts
from export.scenes.painted_heads import painted_stand


def test_leaves_that_jump_a_hair_past_the_edge_come_back_inside():
    radius_px = 21.000003 / 0.7
    litter = layouts.litter_scene(painted_stand(0), None, radius_px, np.random.default_rng(0))
    assert set(np.unique(litter.labels)) - {0} == {UNOWNED}


def test_filling_the_gaps_leaves_the_heads_as_they_were():
    stand, rng = painted_stand(0), np.random.default_rng(0)
    scene = layouts.pasted_scene(stand, None, 30, True, False, rng)
    labels, colour = scene.labels.copy(), scene.colour.copy()

    layouts.fill_gaps(scene, layouts.litter_scene(stand, None, 30, rng), rng)

    heads = labels > 0
    assert np.array_equal(scene.labels[heads], labels[heads])
    assert np.array_equal(scene.colour[heads], colour[heads])
    assert np.mean(scene.labels[~heads] == UNOWNED) > 0.5
