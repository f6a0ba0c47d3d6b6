"""Each crop's figures in each capture, written with the capture."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select

from edge_app.agronomy.figures import Reading, Sighting, read_crop
from edge_app.station.growing.assignment import zone_px
from edge_app.store.captures import Capture
from edge_app.store.crop_tables import crop_readings
from edge_app.store.crops import Crop

_SIGHTED = [field.name for field in fields(Sighting) if field.name != "centre_px"]


def write(
    connection: Connection,
    capture: Capture,
    standing: Sequence[Crop],
    rows: Sequence[Mapping[Any, Any]],
) -> None:
    """`rows` are all of the capture's measurements, as they are or will be stored."""
    connection.execute(delete(crop_readings).where(crop_readings.c.capture_id == capture.id))
    size_px = capture.width, capture.height
    for crop in standing:
        sightings = [
            Sighting((row["centre_x_px"], row["centre_y_px"]), **{n: row[n] for n in _SIGHTED})
            for row in rows
            if row["crop_id"] == crop.id
        ]
        reading = read_crop(sightings, zone_px(crop, size_px), capture.width * capture.height)
        keys = {"capture_id": capture.id, "crop_id": crop.id, "captured_at": capture.captured_at}
        connection.execute(insert(crop_readings), keys | asdict(reading))


def newest(
    connection: Connection, crop_id: str, count: int | None, until: datetime | None = None
) -> list[Row[Any]]:
    """Oldest first."""
    bound = [] if until is None else [crop_readings.c.captured_at <= until]
    return _newest(connection, crop_id, count, *bound)


def last_with_plants(connection: Connection, crop: Crop) -> Row[Any] | None:
    """What the crop's figures stand on: its last sight, or the last before its harvest."""
    found = _newest(connection, crop.id, 1, *_while_standing(crop))
    return found[0] if found else None


def with_plants(
    connection: Connection, crop: Crop, names: Sequence[str], since: datetime | None = None
) -> Sequence[Row[Any]]:
    """The time and the named columns, oldest first."""
    columns = crop_readings.c
    query = select(columns.captured_at, *(columns[name] for name in names))
    query = query.where(columns.crop_id == crop.id, *_while_standing(crop))
    if since is not None:
        query = query.where(columns.captured_at >= since)
    return connection.execute(query.order_by(columns.captured_at)).all()


def without_model_weights(connection: Connection, crop: Crop) -> Sequence[Row[Any, Any]]:
    """The time and canopy cover of the captures in which the model weighed none of its plants."""
    columns = crop_readings.c
    query = select(columns.captured_at, columns.canopy_cover).order_by(columns.captured_at)
    unweighed = columns.crop_id == crop.id, columns.raw_weight_g.is_(None)
    return connection.execute(query.where(*unweighed, *_while_standing(crop))).all()


def as_reading(row: Row[Any]) -> Reading:
    return Reading(**{field.name: getattr(row, field.name) for field in fields(Reading)})


def _newest(connection: Connection, crop_id: str, count: int | None, *where: Any) -> list[Row[Any]]:
    query = select(crop_readings).where(crop_readings.c.crop_id == crop_id, *where)
    query = query.order_by(crop_readings.c.captured_at.desc()).limit(count)
    return list(connection.execute(query))[::-1]


def _while_standing(crop: Crop) -> list[Any]:
    until = [crop_readings.c.captured_at < crop.harvested_at] if crop.harvested_at else []
    return [crop_readings.c.seen > 0, *until]
