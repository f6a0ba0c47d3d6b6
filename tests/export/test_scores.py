from pathlib import Path

import numpy as np
import pytest

from edge_app.camera.wageningen import Entry
from edge_app.records.frame_result import TRAITS, MeasuredPlant
from export.data.folds import folds_of
from export.data.wageningen import weighed_entries
from export.evaluation.held_out import Outcome
from export.evaluation.scores import scores
from export.evaluation.spreads import fit_spreads
from export.training.splits import Scheme, splits_of


def outcome(true, estimated):
    entry = Entry("plant", Path(), Path(), "Lugano", dict.fromkeys(TRAITS, true))
    plant = estimated and MeasuredPlant((0, 0), None, (), **dict.fromkeys(TRAITS, estimated))
    return Outcome(entry, "fold-0", plant, found=int(bool(plant)))


def test_the_figures_are_those_worked_by_hand():
    figures = scores([outcome(10, 11), outcome(20, 18), outcome(30, 30)])

    assert figures["nmse"] == pytest.approx(5 * 5 / 1400)
    assert figures["r2"]["height_cm"] == pytest.approx(1 - 5 / 200)
    assert figures["mape"]["height_cm"] == pytest.approx(0.2 / 3)
    assert figures["nrmse"]["height_cm"] == pytest.approx(np.sqrt(5 / 3) / 20)


def test_a_missed_plant_counts_against_the_model():
    figures = scores([outcome(10, 10), outcome(10, None)])
    assert (figures["nmse"], figures["found_once"]) == (2.5, 1)


def test_intervals_cover_nine_in_ten_of_fresh_plants_of_each_size():
    rng = np.random.default_rng(0)
    noises = {3.0: 0.3, 200.0: 0.1}

    def draw(factor):
        cases = [(g, factor * noise) for g, noise in noises.items() for _ in range(600)]
        return [outcome(g * np.exp(rng.normal(0, noise)), g) for g, noise in cases]

    spread = fit_spreads(draw(1), draw(2))["fresh_weight_g"]

    for weight_g, noise in noises.items():
        assert spread.half_width(weight_g) == pytest.approx(1.645 * noise, rel=0.08)
    assert spread.strange_variety == pytest.approx(2, rel=0.1)
    assert fit_spreads(draw(1)[:5]) == {}


@pytest.mark.parametrize("scheme", [Scheme.FOLDS, Scheme.VARIETIES])
def test_each_real_plant_is_held_out_once(shared_data, scheme):
    entries, _ = weighed_entries(shared_data / "wageningen/rebuilt")

    splits = splits_of(entries, scheme)

    held_out = [name for split in splits for name in split.held_out]
    assert sorted(held_out) == sorted(folds_of(entries))
    assert len(held_out) == 338
    assert not any(set(split.training) & set(split.held_out) for split in splits)
