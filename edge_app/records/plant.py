"""A plant: the identity that measurements are filed under."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from edge_app.records.enums import StrEnum

TrackState = dict[str, Any]
"""What is remembered of a plant between captures. It is plain JSON."""


class ClosedReason(StrEnum):
    """Why a plant's history ended."""

    REMOVED = "removed"
    REPLACED = "replaced"
    REARRANGED = "rearranged"
    LOST = "lost"
    CORRECTED = "corrected"


@dataclass(frozen=True)
class Plant:
    id: str
    camera: str
    crop_id: str | None
    number: int | None
    first_seen_at: datetime
    last_seen_at: datetime
    closed_at: datetime | None
    closed_reason: ClosedReason | None
    memory: TrackState
    # True while it has no measurements: they were withdrawn, or belong to `joined_to` now.
    hidden: bool
    joined_to: str | None
    # The capture that had parted the two histories, if excluding it is what joined them.
    joined_without: str | None
