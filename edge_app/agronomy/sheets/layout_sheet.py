"""Reading a trial's layout: which plant has which label, variety, treatment and block."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from unicodedata import category, normalize

from edge_app.agronomy.sheets.cells import typed_text
from edge_app.agronomy.sheets.spreadsheets import (
    HEADER_WITHIN_ROWS,
    Row,
    Table,
    read_tables,
    words_of,
)
from edge_app.agronomy.sheets.weight_sheet import PLANT_COLUMN, plant_in
from edge_app.errors import InputError
from edge_app.records.trial import LAYOUT_COLUMNS

MAX_CELL_LENGTH, MAX_FURTHER_COLUMNS = 200, 40
_MAX_NAME_LENGTH = 60
_SYNONYMS = {
    "plant_label": "label",
    "cultivar": "variety",
    "treatments": "treatment",
    **dict.fromkeys(("exclude", "left_out", "leave_out", "exclusion_reason"), "excluded"),
}
_YES = ("yes", "y", "x", "true", "1")
_NO = ("", "no", "n", "false", "0", "na", "n a")


@dataclass(frozen=True)
class LayoutRow:
    row: str
    plant: str
    cells: dict[str, str]


def read_layout_sheet(data: bytes) -> list[LayoutRow]:
    """Every row of every tab that has a plant column. Raises InputError."""
    found = [
        (table, start) for table in read_tables(data) if (start := _header_in(table)) is not None
    ]
    if not found:
        raise InputError(
            'the file needs a row that names a "plant" column and another, such as "treatment"'
        )
    # A text file comes once for each separator, and a workbook once for each tab.
    if not found[0][0].name:
        found = [max(found, key=lambda pair: len(pair[0].rows[pair[1]]))]
    rows = [
        row
        for table, start in found
        for row in _rows(table.rows, start, f'tab "{table.name}", ' if len(found) > 1 else "")
    ]
    if not rows:
        raise InputError("the file has no plants below its header")
    return rows


def column_name(header: object) -> str:
    """As R and pandas take it without quotes."""
    name = words_of(normalize("NFKC", typed_text(header))).replace(" ", "_")[:_MAX_NAME_LENGTH]
    return _SYNONYMS.get(name, name)


def checked_cell(name: str, text: str) -> str:
    """Raises InputError."""
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise InputError(
            f'"{text[:40]}" has a letter that cannot be read; save the file as "CSV UTF-8"'
        )
    if len(text) > MAX_CELL_LENGTH or "Cc" in map(category, text):
        raise InputError(f"{name} can have {MAX_CELL_LENGTH} characters, and no control characters")
    return text


def _header_in(table: Table) -> int | None:
    for index, row in enumerate(table.rows[:HEADER_WITHIN_ROWS]):
        names = list(filter(None, map(words_of, row)))
        if len(names) > 1 and any(map(PLANT_COLUMN.fullmatch, names)):
            return index
    return None


def _rows(rows: Sequence[Row], start: int, place: str) -> list[LayoutRow]:
    header = rows[start]
    names, plant = list(map(column_name, header)), _plant_column(header)
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f'{place}two columns are named "{twice}"; rename one')
    if len({*names} - {*LAYOUT_COLUMNS, "", names[plant]}) > MAX_FURTHER_COLUMNS:
        raise InputError(f"a layout can have {MAX_FURTHER_COLUMNS} further columns")
    found = []
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if any(map(typed_text, row)) and list(map(column_name, row)) != names:
            try:
                found.append(LayoutRow(f"{place}row {number}", *_read(row, names, plant)))
            except InputError as error:
                raise InputError(f"{place}row {number}: {error}") from error
    return found


def _plant_column(header: Row) -> int:
    """One that says "plant" outranks a bare running number, and its number its identifier."""
    names = list(map(words_of, header))
    found = [index for index, name in enumerate(names) if PLANT_COLUMN.fullmatch(name)]
    return min(found, key=lambda index: ("plant" not in names[index], names[index].endswith("id")))


def _read(row: Row, names: list[str], plant: int) -> tuple[str, dict[str, str]]:
    if any(typed_text(cell) and not name for cell, name in zip_longest(row, names)):
        raise InputError("it has a cell under no heading; put text with a comma in quotes")
    cells = dict.fromkeys(filter(None, names), "")
    for name, cell in zip(names, row, strict=False):
        if isinstance(cell, date) and name in LAYOUT_COLUMNS:
            raise InputError(
                f"the spreadsheet has turned its {name} into a date; format that column as text"
            )
        if name:
            cells[name] = checked_cell(name, typed_text(cell))
    if not (named := cells.pop(names[plant])):
        raise InputError("it names no plant")
    return plant_in(named), _with_exclusion(cells)


def _with_exclusion(cells: dict[str, str]) -> dict[str, str]:
    """A column "excluded" or "border" holds yes or no, or the reason itself."""
    if not cells.keys() & {"excluded", "border"}:
        return cells
    said, border = cells.pop("excluded", ""), words_of(cells.pop("border", "")) not in _NO
    reason = cells.pop("reason", "")
    if words_of(said) not in (*_YES, *_NO):
        return cells | {"excluded": said}
    is_out = border or words_of(said) in _YES
    return cells | {
        "excluded": (reason or ("border" if border else "marked in the sheet")) if is_out else ""
    }
