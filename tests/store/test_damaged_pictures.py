import os
from unittest.mock import Mock

import pytest

from edge_app.store import backup, tables
from tests.support.files import save_pairs
from tests.support.toys import rows
from tests.support.web import with_token

pytestmark = pytest.mark.usefixtures("toy_model")


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize("damage", [cut_short, flip_a_byte, lambda path: os.truncate(path, 0)])
def test_it_is_neither_served_nor_backed_up_and_its_original_mends_it(
    rosette, station, tmp_path, damage
):
    folder = save_pairs(tmp_path / "frames", "2025-03-01")
    rosette("ingest", folder)
    (capture,) = rows(station, tables.captures)
    damage(station.store.pictures.paths(capture)[0])
    address, client = f"/api/v1/captures/{capture.id}/pictures/colour.png", with_token(station)

    assert (client.get(address).status_code, "damaged" in client.get(address).text) == (410, True)
    assert "1 capture are damaged" in rosette("backup", tmp_path / "stick").err
    assert not list((tmp_path / "stick").rglob("*colour.png"))

    assert rosette("ingest", folder).err == "1 corrected\n"
    assert client.get(address).status_code == 200


def test_a_damaged_picture_in_the_backup_is_replaced_and_a_good_one_is_not(
    rosette, station, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "link", Mock(side_effect=PermissionError))
    rosette("ingest", save_pairs(tmp_path / "frames", "2025-03-01"))
    rosette("backup", tmp_path / "stick")
    colour, depth = sorted((tmp_path / "stick").rglob("*.png"))
    good = colour.read_bytes(), depth.read_bytes()
    cut_short(colour)
    cut_short(own_depth := station.store.pictures.folder.joinpath(*depth.parts[-3:]))

    assert "damaged" not in rosette("backup", tmp_path / "stick").err
    assert (colour.read_bytes(), depth.read_bytes()) == good
    assert backup.damaged_pictures(station.store) == [own_depth]
