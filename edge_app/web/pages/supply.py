"""The weeks to come against the orders."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from edge_app.agronomy.sheets.cells import MAX_WEIGHT_G
from edge_app.station.growing import planning
from edge_app.store import orders
from edge_app.web.api.supply import Weeks
from edge_app.web.context import ThisStation
from edge_app.web.templating import render

router = APIRouter()

_MOST_ORDERS_SHOWN = 200


@router.get("/supply")
def show_supply(
    request: Request,
    station: ThisStation,
    min_weight_g: Annotated[str, Query(pattern=r"^\s*([1-9]\d{0,3}([.,]\d+)?)?\s*$")] = "",
    weeks: Weeks = 8,
) -> Response:
    weight_g = min(float(min_weight_g.replace(",", ".").strip() or 0), MAX_WEIGHT_G) or None
    with station.store.read() as connection:
        supply, plans = planning.supply(connection, station.settings.zone, weeks, weight_g)
        due = orders.due_from(connection, supply[0].week)
    uploads = Counter((order.upload_id, order.upload_name) for order in due if order.upload_id)
    return render(
        request,
        "supply.html",
        weeks=supply,
        weight_g=weight_g,
        widest=max(max(week.heads_high + week.carried, week.ordered, 1) for week in supply),
        plans=[plan for plan in plans if not plan.crop.harvested_at],
        varieties=sorted({plan.crop.variety for plan in plans} - {""}),
        orders=due[:_MOST_ORDERS_SHOWN],
        order_count=len(due),
        uploads=sorted(uploads.items(), reverse=True),
    )
