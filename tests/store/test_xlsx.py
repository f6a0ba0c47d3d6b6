import io

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from edge_app.store import xlsx


def read(rows):
    return load_workbook(io.BytesIO(b"".join(xlsx.xlsx_chunks(rows))))


def test_each_cell_keeps_its_value_and_type():
    texts = ["=1+1", " a <&> b ", "bell\x07", "_x0041_"]
    (cells,) = read([[*texts, None, 1.5, True, float("nan"), 7]]).active.rows
    assert [(unescape(cell.value), cell.data_type) for cell in cells[:4]] == [
        (text, "s") for text in texts
    ]
    assert [cell.value for cell in cells[4:]] == [None, 1.5, True, None, 7]


def test_rows_past_a_sheets_limit_go_on_the_next(monkeypatch):
    monkeypatch.setattr(xlsx, "ROWS_A_SHEET", 2)
    book = read([["n"], [1], [2], [3], [4]])
    assert [[row[0] for row in sheet.values] for sheet in book] == [["n", 1, 2], ["n", 3, 4]]
