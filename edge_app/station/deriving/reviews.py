"""The last step: a crop's summary and forecast, and the alerts about it and its plants."""

from datetime import datetime, timedelta

from edge_app.agronomy.alert_checks import History
from edge_app.agronomy.crop_alerts import about_hidden_plants, crop_messages, is_obscured
from edge_app.agronomy.figures import is_whole
from edge_app.agronomy.report import Report
from edge_app.records.alert import Alert, AlertKey, AlertKind
from edge_app.records.crop import Crop
from edge_app.records.days import NEVER
from edge_app.records.plant import Plant
from edge_app.station.growing import crop_views, planning
from edge_app.station.growing.reports import report_with_histories
from edge_app.store import alerts, captures, crops, forecasts, places, plants, readings, stale
from edge_app.store import histories as plant_histories
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection
from edge_app.store.stale import Span, Step

_USUAL_OVER_CAPTURES = 3
_CUT_FOR = timedelta(days=1)


def review_crop(connection: Connection, span: Span) -> None:
    """Judges the last picture with plants in it, so a dark or failed capture changes nothing."""
    stale.clear(connection, span)
    crop = crops.get(connection, span.subject)
    opened = {k: a for k, a in _open_alerts(connection).items() if k.crop_id == span.subject}
    if crop is None:
        forecasts.drop_summaries(connection, [span.subject])
        alerts.settle(connection, opened, {}, utc_now())
        return
    report, histories = report_with_histories(connection, crop)
    slopes = crop.harvested_at and forecasts.finished_slopes(connection)
    planning.note_report(connection, crop, report)
    if crop.harvested_at and slopes != forecasts.finished_slopes(connection):
        growing = (each for each in crops.standing(connection) if not each.harvested_at)
        stale.mark(connection, Step.REPORT, (each.id for each in growing))
    messages, end = {}, crop.harvested_at or crop.ended_at
    if not end:
        messages = _messages(connection, crop, report, histories, opened)
        messages |= _about_rules(connection, crop)
    _settle_alerts(connection, opened, messages, end or report.as_of or utc_now())


def _settle_alerts(
    connection: Connection,
    opened: dict[AlertKey, Alert],
    messages: dict[AlertKey, str],
    at: datetime,
) -> None:
    """Opens and closes a crop's alerts, so that undoing an edit brings back the same ones.

    An alert closes no earlier than its camera's last picture, even if the edit is dated back.
    """
    for key in opened.keys() - messages.keys():
        last = captures.newest_in_series(connection, key.camera)
        alerts.settle(connection, {key: opened[key]}, {}, max(at, last.captured_at if last else at))
    going_on = {key: alert for key, alert in opened.items() if key in messages}
    if returning := messages.keys() - opened.keys():
        going_on |= alerts.reopen(connection, returning, at)
    alerts.settle(connection, going_on, messages, at)


def _messages(
    connection: Connection,
    crop: Crop,
    report: Report,
    histories: list[History],
    opened: dict[AlertKey, Alert],
) -> dict[AlertKey, str]:
    visited = crop.moves or crop_views.moving_in_view(connection).get(crop.camera or "")
    gone = visited and not crop_views.is_in_view(connection, crop)
    if not gone and is_obscured(report, readings.newest(connection, crop.id, _USUAL_OVER_CAPTURES)):
        # The last picture shows too little to judge by, so alerts stay open. Only those close
        # that were raised by a later picture, which has since gone to another crop.
        as_of = report.as_of or NEVER
        return {key: alert.message for key, alert in opened.items() if alert.opened_at <= as_of}
    owners = plants.with_ids(connection, {key.plant_id for key in opened}).values()
    alerted = [plant for plant in owners if not _has_left_the_picture(connection, plant)]
    unfollowed = crop.figures_only or report.exchanged
    messages = {} if unfollowed else about_hidden_plants(alerted, report, histories, opened)
    messages |= crop_messages(crop, report, histories, opened)
    if gone:
        # Nothing could ever close the others.
        lasting = AlertKind.READY_TO_HARVEST if crop.moves else None
        return {key: text for key, text in messages.items() if key.kind is lasting}
    return messages


def _has_left_the_picture(connection: Connection, plant: Plant) -> bool:
    """Says whether it has not been seen whole for a day. Nothing could show that it caught up."""
    rows = plant_histories.between(
        connection, plant.id, plant.last_seen_at - _CUT_FOR, plant.last_seen_at
    )
    return not any(is_whole(row.flags) for row in rows)


def _about_rules(connection: Connection, crop: Crop) -> dict[AlertKey, str]:
    """Says so if a rule fits this crop and an older one equally, and so takes neither."""
    for camera in (
        sorted({rule.camera for rule in places.list_rules(connection)}) if crop.moves else ()
    ):
        last = captures.newest_in_series(connection, camera)
        visits = crop_views.Locator.under(connection, camera).visits
        for _, fitting in visits.by_rules(last.captured_at) if last else ():
            if crop.id in (other.id for other in fitting[1:]):
                return {
                    AlertKey(AlertKind.PLANTS_EXCHANGED, None, crop.id): (
                        f'The rule for {camera} fits both "{fitting[0].name}" and "{crop.name}", '
                        "so neither gets its pictures. Name a variety in it, or move one by hand."
                    )
                }
    return {}


def _open_alerts(connection: Connection) -> dict[AlertKey, Alert]:
    """A plant takes its alert along into another zone."""
    opened = alerts.still_open(connection)
    owners = plants.with_ids(connection, {key.plant_id for key in opened})
    moved = [
        (alert.id, plant.crop_id)
        for alert in opened.values()
        if (plant := owners.get(alert.plant_id)) and plant.crop_id not in (None, alert.crop_id)
    ]
    for alert_id, crop_id in moved:
        alerts.move(connection, alert_id, crop_id or "")
    return alerts.still_open(connection) if moved else opened
