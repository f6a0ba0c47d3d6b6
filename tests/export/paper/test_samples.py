from pathlib import Path

import numpy as np
import pytest
import torch
from torchvision.ops import masks_to_boxes

from edge_app.camera.wageningen import Entry
from edge_app.errors import InputError
from edge_app.records.frame_result import TRAITS, Mask
from edge_app.vision.paper.detections import Detection, detect
from edge_app.vision.paper.inputs import centre_crop, complete_like_ku
from export.paper.fit import with_validation
from export.paper.precision import HeldOutDetections, precisions
from export.paper.samples import BatchSampler, Sample

VARIETIES = ("Lugano", "Satine")


def sample(weight_g=1.0, variety="Lugano"):
    mask = np.zeros((100, 100), bool)
    mask[10:50, 25:65] = True
    entry = Entry(str(weight_g), Path(), Path(), variety, dict.fromkeys(TRAITS, weight_g))
    colour = np.where(mask[..., None], [100, 250, 50], 0).astype(np.uint8)
    return Sample(entry, colour, 0.9 - 0.1 * mask, mask, True, 0.9)


def test_completion_fills_holes_and_extends_to_the_top():
    depth_m = np.full((200, 200), 0.9, np.float32)
    depth_m[:60] = depth_m[100:120, 100:120] = 0
    assert complete_like_ku(depth_m) == pytest.approx(0.9, abs=1e-4)


def test_completion_grows_what_is_near_by_two_pixels():
    depth_m = np.full((100, 100), 0.9, np.float32)
    depth_m[40:60, 40:60] = 0.7
    assert np.count_nonzero(complete_like_ku(depth_m)[50] < 0.8) == 24


def test_the_crop_is_the_middle_of_the_frame():
    rows, columns = (centre_crop(index) for index in np.indices((1080, 1920)))
    assert (rows.shape, rows[0, 0], columns[0, 0]) == ((1024, 1024), 28, 448)
    with pytest.raises(InputError, match="1280x720"):
        centre_crop(np.zeros((720, 1280)))


def test_the_four_copies_keep_colour_depth_mask_and_box_together():
    sampler = BatchSampler([sample()], VARIETIES, torch.device("cpu"))
    colour, depth_m, masks, boxes, _, _ = next(sampler.batches(4, np.random.default_rng(0)))
    assert torch.equal(boxes, masks_to_boxes(masks) + torch.tensor([0, 0, 1, 1]))
    assert torch.equal(depth_m < 0.85, masks > 0)
    assert torch.equal(colour[..., 0] > 0, masks > 0)
    seen = {(*b[:2].tolist(), *c.amax((0, 1)).tolist()) for b, c in zip(boxes, colour, strict=True)}
    plain = 100, 250, 50
    assert seen == {(25, 10, *plain), (35, 10, *plain), (25, 50, *plain), (25, 10, 110, 255, 55)}


def test_a_tenth_is_kept_for_validation():
    learning, validation = with_validation([sample(weight_g) for weight_g in range(1, 41)])
    assert [s.entry.name for s in validation] == ["6", "16", "26", "36"]
    assert len(learning) == 36
    assert not set(learning) & set(validation)


def test_a_mask_is_pasted_where_its_tile_lies():
    cells = np.zeros((1, 1, 28, 28), np.float32)
    cells[..., :14] = 1
    outputs = np.array([[10.0, 20, 38, 34]]), [0.9], [2], cells, np.ones((1, 5))
    (found,) = detect(lambda **_: outputs, None, None, corner_px=(100, 200), zoom=2)
    assert found.variety == 1
    assert found.mask.window == np.s_[240:268, 120:176]
    assert found.mask.pixels[:, :28].all()
    assert not found.mask.pixels[:, 29:].any()


def detected(variety, split, called, shift_px=0):
    mask = Mask(25 + shift_px, 10, np.ones((40, 40), bool))
    box_px = np.array([25.0 + shift_px, 10, 65 + shift_px, 50])
    found = [Detection(box_px, 0.9, VARIETIES.index(called), mask, np.ones(5))] if called else []
    return HeldOutDetections(sample(variety=variety), split, found, VARIETIES)


@pytest.mark.parametrize("kind", ["box", "mask"])
def test_precision_falls_with_overlap(kind):
    # 8 px off leaves an overlap of two thirds, which passes 4 of COCO's 10 thresholds.
    figures = precisions([detected("Lugano", "a", "Lugano"), detected("Satine", "b", "Satine", 8)])
    assert figures[kind]["AP50:95"] == pytest.approx(0.7)
    assert figures["by_split"]["a"][kind]["AP50:95"] == pytest.approx(1)
    assert figures["by_variety"]["Satine"][kind] == pytest.approx(
        {"AP50:95": 0.4, "AP50": 1, "AP75": 0, "F1": 0.8 / 1.4, "AR": 0.4}
    )


@pytest.mark.parametrize("called", ["Satine", None])
def test_a_wrong_variety_or_no_detection_scores_nothing(called):
    figures = precisions([detected("Lugano", "a", called), detected("Satine", "a", None)])
    assert set(figures["mask"].values()) == {0}
