"""Notes that the station writes on a crop's time line when many plants go at once."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np
from sqlalchemy import Connection

from edge_app.store import crops
from edge_app.store.crops import Crop, NoteKind
from edge_app.store.plants import Plant
from edge_app.tracking.identity import Ending
from edge_app.tracking.turnover import LEFTOVER_SHARE, SEEDLING_SHARE

_THINNED_SHARE = 0.1
_RESPACED_SHARE = 0.5


def note_changes(
    connection: Connection,
    crop: Crop,
    at: datetime,
    known: Sequence[Plant],
    closed: Mapping[str, Ending],
) -> None:
    """`known` are the crop's plants that were open before this capture, which `closed` some."""
    gone = [plant for plant in known if closed.get(plant.id) not in (None, Ending.LOST)]
    if len(gone) < 2:
        return
    last_seen_at = max(plant.last_seen_at for plant in gone)
    newcomers = [plant for plant in known if plant.first_seen_at > last_seen_at]
    before = len(known) - len(newcomers)
    exchanged = Ending.REARRANGED in {closed[plant.id] for plant in gone} or (
        len(newcomers) > LEFTOVER_SHARE * before
        and _usual_area_px(newcomers) > SEEDLING_SHARE * _usual_area_px(gone)
    )
    if exchanged and len(gone) >= _RESPACED_SHARE * before:
        text = "The plants were respaced or exchanged, and have new numbers."
        crops.add_note(connection, crop.id, at, text, NoteKind.RESPACED)
    elif not exchanged and _THINNED_SHARE <= len(gone) / before < 1 - LEFTOVER_SHARE:
        text = f"{len(gone)} of {before} plants were taken out."
        crops.add_note(connection, crop.id, at, text, NoteKind.THINNED)


def _usual_area_px(plants: Sequence[Plant]) -> float:
    return float(np.median([plant.memory["area_px"] for plant in plants]))
