"""Notes that the station writes on a crop's time line when many plants go at once."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from edge_app.crop.identity import Ending
from edge_app.crop.turnover import LEFTOVER_SHARE
from edge_app.store import crops
from edge_app.store.crops import Crop, NoteKind

_THINNED_SHARE = 0.1
_RESPACED_SHARE = 0.5


def note_changes(
    connection: Connection, crop: Crop, at: datetime, endings: Sequence[Ending | None]
) -> None:
    """`endings` has an entry for each plant that was open before this capture."""
    removed, moved = endings.count(Ending.REMOVED), endings.count(Ending.REARRANGED)
    stays = endings.count(None) > LEFTOVER_SHARE * len(endings)
    if moved >= max(3, _RESPACED_SHARE * len(endings)):
        text = "The plants were respaced or exchanged, and have new numbers."
        crops.add_note(connection, crop.id, at, text, NoteKind.RESPACED)
    elif stays and removed >= max(2, _THINNED_SHARE * len(endings)):
        text = f"{removed} of {len(endings)} plants were taken out."
        crops.add_note(connection, crop.id, at, text, NoteKind.THINNED)
