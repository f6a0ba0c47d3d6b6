"""Rows, the header first, as a file for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

TableRows = Iterable[Sequence[Any]]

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
