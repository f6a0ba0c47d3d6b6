"""The shipped bundle on real frames. It trained on the Wageningen plants, so none is scored."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import canopies, colour, davis, field_frames, identity
from benchmarks.commands import measured, served
from benchmarks.fold_trials import weights_g
from edge_app.camera.pictures import read_frame
from edge_app.errors import DarkFrameError, UnreadableFrameError
from edge_app.vision.measure import measure
from export.data.wageningen import frame_of, weighed_entries


def test_georgias_test_tray(shared_data, bundle):
    assert field_frames.georgia_f1(shared_data) >= 0.99
    assert field_frames.georgia_iou(shared_data, bundle) >= 0.85


def test_cornells_red_and_green_plants_on_noisy_depth(shared_data):
    (first, extras), (second, _), (third, _) = field_frames.cornell_finds(shared_data)

    assert len(first) == 40
    assert len(extras) <= 2
    assert min(len(second), len(third)) >= 39
    heights_cm = [plant["height_cm"] for day in (first, second, third) for plant in day.values()]
    assert min(height for height in heights_cm if height is not None) > 0
    pairs_g = [
        (second[place]["fresh_weight_g"], third[place]["fresh_weight_g"])
        for place in second.keys() & third.keys()
    ]
    gains_g = [later - earlier for earlier, later in pairs_g if earlier and later]
    assert len(gains_g) >= 20
    assert sum(gain_g > 0 for gain_g in gains_g) >= 0.9 * len(gains_g)
    (top_g, _), (bottom_g, _) = field_frames.green_halves(third).values()
    assert top_g == pytest.approx(bottom_g, rel=0.3)


def test_equal_heads_weigh_alike_over_a_bench_that_is_remembered_from_noisy_depth(shared_data):
    (top_g, _), (bottom_g, _) = identity.cornell(shared_data)["green"].values()
    assert top_g == pytest.approx(bottom_g, rel=0.15)


def test_davis_butterheads_are_found_until_harvest(shared_data):
    scores = davis.f1_by_day(shared_data)
    assert len(scores) == 15
    assert davis.mean_f1(scores) >= 0.96
    assert davis.mean_f1(scores, davis.CLOSED_FROM_DAY) >= 0.93


def test_a_photograph_gives_one_weight_near_that_of_its_rebuilt_frame(shared_data, bundle):
    photos, lens = weighed_entries(shared_data / "wageningen/photos")
    rebuilt = {e.name: e for e in weighed_entries(shared_data / "wageningen/rebuilt")[0]}

    assert len(photos) == 7
    for photo in photos:
        (expected_g,) = weights_g(frame_of(rebuilt[photo.name], lens), bundle)
        seen_g = weights_g(frame_of(photo, lens), bundle)
        assert seen_g == [pytest.approx(expected_g, rel=0.15, abs=2)], photo.name


def test_a_night_frame_is_dark(shared_data, bundle):
    with pytest.raises(DarkFrameError):
        measure(read_frame(shared_data / "hard-frames/night.jpg"), bundle)


def test_a_close_view_gives_a_few_plants_without_weights_or_a_reason(shared_data):
    views = measured(shared_data / "hard-frames")

    assert views
    for plants in views.values():
        assert 1 <= len(plants) <= 10
        assert all(plant["flags"] and plant["fresh_weight_g"] is None for plant in plants)


@pytest.mark.parametrize(
    ("case", "options", "counts"),
    [("soil", (), [6]), ("pair", (), [2, 2]), ("close-up/one.png", ("--mm-per-px", 0.72), [1])],
)
def test_the_reported_cases(shared_data, case, options, counts):
    frames = measured(shared_data.parent / "cases" / case, *options)
    assert [len(plants) for plants in frames.values()] == counts


def test_a_lamp_at_night_harvests_nothing(shared_data):
    with served() as station:
        station.ingest(shared_data.parent / "cases/night-lamp")

        assert [capture["failure"] for capture in station.items("/captures")].count("dark") == 4
        assert len(station.items("/plants")) == 6
        assert [crop["harvested_at"] for crop in station.items("/crops")] == [None]


def test_cornells_green_heads_are_green_and_its_red_ones_red(shared_data):
    picture = shared_data / "cornell-raft/rgb/image_2024-03-20_18_31_25.png"
    heads = colour.colours(shared_data, picture, colour.LIGHTS["as taken"])
    green, red = heads["green"][:, 3], heads["red"][:, 5]
    assert min(len(green), len(red)) >= 19
    assert min(green) > 0.9
    assert np.median(red) > 0.9
    assert max(heads["red"][:, 3]) < min(green)


def test_wide_closed_canopies_of_whole_heads_are_counted_within_5_percent(shared_data, bundle):
    counts = canopies.whole_head_counts(shared_data, bundle)

    assert (min(counts), max(counts)) == (16, 320)
    assert list(counts.values()) == pytest.approx(list(counts), rel=0.05)


@pytest.mark.xfail(strict=True, reason="heads that a seam cuts fuse with their mirror images")
def test_the_wide_view_is_counted_within_5_percent(shared_data, bundle):
    counts = canopies.wide_counts(shared_data, bundle)
    assert list(counts.values()) == pytest.approx(list(counts), rel=0.05)


@pytest.mark.parametrize("light", ["grey", "magenta"])
def test_a_closed_canopy_is_counted_in_other_light(shared_data, bundle, light):
    assert canopies.closed_f1(shared_data, bundle, canopies.LIGHTS[light]) >= 0.95


@pytest.mark.parametrize("blur_px", [2, 3])
def test_a_slightly_soft_canopy_is_still_counted(shared_data, bundle, blur_px):
    colour = read_frame(max((shared_data / "davis-gutters/frames").iterdir())).colour
    found = canopies.centres_px(cv2.GaussianBlur(colour, (0, 0), blur_px), bundle)
    assert len(found) == pytest.approx(18, abs=1)


@pytest.mark.parametrize("blur_px", [5, 6, 7, 8, 12])
def test_a_real_canopy_through_a_fogged_lens_gets_a_reason(shared_data, bundle, blur_px):
    frame = read_frame(max((shared_data / "davis-gutters/frames").iterdir()))
    with pytest.raises(UnreadableFrameError):
        measure(replace(frame, colour=cv2.GaussianBlur(frame.colour, (0, 0), blur_px)), bundle)
