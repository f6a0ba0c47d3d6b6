"""The shipped bundle on real frames. It trained on the Wageningen plants, so none is scored."""

import pytest

from benchmarks.field_frames import cornell_finds, georgia_scores
from benchmarks.fold_trials import weights_g
from edge_app.camera.pictures import read_frame
from edge_app.errors import DarkFrameError
from edge_app.vision.measure import measure
from export.data.wageningen import frame_of, weighed_entries


def test_georgias_test_tray(shared_data, bundle):
    f1, iou = georgia_scores(shared_data, bundle)
    assert f1 >= 0.97
    assert iou >= 0.85


def test_cornells_red_and_green_plants_on_noisy_depth(shared_data, bundle):
    (first, extras), (second, _), (third, _) = cornell_finds(shared_data, bundle)

    assert len(first) == 40
    assert len(extras) <= 2
    assert len(third) >= 34
    for place in first:
        series = [day[place] for day in (first, second, third) if place in day]
        assert all(plant.height_cm is None or plant.height_cm > 0 for plant in series)
        unflagged_g = [plant.fresh_weight_g for plant in series if not plant.flags]
        assert unflagged_g == sorted(unflagged_g)


def test_a_photograph_gives_one_weight_near_that_of_its_rebuilt_frame(shared_data, bundle):
    photos, lens = weighed_entries(shared_data / "wageningen/photos")
    rebuilt = {e.name: e for e in weighed_entries(shared_data / "wageningen/rebuilt")[0]}

    assert len(photos) == 7
    for photo in photos:
        (expected_g,) = weights_g(frame_of(rebuilt[photo.name], lens), bundle)
        seen_g = weights_g(frame_of(photo, lens), bundle)
        assert seen_g == [pytest.approx(expected_g, rel=0.15, abs=2)], photo.name


def test_a_night_frame_is_dark_and_a_closed_canopy_is_not_weighed(shared_data, bundle):
    with pytest.raises(DarkFrameError):
        measure(read_frame(shared_data / "hard-frames/night.jpg"), bundle)
    survey = measure(read_frame(shared_data / "hard-frames/closed-canopy-0.jpg"), bundle)
    assert survey.canopy_cover > 0.5
    assert all(plant.flags and plant.fresh_weight_g is None for plant in survey.plants)
