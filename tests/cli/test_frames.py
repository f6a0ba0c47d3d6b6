import json
import os
from unittest.mock import Mock

import pytest
from PIL import Image

from edge_app.records.frame_result import TRAITS
from edge_app.station import measuring
from edge_app.store import tables
from tests.support.files import save_pairs, save_picture
from tests.support.toys import PLACES, dark_frame, rows, toy_frame

pytestmark = pytest.mark.usefixtures("toy_model")

TIMES = ["2025-03-01_09_00_00", "2025-03-01_10_00_00", "2025-03-01_11_00_00"]


@pytest.fixture
def folder(tmp_path):
    return save_pairs(tmp_path / "frames", *TIMES)


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def times(station):
    found = sorted(capture.captured_at for capture in rows(station, tables.captures))
    return [f"{moment:%m-%d %H:%M}" for moment in found]


def test_measure_prints_one_object_a_frame_and_stores_nothing(rosette, folder, tmp_path):
    result = rosette("measure", folder, "--json", "--overlay", tmp_path / "overlays")
    reports = [json.loads(line) for line in result.out.splitlines()]
    assert (result.code, result.err) == (0, "")
    assert [report["source"] for report in reports] == [f"rgb/image_{t}.png" for t in TIMES]
    plant = reports[0]["plants"][0]
    assert {*TRAITS, "projected_area_cm2", "closest_variety"} <= set(plant)
    assert (plant["centre_px"], plant["flags"]) == (list(PLACES[0]), [])
    assert plant["intervals"]["fresh_weight_g"] == [25.36, 38.04]
    assert [Image.open(p).size for p in (tmp_path / "overlays").iterdir()] == [(160, 120)] * 3
    assert not (tmp_path / "data").exists()


def test_the_table_says_what_a_missing_weight_needs(rosette, folder):
    said = rosette("measure", folder / "rgb").out
    assert said.count("6 plants") == 3
    assert "Weights need --depth" in said


def test_bad_and_dark_frames_get_a_line_each_and_the_rest_are_measured(rosette, folder):
    cut, dark, _ = sorted((folder / "rgb").iterdir())
    truncate(cut)
    save_picture(dark, dark_frame().colour)
    for command in (["measure", "--json"], ["ingest"]):
        result = rosette(*command, folder)
        assert (result.code, len(result.out.splitlines())) == (1, 1)
        first, second = result.err.splitlines()[:2]
        assert f"{cut.name}: the picture is truncated" in first
        assert f"{dark.name}: the frame is too dark" in second


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("measure absent.png", "no such file"),
        ("measure {colour} --depth {depth}", "give --intrinsics"),
        ("measure {colour} --depth {colour} --intrinsics intrinsics.json", "colourised"),
        ("measure {colour} --depth {depth} --intrinsics absent.json", "absent.json: No such file"),
        ("measure {colour} --mm-per-px 0", "--mm-per-px needs a number"),
        ("ingest . --every 1h", "--every counts from --taken-at"),
        ("ingest . --taken-at 01/02/2025", "is not a time"),
        ("ingest . --taken-at 9999-12-31 --every 2d", "in the future"),
        ("ingest . --taken-at 1970-01-01", "never set"),
        ("ingest . --camera ../x", "--camera takes"),
    ],
)
def test_bad_input_gets_one_line(rosette, folder, monkeypatch, arguments, cause):
    monkeypatch.chdir(folder)
    names = {"colour": f"rgb/image_{TIMES[0]}.png", "depth": f"depth/depthimg_{TIMES[0]}.png"}
    result = rosette(*arguments.format(**names).split())
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert cause in result.err


def test_a_name_that_is_not_text_is_no_obstacle(rosette, tmp_path):
    picture = save_picture(tmp_path / os.fsdecode(b"l\xe4ttuce_2025-03-01.png"), toy_frame().colour)
    assert rosette("measure", picture).code == rosette("ingest", picture).code == 0


def test_ingest_dates_frames_by_name_follows_plants_and_skips_repeats(rosette, folder, station):
    assert rosette("ingest", folder).err == "3 stored\n"
    assert rosette("ingest", folder).err == "3 skipped as already stored\n"
    assert times(station) == ["03-01 09:00", "03-01 10:00", "03-01 11:00"]
    assert len(rows(station, tables.plants)) == len(PLACES)


def test_ingest_asks_for_a_time_and_a_bad_frame_keeps_its_slot(rosette, tmp_path, station):
    folder = save_pairs(tmp_path / "undated", 1, 2, 10)
    assert rosette("ingest", folder).err.count("give --taken-at") == 3
    truncate(folder / "rgb" / "image_2.png")
    assert rosette("ingest", folder, "--taken-at", "2025-04-01T08:00+02", "--every", "1d").code == 1
    assert times(station) == ["04-01 06:00", "04-03 06:00"]


def test_frames_from_another_lens_start_another_series(rosette, folder, station):
    rosette("ingest", folder)
    rosette("ingest", folder / "rgb", "--mm-per-px", "6,7")
    assert [c.camera for c in rows(station, tables.captures)] == ["files"] * 3 + ["files-2"] * 3


def test_different_frames_with_one_time_are_all_refused_with_advice(rosette, tmp_path, station):
    folder = save_pairs(tmp_path / "lapse", *(f"20250301090000-0000{n}" for n in (1, 2, 3)))
    for options in ([], ["--taken-at", "2025-03-01T09:00"]):
        result = rosette("ingest", folder, *options)
        assert (result.code, result.err.count("give --taken-at and --every")) == (1, 3)
    assert times(station) == []
    assert rosette("ingest", folder, "--taken-at", "2025-03-01T09:00", "--every", "1d").code == 0
    assert rosette("ingest", folder, "--taken-at", "2025-03-05T09:00").code == 1
    assert times(station) == ["03-01 09:00", "03-02 09:00", "03-03 09:00"]


def test_a_stored_frames_time_is_refused_on_its_bench_only(rosette, tmp_path):
    first, second = (
        save_picture(tmp_path / f"{name}_2025-03-01.png", toy_frame().colour) for name in "ab"
    )
    rosette("ingest", first)
    assert "is also that of another picture" in rosette("ingest", second).err
    assert rosette("ingest", second, "--camera", "north").err == "1 stored\n"
    assert "is also that of another picture" in rosette("ingest", first, "--camera", "north").err


def test_copies_of_one_frame_may_share_its_time(rosette, tmp_path):
    colour = toy_frame().colour
    for name in ("2025-03-01.png", "2025-03-01 copy.png"):
        save_picture(tmp_path / "copies" / name, colour)
    assert rosette("ingest", tmp_path / "copies").err == "1 stored, 1 skipped as already stored\n"


def test_a_reduced_picture_is_reported_in_the_pixels_of_its_file(rosette, tmp_path):
    colour = toy_frame(places=[(40, 30)]).colour.repeat(20, axis=0).repeat(20, axis=1)
    result = rosette("measure", save_picture(tmp_path / "big.jpg", colour), "--json")
    report = json.loads(result.out)
    assert (report["width"], report["height"]) == (3200, 2400)
    assert report["plants"][0]["centre_px"] == pytest.approx([810, 610], abs=2)


@pytest.mark.parametrize(
    ("size_px", "threads_a_frame"), [((1920, 1080), 1), ((2560, 1920), 2), ((4000, 3000), 1)]
)
def test_frames_that_are_measured_at_a_large_size_take_turns(
    rosette, tmp_path, monkeypatch, size_px, threads_a_frame
):
    pictures = tmp_path / "pictures"
    save_picture(pictures / "a.jpg", toy_frame().colour)
    Image.fromarray(toy_frame().colour).resize(size_px).save(pictures / "b.jpg")
    monkeypatch.setenv("ROSETTE_THREADS", "2")
    monkeypatch.setattr(measuring, "load_measurer", load := Mock(wraps=measuring.load_measurer))

    assert len(rosette("measure", pictures, "--json").out.splitlines()) == 2
    load.assert_called_once_with(None, threads_a_frame)
