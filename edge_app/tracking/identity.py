"""Which plant in this frame is which known plant.

A new plant costs a history; a wrong match corrupts two. So a doubtful match is no match.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from edge_app.records.days import DAY_S
from edge_app.records.frame_result import MeasuredPlant
from edge_app.records.plant import ClosedReason, TrackState
from edge_app.tracking.pairing import (
    ABOVE_CHANCE,
    CONVINCING_LIKENESS,
    Layout,
    Motion,
    Pairing,
    Pairs,
)
from edge_app.tracking.similarity import silhouette

# A change has lasted when it shows in so many captures, and for so many days.
LASTING = ((3, 2 / 24), (2, 20 / 24))
HIDDEN_DAYS = 3.0
# Long enough for a harvest and for the next crop to catch up, unseen.
FORGOTTEN_DAYS = 21.0
NEIGHBOURS = 8
UNLIKE = 0.3
UNMISTAKABLE = 0.85
MAX_USUAL_STRAIN = 0.6
SOME_SIZE_ORDER, SAME_SIZE_ORDER, CLOSE_SIZE_ORDER = 0.3, 0.5, 0.8
# While silhouettes last, the usual plant's growth is within this share of its neighbours'.
EVEN_GROWTH = 0.1
# Beyond this growth, a new leaf has changed some silhouettes altogether.
NEW_LEAF_GROWTH = 1.2


@dataclass(frozen=True)
class Matching:
    """`ids` and `memories` have one entry for each plant found; a new plant's id is None.

    `missed` holds the new memory of each known plant that was not found but stays open.
    `shift_px` is how far the middle of the view moved.
    """

    ids: tuple[str | None, ...]
    memories: tuple[TrackState, ...]
    missed: dict[str, TrackState]
    closed: dict[str, ClosedReason]
    shift_px: tuple[float, float] = (0.0, 0.0)


def has_lasted(captures: int, days: float) -> bool:
    """Whether a change is more than one bad picture, or somebody leaning over the bench."""
    return any(captures >= least and days >= wait for least, wait in LASTING)


def expected_centres_px(known: Mapping[str, TrackState]) -> tuple[tuple[float, float], ...]:
    """Where plants should stand, for `Prior.centres_px`."""
    return tuple((m["x_px"], m["y_px"]) for m in known.values() if not m["misses"])


def place_in_view(memory: TrackState, frame_size_px: tuple[int, int]) -> tuple[float, float]:
    """Where a plant last stood, in a frame of this size."""
    memory = _rescaled(memory, frame_size_px[0])
    return memory["x_px"], memory["y_px"]


def match_plants(
    known: Mapping[str, TrackState],
    found: Sequence[MeasuredPlant],
    taken_at: datetime,
    frame_size_px: tuple[int, int],
) -> Matching:
    """Match a frame's plants to the open plants of its camera. Frames come in time order."""
    now_s = taken_at.timestamp()
    memories = tuple(_remember(plant, now_s, frame_size_px[0]) for plant in found)
    days = {name: max(now_s - memory["seen_s"], 0) / DAY_S for name, memory in known.items()}
    closed = {name: ClosedReason.LOST for name in known if days[name] > FORGOTTEN_DAYS}
    recalled = {n: _rescaled(m, frame_size_px[0]) for n, m in known.items() if n not in closed}
    names = list(recalled)
    ids: list[str | None] = [None] * len(found)
    motion = Motion()

    if names and found:
        before = _layout(list(recalled.values()))
        pairing = Pairing(_layout(memories), before, np.array([days[name] for name in names]))
        pairs = pairing.best()
        if _rearranged(pairs, pairing):
            closed |= dict.fromkeys(names, ClosedReason.REARRANGED)
        else:
            trusted = _trusted(pairs, pairing, np.array([recalled[n]["misses"] for n in names]))
            for now, earlier, is_trusted in zip(pairs.now, pairs.before, trusted, strict=True):
                if is_trusted:
                    ids[now] = names[earlier]
                else:
                    closed[names[earlier]] = ClosedReason.REARRANGED
            if 2 * trusted.sum() > min(len(names), len(found)):
                motion = pairs.motion

    missed = {}
    for name in recalled.keys() - closed.keys() - set(ids):
        memory, reason = _miss(recalled[name], motion, days[name], found, ids, frame_size_px)
        if reason:
            closed[name] = reason
        else:
            missed[name] = memory
    middle = np.array(complex(*frame_size_px) / 2)
    shift = complex(motion(middle) - middle)
    return Matching(tuple(ids), memories, missed, closed, (shift.real, shift.imag))


def _remember(plant: MeasuredPlant, now_s: float, frame_width_px: int) -> TrackState:
    return {
        "x_px": float(plant.centre_px[0]),
        "y_px": float(plant.centre_px[1]),
        "area_px": max(plant.mask.area_px, 1),
        "silhouette": silhouette(plant.mask).round(2).tolist(),
        "frame_width_px": frame_width_px,
        "seen_s": now_s,
        "misses": 0,
    }


def _rescaled(memory: TrackState, frame_width_px: int) -> TrackState:
    """A camera that falls back to USB 2 sends smaller pictures."""
    scale = frame_width_px / memory["frame_width_px"]
    return memory | {
        "x_px": memory["x_px"] * scale,
        "y_px": memory["y_px"] * scale,
        "area_px": memory["area_px"] * scale**2,
        "frame_width_px": frame_width_px,
    }


def _layout(memories: Sequence[TrackState]) -> Layout:
    return Layout(
        np.array([complex(m["x_px"], m["y_px"]) for m in memories]),
        np.array([m["area_px"] for m in memories], float),
        np.array([m["silhouette"] for m in memories], float),
    )


def _rearranged(pairs: Pairs, pairing: Pairing) -> bool:
    """Whether the plants that stand in known places are, as a whole, other plants."""
    alike = pairs.mean_likeness()
    if alike is not None and not _grew_as_one(pairs, pairing):
        if alike < np.clip(pairs.chance_likeness + ABOVE_CHANCE, UNLIKE, CONVINCING_LIKENESS):
            return True
        # Seen from the same angle, strangers look a little alike. Their sizes give them away.
        return (
            alike < CONVINCING_LIKENESS
            and pairing.size_agreement(pairs) < CLOSE_SIZE_ORDER
            and bool(np.median(pairing.odd_growth(pairs)) > EVEN_GROWTH)
        )
    if len(pairs.now) < 6:
        return False
    # Thinning and respacing can leave the same holes filled; only thinning keeps the sizes' order.
    if _has_gaps(pairs, pairing) and pairing.size_agreement(pairs) < SAME_SIZE_ORDER:
        return True
    return bool(np.median(pairs.strain) > MAX_USUAL_STRAIN)


def _grew_as_one(pairs: Pairs, pairing: Pairing) -> bool:
    """Such plants are the same even with new outlines, from new leaves or a turn in their holes."""
    return bool(
        np.median(pairing.growth[pairs.now, pairs.before]) > NEW_LEAF_GROWTH
        and np.median(pairing.odd_growth(pairs)) < EVEN_GROWTH
        and pairing.size_agreement(pairs) > SOME_SIZE_ORDER
    )


def _has_gaps(pairs: Pairs, pairing: Pairing) -> bool:
    """Whether plants have gone from among those that stay, and not just from one end."""
    places_px = pairing.before.places_px
    gone = ~np.isin(np.arange(len(places_px)), pairs.before)
    around = [gone[_nearest(places_px, here)].mean() for here in places_px[pairs.before]]
    return len(pairing.now.areas_px) < 0.7 * len(places_px) and bool(np.median(around) > 0.2)


def _trusted(pairs: Pairs, pairing: Pairing, misses: np.ndarray) -> np.ndarray:
    """Which pairs hold up among their neighbours, when only part of the bench has changed."""
    places_px, areas_px = pairing.now.places_px, pairing.now.areas_px
    known_px = pairs.motion(pairing.before.places_px)
    newcomer = ~np.isin(np.arange(len(places_px)), pairs.now)
    vanished = ~np.isin(np.arange(len(known_px)), pairs.before) & (misses == 0)
    judged = ~np.isnan(pairs.similarity)
    # The best-kept silhouettes show how much similarity to expect after this much growth.
    expected = np.percentile(pairs.similarity[judged], 75) if judged.any() else 0.0
    out_of_step = pairing.odd_growth(pairs) > 2 * EVEN_GROWTH
    barely_grown = pairing.growth[pairs.now, pairs.before] < NEW_LEAF_GROWTH
    fresh = expected > UNMISTAKABLE and 2 * barely_grown.sum() > len(barely_grown)
    telling = fresh | (out_of_step & (expected > CONVINCING_LIKENESS))
    unlike = (pairs.similarity < expected - 0.45) & telling

    trusted = np.ones(len(pairs.now), bool)
    for index, now in enumerate(pairs.now):
        if pairs.similarity[index] >= UNMISTAKABLE:
            continue
        here = places_px[now]
        around_now, around_before = _nearest(places_px, here), _nearest(known_px, here)
        grown_newcomers = newcomer[around_now] & (areas_px[around_now] > 0.4 * areas_px[now])
        shuffled = min(grown_newcomers.mean(), vanished[around_before].mean()) > 0.4
        around = _nearest(places_px[pairs.now], here)
        unlike_share = unlike[around].mean() if len(around) > 3 else 0.0
        swapped = unlike_share > (0.35 if unlike[index] else 0.5)
        stranger = pairs.similarity[index] < UNLIKE and expected > UNMISTAKABLE
        trusted[index] = not (shuffled or swapped or (stranger and misses[pairs.before[index]]))
    return trusted


def _nearest(places_px: np.ndarray, here_px: complex) -> np.ndarray:
    return np.argsort(np.abs(places_px - here_px))[: NEIGHBOURS + 1]


def _miss(
    memory: TrackState,
    motion: Motion,
    days: float,
    found: Sequence[MeasuredPlant],
    ids: Sequence[str | None],
    frame_size_px: tuple[int, int],
) -> tuple[TrackState, ClosedReason | None]:
    """The memory of a plant that was not found, and its ending if it has been gone long enough."""
    place = complex(motion(np.array(complex(memory["x_px"], memory["y_px"]))))
    memory = memory | {"x_px": place.real, "y_px": place.imag}
    radius_px = (memory["area_px"] / np.pi) ** 0.5
    replaced = any(abs(complex(*plant.centre_px) - place) < radius_px / 2 for plant in found)
    under_neighbour = any(
        name and _covers(plant, place) for name, plant in zip(ids, found, strict=True)
    )
    if under_neighbour and not replaced:
        return memory, ClosedReason.LOST if days > HIDDEN_DAYS else None
    memory["misses"] += 1
    if not has_lasted(memory["misses"], days):
        return memory, None
    if not (0 <= place.real < frame_size_px[0] and 0 <= place.imag < frame_size_px[1]):
        return memory, ClosedReason.LOST
    return memory, ClosedReason.REPLACED if replaced else ClosedReason.REMOVED


def _covers(plant: MeasuredPlant, place_px: complex) -> bool:
    row, column = (
        round(place_px.imag) - plant.mask.top_px,
        round(place_px.real) - plant.mask.left_px,
    )
    height, width = plant.mask.pixels.shape
    return 0 <= row < height and 0 <= column < width and bool(plant.mask.pixels[row, column])
