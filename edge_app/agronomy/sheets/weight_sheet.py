"""Reading a grower's sheet of heads that were weighed, or measured in other ways.

Whatever looks like a date, a unit or a crop is used or asked about, and never passed over.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from edge_app.agronomy.sheets.cells import (
    QUANTITIES_OF_TRAITS,
    SUMMARY_ROW,
    date_in,
    read_amounts,
    read_dates,
    typed_text,
)
from edge_app.agronomy.sheets.spreadsheets import (
    HEADER_WITHIN_ROWS,
    Row,
    Table,
    read_tables,
    words_of,
)
from edge_app.errors import InputError

_UNITS = r"(?P<unit>g|grams?|kg|kilograms?|oz|ounces?|lbs?|pounds?)"
_UNIT = rf"(?: (?:in )?{_UNITS})?"
_WEIGHT = re.compile(
    rf"(?:(?:fresh|head|plant|scale|shoot) ?)*(?:weight|mass|wt|[ls]?fw|fresh|grams){_UNIT}"
)
_OF_A_HEAD = "(?:(?:head|plant|shoot|leaf|canopy|total) ?)*"
_LENGTH = r"(?: (?:in )?(?P<unit>cm|mm|m|in|inch|inches))?"
_OTHER_TRAITS = {
    "dry_weight_g": re.compile(
        rf"{_OF_A_HEAD}(?:dry(?: ?(?:weight|mass|wt))?|[ls]?dw)"
        r"(?: (?:in )?(?P<unit>mg|g|grams?|kg))?"
    ),
    "height_cm": re.compile(rf"{_OF_A_HEAD}height{_LENGTH}"),
    "diameter_cm": re.compile(rf"{_OF_A_HEAD}diameter{_LENGTH}"),
    "leaf_area_cm2": re.compile(r"(?:(?:total )?leaf ?area|la)(?: (?:in )?(?P<unit>[cmd]?m[2²]))?"),
}
_LABEL = re.compile(r"(?:plant )?label")
_UNIT_COLUMN = re.compile(r"(?:weight )?units?|uom")
_UNIT_IN_TITLE = re.compile(rf"(?:^|\b(?:in|units?|weights?) ){_UNITS}$")
PLANT_COLUMN = re.compile(r"(?:plant|head)(?: ?(?:number|no|nr|id))?|number|no|nr|id")
_CROP = re.compile(r"(?:crop|variety|cultivar)(?: name| id)?")
_DATE = re.compile(r"date|datum|\bday\b|\bweighed(?: on| at|$)|\bwhen\b")
_OTHER_DATE = re.compile(r"\b(?:sow|seed|planted|planting|transplant|germinat)")
_BLANKS = ("", "na", "n a", "nan", "null", "none")
_EXAMPLE = 'a row that names a "plant" and a "weight (g)" column'

Column = dict[int, object]


@dataclass(frozen=True)
class SheetRow:
    """`plant` is its number or identifier or, `by_label`, its label. `others` are by trait.

    `row` is where a spreadsheet shows the entry.
    """

    row: str
    plant: str
    weight_g: float | None
    weighed_on: date | None
    others: dict[str, float] = field(default_factory=dict)
    by_label: bool = False


@dataclass(frozen=True)
class CropNames:
    """What a sheet may call its own crop, and what the station's other crops are called."""

    own: Sequence[str] = ()
    others: Sequence[str] = ()


_UNNAMED = CropNames()


def read_weight_sheet(
    data: bytes, first_day: date, last_day: date, crops: CropNames = _UNNAMED
) -> list[SheetRow]:
    """Read every head of every tab, or raise InputError.

    The crop's first and last day settle 03/04/2025.
    """
    sheets = [sheet for table in read_tables(data) if (sheet := _Sheet.of(table))]
    if not sheets:
        raise InputError(f"the file needs {_EXAMPLE}")
    # A text file comes once for each separator, and a workbook once for each tab.
    sheets = sheets if sheets[0].tab else sheets[:1]
    heads: dict[tuple[str, date | None], SheetRow] = {}
    for sheet in sheets:
        place = f'tab "{sheet.tab}", ' if len(sheets) > 1 else ""
        try:
            found = list(sheet.heads(place, first_day, last_day, crops))
        except InputError as error:
            raise InputError(f"{place}{error}") from error
        for head in found:
            key = head.plant, head.weighed_on
            heads[key] = merged(heads.get(key, head), head)
    if not heads:
        raise InputError("the file has no weights below its header")
    return list(heads.values())


def merged(first: SheetRow, second: SheetRow) -> SheetRow:
    """Two rows about one plant on one day. Raises InputError if they disagree."""
    one, other = ({"fresh_weight_g": row.weight_g, **row.others} for row in (first, second))
    for trait, value in one.items():
        if value and other.get(trait) not in (None, value):
            rows = re.sub(r"^row (\d+) and row ", r"rows \1 and ", f"{first.row} and {second.row}")
            noun = QUANTITIES_OF_TRAITS[trait].noun
            raise InputError(f"{rows} give plant {second.plant} two {noun}s for one day")
    return replace(
        first, weight_g=first.weight_g or second.weight_g, others=first.others | second.others
    )


@dataclass(frozen=True)
class _Sheet:
    """`titles` are the cells above the header. `body` is by row number."""

    tab: str
    titles: list[object]
    names: list[str]
    body: dict[int, Row]

    @classmethod
    def of(cls, table: Table) -> "_Sheet | None":
        for index, row in enumerate(table.rows[:HEADER_WITHIN_ROWS]):
            names = [words_of(cell) for cell in row]
            named = (PLANT_COLUMN, _LABEL), (_WEIGHT, *_OTHER_TRAITS.values())
            if all(any(each.fullmatch(n) for each in some for n in names) for some in named):
                titles = [cell for above in table.rows[:index] for cell in above if words_of(cell)]
                body = dict(enumerate(table.rows[index + 1 :], start=index + 2))
                return cls(table.name, titles, names, body)
        return None

    def heads(
        self, place: str, first_day: date, last_day: date, crops: CropNames
    ) -> Iterator[SheetRow]:
        by_label = not any(map(PLANT_COLUMN.fullmatch, self.names))
        plants = self._column(_LABEL if by_label else PLANT_COLUMN)
        amounts = {
            trait: self._amounts(trait, name, plants)
            for trait, name in ({"fresh_weight_g": _WEIGHT} | _OTHER_TRAITS).items()
            if any(map(name.fullmatch, self.names))
        }
        entries = sorted({row for each in amounts.values() for row in each})
        self._check_crop(entries, crops)
        days, weights_g = (
            self._days(entries, first_day, last_day),
            amounts.pop("fresh_weight_g", {}),
        )
        for row in entries:
            plant = typed_text(plants[row]) if by_label else plant_in(plants[row])
            others = {trait: each[row] for trait, each in amounts.items() if row in each}
            yield SheetRow(
                f"{place}row {row}", plant, weights_g.get(row), days.get(row), others, by_label
            )

    def _amounts(self, trait: str, name: re.Pattern[str], plants: Column) -> dict[int, float]:
        cells, quantity = self._column(name), QUANTITIES_OF_TRAITS[trait]
        unit = self._take_unit(name, plants, cells)
        given = {
            r: c
            for r, c in cells.items()
            if words_of(c) not in _BLANKS and self._is_entry(r, plants[r])
        }
        if name is not _WEIGHT:
            return read_amounts(given, dict.fromkeys(given, unit or quantity.unit), quantity)
        units = self._column(_UNIT_COLUMN)
        return read_amounts(
            given,
            {row: words_of(units[row]) or unit or self._only_unit(units) for row in given},
            quantity,
        )

    def _take_unit(self, name: re.Pattern[str], plants: Column, cells: Column) -> str | None:
        """From the header, a row of units below it, which leaves `cells`, or a title."""
        found = [header := next(filter(None, map(name.fullmatch, self.names)))]
        top = min(cells, default=0)
        if top and not words_of(plants[top]) and not re.search(r"(?<!m)\d", str(cells[top])):
            found += filter(None, [name.fullmatch(f"{header[0]} {words_of(cells.pop(top))}")])
        if name is _WEIGHT:
            found += filter(None, (_UNIT_IN_TITLE.search(words_of(title)) for title in self.titles))
        return next((match["unit"].replace("²", "2") for match in found if match["unit"]), None)

    def _only_unit(self, units: Column) -> str:
        """A unit that is written once holds for the rows without one."""
        written = {words_of(cell) for cell in units.values()} - {""}
        if len(written) > 1:
            raise InputError("the column of units has several, and gaps; fill it in for every row")
        return min(written, default="g")

    def _is_entry(self, row: int, plant: object) -> bool:
        cells = self.body[row]
        if [words_of(cell) for cell in cells] == self.names:
            return False
        if any(SUMMARY_ROW.fullmatch(words_of(cell)) for cell in (cells[0], plant)):
            return False
        if not words_of(plant):
            raise InputError(f"row {row} has a weight but no plant")
        if any(words_of(cell) for cell in cells[len(self.names) :]):
            raise InputError(
                f"row {row} has more cells than the header; put a decimal comma in quotes"
            )
        return True

    def _check_crop(self, entries: list[int], crops: CropNames) -> None:
        """Plants are numbered within their crop, so a sheet holds this one and no other."""
        own = {words_of(name) for name in crops.own}
        others = {words_of(name) for name in crops.others} - own - {""}
        advice = "upload each crop's rows on its own page"
        for title in (self.tab, *self.titles):
            if words_of(title) in others:
                raise InputError(f'"{str(title)[:40]}" is another crop; {advice}')
        for index, name in enumerate(self.names):
            cells = self._cells(index) if _CROP.fullmatch(name) else {}
            named = {words_of(cells.get(row)) for row in entries} - {""}
            if strangers := (named - own if len(named) > 1 else named & others):
                row = next(row for row in entries if words_of(cells[row]) in strangers)
                raise InputError(
                    f'row {row}: the column "{name}" names another crop, '
                    f'"{str(cells[row])[:40]}"; {advice}'
                )

    def _days(self, entries: list[int], first_day: date, last_day: date) -> dict[int, date]:
        """From the column of dates or, for rows without one, from a title or the tab's name."""

        def is_dated(index: int) -> bool:
            cells = self._cells(index)
            return any(date_in(cells[row]) for row in entries)

        known = PLANT_COLUMN, _LABEL, _WEIGHT, _CROP, *_OTHER_TRAITS.values()
        others = [
            index
            for index, name in enumerate(self.names)
            if not (any(each.fullmatch(name) for each in known) or _OTHER_DATE.search(name))
        ]
        named = [index for index in others if _DATE.search(self.names[index])]
        dated = [index for index in named if is_dated(index)] or named
        dated = dated or [index for index in others if is_dated(index)]
        if len(dated) > 1:
            first, second = (self.names[index] for index in dated[:2])
            raise InputError(
                f'the columns "{first}" and "{second}" both hold dates; keep that of the weighing'
            )
        cells, name = (self._cells(dated[0]), self.names[dated[0]]) if dated else ({}, "")
        written = {row: cells[row] for row in entries if words_of(cells.get(row))}
        if len(written) < len(entries) and (title := self._title_date()):
            written = dict.fromkeys(entries, title) | written
        order = re.search(r"\b(?:(dd? mm?)|mm? dd?)\b", name.partition("yyyy mm")[0])
        return read_dates(
            written,
            first_day,
            last_day,
            bool(order[1]) if order else None,
            ", when this crop was in view",
        )

    def _title_date(self) -> object:
        titles = [
            each for each in (*self.titles, self.tab) if not _OTHER_DATE.search(words_of(each))
        ]
        found = list(dict.fromkeys(filter(None, map(date_in, titles))))
        if len(found) > 1:
            raise InputError(
                f'the title has the dates "{found[0]}" and "{found[1]}"; add a date column'
            )
        return found[0] if found else None

    def _column(self, name: re.Pattern[str]) -> Column:
        names = self.names
        found = [index for index, each in enumerate(names) if name.fullmatch(each)]
        # A column that says "plant" outranks a bare running number.
        found = [
            index for index in found if name is PLANT_COLUMN and "plant" in names[index]
        ] or found
        if len(found) > 1:
            first, second = names[found[0]], names[found[1]]
            raise InputError(f'the columns "{first}" and "{second}" mean the same; keep one')
        return self._cells(found[0]) if found else dict.fromkeys(self.body)

    def _cells(self, index: int) -> Column:
        return {
            row: cells[index] if index < len(cells) else None for row, cells in self.body.items()
        }


def plant_in(cell: object) -> str:
    text = str(cell).strip()
    number = re.fullmatch(r"(?:plant|no\.?|#|')?\s*0*(\d{1,9})(?:[.,]0+)?", text, re.IGNORECASE)
    return number[1] if number else text
