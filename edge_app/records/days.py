"""Times as fractional days, which curves and tracking compute with."""

from datetime import datetime, timezone

DAY_S = 86_400


def to_day(moment: datetime) -> float:
    return moment.timestamp() / DAY_S


def to_moment(day: float) -> datetime:
    return datetime.fromtimestamp(round(day * DAY_S), timezone.utc)
