"""The hub's own pages."""

from datetime import date, datetime, timezone
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from edge_app.agronomy.curves import crop_curves
from edge_app.agronomy.supply import short_message
from edge_app.hub.hub import read_health
from edge_app.hub.passing import HouseCrop
from edge_app.hub.records import Role
from edge_app.hub.store import accounts, entries
from edge_app.hub.web.context import ThisHub
from edge_app.store import credentials, readings
from edge_app.web.api.crop_schemas import found
from edge_app.web.api.supply import Weeks
from edge_app.web.pages.charts import time_chart
from edge_app.web.pages.supply import TypedWeight, supply_page
from edge_app.web.templating import local_time, render

router = APIRouter()

_WEEKS_SHOWN = 4
_ENTRIES_A_PAGE = 50
_NEVER = datetime.max.replace(tzinfo=timezone.utc)


@router.get("/")
@router.get("/house")
def show_house(request: Request, running: ThisHub) -> Response:
    overview, now = running.house.overview(), local_time(request).now
    weeks = running.house.supply(overview, _WEEKS_SHOWN)
    stations = [(m, read_health(m.health), m.is_current(now)) for m in overview.members.values()]
    crops = [
        (crop, crop.plan.harvest, overview.members[crop.stays[-1].station])
        for crop in overview.growing
    ]
    crops.sort(key=lambda row: (row[1].at or _NEVER, row[0].plan.crop.sown_on or date.max))
    return render(
        request,
        "hub/house.html",
        stations=stations,
        alerts=overview.alerts,
        short=[text for week in weeks if (text := short_message(week, False, overview.uncounted))],
        crops=crops,
        crop_names={stay.crop.id: stay.crop.name for crop in overview.crops for stay in crop.stays},
        weeks=weeks,
    )


@router.get("/supply")
def show_supply(
    request: Request, running: ThisHub, weight_g: TypedWeight, weeks: Weeks = 8
) -> Response:
    overview = running.house.overview()
    supply, plans = (
        running.house.supply(overview, weeks, weight_g),
        [c.plan for c in overview.growing],
    )
    return supply_page(request, supply, plans, overview.orders, weight_g, of_house=True)


@router.get("/house/crops/{crop_id}")
def show_crop(request: Request, running: ThisHub, crop_id: str) -> Response:
    """One curve through all the stations that it has passed."""
    overview, local = running.house.overview(), local_time(request)
    whole = found(overview.crop(crop_id), "crop of the last four months")
    crop, curve, series = whole.plan.crop, whole.plan.curve, []
    for stay in whole.stays:
        with running.hub.copy_of(overview.members[stay.station]).store.read() as connection:
            series += readings.with_plants(connection, stay.crop)
    series.sort(key=lambda reading: reading.captured_at)
    growth = crop_curves(crop, series, curve.latest if curve else None, whole.stays[-1].prior)
    marks = [(stay.seen[0], str(n)) for n, stay in enumerate(whole.stays, 1) if stay.seen]
    with running.hub.database.read() as connection:
        entered = entries.latest(
            connection, _ENTRIES_A_PAGE, [stay.crop.id for stay in whole.stays]
        )
    elsewhere = [
        o
        for o in overview.crops
        if o is not whole and o.stays[-1].station != whole.stays[-1].station
    ]
    return render(
        request,
        "hub/crop.html",
        whole=whole,
        members=overview.members,
        chart=time_chart(
            growth.curves["fresh_weight_g"],
            local,
            "g",
            growth.forecast,
            crop.target_weight_g,
            marks,
        ),
        others=sorted(elsewhere, key=lambda other: _unlikeness(whole, other)),
        entries=entered,
    )


@router.get("/staff")
def show_staff(
    request: Request, running: ThisHub, before: Annotated[str, Query(max_length=32)] = ""
) -> Response:
    with running.hub.database.read() as connection:
        entered = entries.latest(connection, _ENTRIES_A_PAGE + 1, before_id=before)
        values = {
            "accounts": accounts.every(connection),
            "tokens": credentials.list_tokens(connection),
        }
    older = entered[-2].id if len(entered) > _ENTRIES_A_PAGE else None
    return render(
        request,
        "hub/staff.html",
        entries=entered[:_ENTRIES_A_PAGE],
        older=older,
        roles=list(Role),
        **values,
    )


def _unlikeness(one: HouseCrop, other: HouseCrop) -> tuple[bool, int]:
    own, theirs = one.plan.crop, other.plan.crop
    apart = abs((own.sown_on - theirs.sown_on).days) if own.sown_on and theirs.sown_on else 9999
    return own.variety.casefold() != theirs.variety.casefold(), apart
