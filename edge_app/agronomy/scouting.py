"""The share of a crop's scored heads that show each fault, day by day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from statistics import fmean

from edge_app.records.score import Score


@dataclass(frozen=True)
class ScoutingDay:
    """Shares are of the `heads` that were scored that day. `tipburn` is a score of 2 or more."""

    day: date
    heads: int
    tipburn: float
    mean_tipburn_score: float
    bolting: float
    disease: float


def scouting_days(scores: Sequence[Score], zone: tzinfo) -> list[ScoutingDay]:
    """`scores` come oldest first, and a head's last one of a day counts."""
    days: dict[date, dict[str, Score]] = {}
    for score in scores:
        heads = days.setdefault(score.scored_at.astimezone(zone).date(), {})
        heads[score.plant_id or score.measurement_id] = score
    return [
        ScoutingDay(
            day,
            len(heads),
            tipburn=fmean(score.tipburn > 1 for score in heads.values()),
            mean_tipburn_score=fmean(score.tipburn for score in heads.values()),
            bolting=fmean(score.bolting for score in heads.values()),
            disease=fmean(score.disease for score in heads.values()),
        )
        for day, heads in sorted(days.items())
    ]
