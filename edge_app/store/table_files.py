"""Rows, the header first, as a file for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from edge_app.store.xlsx import xlsx_chunks

TableRows = Iterable[Sequence[Any]]

MEDIA_TYPES = {
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_ROWS_A_CHUNK = 1000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def csv_chunks(rows: TableRows) -> Iterator[str]:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    rows = iter(rows)
    while chunk := list(islice(rows, _ROWS_A_CHUNK)):
        text = io.StringIO()
        csv.writer(text).writerows(
            [f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA_STARTS) else c for c in row]
            for row in chunk
        )
        yield text.getvalue()


def file_chunks(suffix: str, rows: TableRows) -> Iterator[bytes]:
    """`suffix` is one of MEDIA_TYPES."""
    return xlsx_chunks(rows) if suffix == ".xlsx" else map(str.encode, csv_chunks(rows))
