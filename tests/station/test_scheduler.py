"""The real APScheduler, under a wall clock that the tests set and that then stands still."""

import threading
from contextlib import contextmanager
from datetime import datetime

import pytest
import time_machine
from apscheduler import events

from edge_app.station import scheduler, systemd
from edge_app.store import cameras, tables
from tests.support.service import wait_for
from tests.support.toys import ToyCamera, rows


def at(text):
    return datetime.fromisoformat(f"{text}+00:00")


def captures_among(job_events):
    return sum(event.job_id.startswith("capture") for event in job_events)


class Running:
    def __init__(self, station, monkeypatch):
        self.station, self.scheduler = station, scheduler.Scheduler(station)
        self.pulses = []
        monkeypatch.setattr(systemd, "notify", self.pulses.append)
        self.begun, self.ended = [], []
        self.scheduler._jobs.add_listener(self.begun.append, events.EVENT_JOB_SUBMITTED)
        ends = events.EVENT_JOB_EXECUTED | events.EVENT_JOB_ERROR
        self.scheduler._jobs.add_listener(self.ended.append, ends)

    def settle(self):
        """Waits until the scheduler has seen the time, and has done what was due."""
        wanted = len(self.pulses) + 4
        wait_for(lambda: len(self.pulses) >= wanted)
        wait_for(lambda: captures_among(self.begun) == captures_among(self.ended))

    def move_to(self, text):
        self.clock.move_to(at(text))
        self.settle()

    def history(self):
        found = sorted(rows(self.station, tables.captures), key=lambda c: c.captured_at)
        return [(f"{c.captured_at:%Y-%m-%d %H:%M}", c.failure or c.status) for c in found]


@pytest.fixture
def start(make_station, monkeypatch):
    monkeypatch.setattr(scheduler, "_PULSE_S", 0.02)

    @contextmanager
    def start(when, schedule="0 * * * *", **values):
        running = Running(make_station(schedule=schedule, **values), monkeypatch)
        with time_machine.travel(at(when), tick=False) as running.clock:
            running.scheduler.start()
            try:
                running.settle()
                yield running
            finally:
                running.scheduler.stop()

    return start


def test_captures_follow_the_schedule_in_the_stations_zone(start):
    with start("2025-06-01 06:30", "0 9 * * 0", timezone="Europe/Amsterdam") as running:
        for moment in ("2025-06-01 06:59", "2025-06-01 07:00", "2025-06-02 07:00"):
            running.move_to(moment)
    assert running.history() == [("2025-06-01 07:00", "measured")]


def test_one_run_when_the_clocks_go_back(start):
    with start("2025-10-26 00:00", "30 2 * * *", timezone="Europe/Amsterdam") as running:
        for moment in ("00:30", "01:00", "01:30", "02:30"):
            running.move_to(f"2025-10-26 {moment}")
    assert running.history() == [("2025-10-26 00:30", "measured")]


def test_in_1970_nothing_is_measured_and_a_capture_follows_when_the_clock_is_set(start):
    with start("1970-01-01 00:59") as running:
        running.move_to("1970-01-01 01:00")
        running.move_to("2025-06-01 12:20")
        running.move_to("2025-06-01 13:00")
    assert running.history() == [
        ("1970-01-01 01:00", "clock"),
        ("2025-06-01 12:20", "measured"),
        ("2025-06-01 13:00", "measured"),
    ]


def test_after_days_off_one_capture_is_taken_and_the_gap_is_recorded(start):
    with start("2025-06-01 08:30"):
        pass
    with start("2025-06-03 09:10") as running:
        pass
    assert running.history() == [("2025-06-01 09:00", "missed"), ("2025-06-03 09:10", "measured")]
    (gap,) = rows(running.station, tables.captures, tables.captures.c.failure == "missed")
    assert gap.cause.startswith("48 scheduled captures")


def test_a_restart_between_runs_takes_no_extra_capture(start):
    with start("2025-06-01 08:30") as running:
        running.move_to("2025-06-01 09:00")
    with start("2025-06-01 09:01") as running:
        pass
    assert running.history() == [("2025-06-01 09:00", "measured")]


def test_a_schedule_that_was_turned_off_takes_nothing_and_misses_nothing(start):
    with start("2025-06-01 08:30"):
        pass
    with start("2025-06-02 08:30", "off") as running:
        running.move_to("2025-06-01 09:00")
        running.move_to("2025-06-09 09:00")
    with start("2025-06-10 08:30") as running:
        pass
    assert running.history() == []


def test_a_small_step_back_repeats_no_run(start):
    with start("2025-06-01 08:59") as running:
        for moment in ("09:00", "08:58", "09:00:30"):
            running.move_to(f"2025-06-01 {moment}")
    assert running.history() == [("2025-06-01 09:00", "measured")]


def test_after_a_wild_jump_ahead_and_back_the_schedule_goes_on(start):
    with start("2025-06-01 08:30") as running:
        for moment in ("2037-01-01 00:10", "2025-06-01 09:40", "2025-06-01 10:00"):
            running.move_to(moment)
        with running.station.store.read() as connection:
            assert cameras.get(connection, "main").due_at == at("2025-06-01 11:00")
    assert ("2025-06-01 10:00", "measured") in running.history()


def test_a_fault_in_one_capture_does_not_end_the_schedule(start):
    with start("2025-06-01 08:30", camera=ToyCamera(KeyError("bug"))) as running:
        running.move_to("2025-06-01 09:00")
        running.move_to("2025-06-01 10:00")
    assert running.history() == [
        ("2025-06-01 09:00", "camera_fault"),
        ("2025-06-01 10:00", "measured"),
    ]


def assert_starved(running, monkeypatch):
    monkeypatch.setattr(scheduler, "_SILENT_S", 0.3)
    wait_for(lambda: not running.scheduler.alive)
    assert set(running.pulses) == {"WATCHDOG=1"}


def test_the_watchdog_starves_when_the_scheduler_stops_running_jobs(start, monkeypatch):
    with start("2025-06-01 08:30") as running:
        assert running.scheduler.alive
        running.scheduler._jobs.pause()
        assert_starved(running, monkeypatch)


def test_the_watchdog_starves_when_a_capture_is_stuck(start, monkeypatch):
    monkeypatch.setattr(scheduler, "_STUCK_S", 0)
    camera, freed = ToyCamera(), threading.Event()
    camera.grab = lambda: freed.wait() and ToyCamera().grab()
    with start("2025-06-01 08:30", camera=camera) as running:
        try:
            running.clock.move_to(at("2025-06-01 09:00"))
            assert_starved(running, monkeypatch)
        finally:
            freed.set()
