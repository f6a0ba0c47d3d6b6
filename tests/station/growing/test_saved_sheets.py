"""Sheets as LibreOffice saves them, through the preview and the upload."""

import shutil
import subprocess
from datetime import date

import pytest
from openpyxl import Workbook

# Separator, quote and character set, as in LibreOffice's CSV dialog.
FORMATS = {"xlsx": "xlsx", "csv": "csv:Text - txt - csv (StarCalc):59,34,76"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    folder = tmp_path_factory.mktemp("sheets")
    book = Workbook()
    sheet = book.active
    sheet.append(["Weighing, bench 2"])
    sheet.append([])
    sheet.append(["Day", "Plant", "Weight", "Unit"])
    for plant in (1, 2, 3):
        sheet.append([date(2025, 3, 9), plant, f"=(150+{plant})/1000", "kg"])
        sheet.cell(sheet.max_row, 1).number_format = "D MMM YY"
    sheet.append(["Total", None, "=SUM(C4:C6)"])
    book.save(folder / "weights.xlsx")
    for target in FORMATS.values():
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        convert = ["--headless", "--convert-to", target, "--outdir", "saved", "weights.xlsx"]
        subprocess.run(["soffice", profile, *convert], cwd=folder, check=True, capture_output=True)
    return folder / "saved"


@pytest.mark.parametrize("suffix", FORMATS)
def test_it_is_shown_saved_once_and_undone_as_one(house, saved, suffix):
    house.grow((8, 12))
    house.weigh(1, 140, weighed_on="2025-03-09")
    before = house.figures()
    address = f"/api/v1/crops/{house.crop()['id']}/weighings"
    sheet = {"file": ("weights", (saved / f"weights.{suffix}").read_bytes())}

    shown = house.client.post(f"{address}/preview", files=sheet).json()["items"]
    assert [(r["number"], r["weight_g"], r["weighed_on"], r["earlier_g"]) for r in shown] == [
        (1, 151, "2025-03-09", 140),
        (2, 152, "2025-03-09", None),
        (3, 153, "2025-03-09", None),
    ]
    assert house.figures() == before

    first, again = (house.client.post(address, files=sheet).json() for _ in range(2))
    assert (first["calibration"]["state"], again["upload_id"]) == ("applied", None)
    assert [head["weight_g"] for head in house.items("/weighings")] == [140, 151, 152, 153]
    house.send("DELETE", f"/uploads/{first['upload_id']}")
    assert house.figures() == before
