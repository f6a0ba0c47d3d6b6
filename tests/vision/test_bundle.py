import json
import shutil

import pytest

from edge_app.errors import ModelError
from edge_app.vision.bundle import SHIPPED, load_bundle
from edge_app.vision.results import TRAITS


def test_the_shipped_bundle_is_small_and_describes_itself(bundle):
    description = json.loads((SHIPPED / "bundle.json").read_text())

    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 10_000_000
    assert bundle.varieties == ("Aphylion", "Lugano", "Salanova", "Satine")
    assert set(bundle.spreads) == set(bundle.training_ranges) == set(TRAITS)
    assert description["traits"]["fresh_weight_g"]["unit"] == "g"
    assert set(description["networks"]["finder"]["inputs"]) == {"colour", "relief"}


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("finder.onnx", lambda content: content[:-100], "checksum"),
        ("traits.onnx", lambda content: content[:5000] + b"\xff\xfe" + content[5002:], "checksum"),
        ("traits.onnx", None, "No such file"),
        ("bundle.json", None, "No such file"),
        ("bundle.json", lambda content: content[:200], "damaged"),
        ("bundle.json", lambda content: b"[1]", "damaged"),
        ("bundle.json", lambda content: content.replace(b"Lugano", b"Lugana"), "checksum"),
        (
            "bundle.json",
            lambda content: content.replace(b'"format": 1', b'"format": 9'),
            "format 9",
        ),
    ],
)
def test_damage_is_named(tmp_path, name, damage, cause):
    path = shutil.copytree(SHIPPED, tmp_path / "model") / name
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()

    with pytest.raises(ModelError, match=f"{name}.*{cause}"):
        load_bundle(path.parent)
