"""Notes that the station writes on a crop's time line when many plants go at once."""

from collections.abc import Mapping, Sequence

import numpy as np

from edge_app.records.crop import NoteKind
from edge_app.records.plant import ClosedReason, Plant
from edge_app.tracking.turnover import LEFTOVER_SHARE, SEEDLING_SHARE

_THINNED_SHARE = 0.1
_RESPACED_SHARE = 0.5


def notice_change(
    known: Sequence[Plant], closed: Mapping[str, ClosedReason]
) -> tuple[str, NoteKind] | None:
    """`known` are a crop's plants that were open before a capture, which `closed` some."""
    gone = [plant for plant in known if closed.get(plant.id) not in (None, ClosedReason.LOST)]
    if len(gone) < 2:
        return None
    last_seen_at = max(plant.last_seen_at for plant in gone)
    newcomers = [plant for plant in known if plant.first_seen_at > last_seen_at]
    before = len(known) - len(newcomers)
    exchanged = ClosedReason.REARRANGED in {closed[plant.id] for plant in gone} or (
        len(newcomers) > LEFTOVER_SHARE * before
        and _usual_area_px(newcomers) > SEEDLING_SHARE * _usual_area_px(gone)
    )
    if exchanged and len(gone) >= _RESPACED_SHARE * before:
        return "The plants were respaced or exchanged, and have new numbers.", NoteKind.RESPACED
    if not exchanged and _THINNED_SHARE <= len(gone) / before < 1 - LEFTOVER_SHARE:
        return f"{len(gone)} of {before} plants were taken out.", NoteKind.THINNED
    return None


def _usual_area_px(plants: Sequence[Plant]) -> float:
    return float(np.median([plant.memory["area_px"] for plant in plants]))
