"""Following plants from frame to frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from edge_app.records.frame_result import MeasuredPlant
from edge_app.records.plant import ClosedReason, TrackState
from edge_app.tracking.identity import match_plants


@dataclass
class Follower:
    """What a station keeps between captures, without its database."""

    known: dict[str, TrackState] = field(default_factory=dict)
    closed: dict[str, ClosedReason] = field(default_factory=dict)
    names: count = field(default_factory=count)

    def see(
        self, plants: Sequence[MeasuredPlant], at: datetime, size_px: tuple[int, int]
    ) -> list[str]:
        matching = match_plants(self.known, plants, at, size_px)
        ids = [name or str(next(self.names)) for name in matching.ids]
        self.known = matching.missed | dict(zip(ids, matching.memories, strict=True))
        self.closed |= matching.closed
        return ids
