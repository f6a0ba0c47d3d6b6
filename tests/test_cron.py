from datetime import datetime, timedelta, timezone
from itertools import islice, takewhile

import pytest

from edge_app.cron import Schedule, find_zone
from edge_app.errors import InputError

AMSTERDAM = find_zone("Europe/Amsterdam")


def runs(line, after, count):
    start = datetime.fromisoformat(after)
    found = Schedule(line, AMSTERDAM).runs_after(start.replace(tzinfo=start.tzinfo or AMSTERDAM))
    return [run.astimezone(AMSTERDAM).isoformat("T", "minutes") for run in islice(found, count)]


@pytest.mark.parametrize("sunday", ["0", "7", "sun", "SUN"])
def test_sunday(sunday):
    assert runs(f"0 9 * * {sunday}", "2025-06-02", 1) == ["2025-06-08T09:00+02:00"]


def test_a_range_of_weekdays_may_end_on_seven():
    assert [run[8:10] for run in runs("0 9 * * 5-7", "2025-06-02", 4)] == ["06", "07", "08", "13"]


def test_day_of_month_and_weekday_are_alternatives():
    assert [run[8:10] for run in runs("0 9 4 * 1", "2025-06-01", 3)] == ["02", "04", "09"]


def test_a_fixed_time_runs_once_when_the_clocks_go_back():
    assert runs("30 2 * * *", "2025-10-26", 2) == [
        "2025-10-26T02:30+02:00",
        "2025-10-27T02:30+01:00",
    ]
    assert runs("30 2 * * *", "2025-10-26T02:10+01:00", 1) == ["2025-10-27T02:30+01:00"]


def test_a_fixed_time_that_the_clocks_skip_still_runs():
    assert runs("30 2 * * *", "2025-03-30", 2) == [
        "2025-03-30T03:00+02:00",
        "2025-03-31T02:30+02:00",
    ]


@pytest.mark.parametrize("day", ["2025-03-29", "2025-10-25"])
@pytest.mark.parametrize("line", ["*/30 * * * *", "0 * * * *", "15 1-3 * * *", "0,30 2 * * *"])
def test_asking_after_each_run_gives_the_same_runs_as_asking_once(line, day):
    schedule = Schedule(line, AMSTERDAM)
    moment = datetime.fromisoformat(day).replace(tzinfo=timezone.utc)
    end = moment + timedelta(days=3)
    for expected in takewhile(lambda run: run < end, schedule.runs_after(moment)):
        moment = next(schedule.runs_after(moment))
        assert moment == expected
    assert moment > end - timedelta(days=1)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("0 9-16 * * *", "Every hour from 09:00 to 16:00"),
        ("*/30 6-18 * * *", "Every 30 minutes from 06:00 to 18:30"),
        ("@daily", "Every day at 00:00"),
        ("0 9,12,17 * * *", "Every day at 09:00, 12:00 and 17:00"),
        ("0 9 * * 1", "At 09:00 on Monday"),
        ("Off", "Only on request"),
    ],
)
def test_in_words(line, words):
    assert Schedule(line, AMSTERDAM).in_words() == words


def test_nicknames():
    assert runs("@Daily", "2025-06-02T12:00", 1) == ["2025-06-03T00:00+02:00"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "5 fields"),
        ("0 9 * *", "5 fields"),
        ("0 0 9 * * *", "5 fields"),
        ("61 * * * *", "minute"),
        ("0 24 * * *", "hour"),
        ("*/0 * * * *", "minute"),
        ("0 9 30 2 *", "day-of-month"),
        ("0 9 * * 8", "day-of-week"),
        ("0 ² * * *", "hour"),
    ],
)
def test_a_bad_line_names_its_fault(line, cause):
    with pytest.raises(InputError, match=cause):
        Schedule(line, AMSTERDAM)


def test_zones_are_found_in_any_case():
    assert find_zone("america/new york").key == "America/New_York"
    for unknown in ("Mars/Olympus", "Europe", ""):
        with pytest.raises(InputError, match="unknown time zone"):
            find_zone(unknown)
