"""Reading a log as climate computers write it: a time, and many columns of which four are used."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from itertools import islice
from typing import Any
from unicodedata import normalize

from dateutil.parser import isoparse

from edge_app.agronomy.sheets.cells import SUMMARY_ROW, read_dates
from edge_app.agronomy.sheets.spreadsheets import HEADER_WITHIN_ROWS, Row, stream_tables, words_of
from edge_app.errors import InputError
from edge_app.records.climate import QUANTITIES, ClimateSample
from edge_app.records.days import DAY_S

MAX_LOG_BYTES = 10_000_000
MAX_LOG_ROWS = 150_000
MAX_LOG_DAYS = 1100
EARLIEST_DAY = date(2000, 1, 1)

# Against a header without its spaces. The first column that fits is taken.
_NAMES = {
    "light_umol_m2_s": re.compile(r"^par(?!t|c|am)|ppfd|light.*mol|^light$"),
    "temperature_c": re.compile(r"tair|temp"),
    "humidity_percent": re.compile(r"^rh|hum"),
    "co2_ppm": re.compile(r"co2"),
}
_NOT_OF_THE_AIR = re.compile(
    r"out|ext|set|target|calc|water|pipe|leaf|plant|soil|root|slab|dew|wet|def|abs|ratio|reg|dos|valve"
    r"|sum|integral|min$|max$|wm2|lux|gm3|gkg|kgha"
)
_WHEN = re.compile(
    r"(?:local|utc)?(?:date|time|datum|tijd|zeit)(?:time|stamp)?(?:local|utc|gmt)?(?:[dmyhs]{6,})?"
)
_CLOCK = re.compile(
    r"(?:^|[T ]+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[AP]M)? ?(?P<offset>Z|UTC|[+-]\d\d(?::?\d\d)?)?$"
)
_LIGHT = "light_umol_m2_s"
_GROUPED = re.compile(r"[1-9](?P<mark>[.,])\d{3}(?P<decimals>(?!(?P=mark))[.,]\d+)?")
_DECIMAL = re.compile(r"-?\d+([.,])\d+")
_SERIAL = re.compile(r"(\d{5})[.,](\d+)")
_MISSING = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none", "-999", "-9999"}


@dataclass(frozen=True)
class ClimateLog:
    """`columns` names the column that each quantity was read from."""

    samples: list[ClimateSample]
    columns: dict[str, str]


@dataclass(frozen=True)
class _Line:
    number: int
    day: str
    clock: timedelta
    zone: tzinfo | None
    values: dict[str, Any]


def read_climate_log(
    data: bytes, zone: tzinfo, today: date, chosen: Mapping[str, str]
) -> ClimateLog:
    """All of it, or InputError. `chosen` names a quantity's column in place of the first fit."""
    samples: dict[datetime, ClimateSample] = {}
    used: dict[str, str] = {}
    for tab, rows in stream_tables(data, MAX_LOG_BYTES):
        numbered = enumerate(rows, start=1)
        for _, header in islice(numbered, HEADER_WITHIN_ROWS):
            names = [normalize("NFKC", words_of(cell)).replace(" ", "") for cell in header]
            when = [index for index, name in enumerate(names) if _WHEN.fullmatch(name)]
            if when and (columns := _columns(names, chosen)):
                used |= {name: str(header[index]).strip()[:80] for name, index in columns.items()}
                own_zone = timezone.utc if re.search("utc|gmt", names[when[-1]]) else zone
                try:
                    lines = list(
                        _lines(numbered, header, when, columns, MAX_LOG_ROWS - len(samples))
                    )
                    samples |= _dated(lines, own_zone, today)
                except InputError as error:
                    raise InputError(f'tab "{tab}", {error}' if tab else error) from error
                break
        if used and not tab:
            break
    if missing := [name for quantity, name in chosen.items() if quantity not in used]:
        raise InputError(f'the log has no column "{missing[0][:80]}" beside a "date" or "time"')
    if not used:
        raise InputError(
            'the file needs a row that names a "date" or "time" column, and one of "PAR", '
            '"temperature", "humidity" or "CO2"'
        )
    if not samples:
        raise InputError("the log has no values below its header")
    if (max(samples) - min(samples)).days > MAX_LOG_DAYS:
        raise InputError(
            f"the log runs from {min(samples):%Y-%m-%d} to {max(samples):%Y-%m-%d}; "
            "upload three years at most"
        )
    return ClimateLog(list(samples.values()), used)


def _columns(names: list[str], chosen: Mapping[str, str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for quantity, pattern in _NAMES.items():
        wanted = normalize("NFKC", words_of(chosen.get(quantity))).replace(" ", "")
        for index, name in enumerate(names):
            if (
                name == wanted
                if wanted
                else pattern.search(name) and not _NOT_OF_THE_AIR.search(name)
            ):
                columns.setdefault(quantity, index)
    return columns


def _lines(
    numbered: Iterator[tuple[int, Row]],
    header: Row,
    when: list[int],
    columns: dict[str, int],
    most: int,
) -> Iterator[_Line]:
    """A row without a time or a number, below the header, may give the units."""
    units, count = words_of(header[columns.get("temperature_c", 0)]), 0
    marks: set[str] = set()
    for number, row in numbered:
        cells = [*row, *[None] * (len(header) - len(row))]
        stamp = " ".join(_text(cells[index], index == when[-1]) for index in when).strip().upper()
        if cells == list(header) or SUMMARY_ROW.fullmatch(stamp.lower()):
            continue
        if (
            not count
            and not re.search(r"\d", stamp)
            and not any(_is_number(cells[i]) for i in columns.values())
        ):
            units += " " + words_of(cells[columns.get("temperature_c", 0)])
            continue
        if any(map(words_of, cells[len(header) :])):
            raise InputError(
                f"row {number} has more cells than the header; put a decimal comma in quotes"
            )
        plain = (text for text in map(_text, cells) if not _GROUPED.fullmatch(text))
        marks = marks or {mark[1] for text in plain if (mark := _DECIMAL.fullmatch(text))}
        fahrenheit = bool(re.search(r"\b(?:f|degf|fahrenheit)\b", units))
        values = {
            name: _value(number, header[index], cells[index], name, fahrenheit, marks)
            for name, index in columns.items()
            if _text(cells[index]).lower() not in _MISSING
        }
        if not values:
            continue
        if (count := count + 1) > most:
            raise InputError(f"the log has more than {MAX_LOG_ROWS:,} rows; upload it in parts")
        yield _Line(number, *_split(number, stamp), values)


def _text(cell: object, with_clock: bool = True) -> str:
    if isinstance(cell, datetime):
        # A spreadsheet keeps a time as a fraction of a day, which may fall short of the minute.
        exact = cell + timedelta(seconds=0.5)
        return f"{exact:%Y-%m-%d %H:%M:%S}" if with_clock else f"{exact:%Y-%m-%d}"
    return "" if cell is None else str(cell).strip()


def _is_number(cell: object) -> bool:
    return bool(re.fullmatch(r"-?[\d.,]*\d", _text(cell)))


def _value(
    number: int, column: object, cell: object, name: str, fahrenheit: bool, marks: set[str]
) -> float:
    """`marks` are the decimal marks that the log has shown so far."""
    text = "".join(normalize("NFKC", _text(cell)).replace("\N{MINUS SIGN}", "-").split())
    if isinstance(cell, str) and (grouped := _GROUPED.fullmatch(text)):
        # CO2 is never that low, but the light at dawn is.
        mark = grouped["mark"]
        if (
            grouped["decimals"]
            or name == "co2_ppm"
            or (name == _LIGHT and marks and mark not in marks)
        ):
            text = text.replace(mark, "", 1)
        elif name == _LIGHT and mark == "," and not marks:
            raise InputError(
                f'row {number}: "{text}" could be about 1 or 1000; write it without the comma'
            )
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        raise InputError(
            f'row {number}: "{_text(cell)[:40]}" under "{column}" is not a number'
        ) from None
    is_temperature, (least, most) = name == "temperature_c", QUANTITIES[name]
    value = (value - 32) / 1.8 if is_temperature and fahrenheit else value
    if not least <= value <= most:
        advice = "; if it is in Fahrenheit, put (F) in the header" if is_temperature else ""
        raise InputError(
            f'row {number}: {_text(cell)[:40]} under "{column}" is not between '
            f"{least} and {most}{advice}"
        )
    return value


def _split(number: int, stamp: str) -> tuple[str, timedelta, tzinfo | None]:
    """A spreadsheet writes midnight as the date alone, and an unformatted time as a number."""
    if serial := _SERIAL.fullmatch(stamp):
        return serial[1], timedelta(seconds=round(float(f"0.{serial[2]}") * DAY_S)), None
    clock = _CLOCK.search(stamp)
    day = stamp[: clock.start()].strip(" ,") if clock else stamp
    hour, minute, second = (
        int(clock[key] or 0) if clock else 0 for key in ("hour", "minute", "second")
    )
    if clock and clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "PM")
    if not day or (not clock and ":" in stamp) or hour > 24 or max(minute, second) > 59:
        raise InputError(
            f'row {number}: "{stamp[:40]}" is not a time; write it like 2025-03-13 14:30'
        )
    zone = _offset(number, clock["offset"]) if clock and clock["offset"] else None
    return day, timedelta(hours=hour, minutes=minute, seconds=second), zone


def _offset(number: int, text: str) -> tzinfo | None:
    try:
        return isoparse(f"2000-01-01T00:00{text.replace('UTC', 'Z')}").tzinfo
    except ValueError as error:
        raise InputError(f'row {number}: "{text}" is not an offset from UTC') from error


def _dated(lines: Sequence[_Line], zone: tzinfo, today: date) -> dict[datetime, ClimateSample]:
    """An hour that comes twice, when the clocks go back, is taken as two."""
    first_rows = {line.day: line.number for line in lines[::-1]}
    if len(first_rows) > MAX_LOG_DAYS or (len(lines) > 1 and not any(line.clock for line in lines)):
        raise InputError(
            "the log needs a date and a time of day in each row, like 2025-03-13 14:30"
        )
    days = _days({row: day for day, row in reversed(first_rows.items())}, today)
    samples: dict[datetime, ClimateSample] = {}
    for line in lines:
        local = datetime.combine(days[first_rows[line.day]], time(), line.zone or zone) + line.clock
        at = local.astimezone(timezone.utc)
        at = local.replace(fold=1).astimezone(timezone.utc) if at in samples else at
        samples[at] = replace(samples.get(at) or ClimateSample(at), **line.values)
    return samples


def _days(cells: dict[int, object], today: date) -> dict[int, date]:
    """A log's days follow each other, which tells 2/1, 2/2, 2/3 from the second of each month."""
    orders = []
    for day_first in (True, False):
        with suppress(InputError):
            orders.append(read_dates(cells, EARLIEST_DAY, today + timedelta(days=1), day_first))
    spans = [max(days.values()) - min(days.values()) for days in orders if days]
    if len(set(spans)) == 2:
        return orders[spans.index(min(spans))]
    return read_dates(cells, EARLIEST_DAY, today + timedelta(days=1))
