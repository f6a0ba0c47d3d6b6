"""`rosette-train` on a few simulated plants, written in the Wageningen layout."""

import json
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import Seedling
from edge_app.errors import InputError
from edge_app.vision.bundle import SHIPPED, load_bundle
from edge_app.vision.measure import measure
from export.cli import app
from export.data.wageningen import label_on_trays, weighed_entries
from export.edge import fit_finder
from export.scenes.scene import Scene
from export.training.splits import Scheme, splits_of

VIEW = View(320, 240, distance_m=0.6)
OTHER_TRAITS = {"DryWeightShoot": 2, "Height": 9, "Diameter": 18, "LeafArea": 700}


def write_plants(folder, count, weight_g, other_traits):
    records = {}
    for name in ("RGBImages", "DepthImages", "GroundTruth"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        frame = render([Seedling(seed=number)], 12 + number, VIEW).frame
        cv2.imwrite(f"{folder}/RGBImages/RGB_{number}.png", frame.colour[..., ::-1])
        cv2.imwrite(f"{folder}/DepthImages/Depth_{number}.png", frame.depth)
        records[f"Image{number}"] = {
            "RGB_Image": f"RGB_{number}.png",
            "Depth_Information": f"Depth_{number}.png",
            "Variety": ("Oak", "Cos")[number % 2],
            "FreshWeightShoot": weight_g(frame),
            **{key: value + number for key, value in other_traits.items()},
        }
    camera = {"color_int": asdict(VIEW.intrinsics), "DepthScale": 0.001}
    truth = {"General": {"Camera": camera}, "Measurements": records}
    (folder / "GroundTruth/GroundTruth.json").write_text(json.dumps(truth))
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plants") / "data"
    return write_plants(folder, 6, lambda frame: int((frame.depth < 590).sum()) / 100, OTHER_TRAITS)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_fit_resumes_and_exports_a_bundle_that_measures(data, tmp_path):
    fit = "fit", data, "--run", tmp_path / "run", "--hold-out", "all", "--effort", 1e-4
    run(*fit)
    checkpoint = tmp_path / "run/all/traits.pt"
    written_ns = checkpoint.stat().st_mtime_ns
    run(*fit)
    run("export", tmp_path / "run", "--to", tmp_path / "model")

    assert checkpoint.stat().st_mtime_ns == written_ns
    bundle = load_bundle(tmp_path / "model")
    assert bundle.varieties == ("Cos", "Oak")
    assert bundle.training_ranges["height_cm"] == (9, 14)
    assert measure(render([], 0, VIEW).frame, bundle).model == bundle.name != load_bundle().name
    with pytest.raises(InputError, match="another seed"):
        run(*fit, "--seed", 1)
    with pytest.raises(InputError, match="held no plants out"):
        run("evaluate", tmp_path / "run")


def test_fit_keeps_the_finder_of_a_given_bundle_and_trains_the_traits(data, tmp_path):
    fit = "fit", data, "--run", tmp_path / "run", "--hold-out", "all", "--effort", 1e-4
    with pytest.raises(InputError, match="cannot learn from rafts"):
        run(*fit, "--finder", SHIPPED, "--sites", tmp_path)

    run(*fit, "--finder", SHIPPED, "--to", tmp_path / "model")

    assert (tmp_path / "model/finder.onnx").read_bytes() == (SHIPPED / "finder.onnx").read_bytes()
    bundle = load_bundle(tmp_path / "model")
    assert (bundle.thresholds, bundle.varieties) == (load_bundle().thresholds, ("Cos", "Oak"))


def test_a_folder_of_another_kind_is_refused_and_leaves_no_run(tmp_path):
    with pytest.raises(InputError, match="not a Wageningen folder"):
        run("fit", tmp_path, "--run", tmp_path / "run")
    with pytest.raises(InputError, match="not a run"):
        run("export", tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("written", ["182,5", "182 g", -3])
def test_a_weight_that_cannot_be_read_is_named_and_not_dropped(tmp_path, written):
    data = write_plants(tmp_path / "data", 1, lambda _: written, {})
    with pytest.raises(InputError, match=f"Image0: FreshWeightShoot is {written!r}"):
        run("fine-tune", data, "--run", tmp_path / "run")


def test_no_finder_is_shown_a_plant_that_its_split_holds_out(data, tmp_path, monkeypatch):
    class NamedScenes:
        """Paints each scene with a bit for each plant that it could have drawn on."""

        def draw(self, rng, weighed):
            bits = sum(1 << entries.index(plant.entry) for plant in weighed)
            colour, hints = np.zeros((8, 8, 3), np.uint8), np.full((2, 2, 3), bits)
            return {"colour": colour, "hints": hints}, Scene(
                colour, hints, np.zeros((8, 8), np.int32), 1
            )

    entries, lens = weighed_entries(data)
    splits, jobs = splits_of(entries, Scheme.FOLDS), []
    monkeypatch.setattr(fit_finder, "train", lambda given, *_: jobs.extend(given))
    torch.save({"network": fit_finder.Finder().state_dict()}, base := tmp_path / "base.pt")
    recipe = replace(fit_finder.WEIGHED_RECIPE, scenes_a_round=160)
    checkpoints = dict.fromkeys(splits, tmp_path / "unused.pt")

    plants, device = label_on_trays(entries, lens), torch.device("cpu")
    fit_finder.tune_finders(NamedScenes().draw, plants, checkpoints, base, recipe, 0, device)

    for split, job in zip(splits, jobs, strict=True):
        bits = np.bitwise_or.reduce([batch[1].int().numpy() for batch in job.batches(0)], axis=None)
        seen = {entry.name for index, entry in enumerate(entries) if bits >> index & 1}
        assert seen == set(split.training)


def test_fine_tuning_learns_a_denser_crop_from_fresh_weights_alone(tmp_path):
    shipped = load_bundle()
    data = write_plants(
        tmp_path / "data", 12, lambda f: 1.5 * measure(f, shipped).plants[0].fresh_weight_g, {}
    )

    run("fine-tune", data, "--run", tmp_path / "run", "--effort", 0.25)

    before, after = (
        json.loads((tmp_path / f"run/scores/{name}.json").read_text())["mape"]
        for name in ("before", "folds")
    )
    assert after["fresh_weight_g"] < 0.4 * before["fresh_weight_g"]
    assert after["height_cm"] is None
    frame = render([Seedling(seed=99)], 18, VIEW).frame
    tuned = load_bundle(tmp_path / "run/all/bundle")
    (old,), (new,) = (measure(frame, bundle).plants for bundle in (shipped, tuned))
    assert new.height_cm == pytest.approx(old.height_cm, rel=0.08)
    assert set(new.intervals) == set(old.intervals)
    assert (tmp_path / "run/scores/folds.png").stat().st_size > 10_000


def test_fine_tuning_that_is_no_better_leaves_no_bundle_to_serve(tmp_path):
    shipped = load_bundle()
    data = write_plants(
        tmp_path / "data", 5, lambda f: measure(f, shipped).plants[0].fresh_weight_g, {}
    )

    finished = run("fine-tune", data, "--run", tmp_path / "run", "--effort", 0.02)

    assert "That is no better" in finished.output
    assert not list((tmp_path / "run").rglob("bundle"))
