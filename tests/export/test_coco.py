"""COCO files as labelling tools write them, and the finder's fine-tuning on them."""

import json

import cv2
import numpy as np
import pytest
from pycocotools import mask as run_lengths

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import plant_crop
from edge_app.errors import InputError
from edge_app.vision.bundle import SHIPPED, load_bundle
from export.data.coco import coco_file, read_coco
from export.edge.adapt_finder import held_out_indices, is_better
from export.edge.fine_tune import FineTuning, fine_tune
from export.evaluation.counts import Counts

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")

SQUARE = np.zeros((60, 80), np.uint8, order="F")
SQUARE[10:30, 20:40] = 1
BOX = [20, 10, 20, 20]


def encoded(mask):
    own = run_lengths.encode(np.asfortranarray(mask))
    return own | {"counts": own["counts"].decode()}


def write(folder, pictures, annotations, categories=("Lettuce",)):
    (folder / "images").mkdir(parents=True)
    images = []
    for number, picture in enumerate(pictures):
        cv2.imwrite(f"{folder}/images/{number}.png", picture[..., ::-1])
        height, width = picture.shape[:2]
        images.append(
            {"id": number, "file_name": f"{number}.png", "width": width, "height": height}
        )
    usual = {"image_id": 0, "category_id": 0, "bbox": BOX}
    content = {
        "images": images,
        "annotations": [usual | {"id": id_} | own for id_, own in enumerate(annotations)],
        "categories": [{"id": id_, "name": name} for id_, name in enumerate(categories)],
    }
    (folder / "labels.json").write_text(json.dumps(content), "utf-8-sig")
    return coco_file(folder)


BLANK = [np.zeros((60, 80, 3), np.uint8)]


@pytest.mark.parametrize(
    ("outline", "corners_px"),
    [([[20, 10, 40, 10, 40, 30, 20, 30]], 0), (encoded(SQUARE), 0), ([], 25)],
    ids=["polygon", "run lengths", "box"],
)
def test_each_kind_of_label_gives_the_plants_pixels(tmp_path, outline, corners_px):
    """The far corners of a box are taken for a neighbour's leaves."""
    (picture,) = read_coco(write(tmp_path, BLANK, [{"segmentation": outline}]))

    labels = picture.photograph(lambda _: SQUARE > 0).labels

    assert np.count_nonzero(labels != SQUARE) == corners_px


def test_several_categories_need_a_choice(tmp_path):
    file = write(tmp_path, BLANK, [{}, {"category_id": 1}], ("Lettuce", "weed"))

    with pytest.raises(InputError, match="labels lettuce, weed; name each"):
        read_coco(file)
    assert [plant.id for plant in read_coco(file, ["lettuce"])[0].plants] == [0]


def test_a_resized_or_missing_picture_is_named(tmp_path):
    (picture,) = read_coco(write(tmp_path, BLANK, [{}]))
    cv2.imwrite(str(picture.path), BLANK[0][:40])
    with pytest.raises(InputError, match="is 80x40, but its labels are for 80x60"):
        picture.photograph(np.isfinite)
    picture.path.unlink()
    with pytest.raises(InputError, match=r"0\.png is neither beside it"):
        picture.photograph(np.isfinite)


def test_pictures_are_held_out_in_stretches():
    assert held_out_indices(3) == [2]
    assert held_out_indices(24) == [6, 7, 8, 18, 19, 20]


@pytest.mark.parametrize(
    ("extra", "overlap", "better"),
    [(2, 0.931, False), (1, 0.931, True), (3, 0.95, True), (4, 0.95, False), (3, 0.94, False)],
)
def test_a_tuned_finder_must_gain_more_than_chance_gives(extra, overlap, better):
    assert is_better(Counts(50, 50, extra, overlap), Counts(50, 50, 3, 0.936)) is better


@pytest.mark.parametrize("better", [True, False])
def test_the_finder_is_tuned_and_judged_on_pictures_that_it_did_not_learn(
    tmp_path, capsys, monkeypatch, better
):
    monkeypatch.setattr("export.edge.adapt_finder.is_better", lambda *_: better)
    truths = [render(plant_crop(1, 2), day, View(256, 192, 0.7)) for day in (8, 10, 12)]
    annotations = [
        {"image_id": image, "segmentation": encoded(truth.labels == number)}
        for image, truth in enumerate(truths)
        for number in (1, 2)
    ]
    write(tmp_path / "site", [truth.frame.colour for truth in truths], annotations)

    fine_tune(tmp_path / "run", FineTuning(str(tmp_path / "site"), str(SHIPPED), effort=0.002))

    said = capsys.readouterr().out
    assert "on 1 of 3 pictures that it did not learn" in said
    assert "after:  2 of 2 plants found, 0 extra" in said
    kept = list((tmp_path / "run").rglob("finder.onnx"))
    assert kept == ([tmp_path / "run/all/bundle/finder.onnx"] if better else [])
    assert len({path.read_bytes() for path in (SHIPPED / "finder.onnx", *kept)}) == 1 + better
    assert [load_bundle(path.parent).spreads for path in kept] == [load_bundle().spreads] * better
