"""A Pi has no battery for its clock, so the time can be wrong and can jump."""

import time
from datetime import datetime, timezone

from edge_app.errors import RosetteError
from edge_app.store.columns import utc_now

# No station ran before this.
EARLIEST = datetime(2025, 1, 1, tzinfo=timezone.utc)
# Why the station excludes a capture that is dated in the future.
WAS_AHEAD = "the clock was ahead when it was taken"


class ClockError(RosetteError):
    """The clock has not been set since the station started."""


def is_set() -> bool:
    return utc_now() >= EARLIEST


def trusted_now() -> datetime:
    if not is_set():
        raise ClockError(
            f"the clock says {utc_now():%Y-%m-%d}; connect the station to a network with a time "
            "server, or set it with `timedatectl set-time`"
        )
    return utc_now()


class JumpDetector:
    def __init__(self) -> None:
        self._offset_s = time.time() - time.monotonic()

    def jump_s(self) -> float:
        """How far the clock was moved since the last call; negative when it went back."""
        before, self._offset_s = self._offset_s, time.time() - time.monotonic()
        return self._offset_s - before
