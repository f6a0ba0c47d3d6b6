"""On a real file system of a few megabytes."""

import errno
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from edge_app.settings import values
from edge_app.station.capturing.live import capture_now
from edge_app.store import backup
from edge_app.store.errors import DiskFullError
from tests.support.service import Service, wait_for
from tests.support.soak import check_store
from tests.support.toys import LENS, PLACES, store_frame, stored_captures, toy_frame
from tests.support.web import with_token

LARGE = LENS.resized(800, 600)


@contextmanager
def mounted(folder):
    command = ["mount", "--types=tmpfs", "--options=size=16m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(autouse=True)
def disk(tmp_path):
    with mounted(tmp_path):
        yield tmp_path


def fill(disk, leave_bytes=0):
    path = disk / "filler"
    path.write_bytes(bytes(shutil.disk_usage(disk).free - leave_bytes))
    return path


def test_pictures_are_thinned_before_the_disk_fills(make_station):
    station = make_station(min_free_gb=0.004)
    taken = [store_frame(station, n / 4, toy_frame(lens=LARGE)) for n in range(36)]
    assert sum(capture.picture_bytes for capture in taken) > 16e6
    assert all(capture.has_pictures for capture in taken)
    assert station.store.free_bytes() > 3e6
    check_store(station.store, {capture.id for capture in taken})


def test_a_backup_on_the_same_disk_does_not_hold_the_room_that_pruning_frees(make_station, disk):
    station = make_station(min_free_gb=0.002)
    for n in range(10):
        store_frame(station, n / 4, toy_frame(lens=LARGE))
    backup.back_up(station.store, station.settings.backup_folder, 3, None)
    fill(disk, leave_bytes=1_500_000)
    assert store_frame(station, 3).has_pictures
    assert sum(capture.has_pictures for capture in stored_captures(station)) >= 7


def test_below_the_floor_measuring_goes_on_without_pictures(make_station, disk):
    station = make_station(min_free_gb=0.004)
    client = with_token(station)
    fill(disk, leave_bytes=2_000_000)
    capture = client.post("/api/v1/captures").json()
    assert (capture["plant_count"], capture["pictures"]) == (len(PLACES), {})
    assert capture["pictures_pruned_at"] is not None
    assert "disk" in " ".join(client.get("/api/v1/health").json()["problems"])


def test_a_picture_that_does_not_fit_leaves_no_piece_behind(station, disk):
    fill(disk, leave_bytes=400_000)
    capture = store_frame(station, frame=toy_frame(lens=LENS.resized(1280, 960)))
    assert (capture.status, capture.picture_bytes) == ("measured", 0)
    assert "the disk is full" in capture.warning
    assert not list(station.store.pictures.folder.rglob("*.png*"))


def test_with_no_byte_left_it_says_so_keeps_answering_and_recovers(station, disk):
    client = with_token(station)
    before = capture_now(station)
    filler = fill(disk)
    with pytest.raises(OSError, match=str(errno.ENOSPC)):
        (disk / "more").write_bytes(b"1")

    refused = client.post("/api/v1/captures")
    assert (refused.status_code, refused.json()["detail"][:16]) == (503, "the disk is full")
    assert "the disk is full" in client.get("/api/v1/health").json()["problems"][0]
    assert len(client.get("/api/v1/measurements").json()["items"]) == len(PLACES)
    with pytest.raises(DiskFullError):
        backup.back_up(station.store, disk / "backups", 3, None)

    filler.unlink()
    assert check_store(station.store, {before.id, capture_now(station).id}) == []
    assert client.get("/api/v1/health").json()["problems"] == []


def test_with_no_byte_left_the_service_starts_and_makes_room(station, disk):
    for n in range(6):
        store_frame(station, n / 4, toy_frame(lens=LARGE))
    station.store.close()
    service = Service(disk, min_free_gb=0.002)
    fill(disk)
    with service:
        wait_for(lambda: shutil.disk_usage(disk).free > 2e6)
        assert service.client.post("/api/v1/captures").json()["status"] == "measured"


def test_with_no_byte_left_the_data_can_be_taken_away(station, disk, rosette, tmp_path_factory):
    store_frame(station)
    station.store.close()
    fill(disk)
    assert len(rosette("export").out.splitlines()) == 1 + len(PLACES)
    assert rosette("backup", tmp_path_factory.mktemp("other-disk")).code == 0
    (disk / "more").write_bytes(bytes(shutil.disk_usage(disk).free))
    assert "the disk is full" in rosette("export").err


def test_a_read_only_card_gets_one_line(station, disk, rosette):
    station.store.close()
    subprocess.run(["mount", "--options=remount,ro", disk], check=True)
    for command in ("capture", "export", "backup"):
        result = rosette(command)
        assert (result.code, result.err.count("\n"), "read-only" in result.err) == (1, 1, True)


def test_a_stick_is_used_while_it_is_plugged_in(station, disk, rosette, monkeypatch):
    monkeypatch.setattr(values, "MEDIA", disk / "media")
    (stick := disk / "media/ROSETTE").mkdir(parents=True)
    client = with_token(station)
    assert rosette("backup").out.startswith(str(station.store.folder))
    assert client.get("/api/v1/health").json()["off_card_copy"] is None
    with mounted(stick):
        assert rosette("backup").out.startswith(f"{stick}/rosette/")
    assert f"It was saved to {stick}/rosette" in client.get("/station").text
