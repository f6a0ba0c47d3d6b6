"""Crops that pass from one station to the next, joined into one. Pure functions."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import numpy as np

from edge_app.agronomy.forecast import GrowthPrior, Outlook, project_weight
from edge_app.agronomy.growth import Curve
from edge_app.agronomy.plans import Plan, PlanBasis, make_plan
from edge_app.records.crop import Crop
from edge_app.records.days import to_moment
from edge_app.records.sales import CropSummary, Cut

# A crop may lie under both cameras for a day, or under neither for three weeks.
_GAP_DAYS = (-1.0, 21.0)
# Two stations' calibrations differ, but not by this much.
_LEAST_WEIGHT_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Stay:
    """A crop as one station knows it."""

    station: int
    plan: Plan
    summary: CropSummary | None
    cuts: Sequence[Cut]
    prior: GrowthPrior

    @property
    def crop(self) -> Crop:
        return self.plan.crop

    @property
    def days(self) -> list[float]:
        return self.summary.days if self.summary else []

    @property
    def seen(self) -> tuple[datetime, datetime] | None:
        """When it was first and last weighed there."""
        return (to_moment(self.days[0]), to_moment(self.days[-1])) if self.days else None


@dataclass(frozen=True, eq=False)
class HouseCrop:
    """Its stays in order. The last is where it is now, and the plan is made from them all."""

    stays: Sequence[Stay]
    plan: Plan

    @property
    def cuts(self) -> list[Cut]:
        return [replace(cut, crop_id=self.plan.crop.id) for stay in self.stays for cut in stay.cuts]


def join_stays(stays: Sequence[Stay], stated: Mapping[str, str]) -> list[HouseCrop]:
    """`stated` holds the groups that people have made; the other crops are matched by sowing."""
    group_of = {stay.crop.id: stated.get(stay.crop.id, stay.crop.id) for stay in stays}
    sowings = defaultdict(list)
    for stay in stays:
        if stay.crop.sown_on and stay.days:
            sowings[stay.crop.sown_on, stay.crop.variety.casefold()].append(stay)
    for sowing in sowings.values():
        sowing.sort(key=lambda stay: stay.days[0])
        pairs = [(a, b) for place, b in enumerate(sowing) for a in sowing[:place] if _follows(a, b)]
        for before, after in _unambiguous(pairs):
            if after.crop.id not in stated and _is_last_of_its_group(before, sowing, group_of):
                group_of[after.crop.id] = group_of[before.crop.id]
    groups = defaultdict(list)
    for stay in stays:
        groups[group_of[stay.crop.id]].append(stay)
    return [_joined(group) for group in groups.values()]


def _follows(before: Stay, after: Stay) -> bool:
    assert before.summary is not None
    assert after.summary is not None
    return (
        before.station != after.station
        and not (before.cuts or before.crop.harvest_marked_at)
        and _GAP_DAYS[0] <= after.days[0] - before.days[-1] <= _GAP_DAYS[1]
        and after.days[-1] > before.days[-1] + 0.5
        and after.summary.weights_g[0] >= _LEAST_WEIGHT_SHARE * before.summary.weights_g[-1]
    )


def _unambiguous(pairs: list[tuple[Stay, Stay]]) -> list[tuple[Stay, Stay]]:
    """Without leaps over a stay between, and without what could have gone two ways."""
    following = defaultdict(set)
    for before, after in pairs:
        following[before].add(after)
    steps = [
        (a, b) for a, b in pairs if not any(b in following.get(via, ()) for via in following[a])
    ]
    leaving, arriving = Counter(a for a, _ in steps), Counter(b for _, b in steps)
    return [(a, b) for a, b in steps if leaving[a] == arriving[b] == 1]


def _is_last_of_its_group(stay: Stay, sowing: Sequence[Stay], group_of: Mapping[str, str]) -> bool:
    own = [other for other in sowing if group_of[other.crop.id] == group_of[stay.crop.id]]
    return stay is own[-1]


def _joined(stays: list[Stay]) -> HouseCrop:
    if len(stays) == 1:
        return HouseCrop(stays, stays[0].plan)
    seen = sorted((stay for stay in stays if stay.days), key=lambda stay: stay.days[-1])
    unseen = [stay for stay in stays if not stay.days]
    # A station takes a crop that has left for cut, though the next may be waiting for it.
    has_left = seen and seen[-1].crop.harvested_at and not seen[-1].crop.harvest_marked_at
    ordered = [*seen, *unseen] if has_left else [*unseen, *seen]
    counts = [stay.crop.head_count for stay in ordered if stay.crop.head_count]
    crop = replace(ordered[-1].crop, head_count=counts[-1] if counts else None)
    if not seen:
        best = min((stay.plan for stay in stays), key=lambda plan: plan.basis is PlanBasis.NONE)
        return HouseCrop(ordered, replace(best, crop=crop, head_count=crop.head_count or 0))
    return HouseCrop(ordered, make_plan(crop, [], {crop.id: _summary(seen)}, seen[-1].prior))


def _summary(seen: list[Stay]) -> CropSummary:
    days: list[float] = []
    weights_g: list[float] = []
    for summary in filter(None, (stay.summary for stay in seen)):
        earlier = sum(day < summary.days[0] for day in days)
        days, weights_g = days[:earlier] + summary.days, weights_g[:earlier] + summary.weights_g
    whole = replace(summary, days=days, weights_g=weights_g)
    if seen[-1].plan.basis is PlanBasis.OWN_GROWTH and summary.projection:
        return whole
    projection = project_weight(Curve(np.array(days), np.array(weights_g)), seen[-1].prior)
    return replace(
        whole, projection=None if isinstance(projection, Outlook) else asdict(projection)
    )
