import json

import numpy as np
import pytest
from pycocotools.mask import encode

from edge_app.errors import InputError
from edge_app.vision.paper.inputs import centre_crop
from export.paper.masks import read_outlines
from tests.support.files import save_picture

FRAME_PX = 1920, 1080
X_PX, Y_PX = [800, 1000, 1000, 800], [400, 400, 700, 700]
PLANT = np.zeros(FRAME_PX[::-1], bool)
PLANT[400:700, 800:1000] = True
PLANT_BYTES = b"a picture"


def via(name="RGB_7.png", size=None, shape="polygon", x=X_PX, y=Y_PX, version=2):
    region = {"shape_attributes": {"name": shape, "all_points_x": x, "all_points_y": y}}
    regions = [region] if version == 2 else {"0": region}
    size = size or len(PLANT_BYTES)
    return {f"{name}{size}": {"filename": name, "size": size, "regions": regions}}


def coco(*segmentations, size_px=FRAME_PX):
    return {
        "images": [{"id": 3, "file_name": "RGB_7.png", "width": size_px[0], "height": size_px[1]}],
        "annotations": [{"image_id": 3, "segmentation": shape} for shape in segmentations],
    }


def polygon(x=X_PX, y=Y_PX):
    return [np.column_stack([x, y]).ravel().tolist()]


def packed_runs():
    runs = encode(np.asfortranarray(PLANT, np.uint8))
    return runs | {"counts": runs["counts"].decode()}


def plain_runs():
    changes = np.flatnonzero(np.diff(PLANT.T.ravel())) + 1
    return {"size": PLANT.shape, "counts": np.diff([0, *changes, PLANT.size]).tolist()}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (picture := tmp_path / "frames" / "RGB_7.png").parent.mkdir(exist_ok=True)
        picture.write_bytes(PLANT_BYTES)
        (path := tmp_path / "masks.json").write_text(json.dumps(content))
        return read_outlines(path)["rgb_7"].on_crop(picture, FRAME_PX)

    return read


def agrees(mask):
    return np.count_nonzero(mask != centre_crop(PLANT)) < 0.015 * PLANT.sum()


@pytest.mark.parametrize(
    "content",
    [
        via(),
        via(version=1),
        via(name="C:\\lettuce\\rgb_7.JPG", size=-1),
        {"_via_settings": {}, "_via_img_metadata": via()},
        coco(polygon()),
        coco(packed_runs()),
        coco(plain_runs()),
        coco(polygon(np.subtract(X_PX, 448), np.subtract(Y_PX, 28)), size_px=(1024, 1024)),
    ],
)
def test_every_format_gives_the_same_mask(read, content):
    assert agrees(read(content))


def test_via_on_crops_is_refused_until_the_crops_lie_beside_it(read, tmp_path):
    content = via(size=1234, x=[x - 448 for x in X_PX], y=[y - 28 for y in Y_PX])
    with pytest.raises(InputError, match="perhaps a crop"):
        read(content)
    save_picture(tmp_path / "RGB_7.png", np.zeros((1024, 1024, 3), np.uint8))
    assert agrees(read(content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"shapes": [], "imagePath": "RGB_7.png"}, "not VIA's"),
        (via(shape="rect"), "is a 'rect'"),
        (via(x=[1, 2], y=[1, 2]), "three or more corners"),
        (via(x=[0, 1e30, 5], y=[0, 0, 9]), "in or near the picture"),
        (via(x=[0, 90, 90, 0]), "outside the middle"),
        (coco([]), "a box and no outline"),
        (coco(polygon(), polygon()), "several plants"),
        (coco(polygon(), size_px=(640, 360)), "drawn on 640x360"),
        (coco({"size": PLANT.shape, "counts": [5, 9 * PLANT.size]}), "damaged run lengths"),
        (coco({"size": PLANT.shape, "counts": [600_000, 50_000]}), "damaged run lengths"),
    ],
)
def test_an_unusable_file_says_why(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
