"""Reading a sheet of orders."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from unicodedata import normalize

from edge_app.agronomy.sheets.cells import SUMMARY_ROW, read_dates
from edge_app.agronomy.sheets.spreadsheets import (
    HEADER_WITHIN_ROWS,
    Table,
    read_tables,
    words_of,
)
from edge_app.errors import InputError

MAX_HEADS = 10_000_000
MAX_NAME_LENGTH = 80
# Under a year in all, so that a date or a week without its year has one meaning.
_PAST, _AHEAD = timedelta(days=56), timedelta(days=300)

_COLUMNS = {
    "day": re.compile(
        r"(?:(?:delivery|due|deliver|ship|shipping|harvest) ?)?(?:date|day|on)?"
        r"(?: dd? mm? y+| mm? dd? y+| y+ mm dd)?"
    ),
    "week": re.compile(
        r"(?:(?:delivery|due|iso) )?(?:week|wk)"
        r"(?: (?:no|nr|number|of|starting|beginning|commencing))?"
    ),
    "heads": re.compile(
        r"(?:(?:number|no) of )?(?:heads?|quantity|qty|pieces|pcs|count)(?: (?:ordered|heads|pcs))?"
    ),
    "variety": re.compile(r"variety|cultivar|product|crop"),
    "customer": re.compile(r"(?:customer|client|buyer)(?: name)?"),
}
_WEEK = re.compile(
    r"(?:(?P<year>20\d\d) ?(?=w| ))?(?:w|wk|week)? ?(?P<week>\d\d?)(?: (?P<late_year>20\d\d))?"
)
_COUNT = re.compile(r"(?P<whole>\d+|[1-9]\d{0,2}(?:[.,' ]\d{3})+)(?:[.,]00?)?(?: ?(?:heads?|pcs))?")


@dataclass(frozen=True)
class OrderRow:
    due_on: date
    heads: int
    variety: str
    customer: str


def read_order_sheet(data: bytes, today: date) -> list[OrderRow]:
    """Every order of every tab, or InputError. A week's number stands for its Monday."""
    sheets = [(table, header) for table in read_tables(data) if (header := _header(table))]
    if not sheets:
        raise InputError('the file needs a row that names a "date" or "week", and a "heads" column')
    found = []
    # A text file comes once for each separator, and a workbook once for each tab.
    for table, (top, columns) in sheets if sheets[0][0].name else sheets[:1]:
        try:
            found += _orders(table, top, columns, today)
        except InputError as error:
            place = f'tab "{table.name}", ' if table.name and len(sheets) > 1 else ""
            raise InputError(f"{place}{error}") from error
    if not found:
        raise InputError("the file has no orders below its header")
    return found


def _header(table: Table) -> tuple[int, dict[str, int]] | None:
    for top, row in enumerate(table.rows[:HEADER_WITHIN_ROWS]):
        names = list(map(words_of, row))
        matches = {
            key: [index for index, name in enumerate(names) if name and pattern.fullmatch(name)]
            for key, pattern in _COLUMNS.items()
        }
        if matches["heads"] and (matches["day"] or matches["week"]):
            for first, second, *_ in (each for each in matches.values() if len(each) > 1):
                raise InputError(
                    f'the columns "{names[first]}" and "{names[second]}" mean the same; keep one'
                )
            return top, {key: each[0] for key, each in matches.items() if each}
    return None


def _orders(table: Table, top: int, columns: dict[str, int], today: date) -> list[OrderRow]:
    header, body = table.rows[top], dict(enumerate(table.rows[top + 1 :], start=top + 2))

    def cell(number: int, key: str) -> object:
        index = columns.get(key, len(body[number]))
        return body[number][index] if index < len(body[number]) else None

    heads, weeks, dates = {}, {}, {}
    for number, row in body.items():
        if (
            row == header
            or not words_of(cell(number, "heads"))
            or SUMMARY_ROW.fullmatch(words_of(row[0]))
        ):
            continue
        if any(map(words_of, row[len(header) :])):
            raise InputError(f"row {number} has more cells than the header; write 1200, not 1,200")
        heads[number] = _count(number, cell(number, "heads"))
        if words_of(cell(number, "day")):
            dates[number] = cell(number, "day")
        elif week := _WEEK.fullmatch(words_of(cell(number, "week")).removesuffix(" 0")):
            weeks[number] = _monday(number, week, today)
        elif words_of(cell(number, "week")):
            dates[number] = cell(number, "week")
        else:
            raise InputError(f"row {number} has heads, but no date or week")
    order = re.search(r"\b(?:(dd? mm?)|mm? dd?) y", words_of(header[columns.get("day", 0)]))
    days = weeks | read_dates(
        dates, today - _PAST, today + _AHEAD, bool(order[1]) if order else None
    )
    return [
        OrderRow(
            days[number],
            count,
            *(_name(number, cell(number, key)) for key in ("variety", "customer")),
        )
        for number, count in heads.items()
    ]


def _count(number: int, cell: object) -> int:
    match = _COUNT.fullmatch(normalize("NFKC", str(cell)).strip().lower())
    is_fraction = isinstance(cell, float) and not cell.is_integer()
    if (
        not match
        or is_fraction
        or len(match["whole"]) > 12
        or (count := int(re.sub(r"\D", "", match["whole"]))) > MAX_HEADS
    ):
        raise InputError(f'row {number}: "{str(cell)[:40]}" is not a number of heads')
    return count


def _monday(number: int, week: re.Match[str], today: date) -> date:
    given = week["year"] or week["late_year"]
    for year in [int(given)] if given else range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            monday = date.fromisocalendar(year, int(week["week"]), 1)
            if today - _PAST <= monday <= today + _AHEAD:
                return monday
    raise InputError(
        f"row {number}: there is no week {week[0]} between {today - _PAST} and {today + _AHEAD}"
    )


def _name(number: int, cell: object) -> str:
    name = " ".join(str("" if cell is None else cell).split())
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f'row {number}: "{name[:40]}" is over {MAX_NAME_LENGTH} characters long')
    if "\N{REPLACEMENT CHARACTER}" in name:
        raise InputError(f'row {number}: "{name}" cannot be read; save the file as "CSV UTF-8"')
    return name
