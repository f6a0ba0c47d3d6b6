"""Opening and closing the alerts about crops and plants."""

from edge_app.agronomy.crop_alerts import about_hidden_plants, crop_messages, is_obscured
from edge_app.station.growing.reports import report_with_histories, wants_more_heads
from edge_app.store import alerts, crops, plants, readings
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection

_USUAL_OVER_CAPTURES = 3


def review_crops(connection: Connection, camera: str | None = None) -> None:
    """Judges the last picture with plants in it, so a dark or failed capture changes nothing."""
    _follow_moved_plants(connection)
    opened = {
        key: alert
        for key, alert in alerts.still_open(connection).items()
        if key.crop_id and camera in (None, key.camera)
    }
    for crop in crops.every(connection) if camera is None else crops.of_camera(connection, camera):
        own = {s: opened.pop(s) for s in list(opened) if s.crop_id == crop.id}
        if end := crop.harvested_at or crop.ended_at:
            alerts.settle(connection, own, {}, end)
            continue
        report, histories = report_with_histories(connection, crop)
        if is_obscured(report, readings.newest(connection, crop.id, _USUAL_OVER_CAPTURES)):
            continue
        alerted = plants.with_ids(connection, {key.plant_id for key in own}).values()
        unsure = report.projected and wants_more_heads(connection, crop)
        messages = {} if crop.figures_only else about_hidden_plants(alerted, histories, own)
        messages |= crop_messages(crop, report, histories, own, unsure)
        alerts.settle(connection, own, messages, report.as_of or utc_now())
    # What is left is of crops that were deleted.
    alerts.settle(connection, opened, {}, utc_now())


def _follow_moved_plants(connection: Connection) -> None:
    """A plant takes its alert along into another zone."""
    opened = alerts.still_open(connection).values()
    owners = plants.with_ids(connection, {alert.plant_id for alert in opened})
    for alert in opened:
        plant = owners.get(alert.plant_id)
        if plant and plant.crop_id and plant.crop_id != alert.crop_id:
            alerts.move(connection, alert.id, plant.crop_id)
