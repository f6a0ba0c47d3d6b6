import json

import pytest
from PIL import Image


@pytest.fixture
def folder(tmp_path, pair_files):
    (folder := tmp_path / "trays").mkdir()
    for name, content in pair_files.values():
        (folder / name).write_bytes(content)
    return folder


def test_json_has_the_public_keys_and_nothing_is_stored(rosette, folder, tmp_path):
    lens = ("--depth", folder / "depth.png", "--intrinsics", folder / "intrinsics.json")
    result = rosette("sections", "measure", folder / "tray.png", *lens, "--json")
    across, along = json.loads(result.out)["fruits"]
    assert (across["section"], across["locule_count"]) == ("transverse", 4)
    assert across["stem_scar_width_mm"] is along["locule_count"] is None
    assert along["centre_px"] == pytest.approx([760, 360], abs=12)
    assert along["transverse_diameter_mm"] == pytest.approx(60, abs=1)
    assert not (tmp_path / "data").exists()


def test_the_kind_can_be_overruled_and_a_scale_stated(rosette, folder):
    options = ("--section", "Longitudinal", "--mm-per-px", "0,826", "--json")
    fruits = json.loads(rosette("sections", "measure", folder / "tray.png", *options).out)["fruits"]
    assert [fruit["section"] for fruit in fruits] == ["longitudinal"] * 2
    assert fruits[1]["transverse_diameter_mm"] == pytest.approx(120, abs=2)


def test_a_damaged_picture_does_not_stop_the_others(rosette, folder, tmp_path):
    (folder / "depth.png").unlink()
    (folder / "a.jpg").write_text("not a picture")
    result = rosette("sections", "measure", folder, "--overlay", tmp_path / "overlays")
    assert result.code == 1
    assert "a.jpg: not a PNG" in result.err
    assert "tray.png: 2 fruits" in result.out
    assert "Fruit 1, 2: no sizes" in result.out
    assert Image.open(tmp_path / "overlays" / "tray-overlay.jpg").size == (1280, 720)
