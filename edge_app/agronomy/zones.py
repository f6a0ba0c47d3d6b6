"""Which crop stands in a place at a time."""

from collections.abc import Sequence
from datetime import datetime

from edge_app.agronomy.canopy import Point, inside
from edge_app.records.crop import Crop

WHOLE_VIEW = ((0, 0), (1, 0), (1, 1), (0, 1))


def standing_at(candidates: Sequence[Crop], moment: datetime) -> list[Crop]:
    return [
        crop
        for crop in candidates
        if (crop.started_at is None or crop.started_at <= moment)
        and ((end := end_of(crop)) is None or moment < end)
    ]


def share_a_place(crop: Crop, other: Crop) -> bool:
    """Whether one would follow the other, so that they cannot stand at once."""
    return crop.place == other.place or not (crop.zone or other.zone)


def zone_px(crop: Crop, size_px: tuple[int, int]) -> list[tuple[float, float]]:
    return [(x * size_px[0], y * size_px[1]) for x, y in crop.zone or WHOLE_VIEW]


def crop_at(standing: Sequence[Crop], size_px: tuple[int, int], place_px: Point) -> Crop | None:
    """The oldest zone that holds the place, else the crop that has the rest of the view."""
    zoned = (crop for crop in standing if crop.zone and inside(zone_px(crop, size_px), place_px))
    return next(zoned, None) or next((crop for crop in standing if not crop.zone), None)


def end_of(crop: Crop) -> datetime | None:
    return crop.ended_at or (crop.deleted_at and crop.harvested_at)
