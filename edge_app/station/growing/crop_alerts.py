"""Opening and closing the alerts about crops and plants."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from edge_app.agronomy import alert_checks as checks
from edge_app.agronomy.accuracy import wants_more_heads
from edge_app.agronomy.alert_checks import History, Kind
from edge_app.agronomy.report import Report, report_with_histories
from edge_app.store import alerts, crops, plants, readings
from edge_app.store.alerts import Alert, Subject
from edge_app.store.columns import utc_now
from edge_app.store.crops import Crop

_USUAL_OVER_CAPTURES = 3


def review_crops(connection: Connection, camera: str | None = None) -> None:
    """Judges the last picture with plants in it, so a dark or failed capture changes nothing."""
    _follow_moved_plants(connection)
    opened = {
        subject: alert
        for subject, alert in alerts.still_open(connection).items()
        if subject.crop_id and camera in (None, subject.camera)
    }
    for crop in crops.every(connection) if camera is None else crops.of_camera(connection, camera):
        own = {s: opened.pop(s) for s in list(opened) if s.crop_id == crop.id}
        if end := crop.harvested_at or crop.ended_at:
            alerts.settle(connection, own, {}, end)
            continue
        report, histories = report_with_histories(connection, crop)
        if _is_obscured(connection, crop, report):
            continue
        messages = {} if crop.figures_only else _about_hidden_plants(connection, histories, own)
        messages |= _messages(crop, report, histories, own, _is_unsure(connection, crop, report))
        alerts.settle(connection, own, messages, report.as_of or utc_now())
    # What is left is of crops that were deleted.
    alerts.settle(connection, opened, {}, utc_now())


def _follow_moved_plants(connection: Connection) -> None:
    """A plant takes its alert along into another zone."""
    opened = alerts.still_open(connection).values()
    owners = plants.with_ids(connection, {alert.plant_id for alert in opened})
    for alert in opened:
        plant = owners.get(alert.plant_id)
        if plant and plant.crop_id not in (None, alert.crop_id):
            alerts.move(connection, alert.id, plant.crop_id)


def _is_obscured(connection: Connection, crop: Crop, report: Report) -> bool:
    """Whether the last picture shows far less than those before, as when somebody leans over."""
    recent = readings.newest(connection, crop.id, _USUAL_OVER_CAPTURES)
    return any(2 * report.seen < row.seen or 2 * report.measured < row.measured for row in recent)


def _is_unsure(connection: Connection, crop: Crop, report: Report) -> bool:
    """A projection that asks for weighed heads is no ground for a harvest."""
    return report.projected and wants_more_heads(connection, crop)


def _about_hidden_plants(
    connection: Connection, histories: list[History], opened: Mapping[Subject, Alert]
) -> dict[Subject, str]:
    """A lagging plant that its neighbours hide for a while has not caught up."""
    unjudged = {subject.plant_id for subject in opened} - {history.id for history in histories}
    known = plants.with_ids(connection, unjudged).values()
    hidden = {p.id for p in known if p.crop_id and not (p.closed_at or p.hidden)}
    return {
        subject: alert.message for subject, alert in opened.items() if subject.plant_id in hidden
    }


def _messages(
    crop: Crop, report: Report, histories: list[History], opened: Collection[Subject], unsure: bool
) -> dict[Subject, str]:
    def about(kind: Kind, plant_id: str | None = None) -> Subject:
        return Subject(kind.value, crop.camera, crop.id, plant_id)

    def is_open(kind: Kind) -> bool:
        return about(kind) in opened

    if report.as_of is None:
        return {}
    messages = {}
    weight_g, cover = report.fresh_weight_g, report.canopy_cover or 0
    ready = checks.ready_to_harvest(weight_g, crop.target_weight_g, is_open(Kind.READY_TO_HARVEST))
    if ready and (is_open(Kind.READY_TO_HARVEST) or not unsure):
        verb = "are projected to average" if report.projected else "average"
        messages[about(Kind.READY_TO_HARVEST)] = (
            f"Heads {verb} {weight_g:.0f} g, against a target of {crop.target_weight_g:.0f} g."
        )
    if checks.time_to_respace(cover, report.days_to_harvest, is_open(Kind.TIME_TO_RESPACE)):
        messages[about(Kind.TIME_TO_RESPACE)] = (
            f"Leaves cover {cover:.0%} of the bench, and the plants compete for light."
        )
    if loss := checks.wilt(histories, is_open(Kind.WILT)):
        messages[about(Kind.WILT)] = (
            f"The plants are {loss:.0%} smaller than at this hour in the last days. "
            "Check water, pumps and heat."
        )
    elif not (ready or report.projected) and checks.stalled(
        histories, cover, is_open(Kind.GROWTH_STALLED)
    ):
        messages[about(Kind.GROWTH_STALLED)] = (
            "The plants have hardly grown in three days. Check feed, light and temperature."
        )
    numbers = {head.plant_id: head.number for head in report.heads}
    compared = "weight" if checks.weighed_by_depth(histories) else "size"
    listed = {subject.plant_id for subject in opened if subject.plant_id}
    for plant_id, share in checks.lagging(histories, listed).items():
        messages[about(Kind.PLANT_LAGGING, plant_id)] = (
            f"Plant {numbers[plant_id]} has {share:.0%} of its neighbours' {compared}."
        )
    return messages
