"""Measurements as CSV, a page at a time, so that memory does not grow with the export."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

from edge_app.records.frame_result import TRAITS
from edge_app.records.measurement import Measurement
from edge_app.store.folder import Store
from edge_app.store.listing import Selection, list_measurements

_ROWS_A_PAGE = 1000
_PLAIN = (
    "plant_id",
    "crop_id",
    *TRAITS,
    "projected_area_cm2",
    *(f"raw_{trait}" for trait in TRAITS),
    "centre_x_px",
    "centre_y_px",
    "camera",
    "simulated",
    "capture_id",
    "id",
    "revision",
)
_ENDS = tuple(f"{end}_{trait}" for trait in TRAITS for end in ("low", "high"))
_TEXT = ("variety", "closest_variety", "model")
HEADER = ("captured_at", "local_time", *_PLAIN, "flags", *_TEXT, *_ENDS)


def export_csv(store: Store, selection: Selection, zone: ZoneInfo) -> Iterator[str]:
    """No transaction stays open between pages, so a slow download holds nothing up."""
    yield csv_lines([HEADER])
    selection = replace(selection, limit=_ROWS_A_PAGE)
    while True:
        with store.read() as connection:
            page = list_measurements(connection, selection)
        yield csv_lines(_cells(row, zone) for row in page.rows)
        if page.next is None:
            return
        selection = replace(selection, after=page.next)


def as_text(text: str | None) -> str | None:
    """Keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if text and text[0] in "=+-@\t\r\n" else text


def _cells(row: Measurement, zone: ZoneInfo) -> list[Any]:
    values = vars(row)
    return [
        values["captured_at"].isoformat(timespec="seconds").replace("+00:00", "Z"),
        values["captured_at"].astimezone(zone).isoformat(" ", "seconds")[:19],
        *(values[name] for name in _PLAIN),
        " ".join(values["flags"]),
        *(as_text(values[name]) for name in _TEXT),
        *(end for trait in TRAITS for end in values["intervals"].get(trait, (None, None))),
    ]


def csv_lines(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
