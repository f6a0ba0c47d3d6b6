"""What the camera made of each weighed head. It is derived, and is found again after any change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from edge_app.agronomy.figures import is_whole
from edge_app.agronomy.growth import fit_curve, to_day
from edge_app.station.growing import assignment
from edge_app.store import captures, crops, measurements, plants, sightings, weighings
from edge_app.store.captures import Capture, Status
from edge_app.store.weighings import Weighing
from edge_app.tracking.identity import place_in_view

# A head gains a tenth in a day or two, so an older picture is not of the head that was weighed.
MAX_GAP = timedelta(days=2)
# A second weight within this time corrects the first.
ONE_WEIGHING = timedelta(hours=12)

_ESTIMATED_OVER = timedelta(days=2.9)


@dataclass(frozen=True)
class Head(Weighing):
    """A weighing in its crop. One that is `replaced` by a later weight of that day is not used."""

    crop_id: str | None
    number: int | None
    replaced: bool

    @property
    def weights_by_model_g(self) -> dict[str, float | None]:
        return self.other_models_g | ({self.model: self.raw_weight_g} if self.model else {})


def every(connection: Connection) -> list[Head]:
    return _in_crops(connection, weighings.every(connection))


def of_plants(connection: Connection, plant_ids: set[str]) -> list[Head]:
    return _in_crops(connection, weighings.of_plants(connection, plant_ids))


def shown_in(connection: Connection, capture: Capture, plant_ids: set[str]) -> list[Head]:
    """The weights that count, of a capture's plants and of its heads that nobody follows."""
    unfollowed = [w for w in weighings.of_capture(connection, capture.id) if not w.plant_id]
    found = [*weighings.of_plants(connection, plant_ids), *unfollowed]
    return [head for head in _in_crops(connection, found) if not head.replaced]


def link(connection: Connection, found: Iterable[Weighing]) -> bool:
    """Compares each with today's measurements of its head. Returns whether any changed."""
    changed = False
    for weighing in found:
        values = _estimates(connection, weighing)
        if any(getattr(weighing, name) != value for name, value in values.items()):
            weighings.change(connection, weighing.id, **values)
            changed = True
    return changed


def link_around(connection: Connection, changed: Sequence[Capture]) -> bool:
    """Links those whose estimates these captures, oldest first, can bear on."""
    first, last = changed[0].captured_at - MAX_GAP, changed[-1].captured_at + _ESTIMATED_OVER
    return link(connection, weighings.between(connection, changed[0].camera, first, last))


def link_outdated(connection: Connection) -> bool:
    """Those that have lost their measurement, or whose measurement has another model now."""
    return link(connection, weighings.outdated(connection))


def _in_crops(connection: Connection, found: Sequence[Weighing]) -> list[Head]:
    owners = plants.with_ids(connection, {weighing.plant_id for weighing in found})
    known = crops.owners(connection)
    by_head: dict[object, list[Weighing]] = {}
    for weighing in found:
        by_head.setdefault(_who(weighing), []).append(weighing)
    heads = []
    for weighing in found:
        plant, size_px = owners.get(weighing.plant_id or ""), (weighing.width, weighing.height)
        place_px = place_in_view(plant.memory, size_px) if plant else (weighing.x_px, weighing.y_px)
        under_camera = [crop for crop in known if crop.camera == weighing.camera]
        standing = assignment.standing_at(under_camera, weighing.captured_at)
        crop = assignment.crop_at(standing, size_px, place_px)
        later = (other for other in by_head[_who(weighing)] if other.id > weighing.id)
        heads.append(
            Head(
                **vars(weighing),
                crop_id=crop.id if crop else None,
                number=plant.number if plant else None,
                replaced=any(
                    abs(o.weighed_at - weighing.weighed_at) <= ONE_WEIGHING for o in later
                ),
            )
        )
    return heads


def _who(weighing: Weighing) -> object:
    return weighing.plant_id or (weighing.capture_id, weighing.x_px, weighing.y_px)


def _estimates(connection: Connection, weighing: Weighing) -> dict[str, Any]:
    """From the head's last days, since one picture depends on how the leaves stood."""
    capture = captures.get(connection, weighing.capture_id)
    assert capture is not None
    own = _at_place(connection, capture, weighing)
    seen = own or _in_another_picture(connection, weighing)
    values: dict[str, Any] = dict.fromkeys(
        ("measurement_id", "model", "raw_weight_g", "projected_area_cm2")
    )
    if weighing.model and capture.model != weighing.model:
        # That model has been replaced, but its measurements of pruned pictures remain.
        values["other_models_g"] = {weighing.model: weighing.raw_weight_g} | weighing.other_models_g
    if seen is None:
        return values
    at, rows = weighing.captured_at, [seen]
    if seen.plant_id:
        until = at if own else at + MAX_GAP
        rows = sightings.between(connection, seen.plant_id, at - _ESTIMATED_OVER, until)
    rows = [row for row in rows if row.model == seen.model and is_whole(row.flags)]
    days = [to_day(row.captured_at) for row in rows]
    weight = fit_curve(days, [row.raw_fresh_weight_g for row in rows])
    area = fit_curve(days, [row.projected_area_cm2 for row in rows])
    has_weight = seen.raw_fresh_weight_g is not None
    captures.change(connection, seen.capture_id, keep_pictures=True)
    return values | {
        "plant_id": seen.plant_id,
        "measurement_id": seen.id,
        "model": seen.model,
        "raw_weight_g": weight.at(to_day(at)) if weight and has_weight else None,
        "projected_area_cm2": area.at(to_day(at)) if area else None,
    }


def _at_place(connection: Connection, capture: Capture, weighing: Weighing) -> Row[Any] | None:
    def apart_px(row: Row[Any]) -> float:
        return float(np.hypot(row.centre_x_px - weighing.x_px, row.centre_y_px - weighing.y_px))

    if capture.status != Status.MEASURED or capture.captured_at > weighing.captured_at:
        return None
    if capture.captured_at < weighing.captured_at - MAX_GAP:
        return None
    row = min(measurements.of_capture(connection, capture.id), key=apart_px, default=None)
    return row if row and apart_px(row) <= np.sqrt(row.area_px / np.pi) else None


def _in_another_picture(connection: Connection, weighing: Weighing) -> Row[Any] | None:
    """The plant's nearest sighting or, if the plant is no more, the last one in its place."""
    at = weighing.captured_at
    plant = plants.after_joins(connection, weighing.plant_id or "")
    if plant is None:
        earlier = captures.newest_in_series(connection, weighing.camera, until=at)
        row = earlier and _at_place(connection, earlier, weighing)
        known = plants.with_ids(connection, [weighing.plant_id])
        return row if row and row.plant_id and weighing.plant_id and not known else None
    rows = sightings.between(connection, plant.id, at - MAX_GAP, at + MAX_GAP)
    return min(rows, key=lambda row: abs(row.captured_at - at), default=None)
