"""A sheet of weighed heads: read against its crop, shown, and then recorded as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from statistics import median

from edge_app.agronomy.scale_weights import MAX_GAP, ONE_WEIGHING, rough_weight_g
from edge_app.agronomy.sheets.weight_sheet import (
    CropNames,
    SheetRow,
    read_weight_sheet,
    two_weights,
)
from edge_app.errors import InputError
from edge_app.records.crop import Crop
from edge_app.records.measurement import Measurement
from edge_app.station.growing import weighed_heads, weighing
from edge_app.store import crops, plants, readings
from edge_app.store.columns import new_id, utc_now
from edge_app.store.database import Connection

# An ounce is 28 times a gram, and no estimate is wrong by a third of that.
MOST_TIMES_OFF = 10

_MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Entry:
    """A row of the sheet. `earlier_g` is a weight that the plant has for that day already."""

    head: SheetRow
    number: int | None
    measurement: Measurement
    weighed_at: datetime
    earlier_g: float | None


def read_sheet(connection: Connection, crop: Crop, data: bytes, zone: tzinfo) -> list[Entry]:
    """Every head in the sheet. Raises InputError."""
    times = [row.captured_at for row in readings.with_plants(connection, crop)]
    if not times:
        raise InputError("this crop has not been captured yet")
    if crop.figures_only:
        raise InputError("this crop's plants have no numbers; tap each one in the picture instead")
    last = min(times[-1] + MAX_GAP, utc_now() + timedelta(days=1))
    days = times[0].astimezone(zone).date(), last.astimezone(zone).date()
    others = [name for each in crops.every(connection) for name in (each.name, each.variety)]
    heads = read_weight_sheet(data, *days, CropNames((crop.name, crop.variety, crop.id), others))
    own = plants.of_crop(connection, crop.id)
    ids = {name: name for name in own} | {str(plant.number): name for name, plant in own.items()}
    entries: dict[tuple[str | None, date], Entry] = {}
    for head in heads:
        try:
            entry = _entry(connection, head, ids.get(head.plant, ""), zone)
        except InputError as error:
            raise InputError(f"{head.row}: {error}") from error
        key = entry.measurement.plant_id, entry.weighed_at.astimezone(zone).date()
        if (first := entries.setdefault(key, entry).head).weight_g != head.weight_g:
            raise two_weights(first, head)
    _check_unit(list(entries.values()))
    return list(entries.values())


def record_sheet(connection: Connection, entries: Sequence[Entry], name: str) -> str | None:
    """Returns the upload's identifier, unless every weight was there already.

    Call `recalibrate` after.
    """
    upload = {"upload_id": new_id(), "upload_name": name[:_MAX_NAME_LENGTH]}
    new = [entry for entry in entries if entry.earlier_g != entry.head.weight_g]
    for entry in new:
        weighed_at = entry.weighed_at if entry.head.weighed_on else None
        weighing.record(connection, entry.measurement, entry.head.weight_g, weighed_at, **upload)
    return upload["upload_id"] if new else None


def _entry(connection: Connection, head: SheetRow, plant_id: str, zone: tzinfo) -> Entry:
    plant = plants.after_joins(connection, plant_id)
    if plant is None:
        raise InputError(f'this crop has no plant "{head.plant[:40]}"')
    measurement = weighing.measurement_on(connection, plant, head.weighed_on, zone)
    weighing.check_weighable(connection, measurement)
    at = weighing.time_of(measurement, head.weighed_on, zone)
    earlier_g = (
        each.weight_g
        for each in weighed_heads.of_plants(connection, {plant.id})
        if not each.replaced and abs(each.weighed_at - at) <= ONE_WEIGHING
    )
    return Entry(head, plant.number, measurement, at, next(earlier_g, None))


def _check_unit(entries: Sequence[Entry]) -> None:
    """Each day by itself, since a tab or a day in another unit can be the smaller part."""
    ratios: dict[date, list[float]] = {}
    for entry in entries:
        if estimate_g := rough_weight_g(entry.measurement):
            ratios.setdefault(entry.weighed_at.date(), []).append(entry.head.weight_g / estimate_g)
    for day, ratio in ((day, median(each)) for day, each in ratios.items()):
        if not 1 / MOST_TIMES_OFF < ratio < MOST_TIMES_OFF:
            which = "these weights" if len(ratios) == 1 else f"the weights of {day}"
            raise InputError(
                f"{which} are about {max(ratio, 1 / ratio):,.0f} times "
                f"{'more' if ratio > 1 else 'less'} than the pictures suggest. Which unit are they "
                'in? Name it in the header, as in "weight (kg)"'
            )
