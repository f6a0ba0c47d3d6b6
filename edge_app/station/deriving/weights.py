"""The steps that keep each crop's weights in line with the heads that were weighed."""

from edge_app.agronomy.corrections import Corrections
from edge_app.agronomy.scale_weights import ESTIMATED_OVER, MAX_GAP
from edge_app.station.growing import weighed_heads
from edge_app.station.growing.recalibration import corrections_of
from edge_app.store import crops, readings, stale, weighings
from edge_app.store.database import Connection
from edge_app.store.stale import Span, Step

_HEADS_A_STEP = 30


def link_weighings(connection: Connection, span: Span) -> None:
    """Compares the heads that were weighed about then with today's measurements of them.

    Takes the latest few, and leaves the rest marked as stale.
    """
    since, until = span.since - MAX_GAP, span.until + ESTIMATED_OVER
    near = weighings.latest_between(connection, span.subject, since, until, _HEADS_A_STEP)
    if len(near) < _HEADS_A_STEP:
        stale.clear(connection, span)
    else:
        stale.narrow(connection, span, before=near[0].captured_at - ESTIMATED_OVER)
    if near:
        weighed_heads.link(connection, near)
        stale.mark(connection, Step.CALIBRATIONS, [stale.STATION], near[0].captured_at)


def mark_calibrations(connection: Connection, span: Span) -> None:
    """Marks as stale the calibration of each crop that a head weighed in this span can bear on.

    Those are the crops that had not ended by then.
    """
    stale.clear(connection, span)
    stale.mark(connection, Step.FIT, (crop.id for crop in crops.owners(connection, span.since)))


def fit_crop(connection: Connection, span: Span) -> None:
    """Fits a crop's weight model, and marks the measurements that the new fit changes."""
    stale.clear(connection, span)
    crop = crops.get(connection, span.subject, even_deleted=True)
    if crop is None:
        return
    seen = readings.first(connection, crop.id)
    fitted = corrections_of(connection, crop)[1].corrections if seen else Corrections()
    if (stored := fitted.to_json()) == crop.calibrations:
        return
    crops.set_calibrations(connection, crop.id, stored)
    stale.mark(connection, Step.REPORT, [crop.id])
    # A new day's picture leaves the earlier days as they were.
    changed_at = fitted.first_unlike(Corrections.of(crop))
    for camera, since, until in readings.spans_of(connection, crop.id):
        if changed_at <= until:
            stale.mark(connection, Step.WEIGHTS, [camera], max(since, changed_at), until)
