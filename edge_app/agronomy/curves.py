"""Growth curves of a crop and of a plant, with their forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import Connection, select

from edge_app.agronomy.corrections import Corrections, corrected
from edge_app.agronomy.figures import is_weighable
from edge_app.agronomy.forecast import Z_90, Outlook, harvest_date, project_weight
from edge_app.agronomy.growth import Curve, fit_curve, to_day, to_moment
from edge_app.agronomy.report import WEIGHT_COLUMNS, Forecast, mean_weights_g
from edge_app.records.frame_result import TRAITS
from edge_app.station.growing import recompute
from edge_app.store import readings, tables
from edge_app.store.crops import Crop
from edge_app.store.plants import Plant

_MOST_DAYS_SHOWN_AHEAD = 45
_CROP_TRAITS = ("canopy_cover", "height_cm", "diameter_cm")


@dataclass(frozen=True)
class Point:
    at: datetime
    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Growth:
    """A point a day for each trait, and the weight to come with its 90% interval.

    Beside a plant's value stands its 90% interval; beside a crop's weight, the middle 80% of its
    heads, widened where the weight is projected.
    """

    curves: dict[str, list[Point]]
    forecast: list[Point]
    harvest: Forecast


def crop_growth(
    connection: Connection, crop: Crop, weight_g: float | None, since: datetime | None = None
) -> Growth:
    """`weight_g` is the mean head now, from which the forecast starts."""
    columns = [*WEIGHT_COLUMNS, "light_g", "heavy_g", *_CROP_TRAITS]
    series = readings.with_plants(connection, crop, columns, since)
    days = [to_day(row[0]) for row in series]
    table = np.array([row[1:] for row in series], float).reshape(-1, len(columns))
    values = dict(zip(columns, table.T, strict=True))
    weight = fit_curve(days, np.array(mean_weights_g(connection, crop, series), float))
    mean_g = np.maximum(values["fresh_weight_g"], 1e-6)
    corrections = Corrections.of(crop)
    doubt = np.exp(Z_90 * np.array([corrections.spread_on(day) for day in days]))
    band = values["light_g"] / mean_g / doubt, values["heavy_g"] / mean_g * doubt
    curves = {"fresh_weight_g": _points(weight, days, band)}
    curves |= {trait: _points(fit_curve(days, values[trait]), days) for trait in _CROP_TRAITS}
    growing = crop.harvested_at is None and weight_g is not None
    return _with_forecast(curves, weight if growing else None, crop, weight_g)


def plant_growth(connection: Connection, plant: Plant, crop: Crop | None) -> Growth:
    columns = tables.measurements.c
    stale_until = recompute.stale_until(connection, plant.camera)
    wanted = ["captured_at", "flags", "intervals", *TRAITS]
    if stale_until:
        wanted += ["model", "raw_fresh_weight_g", "raw_intervals", "projected_area_cm2"]
    query = select(*(columns[name] for name in wanted)).where(columns.plant_id == plant.id)
    rows = [dict(zip(wanted, row, strict=True)) for row in connection.execute(query)]
    if stale_until:
        corrections = Corrections.of(crop)
        rows = [row | corrected(row | {"plant_id": plant.id}, corrections) for row in rows]
    days = [to_day(row["captured_at"]) for row in rows]
    curves, weight = {}, None
    for trait in TRAITS:
        values = np.array([row[trait] for row in rows], float)
        ends = np.array([row["intervals"].get(trait, (None, None)) for row in rows], float)
        low, high = ends.reshape(-1, 2).T / np.maximum(values, 1e-6)
        curve = fit_curve(days, values)
        curves[trait] = _points(curve, days, (low, high))
        weight = curve if trait == "fresh_weight_g" else weight
    last = max(rows, key=lambda row: row["captured_at"], default=None)
    if (
        not crop
        or crop.harvested_at
        or plant.closed_at
        or not (last and is_weighable(last["flags"]))
    ):
        return Growth(curves, [], Forecast())
    return _with_forecast(curves, weight, crop)


def _points(
    curve: Curve | None, days: Sequence[float], band: tuple[np.ndarray, np.ndarray] | None = None
) -> list[Point]:
    """`band` holds the two ends of each reading's range, as ratios to the reading."""
    if curve is None:
        return []
    ends = [end for ratios in band or () if (end := fit_curve(days, ratios))]
    table = [curve.values, *(curve.values * np.interp(curve.days, e.days, e.values) for e in ends)]
    rounded = np.round(table, 3).T.tolist()
    return [Point(to_moment(day), *row) for day, row in zip(curve.days, rounded, strict=True)]


def _with_forecast(
    curves: dict[str, list[Point]],
    weight: Curve | None,
    crop: Crop,
    now_g: float | None = None,
) -> Growth:
    spread = Corrections.of(crop).spread_on(weight.days[-1]) if weight else 0.0
    arrival = harvest_date(weight, crop.target_weight_g, now_g, spread)
    projection = weight and project_weight(weight, weight_g=now_g, spread=spread)
    forecast = []
    if projection and not isinstance(projection, Outlook):
        until_days = max((arrival.day or np.inf) - projection.day, 0) * 1.3 + 4
        days_ahead = np.arange(np.ceil(min(until_days, _MOST_DAYS_SHOWN_AHEAD)) + 1)
        bands = np.round(projection.values(days_ahead), 1).T.tolist()
        forecast = [
            Point(to_moment(projection.day + ahead), middle, low, high)
            for ahead, (low, middle, high) in zip(days_ahead, bands, strict=True)
        ]
    return Growth(curves, forecast, Forecast.of(arrival))
