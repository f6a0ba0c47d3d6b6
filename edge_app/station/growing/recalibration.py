"""Keeps each crop's corrections in step with the weighed heads."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import Connection

from edge_app.agronomy.closed_canopy import Spell
from edge_app.agronomy.corrections import BY_AREA, Corrections
from edge_app.agronomy.fitting import fit_crop, spells_of
from edge_app.station.growing import recompute, weighed_heads
from edge_app.station.growing.weighed_heads import Head
from edge_app.store import crops
from edge_app.store.crops import Crop

NEWEST_HEADS = 500


def heads_for(crop: Crop, known: Sequence[Crop], heads: Sequence[Head]) -> list[Head]:
    """Those of its variety, under its camera, up to its end."""
    kind = crop.camera, crop.variety.casefold()
    alike = {other.id for other in known if (other.camera, other.variety.casefold()) == kind}
    return [
        head
        for head in heads
        if head.crop_id in alike and (crop.ended_at is None or head.captured_at < crop.ended_at)
    ][-NEWEST_HEADS:]


def fit(connection: Connection, wanted: Sequence[Crop]) -> Iterator[tuple[list[Head], Corrections]]:
    """For each crop its heads, and the corrections that those not `replaced` give."""
    every_head, known = weighed_heads.every(connection), crops.owners(connection)
    spells: dict[str | None, list[Spell]] = {}
    for crop in wanted:
        heads = heads_for(crop, known, every_head)
        used = [head for head in heads if not head.replaced]
        involved = {crop.id, *(head.crop_id for head in used)} - spells.keys() if used else set()
        spells |= {each.id: spells_of(connection, each) for each in known if each.id in involved}
        yield heads, fit_crop(connection, crop, used, spells) if used else Corrections()


def follow_canopy(connection: Connection, crop: Crop) -> None:
    """Refits when a calibrated crop's canopy has just closed, or opened again."""
    corrections = Corrections.of(crop)
    if BY_AREA in corrections.calibrations or corrections.projections:
        projected = [projection.spell for projection in corrections.projections]
        if projected != spells_of(connection, crop):
            recalibrate(connection)


def recalibrate(connection: Connection) -> bool:
    """Fits every crop afresh and restates those that changed. Returns whether any did."""
    weighed_heads.link_outdated(connection)
    known = crops.owners(connection)
    changed: dict[str | None, list[datetime | None]] = {}
    for crop, (_, corrections) in zip(known, fit(connection, known), strict=True):
        fitted = corrections.to_json()
        if fitted != crop.calibrations:
            crops.change(connection, crop.id, calibrations=fitted)
            changed.setdefault(crop.camera, []).append(crop.started_at)
    for camera, starts in changed.items():
        recompute.restate(connection, camera, min(filter(None, starts)) if all(starts) else None)
    return bool(changed)
