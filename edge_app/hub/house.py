"""The whole house's crops, alerts and supply.

What each station contributes is read when its copy changes, so no page reads a measurement.
"""

import logging
import threading
from dataclasses import dataclass, field
from datetime import date, timedelta

from edge_app.agronomy.plans import PlanBasis
from edge_app.agronomy.summary import house_prior
from edge_app.agronomy.supply import WEEK, SupplyWeek, monday_of, weekly_supply
from edge_app.hub.hub import Hub
from edge_app.hub.passing import HouseCrop, Stay, join_stays
from edge_app.hub.records import Member
from edge_app.hub.store import crop_groups, members
from edge_app.records.alert import Alert, AlertKind
from edge_app.records.sales import Order
from edge_app.station.growing import crop_edits, planning
from edge_app.store import alerts, cuts, forecasts, orders
from edge_app.store.columns import utc_now
from edge_app.store.errors import StoreError

log = logging.getLogger(__name__)

# A crop that has left a station is remembered for as long as it can grow on at another.
_LONGEST_CROP = timedelta(days=120)


@dataclass(frozen=True, eq=False)
class _Part:
    cursor: str | None = None
    stays: list[Stay] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)


@dataclass(frozen=True)
class Overview:
    """`crops` include those of the last four months. `orders` are from this week on."""

    members: dict[int, Member]
    crops: list[HouseCrop]
    orders: list[Order]
    alerts: list[tuple[Member, Alert]]

    def crop(self, crop_id: str) -> HouseCrop | None:
        return next((c for c in self.crops if any(s.crop.id == crop_id for s in c.stays)), None)

    @property
    def growing(self) -> list[HouseCrop]:
        return [c for c in self.crops if not (c.plan.crop.harvested_at or c.plan.crop.ended_at)]

    @property
    def uncounted(self) -> int:
        return sum(c.plan.basis is PlanBasis.NONE or not c.plan.head_count for c in self.growing)


class House:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._parts: dict[int, _Part] = {}
        self._reading = threading.Lock()

    def refresh(self, member: Member) -> _Part:
        with self._reading:
            try:
                if self._parts.get(member.number, _Part()).cursor != member.cursor:
                    self._parts[member.number] = self._read(member)
            except StoreError:
                raise
            except Exception:
                # A copy that is half filled must not take the other stations off the page.
                log.exception("the copy of %s cannot be summed up yet", member.name)
            return self._parts.setdefault(member.number, _Part())

    def overview(self) -> Overview:
        with self._hub.database.read() as connection:
            roster, stated = members.every(connection), crop_groups.stated(connection)
        with self._hub.house.store.read() as connection:
            due = orders.due_from(connection, self._monday)
        parts = [
            (member, self._parts.get(member.number) or self.refresh(member)) for member in roster
        ]
        crops = join_stays([stay for _, part in parts for stay in part.stays], stated)
        due += [order for _, part in parts for order in part.orders if order.due_on >= self._monday]
        passed_on = {stay.crop.id for crop in crops for stay in crop.stays[:-1]}
        opened = [(m, a) for m, part in parts for a in part.alerts if a.crop_id not in passed_on]
        urgency = {kind: place for place, kind in enumerate(AlertKind)}
        return Overview(
            {member.number: member for member in roster},
            crops,
            sorted(due, key=lambda order: (order.due_on, order.id)),
            sorted(opened, key=lambda pair: (urgency[pair[1].kind], pair[1].id)),
        )

    def supply(
        self, overview: Overview, weeks: int, weight_g: float | None = None
    ) -> list[SupplyWeek]:
        monday, zone = self._monday, self._hub.settings.zone
        counted = [
            crop for crop in overview.crops if planning.stood_on(crop.plan.crop, monday, zone)
        ]
        plans, taken = (
            [crop.plan for crop in counted],
            [cut for crop in counted for cut in crop.cuts],
        )
        mondays = [monday + count * WEEK for count in range(weeks)]
        return weekly_supply(plans, taken, overview.orders, mondays, zone, weight_g)

    @property
    def _monday(self) -> date:
        return monday_of(utc_now().astimezone(self._hub.settings.zone).date())

    def _read(self, member: Member) -> _Part:
        since, zone = self._monday - _LONGEST_CROP, self._hub.settings.zone
        with self._hub.copy_of(member).store.read() as connection:
            crops = [c for c in crop_edits.listed(connection) if planning.stood_on(c, since, zone)]
            summaries, finished = (
                forecasts.summaries(connection),
                forecasts.finished_slopes(connection),
            )
            taken = cuts.of_crops(connection, [crop.id for crop in crops])
            stays = [
                Stay(
                    member.number,
                    plan,
                    summaries.get(crop.id),
                    [cut for cut in taken if cut.crop_id == crop.id],
                    house_prior(crop.variety, finished),
                )
                for crop, plan in zip(crops, planning.plans_for(connection, crops), strict=True)
            ]
            # One station's shortfall is none if another has the heads.
            opened = [
                a for a in alerts.still_open(connection).values() if not (a.week or a.dismissed_at)
            ]
            return _Part(member.cursor, stays, orders.due_from(connection, self._monday), opened)
