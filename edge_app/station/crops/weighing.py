"""Heads weighed on a scale, and the calibrations that they give."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from statistics import median
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from edge_app.crop.closed_canopy import Spell
from edge_app.crop.figures import is_whole
from edge_app.crop.growth import fit_curve, to_day
from edge_app.crop.weight_sheet import CropNames, WeighedHead, read_weight_sheet, two_weights
from edge_app.errors import InputError
from edge_app.station.crops import readings, restating
from edge_app.station.crops.corrected import BY_AREA, Corrections
from edge_app.station.crops.fitting import Heads, fit_crop, spells_of
from edge_app.store import captures, crops, plants
from edge_app.store.columns import new_id, utc_now
from edge_app.store.crop_tables import weighings
from edge_app.store.crops import Crop
from edge_app.store.tables import measurements
from edge_app.vision.results import Flag

# A head gains a tenth in a day or two, so an older picture is not of the head that was weighed.
MAX_GAP = timedelta(days=2)
NEWEST_HEADS = 500
# An ounce is 28 times a gram, and no estimate is wrong by a third of that.
MOST_TIMES_OFF = 10

_DAY = timedelta(days=1)
_COLUMNS = measurements.c


def measurement_on(
    connection: Connection, plant: plants.Plant, day: date | None, zone: tzinfo
) -> Row[Any]:
    """The plant's last whole sighting up to the end of the day; without a day, its last of all."""
    end = plant.last_seen_at + timedelta(seconds=1)
    if day is not None:
        end = datetime.combine(day, time.max, zone)
    during = _COLUMNS.captured_at.between(end - MAX_GAP - (_DAY if day else timedelta()), end)
    query = select(measurements).where(_COLUMNS.plant_id == plant.id, during)
    rows = connection.execute(query.order_by(_COLUMNS.captured_at.desc())).all()
    if not rows:
        raise InputError(f"{_name(plant)} was not seen on {day} or in the two days before")
    if _in_closed_canopy(connection, rows[0]):
        return rows[0]
    return next((row for row in rows if is_whole(row.flags)), rows[0])


def record(connection: Connection, measurement: Row[Any], weight_g: float) -> str:
    """Replaces any weight that the plant was given within half a day. Call `recalibrate` after."""
    if measurement.crop_id is None:
        raise InputError("that plant is in no crop, so there is nothing to correct")
    estimates = _estimates(connection, measurement)
    if not _in_closed_canopy(connection, measurement):
        if not is_whole(measurement.flags):
            raise InputError("the camera does not see the whole of that plant; weigh another")
        if not (estimates["raw_weight_g"] or estimates["projected_area_cm2"]):
            raise InputError("that plant has no size to compare with: its pictures have no scale")
    same = select(_COLUMNS.id).where(*_same_plant(measurement, _DAY / 2, _DAY / 2))
    connection.execute(delete(weighings).where(weighings.c.measurement_id.in_(same)))
    values = {"id": new_id(), "measurement_id": measurement.id, "weight_g": weight_g}
    connection.execute(insert(weighings), values | estimates)
    captures.change(connection, measurement.capture_id, keep_pictures=True)
    return str(values["id"])


def record_sheet(connection: Connection, crop: Crop, data: bytes, zone: tzinfo) -> int:
    """Records every head in the sheet, or raises InputError. Returns how many there were."""
    times = [row.captured_at for row in readings.with_plants(connection, crop, ())]
    if not times:
        raise InputError("this crop has not been captured yet")
    if crop.figures_only:
        raise InputError("this crop's plants have no numbers; tap each one in the picture instead")
    last = min(times[-1] + MAX_GAP, utc_now() + _DAY)
    days = times[0].astimezone(zone).date(), last.astimezone(zone).date()
    others = [name for each in crops.every(connection) for name in (each.name, each.variety)]
    heads = read_weight_sheet(data, *days, CropNames((crop.name, crop.variety, crop.id), others))
    named = plants.of_crop(connection, crop.id)
    named |= {str(plant.number): plant for plant in named.values()}
    recorded: dict[tuple[str, date], WeighedHead] = {}
    ratios = []
    for head in heads:
        try:
            if head.plant not in named:
                raise InputError(f'this crop has no plant "{head.plant[:40]}"')
            sighting = measurement_on(connection, named[head.plant], head.weighed_on, zone)
            record(connection, sighting, head.weight_g)
        except InputError as error:
            raise InputError(f"{head.row}: {error}") from error
        pictured_on = sighting.captured_at.astimezone(zone).date()
        first = recorded.setdefault((sighting.plant_id, head.weighed_on or pictured_on), head)
        if first.weight_g != head.weight_g:
            raise two_weights(first, head)
        if estimate_g := sighting.raw_fresh_weight_g or _typical_g(sighting.projected_area_cm2):
            ratios.append(head.weight_g / estimate_g)
    if ratios and not 1 / MOST_TIMES_OFF < (ratio := median(ratios)) < MOST_TIMES_OFF:
        raise InputError(
            f"these weights are about {max(ratio, 1 / ratio):,.0f} times "
            f"{'more' if ratio > 1 else 'less'} than the pictures suggest. Which unit are they in? "
            'Name it in the header, as in "weight (kg)"'
        )
    return len(recorded)


def _typical_g(area_cm2: float | None) -> float | None:
    """Good to a factor of about three, which is enough to tell grams from ounces."""
    return area_cm2 and 0.02 * area_cm2**1.5


def forget(connection: Connection, weighing_id: str) -> bool:
    return connection.execute(delete(weighings).where(weighings.c.id == weighing_id)).rowcount > 0


def add_estimate(connection: Connection, head: Row[Any], model: str, raw_g: float | None) -> None:
    values = {"other_models_g": head.other_models_g | {model: raw_g}}
    connection.execute(update(weighings).where(weighings.c.id == head.id), values)


def weighed_heads(connection: Connection) -> Sequence[Row[Any]]:
    """Every weighing, oldest first, with its measurement's time, place, plant and crop."""
    names = "capture_id", "captured_at", "centre_x_px", "centre_y_px", "plant_id", "crop_id"
    about = (_COLUMNS[name] for name in names)
    query = select(weighings, *about, _COLUMNS.model.label("current_model"))
    query = query.join(measurements, _COLUMNS.id == weighings.c.measurement_id)
    return connection.execute(query.order_by(_COLUMNS.captured_at, weighings.c.id)).all()


def heads_for(crop: Crop, known: Sequence[Crop], heads: Sequence[Row[Any]]) -> list[Row[Any]]:
    """Those of its variety, under its camera, up to its end."""
    kind = crop.camera, crop.variety.casefold()
    alike = {other.id for other in known if (other.camera, other.variety.casefold()) == kind}
    return [
        head
        for head in heads
        if head.crop_id in alike and (crop.ended_at is None or head.captured_at < crop.ended_at)
    ][-NEWEST_HEADS:]


def fit(connection: Connection, wanted: Sequence[Crop]) -> Iterator[tuple[Heads, Corrections]]:
    """For each crop, the heads that count and the corrections that they give."""
    every_head, known = weighed_heads(connection), crops.every(connection)
    spells: dict[str, list[Spell]] = {}
    for crop in wanted:
        heads = heads_for(crop, known, every_head)
        involved = {crop.id, *(head.crop_id for head in heads)} - spells.keys() if heads else set()
        spells |= {each.id: spells_of(connection, each) for each in known if each.id in involved}
        yield heads, fit_crop(connection, crop, heads, spells) if heads else Corrections()


def follow_canopy(connection: Connection, crop: Crop) -> None:
    """Refits when a calibrated crop's canopy has just closed, or opened again."""
    corrections = Corrections.of(crop)
    if BY_AREA in corrections.calibrations or corrections.projections:
        projected = [projection.spell for projection in corrections.projections]
        if projected != spells_of(connection, crop):
            recalibrate(connection)


def recalibrate(connection: Connection) -> bool:
    """Fits every crop afresh and restates those that changed. Returns whether any did."""
    for head in weighed_heads(connection):
        if head.model != head.current_model:
            again = select(measurements).where(_COLUMNS.id == head.measurement_id)
            estimates = _estimates(connection, connection.execute(again).one())
            connection.execute(update(weighings).where(weighings.c.id == head.id), estimates)
            add_estimate(connection, head, head.model, head.raw_weight_g)
    known = crops.every(connection)
    changed: dict[str | None, list[datetime | None]] = {}
    for crop, (_, corrections) in zip(known, fit(connection, known), strict=True):
        fitted = corrections.to_json()
        if fitted != crop.calibrations:
            crops.change(connection, crop.id, calibrations=fitted)
            changed.setdefault(crop.camera, []).append(crop.started_at)
    for camera, starts in changed.items():
        restating.restate(connection, camera, min(filter(None, starts)) if all(starts) else None)
    return bool(changed)


def _in_closed_canopy(connection: Connection, measurement: Row[Any]) -> bool:
    """There a weight is compared with the crop's growth, and not with the plant's picture."""
    crop, day = crops.get(connection, measurement.crop_id), to_day(measurement.captured_at)
    on_bench = Flag.OFF_BENCH not in measurement.flags
    return bool(crop and on_bench and any(s.covers(day) for s in spells_of(connection, crop)))


def _estimates(connection: Connection, measurement: Row[Any]) -> dict[str, Any]:
    """From its last days, since one picture depends on how the leaves stood."""
    sizes = _COLUMNS.raw_fresh_weight_g, _COLUMNS.projected_area_cm2
    query = select(_COLUMNS.captured_at, _COLUMNS.flags, *sizes)
    query = query.where(*_same_plant(measurement, 2.9 * _DAY), _COLUMNS.model == measurement.model)
    rows = [row for row in connection.execute(query) if is_whole(row.flags)]
    days = [to_day(row.captured_at) for row in rows]
    weight, area = (fit_curve(days, [row[column] for row in rows]) for column in (2, 3))
    has_weight = weight and measurement.raw_fresh_weight_g is not None
    return {
        "model": measurement.model,
        "raw_weight_g": weight.latest if weight and has_weight else None,
        "projected_area_cm2": area.latest if area else None,
    }


def _same_plant(row: Row[Any], before: timedelta, after: timedelta = timedelta()) -> list[Any]:
    if row.plant_id is None:
        return [_COLUMNS.id == row.id]
    during = _COLUMNS.captured_at.between(row.captured_at - before, row.captured_at + after)
    return [_COLUMNS.plant_id == row.plant_id, during]


def _name(plant: plants.Plant) -> str:
    return f"plant {plant.number}" if plant.number else "that plant"
