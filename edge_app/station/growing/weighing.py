"""Recording a head that was weighed on a scale."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from sqlalchemy import Connection, Row

from edge_app.agronomy.figures import is_whole
from edge_app.agronomy.fitting import spells_of
from edge_app.agronomy.growth import to_day
from edge_app.errors import InputError
from edge_app.records.frame_result import Flag
from edge_app.station.growing import weighed_heads
from edge_app.station.growing.weighed_heads import MAX_GAP
from edge_app.store import captures, crops, plants, sightings, weighings

# Kilograms, pounds and ounces all give a smaller number, the last by 28 times.
_LEAST_SHARE_OF_ESTIMATE = 1 / 20
_DAY = timedelta(days=1)


def measurement_on(
    connection: Connection, plant: plants.Plant, day: date | None, zone: tzinfo
) -> Row[Any]:
    """The plant's last whole sighting up to the end of the day; without a day, its last of all."""
    end = plant.last_seen_at + timedelta(seconds=1)
    if day is not None:
        end = datetime.combine(day, time.max, zone)
    start = end - MAX_GAP - (_DAY if day else timedelta())
    rows = sightings.between(connection, plant.id, start, end)[::-1]
    if not rows:
        name = f"plant {plant.number}" if plant.number else "that plant"
        raise InputError(f"{name} was not seen on {day} or in the two days before")
    if _in_closed_canopy(connection, rows[0]):
        return rows[0]
    return next((row for row in rows if is_whole(row.flags)), rows[0])


def check_weighable(connection: Connection, measurement: Row[Any]) -> None:
    if crops.get(connection, measurement.crop_id) is None:
        raise InputError("that plant is in no crop, so there is nothing to correct")
    if _in_closed_canopy(connection, measurement):
        return
    if not is_whole(measurement.flags):
        raise InputError("the camera does not see the whole of that plant; weigh another")
    if not rough_weight_g(measurement):
        raise InputError("that plant has no size to compare with: its pictures have no scale")


def check_grams(measurement: Row[Any], weight_g: float) -> None:
    estimate_g = rough_weight_g(measurement) or 0
    if weight_g < _LEAST_SHARE_OF_ESTIMATE * estimate_g:
        raise InputError(
            f"the picture suggests {estimate_g / weight_g:,.0f} times as much. Is {weight_g:g} "
            "in another unit? Give the weight in grams"
        )


def rough_weight_g(measurement: Row[Any]) -> float | None:
    """Without depth it is good to a factor of about three, which tells grams from ounces."""
    area_cm2 = measurement.projected_area_cm2
    return measurement.raw_fresh_weight_g or (area_cm2 and 0.02 * area_cm2**1.5)


def time_of(measurement: Row[Any], day: date | None, zone: tzinfo) -> datetime:
    """The picture's time, or noon if the head was weighed on another day."""
    if day is None or day == measurement.captured_at.astimezone(zone).date():
        return measurement.captured_at
    return datetime.combine(day, time(12), zone)


def record(
    connection: Connection,
    measurement: Row[Any],
    weight_g: float,
    weighed_at: datetime | None = None,
    **upload: str,
) -> str:
    """Returns the weighing's identifier. Call `recalibrate` after."""
    capture = captures.get(connection, measurement.capture_id)
    assert capture is not None
    new = weighings.add(
        connection,
        weight_g=weight_g,
        weighed_at=weighed_at or capture.captured_at,
        dated=weighed_at is not None,
        **{name: getattr(capture, name) for name in ("camera", "captured_at", "width", "height")},
        capture_id=capture.id,
        x_px=measurement.centre_x_px,
        y_px=measurement.centre_y_px,
        **upload,
    )
    weighed_heads.link(connection, [new])
    return new.id


def _in_closed_canopy(connection: Connection, measurement: Row[Any]) -> bool:
    """There a weight is compared with the crop's growth, and not with the plant's picture."""
    crop, day = crops.get(connection, measurement.crop_id), to_day(measurement.captured_at)
    on_bench = Flag.OFF_BENCH not in measurement.flags
    return bool(crop and on_bench and any(s.covers(day) for s in spells_of(connection, crop)))
