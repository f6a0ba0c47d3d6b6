"""Heads a week, against orders."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

import numpy as np

from edge_app.agronomy.harvest_record import mean_head_g
from edge_app.agronomy.plans import Plan, PlanBasis
from edge_app.records.crop import Crop
from edge_app.records.days import to_day
from edge_app.records.sales import Cut, Order

WEEK = timedelta(weeks=1)
# Each measured head stands for others that lie this near to it, on a log scale.
_HEAD_SPREAD = 0.03
# The forecast itself, and then so many ways in which it could turn out.
_OUTCOMES = 1 + 200
# Crops share the weather, so half of each one's error is taken to be common to all.
_COMMON_SHARE = 0.5
_SHORT_OPENS = 0.05


@dataclass(frozen=True)
class Balance:
    """`heads` first reach the weight in that week, within a 90% range.

    `carried` reached it earlier and are still to be had. `surplus` is what no order takes.
    """

    heads: int
    heads_low: int
    heads_high: int
    carried: int
    ordered: int
    shortfall: int
    surplus: int


@dataclass(frozen=True)
class VarietyWeek(Balance):
    variety: str


@dataclass(frozen=True)
class SupplyWeek(Balance):
    """`week` is its Monday. `unseen` of its heads are forecast from earlier crops alone.

    Orders for any variety count here, and in none of the `varieties`.
    """

    week: date
    unseen: int
    varieties: list[VarietyWeek]


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def share_over(mean_g: np.ndarray, ratios: Sequence[float], weight_g: float) -> np.ndarray:
    """The share of the heads that weigh so much, at each of these means."""
    heads_g = np.maximum(mean_g[..., None] * np.array(ratios), 1e-6)
    return (1 + np.tanh(np.log(heads_g / weight_g) / _HEAD_SPREAD)).mean(axis=-1) / 2


def weekly_supply(
    plans: Sequence[Plan],
    cuts: Sequence[Cut],
    orders: Sequence[Order],
    mondays: Sequence[date],
    zone: tzinfo,
    weight_g: float | None = None,
) -> list[SupplyWeek]:
    """Without a weight, each crop's target counts. A head that is not sold waits for one week.

    Only a crop that still stands has heads that can wait.
    """
    edges = np.array(
        [to_day(datetime.combine(day, time(), zone)) for day in (*mondays, mondays[-1] + WEEK)]
    )
    names = {order.variety.casefold(): order.variety for order in orders if order.variety}
    names |= {plan.crop.variety.casefold(): plan.crop.variety for plan in plans}
    heads = {key: np.zeros((_OUTCOMES, len(mondays))) for key in sorted(names)}
    carried, unseen = dict.fromkeys(names, 0.0), np.zeros(len(mondays))
    harvested = dict.fromkeys(names, 0.0)
    for plan in plans:
        own = [cut for cut in cuts if cut.crop_id == plan.crop.id]
        ready = _ready_by(plan, own, edges, mondays[0], weight_g or plan.crop.target_weight_g)
        heads[plan.crop.variety.casefold()] += np.diff(ready)
        carried[plan.crop.variety.casefold()] += ready[0, 0]
        if plan.crop.harvested_at:
            harvested[plan.crop.variety.casefold()] += ready[0, 1] - ready[0, 0]
        if plan.basis is PlanBasis.EARLIER_CROPS:
            unseen += np.diff(ready[0])
    ordered: Counter[tuple[date, str | None]] = Counter()
    for order in orders:
        ordered[monday_of(order.due_on), order.variety.casefold() or None] += order.heads
    weeks = []
    for index, monday in enumerate(mondays):
        parts = {
            key: _balance(each[:, index], round(carried[key]), ordered[monday, key])
            for key, each in heads.items()
        }
        spare, for_any = sum(part.surplus for part in parts.values()), ordered[monday, None]
        unsold = max(spare - for_any, 0)
        outcomes = sum((each[:, index] for each in heads.values()), np.zeros(_OUTCOMES))
        whole = _balance(outcomes, 0, 0)
        total = sum(part.heads for part in parts.values())
        weeks.append(
            SupplyWeek(
                heads=total,
                heads_low=min(whole.heads_low, total),
                heads_high=max(whole.heads_high, total),
                carried=sum(part.carried for part in parts.values()),
                ordered=sum(part.ordered for part in parts.values()) + for_any,
                shortfall=sum(part.shortfall for part in parts.values()) + max(for_any - spare, 0),
                surplus=unsold,
                week=monday,
                unseen=min(round(unseen[index]), total),
                varieties=[
                    VarietyWeek(**vars(part), variety=names[key]) for key, part in parts.items()
                ],
            )
        )
        # The oldest heads are sold first, and orders for any variety take from each alike.
        carried = {
            key: min(
                max(part.heads - harvested.pop(key, 0), 0), part.surplus * unsold / max(spare, 1)
            )
            for key, part in parts.items()
        }
    return weeks


def short_message(week: SupplyWeek, was_short: bool, uncounted: int) -> str | None:
    """A shortfall within a twentieth of a variety's or the week's orders raises no alert."""
    share = 0 if was_short else _SHORT_OPENS
    short = [each.variety for each in week.varieties if each.shortfall > share * each.ordered]
    if not short and week.shortfall <= share * week.ordered:
        return None
    which = f" ({', '.join(short)})" if short else ""
    more = f" Crops without a forecast or a head count: {uncounted}." if uncounted else ""
    return (
        f"The week of {week.week:%-d %b} is {week.shortfall:,} heads short of "
        f"the {week.ordered:,} ordered{which}.{more}"
    )


def _ready_by(
    plan: Plan, cuts: Sequence[Cut], edges: np.ndarray, monday: date, weight_g: float
) -> np.ndarray:
    """For each outcome, the heads that have reached the weight by each edge and were not gone."""
    mean_g = np.maximum.accumulate(plan.mean_g(edges, _errors(plan.crop)), axis=1)
    ready = plan.head_count * share_over(mean_g, plan.ratios, weight_g)
    gone = sum(cut.all_heads for cut in cuts if cut.cut_on < monday)
    ready = np.maximum(ready - gone, 0)
    # This week's cuts serve this week's orders, less their rejects.
    now = [cut for cut in cuts if cut.cut_on >= monday]
    ready = np.maximum(ready - sum(cut.all_heads - cut.heads for cut in now), 0)
    sold = sum(cut.heads for cut in now if _passes(cut, plan.crop, weight_g))
    ready[:, 1:] = sold if plan.crop.harvested_at and now else np.maximum(ready[:, 1:], sold)
    return np.minimum.accumulate(ready[:, ::-1], axis=1)[:, ::-1]


def _errors(crop: Crop) -> np.ndarray:
    """In standard errors, for each outcome. The same question always gets the same answer."""
    seeds = 0, zlib.crc32(crop.id.encode())
    common, own = (np.random.default_rng(seed).normal(size=_OUTCOMES - 1) for seed in seeds)
    return np.append(0, _COMMON_SHARE**0.5 * common + (1 - _COMMON_SHARE) ** 0.5 * own)


def _passes(cut: Cut, crop: Crop, weight_g: float) -> bool:
    """Heads that were fit to sell are taken to have met the target, or their own mean."""
    return weight_g <= max(crop.target_weight_g, mean_head_g([cut], crop) or 0)


def _balance(outcomes: np.ndarray, carried: int, ordered: int) -> Balance:
    heads, low, high = map(round, (outcomes[0], *np.percentile(outcomes, [5, 95])))
    spare = heads + carried - ordered
    return Balance(
        heads, min(low, heads), max(high, heads), carried, ordered, max(-spare, 0), max(spare, 0)
    )
