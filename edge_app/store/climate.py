"""Climate samples, the logs that they came in, and each day's figures."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, datetime

from sqlalchemy import Connection, delete, insert, update

from edge_app.records.climate import ClimateDay, ClimateSample, ClimateUpload
from edge_app.store.climate_tables import climate_days, climate_samples, climate_uploads
from edge_app.store.mapping import Mapper

_SAMPLE = climate_samples.c
_SAMPLES = Mapper(ClimateSample, climate_samples, "at", "upload_id")
_DAYS = Mapper(ClimateDay, climate_days, "day")
_UPLOADS = Mapper(ClimateUpload, climate_uploads, "id")
_LIVE = ""
_ROWS_A_STATEMENT = 5000


def add_live(connection: Connection, samples: Sequence[ClimateSample]) -> None:
    """A quantity that is given replaces the one that came for the same time before."""
    for sample in samples:
        given = {name: value for name, value in asdict(sample).items() if value is not None}
        same = update(climate_samples).where(_SAMPLE.at == sample.at, _SAMPLE.upload_id == _LIVE)
        if not connection.execute(same.values(given)).rowcount:
            connection.execute(insert(climate_samples), given | {"upload_id": _LIVE})


def remove_live(connection: Connection, since: datetime, until: datetime) -> None:
    during = _SAMPLE.at >= since, _SAMPLE.at < until
    connection.execute(delete(climate_samples).where(_SAMPLE.upload_id == _LIVE, *during))


def add_upload(
    connection: Connection, upload: ClimateUpload, samples: Sequence[ClimateSample]
) -> None:
    _UPLOADS.insert_all(connection, [upload])
    for start in range(0, len(samples), _ROWS_A_STATEMENT):
        rows = [
            vars(sample) | {"upload_id": upload.id}
            for sample in samples[start : start + _ROWS_A_STATEMENT]
        ]
        connection.execute(insert(climate_samples), rows)


def uploads(connection: Connection) -> list[ClimateUpload]:
    """The last one made comes first."""
    return _UPLOADS.last(connection, None)


def remove_upload(connection: Connection, upload_id: str) -> ClimateUpload | None:
    removed = _UPLOADS.delete(connection, climate_uploads.c.id == upload_id)
    for upload in removed:
        connection.execute(delete(climate_samples).where(_SAMPLE.upload_id == upload.id))
    return next(iter(removed), None)


def samples_between(connection: Connection, first: datetime, last: datetime) -> list[ClimateSample]:
    """Of those with one time, the one that was uploaded last comes last."""
    return _SAMPLES.all(connection, _SAMPLE.at.between(first, last))


def replace_day(connection: Connection, day: date, figures: ClimateDay | None) -> None:
    _DAYS.delete(connection, climate_days.c.day == day)
    _DAYS.insert_all(connection, [figures] if figures else [])


def days(connection: Connection, first: date = date.min, last: date = date.max) -> list[ClimateDay]:
    return _DAYS.all(connection, climate_days.c.day.between(first, last))


def days_of_other_zones(connection: Connection, zone_name: str) -> list[ClimateDay]:
    return _DAYS.all(connection, climate_days.c.timezone != zone_name)
