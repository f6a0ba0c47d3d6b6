"""No real calibration pairs are at hand, so every fit here is to a known distortion."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from typer.testing import CliRunner

from edge_app.camera.depth_correction import DepthCorrection
from edge_app.errors import InputError
from edge_app.sections.results import Flag, ScaleSource
from edge_app.sections.vision.measure import measure_tray
from edge_app.station.measuring import correct_depth
from export.sections import depth_fit
from export.sections.cli import app
from export.sections.depth_pairs import read_pairs
from tests.support.trays import LENS, Drawn, photograph, transverse


def error_mm(true_mm):
    """A bias that grows with distance, and a ripple that Equation 10 cannot follow."""
    return 0.05 * true_mm + 3 * np.sin(true_mm / 8)


def fit_depth(folder, camera_mm, true_mm):
    rows = "".join(f"{a:.1f},{b:.1f}\n" for a, b in zip(camera_mm, true_mm, strict=True))
    (folder / "pairs.csv").write_text(f"camera_depth_mm,true_depth_mm\n{rows}")
    (folder / "lens.json").write_text(json.dumps(asdict(LENS)))
    options = ["--intrinsics", folder / "lens.json", "--out", folder / "hdrm.json"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(depth_fit, "_TREES", 25)
        command = map(str, ["fit-depth", folder / "pairs.csv", *options])
        return CliRunner().invoke(app, list(command), catch_exceptions=False).output


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("hdrm"), np.random.default_rng(0)
    true_mm = random.uniform(300, 450, 264)
    report = fit_depth(folder, true_mm + error_mm(true_mm) + random.normal(0, 0.5, 264), true_mm)
    return folder / "hdrm.json", report


def test_the_report_has_all_four_models_and_the_hybrid_follows_the_ripple(fitted):
    path, report = fitted
    rmse_mm = json.loads(path.read_text())["rmse_mm"]
    assert list(rmse_mm) == ["raw", "parametric", "forest", "hybrid"]
    assert all(f"{name:<11}{value:7.2f} mm" in report for name, value in rmse_mm.items())
    assert rmse_mm["raw"] == pytest.approx(19, abs=1)
    assert rmse_mm["parametric"] == pytest.approx(2.1, abs=0.3)
    assert rmse_mm["hybrid"] < 0.8
    unseen_mm = np.linspace(305, 445, 500)
    corrected_mm = DepthCorrection.load(path).corrected_mm(unseen_mm + error_mm(unseen_mm))
    assert np.std(corrected_mm - unseen_mm) < 0.6


def test_the_papers_coefficients_are_recovered_and_a_useless_forest_is_left_out(tmp_path):
    camera_mm = np.linspace(300, 460, 81)
    true_mm = 1.5297 * camera_mm - 4.2207e-4 * camera_mm**2 - 240.75 + 31079 / camera_mm
    noise_mm = np.random.default_rng(1).normal(0, 1, 81)
    assert "the parametric model" in fit_depth(tmp_path, camera_mm, true_mm + noise_mm)
    corrected_mm = DepthCorrection.load(tmp_path / "hdrm.json").corrected_mm(camera_mm)
    assert corrected_mm == pytest.approx(true_mm, abs=0.7)


@pytest.mark.parametrize(
    ("camera_mm", "cause"),
    [
        (np.linspace(300, 400, 12), "20 measurements"),
        (np.repeat([330, 331, 420], 10), "5 distances"),
        (np.linspace(300, 400, 21), "no model beats"),
    ],
)
def test_a_fit_that_cannot_help_is_not_written(tmp_path, camera_mm, cause):
    with pytest.raises(InputError, match=cause):
        fit_depth(tmp_path, camera_mm, camera_mm)
    assert not (tmp_path / "hdrm.json").exists()


def test_sizes_are_corrected_only_for_that_camera_and_range(fitted, segmenter):
    correction, fruit = DepthCorrection.load(fitted[0]), Drawn(transverse(9, 4))
    frame = photograph([fruit], depth_error_mm=error_mm)

    def measured(frame, correction):
        (found,) = measure_tray(frame, segmenter, correction)
        off_mm = found.traits.transverse_diameter_mm - fruit.widest_mm
        return found.placement.scale_source, found.traits.flags, off_mm

    raw_mm = measured(frame, None)[2]
    assert raw_mm > 2
    assert measured(frame, correction) == (
        ScaleSource.CORRECTED_DEPTH,
        (),
        pytest.approx(0, abs=0.5),
    )
    another = replace(frame, intrinsics=replace(LENS, serial="bench-2"))
    untouched = ScaleSource.DEPTH, (Flag.CORRECTION_FOR_ANOTHER_CAMERA,), raw_mm
    assert measured(another, correction) == untouched
    untouched = ScaleSource.DEPTH, (Flag.OUTSIDE_CORRECTION_RANGE,), raw_mm
    assert measured(frame, replace(correction, farthest_mm=390)) == untouched


def test_a_camera_without_a_serial_number_is_known_by_its_lens(fitted):
    correction, nameless = DepthCorrection.load(fitted[0]), replace(LENS, serial="")
    assert correction.is_for(nameless.resized(1920, 1080))
    assert not correction.is_for(replace(nameless, fx=921.0))


def test_a_lettuce_station_corrects_a_frame_only_if_the_range_holds_its_plants(fitted):
    frame = photograph([Drawn(transverse(9, 4))], depth_error_mm=error_mm)
    frame.depth[:10], frame.depth[10:20] = 0, 900
    corrected, name = correct_depth(frame, fitted[0])
    assert name.startswith("hdrm-")
    assert np.median(corrected.depth) == pytest.approx(410, abs=1)
    assert (corrected.depth[:20] == frame.depth[:20]).all()
    frame.depth[100:200] = 250
    assert correct_depth(frame, fitted[0]) == (frame, None)


@pytest.mark.parametrize("damage", [{"format": "other"}, {"steps_mm": []}, {"nearest_mm": "x"}])
def test_a_damaged_correction_is_refused(fitted, damage):
    with pytest.raises(InputError, match="depth correction"):
        DepthCorrection.from_json(json.loads(fitted[0].read_text()) | damage, "hdrm.json")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffCamera Depth (mm);True Depth (mm)\r\n400,5;380\r\n;\r\n1.200;1.140\r\n",
        'Bench 1\n\ntrue_depth_mm,note,camera_depth_mm\n380,a,400.500\n"1,140",b,"1,200"\n,c,5\n',
        "camera_depth_m\treference depth in cm\n0,4005\t38\n1,200\t114\nmean\t76\n",
        "camera depth,true depth\nm,mm\n0.4005,380\n1.2,1140 mm\n",
        "camera_depth_mm,transverse_diameter_mm,caliper_mm\n400.5,80.1,76\n1200,60,57\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (path := tmp_path / "pairs.csv").write_text(text)
    assert np.array(read_pairs(path)) == pytest.approx(np.array([[400.5, 1200], [380, 1140]]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "needs a header row"),
        ("camera,true\n400,abc\n", "row 2: 'abc' is not a length"),
        ("camera,true\n0.4,0.38\n", "ends in _cm or _m"),
        ("camera,true\n400,5,380\n", "more cells than the header"),
        ("camera,true\n400,3800\n", "mistyped"),
        ("camera,raw_depth,true\n400,400,380\n", "mean the same"),
        ("camera,measured,caliper,scale_source\n400,60,59,corrected_depth\n", "not from raw depth"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_pairs(path)
