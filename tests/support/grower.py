"""A grower who does anything in any order, and the checks that must hold after each step."""

import random
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from edge_app.records.capture import Origin
from edge_app.settings.schema import Settings
from edge_app.station import hooks, rebuild, settle
from edge_app.station.capturing.reprocess import reprocess
from edge_app.station.station import Station
from edge_app.store import crop_tables, retention
from edge_app.store.folder import Store
from edge_app.store.listing import Selection
from edge_app.store.planning_tables import cuts
from tests.support.greenhouse import (
    HOLES,
    LEFT_HALF,
    RIGHT_HALF,
    Greenhouse,
    bench_frame,
    measure,
    radii,
    with_marker,
)
from tests.support.toys import rows

CAMERAS = ("main", "main", "main", "line")
BENCHES = (*["grows"] * 6, "drifts", "is thinned", "is empty", "is replanted", "has a marker")


def careless(frame, prior):
    """Another model, which misses every third head."""
    result = measure(frame, prior, model="careless", grams_a_px=0.07)
    return replace(result, plants=tuple(p for n, p in enumerate(result.plants) if n % 3))


MODELS = {"toy": measure, "careless": careless}


def play(seed, steps):
    """Plays one sequence, and returns how many of its steps were carried out and not refused."""
    with ExitStack() as opened:
        grower = Grower(seed, opened)
        try:
            for _ in range(steps):
                grower.take_a_step()
                grower.check()
            grower.house.assert_feed_is_whole()
        except Exception as error:
            raise AssertionError("\n".join([f"seed {seed}", *grower.log])) from error
        return grower.done


class Grower:
    """Each step that can be undone returns the function that undoes it."""

    def __init__(self, seed, opened):
        self.chance, self.opened = random.Random(seed), opened
        self.folder = Path(opened.enter_context(TemporaryDirectory()))
        self.start()
        self.copy = opened.enter_context(Store(self.folder / "copy"))
        self.log, self.undos, self.late, self.done = [], [], [], 0
        self.day, self.age, self.drift_px, self.holes = 0, self.chance.randint(0, 12), 0, HOLES
        self.weights_g, self.entered_on, self.names, self.killed = {}, {}, {}, False
        for _ in range(3):
            self.capture("grows")

    def start(self):
        self.house = Greenhouse(self.open_station)
        # Otherwise each request starts an event loop of its own.
        self.opened.enter_context(self.house.client)

    def open_station(self, measure, **values):
        chosen = Settings.model_construct(data_dir=self.folder, min_free_gb=0, **values)
        return Station(chosen, self.opened.enter_context(Store(self.folder)), {}, measure)

    def take_a_step(self):
        step = self.chance.choice(
            [
                *[self.capture] * 7,
                *[self.undo_any] * 3,
                *(self.import_late, self.import_late, self.delete_capture, self.exclude_capture),
                *(self.weigh, self.note, self.cut, self.rename, self.draw_zone, self.delete_crop),
                *(self.sow, self.move, self.move, self.add_rule, self.harvest, self.harvest),
                *(self.split, self.join, self.delete_plant, self.answer, self.add_plant),
                *(self.prune, self.reprocess, self.kill),
            ]
        )
        before = self.house.figures()
        undo = step()
        if undo and self.chance.random() < 0.3:
            assert undo() is not None
            assert self.house.figures() == before
        elif undo:
            self.undos.append(undo)

    def check(self):
        station = self.house.station
        # One copy for all steps, since opening a database takes longer than rebuilding it.
        with station.store.database.driver() as own, self.copy.database.driver() as copy:
            own.backup(copy)
        assert rebuild.rebuild(replace(station, store=self.copy)) == {}
        assert {w["id"]: w["weight_g"] for w in self.house.items("/weighings")} == self.weights_g
        crops = {crop.id: crop for crop in rows(station, crop_tables.crops)}
        assert {id_: crops[id_].name for id_ in self.names} == self.names
        notes = rows(station, crop_tables.notes, crop_tables.notes.c.kind == "note")
        shown_on = {each.id: each.crop_id for each in (*notes, *rows(station, cuts))}
        # While a harvest is taken back, the crop before it shows what was typed on the next.
        typed_on = {id_: crops[crop].merged_into or crop for id_, crop in self.entered_on.items()}
        assert shown_on == typed_on
        assert len(self.house.items("/supply")) == 8
        measured = self.house.items("/measurements", limit=2000)
        sightings = [(row["capture_id"], row["plant_id"]) for row in measured if row["plant_id"]]
        assert len(sightings) == len(set(sightings))

    def attempt(self, method, path, **body):
        """Returns the answer, or None if the request was refused with a reason."""
        answer = self.house.client.request(method, f"/api/v1{path}", json=body or None)
        self.log.append(f"{method} {path} {body}: {answer.status_code}")
        assert answer.is_success or answer.status_code in (404, 422), answer.text
        self.done += answer.is_success
        return (answer.json() if answer.content else {}) if answer.is_success else None

    def undoable(self, answer, method, path, **body):
        """`path` may name the answer's keys."""
        if answer is not None and not self.killed:
            return partial(self.attempt, method, path.format(**answer), **body)
        return None

    def any_of(self, path, wanted=lambda item: True):
        """Returns the address of an item of a list, and the item."""
        item = self.chance.choice([*filter(wanted, self.house.items(path))] or [{"id": "none"}])
        return f"{path}/{item['id']}", item

    def standing_crop(self):
        return self.any_of("/crops", lambda crop: not crop["harvested_at"])[0]

    def good_capture(self):
        return self.any_of("/captures", lambda capture: not capture["failure"])[0]

    def capture(self, bench=None):
        bench, camera = bench or self.chance.choice(BENCHES), self.chance.choice(CAMERAS)
        self.day, self.age = self.day + 1, min(self.age + 2, 30)
        if bench == "is replanted":
            self.age, self.holes = 0, HOLES
        self.holes = self.holes[:-3] if bench == "is thinned" else self.holes
        self.drift_px = min(self.drift_px + 4 * (bench == "drifts"), 8)
        sizes = {} if bench == "is empty" else radii(self.age, self.holes)
        frame = bench_frame({(x + self.drift_px, y): radius for (x, y), radius in sizes.items()})
        frame = with_marker(frame, 7) if bench == "has a marker" else frame
        self.late.append((self.day, camera, frame, bench))
        if self.day <= 2 or self.chance.random() < 0.85:
            self.import_late(-1, Origin.SCHEDULE)

    def import_late(self, index=None, origin=Origin.IMPORT):
        if self.late:
            day, camera, frame, bench = self.late.pop(
                index or self.chance.randrange(len(self.late))
            )
            self.log.append(f"day {day}: the bench under {camera} {bench}")
            self.house.show(day, camera=camera, origin=origin, frame=frame)
            self.done += 1

    def undo_any(self):
        if self.undos:
            self.undos.pop(self.chance.randrange(len(self.undos)))()

    def delete_capture(self):
        self.attempt("DELETE", self.any_of("/captures")[0])

    def exclude_capture(self):
        capture = self.good_capture()
        done = self.attempt("POST", f"{capture}/exclude", reason="An arm")
        return self.undoable(done and {}, "POST", f"{capture}/include")

    def weigh(self):
        _, row = self.any_of("/measurements", lambda row: row["raw"]["fresh_weight_g"])
        weight_g = round(1.4 * row.get("raw", {"fresh_weight_g": 9})["fresh_weight_g"], 1)
        if done := self.attempt("POST", "/weighings", measurement_id=row["id"], weight_g=weight_g):
            self.weights_g[done["id"]] = weight_g

            def undo():
                self.weights_g.pop(done["id"], None)
                return self.attempt("DELETE", f"/weighings/{done['id']}")

            return undo
        return None

    def note(self):
        address, crop = self.any_of("/crops")
        if done := self.attempt("POST", f"{address}/notes", text=f"Note {len(self.log)}"):
            self.entered_on[done["id"]] = crop["id"]

    def cut(self):
        address, crop = self.any_of("/crops")
        if done := self.attempt("POST", f"{address}/cuts?confirmed=true", heads=1):
            self.entered_on[done["id"]] = crop["id"]

    def rename(self):
        address, crop = self.any_of("/crops")
        marked = {"marker": 7} if crop.get("moves") else {}
        if done := self.attempt("PATCH", address, name=f"Typed {len(self.log)}", **marked):
            self.names[crop["id"]] = done["name"]

    def draw_zone(self):
        zone = self.chance.choice([LEFT_HALF, RIGHT_HALF])
        done = self.attempt("POST", "/crops", name="Zone", zone=zone, camera="main")
        return self.undoable(done, "DELETE", "/crops/{id}")

    def delete_crop(self):
        crop, _ = self.any_of("/crops")
        return self.undoable(self.attempt("DELETE", crop), "POST", f"{crop}/restore")

    def sow(self):
        sown_on = self.house.day(self.day - self.chance.randint(5, 15))
        marked = {"marker": 7} if self.chance.random() < 0.3 else {}
        done = self.attempt("POST", "/crops", moves=True, sown_on=sown_on, **marked)
        return self.undoable(done, "DELETE", "/crops/{id}")

    def move(self):
        moves, since = f"{self.standing_crop()}/moves", self.day - self.chance.randint(0, 4)
        camera, zone = self.chance.choice([*CAMERAS, None]), self.chance.choice([None, LEFT_HALF])
        where = {"camera": camera, "zone": camera and zone}
        done = self.attempt("POST", moves, since=self.house.day(since), **where)
        return self.undoable(done, "DELETE", moves + "/{id}")

    def add_rule(self):
        rule = {"camera": self.chance.choice(CAMERAS), "age_days": self.chance.randint(5, 15)}
        return self.undoable(
            self.attempt("POST", "/line-rules", **rule), "DELETE", "/line-rules/{id}"
        )

    def harvest(self):
        harvest = f"{self.standing_crop()}/harvest"
        return self.undoable(self.attempt("POST", harvest), "DELETE", harvest)

    def split(self):
        plant, _ = self.any_of("/plants")
        since = self.house.start + timedelta(self.chance.randint(1, self.day))
        if done := self.attempt("POST", f"{plant}/split", since=since.isoformat()):
            return self.undoable(done, "POST", f"{plant}/join", plant_id=done["plant_id"])
        return None

    def join(self):
        plant, one = self.any_of("/plants", lambda plant: plant["closed_at"])
        _, other = self.any_of(
            "/plants", lambda p: p["first_seen_at"] > one.get("last_seen_at", "")
        )
        self.attempt("POST", f"{plant}/join", plant_id=other["id"])

    def delete_plant(self):
        plant, _ = self.any_of("/plants")
        return self.undoable(self.attempt("DELETE", plant), "POST", f"{plant}/restore")

    def add_plant(self):
        if done := self.attempt("POST", f"{self.good_capture()}/plants", x_px=100, y_px=200):
            self.undos.append(self.undoable(done, "DELETE", "/plants/{plant_id}/addition"))

    def answer(self):
        address = f"{self.good_capture()}/same-plants"
        self.attempt("DELETE", address)
        self.attempt("PUT", address, same=self.chance.random() < 0.5)
        self.undos.append(partial(self.attempt, "DELETE", address))

    def prune(self):
        station = self.house.station
        self.log.append("prune")
        retention.thin_pictures(station.store, 0, 0, station.settings.zone)

    def reprocess(self):
        for model in self.chance.choice([["careless"], ["careless", "toy"], ["toy"]]):
            self.log.append(f"reprocess with {model}")
            self.house.station.measure = MODELS[model]
            list(reprocess(self.house.station, model, Selection()))

    def kill(self):
        """Stops deriving after a few steps, as a kill between transactions does, and restarts."""
        steps = self.chance.randint(0, 6)
        self.log.append(f"killed after {steps} steps of the next")
        nexts = chain(repeat(settle._next, steps), repeat(lambda *_: None))
        self.killed = True
        with patch.object(settle, "_next", lambda *given: next(nexts)(*given)):
            self.chance.choice([self.capture, self.exclude_capture, self.draw_zone, self.move])()
        self.killed = False
        self.house.station.store.close()
        self.start()
        hooks.recurring(self.house.station)
