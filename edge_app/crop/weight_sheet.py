"""Reading a grower's sheet of weighed heads, from CSV or xlsx."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice

from edge_app.crop.cells import read_dates, read_weights_g
from edge_app.errors import InputError

MAX_BYTES = 2_000_000
MAX_UNPACKED_BYTES = 30_000_000
MAX_ROWS = 5_000
MAX_COLUMNS = 60
HEADER_WITHIN_ROWS = 30

_UNIT = r"(?: (?:in )?(?P<unit>g|grams?|kg|oz|lbs?))?"
_WEIGHT = re.compile(rf"(?:(?:fresh|head|plant|scale) ?)*(?:weight|mass|wt|fw|fresh|grams){_UNIT}")
_PLANT = re.compile(r"(?:plant|head)(?: ?(?:number|no|nr|id))?|number|no|nr|id")
_DATE = re.compile(r"(?:(?:harvest|weighing) ?)?date(?: ?time| weighed)?|weighed(?: on| at)?")
_SUMMARY = re.compile(r"(?:grand )?totals?|sum|mean|average|avg|median")
_EXAMPLE = 'a row that names a "plant" and a "weight (g)" column'

Row = Sequence[object]


@dataclass(frozen=True)
class WeighedHead:
    """`plant` is a plant's number or identifier; `row` is where a spreadsheet shows the entry."""

    row: int
    plant: str
    weight_g: float
    weighed_on: date | None


def read_weight_sheet(data: bytes, first_day: date, last_day: date) -> list[WeighedHead]:
    """Read every head or raise InputError. The crop's first and last day settle 03/04/2025."""
    if len(data) > MAX_BYTES:
        raise InputError(f"the file is larger than {MAX_BYTES // 1_000_000} MB")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old or locked Excel file; save it as .xlsx or CSV")
    for rows in _sheets(data) if data.startswith(b"PK\x03\x04") else _text_tables(data):
        for index, row in enumerate(rows[:HEADER_WITHIN_ROWS]):
            names = [_words(cell) for cell in row]
            if any(map(_PLANT.fullmatch, names)) and any(map(_WEIGHT.fullmatch, names)):
                body = dict(enumerate(rows[index + 1 :], start=index + 2))
                return _heads(names, body, first_day, last_day)
    raise InputError(f"the file needs {_EXAMPLE}")


def _text_tables(data: bytes) -> Iterator[list[Row]]:
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError('the file is not CSV text; save it as "CSV UTF-8" or .xlsx')
    for separator in ",;\t|":
        lines = io.StringIO(text, newline="")
        try:
            yield _limited(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"the file is not readable as CSV: {error}") from error


def _sheets(data: bytes) -> list[list[Row]]:
    # Imported late, to keep its 10 MB out of the idle service.
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError("the workbook is too large; keep only the sheet of weights")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = sorted(book.worksheets, key=lambda sheet: sheet is not book.active)
        return [
            _limited(sheet.iter_rows(max_col=MAX_COLUMNS, max_row=2 * MAX_ROWS, values_only=True))
            for sheet in sheets[:10]
        ]
    except InputError:
        raise
    except Exception as error:  # openpyxl reports a damaged file with any exception at all.
        raise InputError("the file is not a readable .xlsx workbook") from error


def _limited(rows: Iterator[Row]) -> list[Row]:
    table = list(islice(rows, 2 * MAX_ROWS))
    if any(cell not in (None, "") for row in table[MAX_ROWS:] for cell in row):
        raise InputError(f"the file has more than {MAX_ROWS:,} rows")
    return table


def _heads(
    names: list[str], body: dict[int, Row], first_day: date, last_day: date
) -> list[WeighedHead]:
    plants, weights = _column(names, body, _PLANT), _column(names, body, _WEIGHT)
    unit = next(match["unit"] for match in map(_WEIGHT.fullmatch, names) if match)
    top = min(weights, default=0)
    if top and not _words(plants[top]) and not re.search(r"\d", str(weights[top])):
        # A row of units below the header.
        below = _WEIGHT.fullmatch(f"weight {_words(weights.pop(top))}")
        unit = unit or (below["unit"] if below else None)
    entries = [
        row
        for row, weight in weights.items()
        if _words(weight) not in ("", "na", "n a", "nan", "null", "none")
        and [_words(cell) for cell in body[row]] != names
        and not any(_SUMMARY.fullmatch(_words(cell)) for cell in (body[row][0], plants[row]))
    ]
    if not entries:
        raise InputError("the file has no weights below its header")
    for row in entries:
        if not _words(plants[row]):
            raise InputError(f"row {row} has a weight but no plant")
        if any(_words(cell) for cell in body[row][len(names) :]):
            raise InputError(
                f"row {row} has more cells than the header; put a decimal comma in quotes"
            )
    weights_g = read_weights_g({row: weights[row] for row in entries}, unit or "g")
    dates = _column(names, body, _DATE)
    days = read_dates({r: dates[r] for r in entries if _words(dates[r])}, first_day, last_day)
    heads: dict[tuple[str, date | None], WeighedHead] = {}
    for row in entries:
        head = WeighedHead(row, _plant(plants[row]), weights_g[row], days.get(row))
        first = heads.setdefault((head.plant, head.weighed_on), head)
        if first.weight_g != head.weight_g:
            raise InputError(f"rows {first.row} and {row} give plant {head.plant} two weights")
    return list(heads.values())


def _column(names: list[str], body: dict[int, Row], name: re.Pattern[str]) -> dict[int, object]:
    found = [index for index, each in enumerate(names) if name.fullmatch(each)]
    # A column that says "plant" outranks a bare running number.
    found = [index for index in found if name is _PLANT and "plant" in names[index]] or found
    if len(found) > 1:
        first, second = names[found[0]], names[found[1]]
        raise InputError(f'the columns "{first}" and "{second}" mean the same; keep one')
    return {
        row: cells[found[0]] if found and found[0] < len(cells) else None
        for row, cells in body.items()
    }


def _words(cell: object) -> str:
    text = "" if cell is None else cell.isoformat() if isinstance(cell, datetime) else str(cell)
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _plant(cell: object) -> str:
    text = str(cell).strip()
    number = re.fullmatch(r"(?:plant|no\.?|#|')?\s*0*(\d{1,9})(?:[.,]0+)?", text, re.IGNORECASE)
    return number[1] if number else text
