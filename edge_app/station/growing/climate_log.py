"""Stores climate samples, and keeps each day's figures in step with them."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from edge_app.agronomy.climate import LONGEST_GAP, CropClimate, bounds_of, climate_day, crop_climate
from edge_app.agronomy.sheets.climate_sheet import ClimateLog
from edge_app.records.climate import ClimateDay, ClimateSample, ClimateUpload
from edge_app.records.crop import Crop
from edge_app.station.station import Station
from edge_app.store import climate, readings
from edge_app.store.columns import new_id, utc_now
from edge_app.store.database import Connection

_MAX_NAME_LENGTH = 80


def add_samples(connection: Connection, samples: Sequence[ClimateSample], zone: ZoneInfo) -> None:
    climate.add_live(connection, samples)
    _recompute(connection, _days_near([sample.at for sample in samples], zone), zone)


def remove_samples(
    connection: Connection, since: datetime, until: datetime, zone: ZoneInfo
) -> None:
    climate.remove_live(connection, since, until)
    _recompute_stored(connection, since, until, zone)


def add_log(connection: Connection, log: ClimateLog, name: str, zone: ZoneInfo) -> ClimateUpload:
    times = [sample.at for sample in log.samples]
    upload = ClimateUpload(
        new_id(), name[:_MAX_NAME_LENGTH], min(times), max(times), len(times), log.columns
    )
    climate.add_upload(connection, upload, log.samples)
    _recompute(connection, _days_near(times, zone), zone)
    return upload


def remove_log(connection: Connection, upload_id: str, zone: ZoneInfo) -> ClimateUpload | None:
    """What it had replaced counts again."""
    if upload := climate.remove_upload(connection, upload_id):
        _recompute_stored(connection, upload.first_at, upload.last_at, zone)
    return upload


def follow_time_zone(station: Station) -> None:
    """Days begin at another time once the setting has changed."""
    zone = station.settings.zone
    with station.store.read() as connection:
        days = [each.day for each in climate.days_of_other_zones(connection, zone.key)]
    for day in days:
        with station.store.write() as connection:
            _recompute(connection, {day}, zone)


def span_of(connection: Connection, crop: Crop, zone: tzinfo) -> tuple[date, date] | None:
    """From its planting, else its sowing or first picture, to its harvest or yesterday."""
    first = crop.planted_on or crop.sown_on
    if first is None and (reading := readings.first(connection, crop.id)):
        first = reading.captured_at.astimezone(zone).date()
    yesterday = utc_now().astimezone(zone).date() - timedelta(days=1)
    end = crop.harvested_at or crop.ended_at
    last = crop.harvested_on or (end.astimezone(zone).date() if end else yesterday)
    return (first, min(last, yesterday)) if first else None


def of_crop(
    connection: Connection, crop: Crop, zone: tzinfo
) -> tuple[CropClimate, list[ClimateDay]]:
    span = span_of(connection, crop, zone) or (date.max, date.min)
    days = climate.days(connection, *span)
    return crop_climate(days, *span), days


def _days_near(times: Sequence[datetime], zone: tzinfo) -> set[date]:
    return {
        (at + gap).astimezone(zone).date() for at in times for gap in (-LONGEST_GAP, LONGEST_GAP)
    }


def _recompute_stored(
    connection: Connection, first: datetime, last: datetime, zone: ZoneInfo
) -> None:
    near = _days_near([first, last], zone)
    _recompute(
        connection, {each.day for each in climate.days(connection, min(near), max(near))}, zone
    )


def _recompute(connection: Connection, days: set[date], zone: ZoneInfo) -> None:
    for day in days:
        start, end = bounds_of(day, zone)
        samples = climate.samples_between(connection, start - LONGEST_GAP, end + LONGEST_GAP)
        climate.replace_day(connection, day, climate_day(day, zone, samples))
