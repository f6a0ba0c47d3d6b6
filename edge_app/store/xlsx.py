"""Rows as an Excel workbook, streamed. Text is stored as text, whatever it looks like.

openpyxl and XlsxWriter first write the sheet to a temporary file, a gigabyte for a year's rows.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from html import escape
from itertools import chain, count, islice
from typing import Any

from edge_app.store.zip_stream import zip_chunks

# Further rows go on another sheet. Excel takes 1,048,576, but a zip's member only 2 GB.
ROWS_A_SHEET = 500_000
_ROWS_A_CHUNK = 200
_DAY_ZERO = date(1899, 12, 30)
# What XML cannot hold, and text that would be read as the escape for that.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_SHEET_START = (
    f'<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView>'
    '</sheetViews><sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/><sheetData>'
)
# Cells have style 1 for a date, and 2 for text that stays text when it is edited.
_STYLES = (
    f'<styleSheet {_MAIN}><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>'
    '<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>'
    '<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId="164" applyNumberFormat="1"/>'
    '<xf numFmtId="49" applyNumberFormat="1"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


def xlsx_chunks(rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    return zip_chunks((name, map(str.encode, pieces)) for name, pieces in _parts(iter(rows)))


def _parts(rows: Iterator[Sequence[Any]]) -> Iterator[tuple[str, Iterable[str]]]:
    header, sheets = next(rows), list[int]()
    for number in count(1):
        first = list(islice(rows, 1))
        if sheets and not first:
            break
        sheets.append(number)
        yield (
            f"xl/sheet{number}.xml",
            _sheet(chain([header], first, islice(rows, ROWS_A_SHEET - 1))),
        )

    listed = "".join(f'<sheet name="Sheet{n}" sheetId="{n}" r:id="sheet{n}"/>' for n in sheets)
    yield (
        "xl/workbook.xml",
        [f'<workbook {_MAIN} xmlns:r="{_RELATION}"><sheets>{listed}</sheets></workbook>'],
    )
    yield "xl/styles.xml", [_STYLES]
    kinds = {f"sheet{n}": "worksheet" for n in sheets} | {"styles": "styles"}
    yield "xl/_rels/workbook.xml.rels", _relations("", kinds)
    yield "_rels/.rels", _relations("xl/", {"workbook": "officeDocument"})
    yield (
        "[Content_Types].xml",
        [
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" ',
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
            *(
                f'<Override PartName="/xl/{name}.xml" ContentType="{_CONTENT}.{kind}+xml"/>'
                for name, kind in (kinds | {"workbook": "sheet.main"}).items()
            ),
            "</Types>",
        ],
    )


def _relations(folder: str, kinds: dict[str, str]) -> Iterator[str]:
    yield f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    for name, kind in kinds.items():
        yield f'<Relationship Id="{name}" Type="{_RELATION}/{kind}" Target="{folder}{name}.xml"/>'
    yield "</Relationships>"


def _sheet(rows: Iterator[Sequence[Any]]) -> Iterator[str]:
    yield _SHEET_START
    while chunk := list(islice(rows, _ROWS_A_CHUNK)):
        yield "".join(f"<row>{''.join(map(_cell, row))}</row>" for row in chunk)
    yield "</sheetData></worksheet>"


def _cell(value: Any) -> str:
    if value is None or value == "":
        return "<c/>"
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    if isinstance(value, int | float):
        return f"<c><v>{value}</v></c>" if math.isfinite(value) else "<c/>"
    if isinstance(value, date) and not isinstance(value, datetime):
        return f'<c s="1"><v>{(value - _DAY_ZERO).days}</v></c>'
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(str(value)))
    return f'<c s="2" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
