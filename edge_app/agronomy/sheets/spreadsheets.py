"""The tables in a CSV or xlsx file."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from edge_app.errors import InputError

MAX_BYTES = 2_000_000
MAX_UNPACKED_BYTES = 30_000_000
MAX_ROWS = 5_000
MAX_COLUMNS = 60
MAX_TABS = 60
HEADER_WITHIN_ROWS = 30
_MOST_STREAMED_COLUMNS = 200

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')

Row = Sequence[object]


@dataclass(frozen=True)
class Table:
    """`name` is a tab's, and empty in a text file."""

    name: str
    rows: Sequence[Row]


def read_tables(data: bytes) -> list[Table]:
    """A workbook's tabs, or a text file as each usual separator parts it. Raises InputError."""
    if not _is_workbook(data, MAX_BYTES):
        return _text_tables(data)
    with _workbook(data) as sheets:
        return [Table(sheet.title, _tab_rows(sheet)) for sheet in sheets]


def stream_tables(data: bytes, max_bytes: int) -> Iterator[tuple[str, Iterator[Row]]]:
    """The same a row at a time, for files too long to hold as cells."""
    if not _is_workbook(data, max_bytes):
        yield from (("", _checked(lines, csv.Error)) for lines in _partings(data))
        return
    with _workbook(data) as sheets:
        for sheet in sheets:
            sheet.reset_dimensions()
            rows = sheet.iter_rows(max_col=_MOST_STREAMED_COLUMNS, values_only=True)
            yield sheet.title, _checked(rows, Exception)


def words_of(cell: object) -> str:
    """In lower case, and without punctuation."""
    text = "" if cell is None else cell.isoformat() if isinstance(cell, datetime) else str(cell)
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _checked(rows: Iterator[Row], fault: type[Exception]) -> Iterator[Row]:
    try:
        yield from rows
    except fault as error:
        raise InputError(f"the file is damaged: {error}") from error


def _is_workbook(data: bytes, max_bytes: int) -> bool:
    if len(data) > max_bytes:
        raise InputError(f"the file is larger than {max_bytes // 1_000_000} MB")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old or locked Excel file; save it as .xlsx or CSV")
    return data.startswith(b"PK\x03\x04")


def _partings(data: bytes) -> Iterator[Iterator[Row]]:
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError('the file is not CSV text; save it as "CSV UTF-8" or .xlsx')
    for separator in ",;\t|":
        yield csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _text_tables(data: bytes) -> list[Table]:
    tables, problem = [], None
    for lines in _partings(data):
        try:
            tables.append(Table("", _limited(lines)))
        except csv.Error as error:
            problem = error
    if not tables:
        raise InputError(f"the file is not readable as CSV: {problem}")
    return tables


@contextmanager
def _workbook(data: bytes) -> Iterator[list[Any]]:
    # Imported late, to keep its 10 MB out of the idle service.
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    "the workbook is too large; keep only the tab that is needed, or save it as CSV"
                )
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        if len(book.worksheets) > MAX_TABS:
            raise InputError(f"the workbook has more than {MAX_TABS} tabs")
        yield book.worksheets
    except InputError:
        raise
    except Exception as error:  # openpyxl reports a damaged file with any exception at all.
        raise InputError("the file is not a readable .xlsx workbook") from error


def _tab_rows(sheet: Any) -> list[list[object]]:
    """A cell that is merged downwards holds for each of its rows."""
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()
    rows = _limited(sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True))
    # In the mode that bounds its memory, openpyxl does not list merged cells.
    with sheet._get_source() as source:
        merged = _MERGED.findall(source.read())
    for cells in merged[:MAX_ROWS]:
        column, top, _, bottom = range_boundaries(cells.decode())
        for row in rows[top:bottom] if column <= MAX_COLUMNS else ():
            row[column - 1] = rows[top - 1][column - 1]
    return rows


def _limited(rows: Iterator[Row]) -> list[list[object]]:
    table = [list(row) for row in islice(rows, 2 * MAX_ROWS)]
    while table and all(cell in (None, "") for cell in table[-1]):
        table.pop()
    if len(table) > MAX_ROWS:
        raise InputError(f"the file has more than {MAX_ROWS:,} rows")
    return table
