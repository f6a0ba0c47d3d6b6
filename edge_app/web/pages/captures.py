"""The list of captures, and each one's pictures."""

from datetime import datetime, time

from fastapi import APIRouter, Request, Response
from sqlalchemy import ColumnElement, Connection, literal, select, tuple_

from edge_app.camera.timestamps import parse_time
from edge_app.store import cameras, captures, imports, tables
from edge_app.store.captures import Capture, Status
from edge_app.web.api.crop_schemas import found
from edge_app.web.context import ThisStation
from edge_app.web.pages.bench_map import bench_map
from edge_app.web.templating import local_time, render

router = APIRouter(prefix="/captures")

_A_PAGE = 24
_IMPORTS_SHOWN = 20
_COLUMNS = tables.captures.c


@router.get("")
def list_captures(
    request: Request,
    station: ThisStation,
    failed: bool = False,
    camera: str = "",
    until: str = "",
    before: str = "",
) -> Response:
    """`until` is a day; `before` is the last capture of the page before."""
    zone = station.settings.zone
    wanted = [_COLUMNS.status == Status.FAILED] if failed else []
    wanted += [_COLUMNS.camera == camera] if camera else []
    if until:
        day = parse_time(until, zone).astimezone(zone).date()
        wanted.append(_COLUMNS.captured_at <= datetime.combine(day, time.max, zone))
    with station.store.read() as connection:
        start = found(captures.get(connection, before), "capture") if before else None
        rows = _next_to(connection, start, wanted, older=True, limit=_A_PAGE + 1)
        names, runs = cameras.names(connection), imports.every(connection)[:_IMPORTS_SHOWN]
    older = len(rows) > _A_PAGE and request.url.include_query_params(before=rows[-2].id).query
    return render(
        request,
        "captures.html",
        captures=[(row, captures.has_pictures(row)) for row in rows[:_A_PAGE]],
        cameras=names,
        chosen={"failed": failed, "camera": camera, "until": until},
        older=older,
        imports=runs,
    )


@router.get("/{capture_id}")
def show_capture(request: Request, station: ThisStation, capture_id: str) -> Response:
    with station.store.read() as connection:
        capture = found(captures.finished(connection, capture_id), "capture")
        own = [_COLUMNS.camera == capture.camera]
        older, newer = (_next_to(connection, capture, own, way, limit=1) for way in (True, False))
        drawn = None if capture.failure else bench_map(connection, capture, local_time(request))
        whole = imports.get(connection, capture.import_id) if capture.import_id else None
    values = {"has_pictures": captures.has_pictures(capture), "older": older, "newer": newer}
    return render(request, "capture.html", capture=capture, map=drawn, whole=whole, **values)


def _next_to(
    connection: Connection,
    start: Capture | None,
    wanted: list[ColumnElement[bool]],
    older: bool,
    limit: int,
) -> list[Capture]:
    query = select(tables.captures).where(captures.FINISHED, *wanted)
    order = _COLUMNS.captured_at, _COLUMNS.id
    if start is not None:
        here = tuple_(literal(start.captured_at, order[0].type), literal(start.id))
        query = query.where(tuple_(*order) < here if older else tuple_(*order) > here)
    query = query.order_by(*(column.desc() if older else column for column in order))
    return list(connection.execute(query.limit(limit)))
