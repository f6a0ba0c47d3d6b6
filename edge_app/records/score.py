"""What a person saw on a head. The station detects none of it."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Score:
    """`tipburn` runs from 1, none, to 5, severe. The head is the circle in that capture."""

    id: str
    scored_at: datetime
    tipburn: int
    bolting: bool
    disease: bool
    remark: str
    has_photo: bool
    crop_id: str
    plant_id: str | None
    measurement_id: str
    capture_id: str
    x_px: int
    y_px: int
    radius_px: int
