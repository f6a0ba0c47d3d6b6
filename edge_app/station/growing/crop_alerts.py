"""Opening and closing the alerts about crops and plants."""

from edge_app.agronomy.crop_alerts import about_hidden_plants, crop_messages, is_obscured
from edge_app.records.alert import AlertKind
from edge_app.station.growing import assignment, planning
from edge_app.station.growing.crop_edits import is_in_view
from edge_app.station.growing.reports import report_on, report_with_histories, wants_more_heads
from edge_app.store import alerts, crops, forecasts, plants, readings
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection

_USUAL_OVER_CAPTURES = 3


def review_crops(connection: Connection, camera: str | None = None) -> None:
    """Judges the last picture with plants in it, so a dark or failed capture changes nothing.

    With a camera, its own crops are judged, and those that move.
    """
    _follow_moved_plants(connection)
    every, changed = crops.every(connection), forecasts.unsummarised(connection)
    for crop in every:
        if crop.id in changed and (crop.harvested_at or crop.ended_at):
            planning.note_report(connection, crop, report_on(connection, crop))
    opened = {
        key: alert
        for key, alert in alerts.still_open(connection).items()
        if key.crop_id and (camera is None or key.camera in (None, camera))
    }
    visited = {name for name, found in assignment.moving_in_view(connection).items() if found}
    for crop in every:
        if camera not in (None, crop.camera) and not crop.moves:
            continue
        own = {key: opened.pop(key) for key in list(opened) if key.crop_id == crop.id}
        if end := crop.harvested_at or crop.ended_at:
            alerts.settle(connection, own, {}, end)
            continue
        if crop.moves and not own and crop.id not in changed:
            continue
        report, histories = report_with_histories(connection, crop)
        planning.note_report(connection, crop, report)
        gone = (crop.moves or crop.camera in visited) and not is_in_view(connection, crop)
        if not gone and is_obscured(
            report, readings.newest(connection, crop.id, _USUAL_OVER_CAPTURES)
        ):
            continue
        alerted = plants.with_ids(connection, {key.plant_id for key in own}).values()
        unsure = report.projected and wants_more_heads(connection, crop)
        unfollowed = crop.figures_only or report.exchanged
        messages = {} if unfollowed else about_hidden_plants(alerted, histories, own)
        messages |= crop_messages(crop, report, histories, own, unsure)
        if gone:
            # Nothing could ever close the others.
            lasting = AlertKind.READY_TO_HARVEST if crop.moves else None
            messages = {key: text for key, text in messages.items() if key.kind is lasting}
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
