"""The finder learns from the real DINOv2."""

import numpy as np
import torch

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import plant_crop
from export.edge.teacher import TaughtFinder, with_teacher
from export.training.loop import Job, Schedule, train

CPU = torch.device("cpu")


def test_the_first_layers_learn_and_the_teachers_features_come_nearer(tmp_path):
    frames = [render(plant_crop(2, 2), age, View(96, 96, 0.7)).frame for age in (10, 25)]
    colour = torch.from_numpy(np.stack([frame.colour for frame in frames])).float()
    batch = colour, torch.zeros(2, 24, 24, 3), torch.zeros(2, 96, 96), torch.zeros(2, 5, 24, 24)
    torch.manual_seed(0)
    finder = TaughtFinder()
    plain = Job(finder, None, lambda _: [batch] * 15, tmp_path / "finder.pt")
    untaught, taught = (with_teacher(plain, finder, weight, CPU) for weight in (0, 1))
    first_layer = finder.stem[0].weight.clone()

    def distance():
        finder.train()
        return (taught.loss(*batch) - untaught.loss(*batch)).item()

    before = distance()
    train([taught], Schedule(1, 15, 3e-3), "Finder", CPU)

    assert distance() < 0.7 * before
    assert not torch.equal(finder.stem[0].weight, first_layer)
