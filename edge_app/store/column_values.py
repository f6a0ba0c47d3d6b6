"""The columns that a write may set, by table, so that mypy checks their names and types."""

from datetime import datetime
from typing import Any, TypedDict

from edge_app.records.capture import Failure, Marker, Status


class ClockStamp(TypedDict, total=False):
    """The columns that date a capture while the clock cannot be trusted."""

    boot_id: str | None
    uptime_s: float | None


class CaptureValues(ClockStamp, total=False):
    id: str
    status: Status
    failure: Failure | None
    cause: str | None
    warning: str | None
    import_id: str | None
    own_exclusion: str | None
    import_exclusion: str | None
    same_plants: bool | None
    standalone: bool
    picture_bytes: int
    keep_pictures: bool
    pictures_pruned_at: datetime | None
    # The frame
    source: str
    simulated: bool
    fingerprint: str
    width: int
    height: int
    has_depth: bool
    intrinsics: dict[str, Any] | None
    given_mm_per_px: float | None
    given_distance_m: float | None
    # The result
    markers: list[Marker] | None
    model: str
    prior: dict[str, Any]
    bench: dict[str, Any] | None
    scene: dict[str, Any]
    mm_per_px: float | None
    canopy_cover: float
    plant_count: int
    stage_seconds: dict[str, float]


class CameraValues(TypedDict, total=False):
    typed_distance_m: float | None
    due_at: datetime | None
    schedule: str
    schedule_since: datetime | None


class AlertValues(TypedDict, total=False):
    message: str
    crop_id: str
    closed_at: datetime | None
    dismissed_at: datetime


class WeighingEstimates(TypedDict, total=False):
    """The derived columns that say what the camera made of a weighed head."""

    plant_id: str | None
    crop_id: str | None
    measurement_id: str | None
    model: str | None
    raw_weight_g: float | None
    projected_area_cm2: float | None
    plant_share: float | None
    canopy_cover: float | None
    other_models_g: dict[str, float | None]
