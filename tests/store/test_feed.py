import shutil

import pytest
from sqlalchemy import text

from edge_app.store import backup
from edge_app.store.feed import KINDS
from edge_app.store.restore import restore
from tests.support.greenhouse import Greenhouse


def poll(greenhouse, cursor, held):
    """As docs/api.md says. Gives the next cursor, and whether a restore was reported."""
    page = greenhouse.get(f"/changes?limit=2000&cursor={cursor}")
    for change in page["items"]:
        assert change["revision"] > held.get(change["id"], {}).get("revision", 0)
        held[change["id"]] = change
    return page["next"], page["restored"]


def current(held):
    return {id_: each["fresh_weight_g"] for id_, each in held.items() if not each.get("withdrawn")}


@pytest.mark.parametrize("card_lost", [False, True])
def test_a_restore_reaches_a_poller_of_changes(make_station, tmp_path, card_lost):
    greenhouse, held = Greenhouse(make_station), {}
    greenhouse.grow(range(2))
    snapshot = backup.back_up(greenhouse.station.store, tmp_path / "backups", 1, None).snapshot
    greenhouse.grow(range(2, 4))
    greenhouse.weigh_at(1.5, (1, 2, 3))
    greenhouse.send("DELETE", f"/captures/{greenhouse.items('/captures')[0]['id']}")
    cursor, restored = poll(greenhouse, 0, held)
    assert not restored
    greenhouse.station.store.close()
    if card_lost:
        shutil.rmtree(tmp_path / "data")

    restore(tmp_path / "data", snapshot)
    greenhouse = Greenhouse(make_station)
    cursor, restored = poll(greenhouse, cursor, held)

    assert restored
    if card_lost:
        cursor, _ = poll(greenhouse, 0, held := {})
    assert current(held) == current({row["id"]: row for row in greenhouse.items("/measurements")})
    assert len(current(held)) == 24
    assert poll(greenhouse, cursor, held) == (cursor, False)


def test_each_record_comes_once_and_a_removal_as_null(make_station):
    greenhouse = Greenhouse(make_station)
    greenhouse.grow(range(2))
    items, page = [], {"next": "", "more": True}
    while page["more"]:
        page = greenhouse.get(f"/records?limit=7&cursor={page['next']}")
        items += page["items"]
    keys = [(item["kind"], *item["key"].values()) for item in items]
    assert len(set(keys)) == len(keys) > 24 + 12
    assert greenhouse.get(f"/records?cursor={page['next']}")["items"] == []

    notes = f"/crops/{greenhouse.crop()['id']}/notes"
    note = greenhouse.send("POST", notes, text="Fed")
    greenhouse.send("DELETE", f"{notes}/{note['id']}")
    (item,) = greenhouse.get(f"/records?cursor={page['next']}")["items"]
    assert (item["kind"], item["key"], item["record"]) == ("notes", {"id": note["id"]}, None)


def test_every_kind_of_record_has_its_triggers(station):
    with station.store.read() as connection:
        watched = connection.scalars(
            text("SELECT tbl_name FROM sqlite_master WHERE type = 'trigger'")
        ).all()
    assert sorted(watched) == sorted(4 * list(KINDS.keys() - {"measurements"}))
