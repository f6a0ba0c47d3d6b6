"""Fruits and samples as rows of a table, a page at a time."""

from dataclasses import replace
from typing import Any

from edge_app.sections.records import NUMBERS, TISSUES, Record
from edge_app.sections.store import queries
from edge_app.store.folder import Store
from edge_app.store.listing import Selection
from edge_app.store.table_files import TableRows

_ROWS_A_PAGE = 200
_CHANNELS = {"rgb": ("red", "green", "blue"), "lab": ("lab_l", "lab_a", "lab_b")}
_TRAITS = (
    *NUMBERS,
    *(f"{tissue}_{name}" for tissue in TISSUES for names in _CHANNELS.values() for name in names),
    "flags",
)
_COUNTS = (*(f"n_{name}" for name in NUMBERS), *(f"n_{tissue}_rgb" for tissue in TISSUES))
_SAMPLE_HEADER = ("sample", "transverse_cuts", "longitudinal_cuts", *_TRAITS, *_COUNTS)
_FRUIT_HEADER = (
    *("sample", "captured_at", "source", "number", "section", *_TRAITS, "each_locule_mm2"),
    *("scale_source", "mm_per_px", "camera_depth_mm", "tilt_deg"),
    *("found_section", "found_locule_count", "simulated", "model", "tray_id", "id"),
    "tray_number",
)


def fruit_rows(store: Store, selection: Selection, wanted: queries.Filter) -> TableRows:
    yield _FRUIT_HEADER
    selection = replace(selection, limit=_ROWS_A_PAGE)
    while True:
        with store.read() as connection:
            page = queries.list_fruits(connection, selection, wanted)
        yield from (_cells(fruit | _of_fruit(fruit), _FRUIT_HEADER) for fruit in page.rows)
        if page.next is None:
            return
        selection = replace(selection, after=page.next)


def sample_rows(store: Store, wanted: queries.Filter) -> TableRows:
    yield _SAMPLE_HEADER
    after: str | None = ""
    while after is not None:
        with store.read() as connection:
            samples, after = queries.list_samples(connection, wanted, after, _ROWS_A_PAGE)
        for sample in samples:
            counts = {f"n_{name}": count for name, count in sample["n"].items()}
            yield _cells(sample | counts, _SAMPLE_HEADER)


def _of_fruit(fruit: Record) -> Record:
    areas = (locule["area_mm2"] for locule in fruit["locules"] or ())
    return {
        "captured_at": f"{fruit['captured_at']:%Y-%m-%dT%H:%M:%SZ}",
        "each_locule_mm2": " ".join(str(area) for area in areas if area is not None),
    }


def _cells(record: Record, header: tuple[str, ...]) -> list[Any]:
    cells = record | {"flags": " ".join(record["flags"])}
    for tissue in TISSUES:
        for space, names in _CHANNELS.items():
            values = record[f"{tissue}_{space}"] or (None, None, None)
            cells |= {f"{tissue}_{name}": one for name, one in zip(names, values, strict=True)}
    return list(map(cells.get, header))
