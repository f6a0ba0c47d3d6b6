import numpy as np

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import plant_crop
from edge_app.vision.bundle import load_bundle
from edge_app.vision.geometry.working_view import working_view
from export.scenes.found_labels import found_labels


def test_found_plants_keep_their_numbers_and_a_missed_one_gives_none():
    truth = render(plant_crop(2, 3), 20, View(320, 256, distance_m=0.9))
    view, finder = working_view(truth.frame), load_bundle().finder
    known = np.where(truth.labels > 0, 7 - truth.labels, 0)

    found = found_labels(view, finder, known, 2)

    usual = [np.bincount(found[known == number]).argmax() for number in range(1, 7)]
    assert usual == [1, 2, 3, 3, 3, 3]
    assert found_labels(view, finder, np.where(known == 2, 0, known), 2) is None
