"""A crop's answers: how heavy it is, and when it will be ready."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, select

from edge_app.agronomy.alert_checks import NO_RESPACING_DAYS, History
from edge_app.agronomy.corrections import Corrections
from edge_app.agronomy.figures import WEIGHT_PROJECTED, is_weighable, weigh_heads, yield_kg
from edge_app.agronomy.forecast import Arrival, Outlook, harvest_date, respace_date
from edge_app.agronomy.growth import Curve, fit_curve, to_day, to_moment
from edge_app.station.growing import recompute
from edge_app.store import captures, measurements, plants, readings, tables
from edge_app.store.crops import Crop

_DAY = timedelta(days=1)
_FORECAST_HISTORY = 45 * _DAY
_MOST_RECENT_CAPTURES = 250


@dataclass(frozen=True)
class Forecast:
    """When a level is or was reached. `earliest` to `latest` is the 90% interval."""

    outlook: Outlook = Outlook.TOO_LITTLE_HISTORY
    at: datetime | None = None
    earliest: datetime | None = None
    latest: datetime | None = None

    @classmethod
    def of(cls, arrival: Arrival) -> "Forecast":
        days = arrival.day, arrival.earliest_day, arrival.latest_day
        return cls(arrival.outlook, *(None if day is None else to_moment(day) for day in days))


@dataclass(frozen=True)
class Head:
    """A plant in the crop's last picture. Its weight is its growth curve's, not that picture's."""

    measurement_id: str
    plant_id: str | None
    number: int | None
    fresh_weight_g: float | None
    flags: list[str]


@dataclass(frozen=True)
class Report:
    """As of the crop's last picture. Shares run from 0 to 1; weights are of `measured` heads.

    They are `projected` in a closed canopy without depth, where the picture cannot give them.
    """

    as_of: datetime | None = None
    capture_id: str | None = None
    seen: int = 0
    measured: int = 0
    cut_by_frame: int = 0
    fresh_weight_g: float | None = None
    projected: bool = False
    gain_g_per_day: float | None = None
    uniformity: float | None = None
    variation: float | None = None
    share_above_target: float | None = None
    canopy_cover: float | None = None
    plants_per_m2: float | None = None
    kg_per_m2: float | None = None
    yield_kg: float | None = None
    yield_at_target_kg: float | None = None
    harvest: Forecast = Forecast()
    respace: Forecast = Forecast()
    heads: list[Head] = field(default_factory=list)

    @property
    def days_to_harvest(self) -> float | None:
        return (self.harvest.at - self.as_of) / _DAY if self.harvest.at and self.as_of else None

    @property
    def worth_respacing(self) -> bool:
        """False when the canopy will close only in the last days before the harvest."""
        if not (self.harvest.at and self.respace.at and self.as_of):
            return self.harvest.outlook is not Outlook.REACHED
        return self.harvest.at - max(self.respace.at, self.as_of) > NO_RESPACING_DAYS * _DAY


def report_on(connection: Connection, crop: Crop) -> Report:
    return report_with_histories(connection, crop)[0]


def report_with_histories(connection: Connection, crop: Crop) -> tuple[Report, list[History]]:
    """The report, and the last days of each whole plant in it."""
    last = readings.last_with_plants(connection, crop)
    if last is None:
        return Report(), []
    rows = [r for r in measurements.of_capture(connection, last.capture_id) if r.crop_id == crop.id]
    series = readings.with_plants(
        connection, crop, [*WEIGHT_COLUMNS, "canopy_cover"], last.captured_at - _FORECAST_HISTORY
    )
    histories = _histories(connection, last.captured_at, rows, [r.captured_at for r in series])
    days = [to_day(row.captured_at) for row in series]
    weight = fit_curve(days, mean_weights_g(connection, crop, series))
    cover = fit_curve(days, [row.canopy_cover for row in series])
    heads = _heads(connection, rows, histories)
    weights_g = [head.fresh_weight_g for head in heads if head.fresh_weight_g is not None]
    figures: dict[str, Any] = {}
    if crop.head_count:
        figures["yield_at_target_kg"] = yield_kg(
            crop.target_weight_g, crop.head_count, crop.trim_loss
        )
    if whole := weigh_heads(weights_g, crop.target_weight_g):
        spread = Corrections.of(crop).spread_on(to_day(last.captured_at))
        arrival = harvest_date(weight, crop.target_weight_g, whole.mean_g, spread)
        figures |= {
            "fresh_weight_g": whole.mean_g,
            "projected": any(WEIGHT_PROJECTED in head.flags for head in heads),
            "gain_g_per_day": weight and weight.gain_per_day(),
            "uniformity": whole.uniformity,
            "variation": whole.variation,
            "share_above_target": whole.share_above_target,
            "kg_per_m2": last.plants_per_m2 and last.plants_per_m2 * whole.mean_g / 1000,
            "yield_kg": crop.head_count and yield_kg(whole.mean_g, crop.head_count, crop.trim_loss),
            "harvest": Forecast.of(arrival),
        }
    report = Report(
        as_of=last.captured_at,
        capture_id=last.capture_id,
        seen=last.seen,
        measured=len(weights_g),
        cut_by_frame=last.cut_by_frame,
        canopy_cover=_cover_now(cover, last.canopy_cover),
        plants_per_m2=last.plants_per_m2,
        respace=Forecast.of(respace_date(cover)),
        heads=heads,
        **figures,
    )
    return report, histories


WEIGHT_COLUMNS = ("fresh_weight_g", "raw_weight_g", "projected_area_cm2")


def mean_weights_g(
    connection: Connection, crop: Crop, series: Sequence[Row[Any]]
) -> list[float | None]:
    """Readings that await a new calibration are corrected here, so that curves show no step."""
    weights_g = [row.fresh_weight_g for row in series]
    until = recompute.stale_until(connection, crop.camera)
    last = until and captures.latest(connection, crop.camera, measured=True)
    if until and last:
        corrections = Corrections.of(crop)
        for index, row in enumerate(series):
            if row.captured_at < until:
                day, sizes = to_day(row.captured_at), (row.raw_weight_g, row.projected_area_cm2)
                found = corrections.calibration_for(last.model, *sizes)
                weights_g[index] = found[0].weight_g(found[1]) if found else row.raw_weight_g
                if row.raw_weight_g is None and (projection := corrections.projection_on(day)):
                    weights_g[index] = projection.weight_g(day)
    return weights_g


def _cover_now(curve: Curve | None, last: float) -> float:
    """The curve needs days to believe a thinning, which the last picture shows at once."""
    return min(curve.latest, 1.0) if curve and abs(curve.latest - last) < 0.1 else last


def _histories(
    connection: Connection, as_of: datetime, rows: Sequence[Row[Any]], times: Sequence[datetime]
) -> list[History]:
    columns = tables.measurements.c
    followed = {row.plant_id: row for row in rows if row.plant_id and is_weighable(row.flags)}
    sizes = columns.fresh_weight_g, columns.projected_area_cm2, columns.height_cm
    wanted: ColumnElement[bool] = columns.captured_at.between(as_of - recompute.RECENT, as_of)
    recent = [time for time in times if time >= as_of - recompute.RECENT]
    if len(recent) > _MOST_RECENT_CAPTURES:
        # A capture every minute would otherwise bring half a million rows into memory.
        step = len(recent) // _MOST_RECENT_CAPTURES + 1
        wanted = columns.captured_at.in_({*recent[::step], *recent[-3:]})
    query = select(columns.plant_id, columns.captured_at, *sizes)
    query = query.where(columns.plant_id.in_(followed), wanted)
    series: dict[str, list[tuple[float | None, ...]]] = {name: [] for name in followed}
    query = query.order_by(columns.plant_id, columns.captured_at)
    for name, at, *values in connection.execute(query).all():
        series[name].append((to_day(at), *values))
    return [
        History(name, (row.centre_x_px, row.centre_y_px), *np.array(series[name], float).T)
        for name, row in followed.items()
    ]


def _heads(
    connection: Connection, rows: Sequence[Row[Any]], histories: Sequence[History]
) -> list[Head]:
    owners = plants.with_ids(connection, {row.plant_id for row in rows})
    curves = {history.id: history.weight for history in histories}
    heads = []
    for row in rows:
        weight_g = row.fresh_weight_g if is_weighable(row.flags) else None
        curve = curves.get(row.plant_id)
        if curve and curve.days[-1] > to_day(row.captured_at) - 1:
            weight_g = curve.latest
        number = owners[row.plant_id].number if row.plant_id in owners else None
        heads.append(Head(row.id, row.plant_id, number, weight_g, row.flags))
    return sorted(heads, key=lambda head: head.number or 0)
