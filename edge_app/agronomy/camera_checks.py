"""Whether a camera still watches its crop, judged by its captures."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import islice

from edge_app.records.capture import Capture
from edge_app.records.frame_result import Flag
from edge_app.records.measurement import Measurement

FAILURES_TOLERATED = 1
_CAPTURE_TAKES_S = 300
# Longer than any night that a lettuce is grown through.
_LONGEST_NIGHT = timedelta(hours=36)
_MOVED_SHARE_OF_WIDTH = 0.02
_MOVED_SHARE_OF_DISTANCE = 0.08


def silence(
    last: Capture,
    answer: Capture,
    lit: Capture | None,
    failures: int,
    runs: Iterable[datetime],
    now: datetime,
) -> str | None:
    """Any picture is an answer, and hours without scheduled captures are no silence.

    `last` is the newest attempt, `answer` the newest picture, and `lit` the newest in daylight.
    `failures` and `runs` are those since the answer. `now` is in the station's time zone.
    """
    due = list(islice(runs, FAILURES_TOLERATED + 1))
    if (
        due and due[-1].timestamp() + _CAPTURE_TAKES_S < now.timestamp()
    ) or failures > FAILURES_TOLERATED:
        since = f"{answer.captured_at.astimezone(now.tzinfo):%-d %b, %H:%M}"
        return f"No picture since {since}" + ("." if last.id == answer.id else f": {last.cause}.")
    if lit and answer.captured_at - lit.captured_at > _LONGEST_NIGHT:
        return "Every picture has been dark for over a day. Check the lens, lamps and schedule."
    return None


def has_moved(shifts: Sequence[tuple[float, float | None]]) -> bool:
    """From each capture's shift, as a share of its width, and the bench's distance in it."""
    distances_m = [distance_m for _, distance_m in shifts if distance_m] or [1.0]
    lifted = max(distances_m) > (1 + _MOVED_SHARE_OF_DISTANCE) * min(distances_m)
    return lifted or any(share > _MOVED_SHARE_OF_WIDTH for share, _ in shifts)


def bench_is_hidden(measured: Sequence[Measurement]) -> bool:
    return 2 * sum(Flag.BENCH_UNKNOWN in plant.flags for plant in measured) > len(measured)
