"""Amounts and dates as people type them. Columns come as {row number: cell}."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from unicodedata import normalize

from dateutil import parser

from edge_app.errors import InputError

MIN_WEIGHT_G, MAX_WEIGHT_G = 0.01, 5_000.0
GRAMS = {"g": 1.0, "kg": 1000.0, "oz": 28.3495, "lb": 453.592}
GRAMS |= dict(zip(("gram", "kilogram", "ounce", "pound"), GRAMS.values(), strict=True))
SUMMARY_ROW = re.compile(r"(?:grand )?totals?|sum|mean|average|avg|median")

_SPREADSHEET_EPOCH = date(1899, 12, 30)
_AMOUNT = re.compile(
    r"'?\+?(?P<number>[\d.,]*\d)(?P<power>e[+-]?\d{1,2})?(?P<unit>(?:[a-z]+2?)?)\.?"
)
_GROUPED = re.compile(r"[1-9](?P<mark>[.,])\d{3}")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:,?[ -]\d{4}|-\d\d)?"
_WRITTEN_DATE = re.compile(
    rf"\b(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)\b"
    rf"|{_DAY}[ -]?{_MONTH}{_YEAR}\b|{_MONTH} {_DAY}{_YEAR}\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Quantity:
    """`units` gives the size of each in the first, in which it runs from `least` to `most`."""

    noun: str
    units: Mapping[str, float]
    least: float
    most: float

    @property
    def unit(self) -> str:
        return next(iter(self.units))


_CENTIMETRES = {"cm": 1.0, "mm": 0.1, "m": 100.0, "in": 2.54, "inch": 2.54, "inche": 2.54}
QUANTITIES_OF_TRAITS = {
    "fresh_weight_g": Quantity("weight", GRAMS, MIN_WEIGHT_G, MAX_WEIGHT_G),
    "dry_weight_g": Quantity("dry weight", GRAMS | {"mg": 0.001}, 0.0001, 500),
    "height_cm": Quantity("height", _CENTIMETRES, 0.1, 200),
    "diameter_cm": Quantity("diameter", _CENTIMETRES, 0.1, 200),
    "leaf_area_cm2": Quantity(
        "leaf area", {"cm2": 1.0, "mm2": 0.01, "dm2": 100.0, "m2": 1e4}, 0.1, 100_000
    ),
}


def read_amounts(
    cells: Mapping[int, object], units: Mapping[int, str], quantity: Quantity
) -> dict[int, float]:
    """In 1,234 the comma is a decimal mark if other cells use it as one, or the unit says so."""
    texts = {
        row: "".join(normalize("NFKC", str(cell)).split()).lower() for row, cell in cells.items()
    }
    matches = {row: _AMOUNT.fullmatch(text) for row, text in texts.items()}
    numbers = [match["number"] for match in matches.values() if match]
    plain = [number for number in numbers if not _GROUPED.fullmatch(number)]
    decimal_marks = {marks[-1] for number in plain if (marks := re.findall("[.,]", number))}
    amounts, noun, unit = {}, quantity.noun, quantity.unit
    for row, match in matches.items():
        shown = f'row {row}: "{str(cells[row]).strip()[:40]}"'
        if units[row].removesuffix("s") not in quantity.units:
            *some, last = list(quantity.units)[:4]
            raise InputError(f'row {row}: "{units[row][:40]}" is not {", ".join(some)} or {last}')
        size = match and quantity.units.get((match["unit"] or units[row]).removesuffix("s"))
        if not match or not size:
            raise InputError(f"{shown} is not a {noun}")
        number = match["number"]
        grouped = _GROUPED.fullmatch(number)
        could_be_thousands = 1000 * size <= quantity.most
        if grouped and could_be_thousands and isinstance(cells[row], str) and not match["power"]:
            if len(decimal_marks) != 1:
                either = (
                    f"{number[0]} g or {number[0]} kg"
                    if unit == "g" and size == 1
                    else f"{number[0]} or {number[0]} thousand"
                )
                raise InputError(
                    f"{shown} could be about {either}; "
                    "write it without a thousands mark, or with fewer decimals"
                )
            if grouped["mark"] not in decimal_marks:
                number = number.replace(grouped["mark"], "")
        *whole, last = re.split("[.,]", number)
        if len(whole) > 2 or (len(whole) == 2 and len(whole[1]) != 3):
            raise InputError(f"{shown} is not a {noun}")
        number = f"{''.join(whole)}.{last}" if whole else last
        amounts[row] = float(number + (match["power"] or "")) * size
        if not quantity.least <= amounts[row] <= quantity.most:
            raise InputError(
                f"{shown} is not between {quantity.least} and {quantity.most:,.0f} {unit}"
            )
    return amounts


def date_in(cell: object) -> object:
    """The part of a cell that looks like a date, or None."""
    if isinstance(cell, date):
        return cell
    found = _WRITTEN_DATE.search(cell[:200]) if isinstance(cell, str) else None
    return found and found[0]


def read_dates(
    cells: Mapping[int, object],
    first_day: date,
    last_day: date,
    day_first: bool | None = None,
    why: str = "",
) -> dict[int, date]:
    """Unless told, takes the order of day and month that puts every date between the two days."""
    starts = [re.match(r"\s*(\d\d?)[/-](\d\d?)\b", str(cell)) for cell in cells.values()]
    proven = {int(s[1]) > 12 for s in starts if s and max(int(s[1]), int(s[2])) > 12}
    proven = proven if day_first is None else {day_first}
    orders = [
        {row: _date(row, cell, order, last_day) for row, cell in cells.items()}
        for order in (2 * [*proven] if len(proven) == 1 else [True, False])
    ]
    strays = [[r for r, day in days.items() if not first_day <= day <= last_day] for days in orders]
    if all(strays):
        row = min(strays, key=len)[0]
        raise InputError(
            f'row {row}: "{cells[row]}" is not between {first_day} and {last_day}{why}'
        )
    if not any(strays) and orders[0] != orders[1]:
        row = next(row for row in cells if orders[0][row] != orders[1][row])
        raise InputError(
            f'row {row}: "{cells[row]}" could be {orders[0][row]} or {orders[1][row]}; '
            "write it as year-month-day"
        )
    return orders[1 if strays[0] else 0]


def _date(row: int, cell: object, day_first: bool, last_day: date) -> date:
    if isinstance(cell, date):
        return cell.date() if isinstance(cell, datetime) else cell
    text = str(cell).strip()[:60]
    if re.fullmatch(r"\d{5}(?:\.\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(days=int(float(text)))
    year_first = bool(re.match(r"\d{4}", text))
    # Dots mean day.month wherever they are written.
    day_first = not year_first and (day_first or bool(re.match(r"\d+\.\s?\d+\.", text)))

    def parsed(year: int, month: int) -> date:
        default = datetime.combine(date(year, month, month), datetime.min.time())
        return parser.parse(
            text, default=default, dayfirst=day_first, yearfirst=year_first, ignoretz=True
        ).date()

    try:
        # Without a year, it is the last such day.
        year = last_day.year - (parsed(last_day.year, 1) > last_day)
        days = {parsed(year, month) for month in (1, 3)}
    except (ValueError, ArithmeticError):
        days = set()
    # Two answers mean that the text left the day or the month to the default.
    if len(days) != 1:
        raise InputError(f'row {row}: "{text}" is not a date; write it as year-month-day')
    return days.pop()


def typed_text(cell: object) -> str:
    """As it was typed: 7 and not 7.0, and without the apostrophe that keeps it from being run."""
    if isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    whole = isinstance(cell, float) and cell.is_integer()
    text = "" if cell is None else f"{cell:.0f}" if whole else str(cell)
    return re.sub(r"^'(?=[=+@-])", "", " ".join(normalize("NFC", text).split()))
