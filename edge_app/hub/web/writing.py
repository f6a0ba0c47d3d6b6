"""A write through the hub: noted under its author's name, passed on, and pulled back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson
from fastapi import HTTPException, Request, Response

from edge_app.errors import RosetteError
from edge_app.hub.records import Entry, Member
from edge_app.hub.store import entries
from edge_app.hub.web.context import Running
from edge_app.hub.web.forwarding import UnconfirmedError
from edge_app.store import crops, measurements, plants
from edge_app.store.columns import new_id, utc_now
from edge_app.web.formatting import plant_name

_MAX_DETAILS = 300
# So long may the page wait to show what was just entered.
_PULL_BACK_S = 8


def json_object(body: bytes | memoryview) -> dict[str, Any]:
    """Empty for anything else."""
    with suppress(ValueError):
        if isinstance(fields := orjson.loads(body), dict):
            return fields
    return {}


def describe(
    running: Running, request: Request, member: Member | None, action: str, fields: dict[str, Any]
) -> Entry:
    """`action` is the route's name, and `fields` are those of its path and its body."""
    ids = {
        name: str(fields.get(name, ""))[:64].replace("\0", "")
        for name in ("measurement_id", "plant_id", "crop_id")
    }
    subjects, crop = [], None
    if member:
        with running.hub.copy_of(member).store.read() as connection:
            head = measurements.get(connection, ids["measurement_id"])
            plant = plants.get(connection, (head and head.plant_id) or ids["plant_id"])
            named = head or plant
            crop = crops.get(connection, named.crop_id if named else ids["crop_id"])
        subjects = [*([crop.name] if crop else []), *([plant_name(plant.number)] if plant else [])]
    typed = (
        f"{name.replace('_', ' ')}: {value}"
        for name, value in fields.items()
        if not name.endswith(("_id", "identifier"))
        and isinstance(value, str | int | float)
        and value != ""
    )
    details = "".join(filter(str.isprintable, ", ".join([*subjects, *typed])[:_MAX_DETAILS]))
    by, words = request.scope["visitor"].name or "Demo", action.replace("_", " ").capitalize()
    return Entry(
        new_id(),
        utc_now(),
        by,
        member.name if member else None,
        words,
        details,
        crop.id if crop else None,
    )


@contextmanager
def noting(running: Running, entry: Entry) -> Iterator[None]:
    """Noted first, so that a write whose answer is lost still has its author."""
    with running.hub.database.write() as connection:
        entries.add(connection, entry)
    try:
        yield
    except HTTPException as error:
        if not isinstance(error, UnconfirmedError):
            settle(running, entry, Response(status_code=error.status_code))
        raise


def settle(running: Running, entry: Entry, answer: Response) -> None:
    """The station has it, so a fault of the hub's own must not pass for a refusal."""
    made = json_object(answer.body) if answer.status_code == 201 else {}
    with suppress(RosetteError), running.hub.database.write() as connection:
        if answer.status_code < 300:
            entries.confirm(connection, entry, made.get("id") or made.get("upload_id"))
        else:
            entries.remove(connection, entry)


def pull_back(running: Running, member: Member) -> None:
    with suppress(RosetteError):
        running.gatherer.pull(member.number, _PULL_BACK_S)
