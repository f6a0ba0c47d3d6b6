from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from PIL import ExifTags, Image

from edge_app.camera.timestamps import parse_duration, parse_time, picture_time, time_in_name
from edge_app.errors import InputError
from tests.support.files import save_picture
from tests.support.toys import toy_frame

ZONE = ZoneInfo("Europe/Amsterdam")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("image_2024-03-13_14_17_28", "2024-03-13T14:17:28+01:00"),
        ("IMG_20240313_141728", "2024-03-13T14:17:28+01:00"),
        ("PXL_20240313_141728123", "2024-03-13T14:17:28.123+01:00"),
        ("2024-03-13T14-17-28Z", "2024-03-13T14:17:28+00:00"),
        ("Photo 2024-03-13 at 2.17.28 PM", "2024-03-13T14:17:28+01:00"),
        ("bench-20240313-141728-0001", "2024-03-13T14:17:28+01:00"),
        ("tray2_2024-07-13", "2024-07-13T12:00:00+02:00"),
        ("2024-03-13_9999", "2024-03-13T12:00:00+01:00"),
        ("color_1710335848", "2024-03-13T14:17:28+01:00"),
    ],
)
def test_times_in_names(name, expected):
    assert time_in_name(name, ZONE) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("name", "cause"), [("RGB_113", "no time"), ("03-04-2024", "day or month first")]
)
def test_no_time_is_guessed(tmp_path, name, cause):
    with pytest.raises(InputError, match=f"{cause}.*--taken-at"):
        picture_time(save_picture(tmp_path / f"{name}.png", toy_frame().colour), ZONE)


def test_exif_outranks_the_name(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:03:13 14:17:28"
    path = save_picture(tmp_path / "2025-01-01.jpg", toy_frame().colour, exif=exif)
    assert picture_time(path, ZONE) == datetime(2024, 3, 13, 14, 17, 28, tzinfo=ZONE)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("2025-03-13", "2025-03-13T00:00+01:00"),
        (" 2025-03-13 9:30 ", "2025-03-13T09:30+01:00"),
        ("2025-03-13t14:30z", "2025-03-13T14:30+00:00"),
        ("2025-03-13T14:30:00.5Z", "2025-03-13T14:30:00.500+00:00"),
        ("2025-03-13T14:30:00.250000-05:00", "2025-03-13T14:30:00.250-05:00"),
        ("9999-12-31", "9999-12-31T00:00+01:00"),
    ],
)
def test_typed_times(typed, expected):
    assert parse_time(typed, ZONE) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    "typed", ["", "03/04/2025", "2025-02-30", "2025-03-13 25:00", "0001-01-01"]
)
def test_what_is_no_time_is_refused(typed):
    with pytest.raises(InputError, match="is not a time"):
        parse_time(typed, ZONE)


def test_durations():
    assert {parse_duration(t) for t in ("90m", "1h30m", "1,5 Hours")} == {timedelta(minutes=90)}
    for typed in ("90", "0h", "-1h", "1 month"):
        with pytest.raises(InputError, match="not a duration"):
            parse_duration(typed)
