"""When the data was last copied to somewhere that outlives the card."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from edge_app.store.columns import utc_now
from edge_app.store.errors import StoreError
from edge_app.store.files import atomic_write

RECORD_NAME = "last-copy-off-card.json"


@dataclass(frozen=True)
class OffCardCopy:
    """`folder` is None for a download."""

    at: datetime
    folder: str | None


def note_copy(data_dir: Path, folder: Path | None) -> None:
    record = {"at": utc_now().isoformat(), "folder": folder and str(folder)}
    try:
        with atomic_write(data_dir / RECORD_NAME) as partial:
            partial.write_text(json.dumps(record))
    except StoreError:
        # A card that is full has been backed up all the same.
        return


def last_copy(data_dir: Path) -> OffCardCopy | None:
    try:
        record = json.loads((data_dir / RECORD_NAME).read_bytes())
        return OffCardCopy(datetime.fromisoformat(record["at"]), record["folder"])
    except (OSError, ValueError):
        return None
