"""Where millimetres come from without depth, and setting them afterwards."""

import io
import json

import pytest
from PIL import ExifTags, Image

from edge_app.sections.vision.resolution import read_resolution
from tests.support.web import with_token

API = "/api/v1/sections"
MM_PER_PX = 0.413
SCANNER = {ExifTags.Base.Model: "HP Scanjet G4050"}


def saved(picture, file, dpi, tags=(), **options):
    exif = Image.Exif()
    exif.update(tags)
    picture.save(file, dpi=dpi, exif=exif, **options)
    return file


@pytest.fixture
def client(bench):
    return with_token(bench)


@pytest.fixture
def edited_photo(pair):
    return saved(Image.fromarray(pair.colour), io.BytesIO(), (300, 300), format="PNG").getvalue()


@pytest.mark.parametrize(
    ("name", "dpi", "tags", "mm_per_px"),
    [
        ("a.jpg", (300, 300), SCANNER, 25.4 / 300),
        ("a.png", (600, 600), {ExifTags.Base.Software: "VueScan 9"}, 25.4 / 600),
        ("a.tif", (200, 200), {ExifTags.Base.Model: "Perfection V600"}, 25.4 / 200),
        ("a.jpg", (300, 300), {}, None),
        ("a.jpg", (300, 300), {ExifTags.Base.Software: "Adobe Photoshop"}, None),
        ("a.jpg", (300, 300), {ExifTags.Base.Software: "CamScanner"}, None),
        ("a.jpg", (300, 300), SCANNER | {ExifTags.Base.FNumber: 2.8}, None),
        ("a.jpg", (72, 72), SCANNER, None),
        ("a.jpg", (300, 600), SCANNER, None),
    ],
)
def test_only_a_scanners_resolution_is_a_scale(tmp_path, name, dpi, tags, mm_per_px):
    path = saved(Image.new("RGB", (40, 40)), tmp_path / name, dpi, tags)
    assert read_resolution(path).scan_mm_per_px() == mm_per_px


def test_the_command_takes_an_editors_resolution_only_when_told(rosette, edited_photo, tmp_path):
    (path := tmp_path / "tray.png").write_bytes(edited_photo)
    plain, told = (rosette("sections", "measure", path, "--json", *o) for o in ((), ("--scan",)))
    fruit, scanned = (json.loads(result.out)["fruits"][1] for result in (plain, told))
    assert (fruit["transverse_diameter_mm"], fruit["flags"]) == (None, ["no_scale"])
    assert "states 300 dpi; if it is a scan, add --scan" in plain.err
    assert scanned["transverse_diameter_mm"] == pytest.approx(60 / MM_PER_PX * 25.4 / 300, abs=0.3)


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"mm_per_px": "2,42"}, "if that is pixels a millimetre, give 0.4132"),
        ({"mm_per_px": "0.001"}, "check the scale"),
        ({"scan": "on"}, "the file states no scanner's resolution"),
    ],
)
def test_a_scale_that_cannot_be_is_refused(client, pair_files, form, cause):
    answer = client.post(f"{API}/trays", files={"picture": pair_files["picture"]}, data=form)
    assert (answer.status_code, cause in answer.text) == (422, True)
    assert client.get(f"{API}/trays").json()["items"] == []


def test_a_scale_is_set_changed_and_taken_away_and_what_was_typed_stays(client, edited_photo):
    tray = client.post(f"{API}/trays", files={"picture": ("a.png", edited_photo)}).json()
    address = f"{API}/trays/{tray['id']}"
    assert (tray["file_dpi"], tray["fruits"][0]["scale_source"]) == (300, None)
    client.patch(f"{API}/fruits/{tray['fruits'][0]['id']}", json={"sample": "A", "locule_count": 7})
    before = client.get(address).json()

    across, along = client.patch(address, json={"mm_per_px": MM_PER_PX}).json()["fruits"]
    assert (across["sample"], across["locule_count"], across["scale_source"]) == ("A", 7, "stated")
    assert along["transverse_diameter_mm"] == pytest.approx(60, abs=1)
    assert client.patch(address, json={"mm_per_px": 1 / MM_PER_PX}).status_code == 422
    assert client.get(address).json()["given_mm_per_px"] == MM_PER_PX
    assert client.patch(address, json={"dpi": 300}).json()["fruits"][0]["scale_source"] == "scan"
    assert client.patch(address, json={"mm_per_px": None}).json() == before

    client.delete(f"{API}/fruits/{across['id']}")
    (left,) = client.patch(address, json={"mm_per_px": MM_PER_PX}).json()["fruits"]
    assert left == along
