import io
from datetime import date, datetime

import openpyxl
import pytest

from edge_app.agronomy.sheets.order_sheet import OrderRow, read_order_sheet
from edge_app.errors import InputError

TODAY = date(2026, 12, 31)
CLEAN = [OrderRow(date(2027, 1, 18), 1200, "Rex", "Café"), OrderRow(date(2027, 1, 25), 80, "", "")]


@pytest.mark.parametrize(
    "text",
    [
        "date,heads,variety,customer\n2027-01-18,1200,Rex,Café\n2027-01-25,80,,",
        "\ufeffOrders\r\n\r\nDATE;Heads;Variety;Customer\r\n18.01.2027;1.200;Rex;Café\r\n;;;\r\n25.01.2027;80",
        'Delivery date,Qty,Product,Client\n1/18/27,"1,200",Rex,Café\n1/25/27,80.0\nTotal,1280',
        "week\theads\tcultivar\tbuyer\n3\t1 200\t Rex \tCafé\nW04\t80 heads",
        "Week no.,heads,variety,customer\n2027-W03,1200,Rex,Café\nweek 4 2027,80",
        "Week of,heads,variety,customer\n18 Jan,1200,Rex,Café\nJan 25,80",
        "week,date,heads,variety,customer\n3,2027-01-18,1200,Rex,Café\n4,,80",
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(text):
    assert read_order_sheet(text.encode(), TODAY) == CLEAN


def test_every_tab_of_a_workbook_is_read():
    book = openpyxl.Workbook()
    for row in CLEAN:
        tab = book.create_sheet()
        tab.append(["Date", "Heads", "Variety", "Customer"])
        tab.append(
            [
                datetime.combine(row.due_on, datetime.min.time()),
                row.heads,
                row.variety,
                row.customer,
            ]
        )
    book.save(saved := io.BytesIO())
    assert read_order_sheet(saved.getvalue(), TODAY) == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("customer,variety\nA,Rex", '"date" or "week"'),
        ("date,heads\n2027-01-18,10\n2027-01-19,lots", 'row 3: "lots" is not a number'),
        ("date,heads\n2027-01-18,12.5", "row 2.*not a number"),
        ("date,heads\n2027-01-18,-4", "row 2.*not a number"),
        ("date,heads\n2027-01-18,1,200", "row 2 has more cells"),
        ("date,heads\n,10", "row 2 has heads, but no date"),
        ("date,heads\n03/04/2027,10", "row 2.*could be 2027-04-03 or 2027-03-04"),
        ("date,heads\n2072-01-18,10", "row 2.*is not between"),
        ("week,heads\n54,10", "row 2: there is no week 54"),
        ("date,heads,qty\n2027-01-18,1,2", "mean the same"),
        ("date,heads\n", "no orders"),
    ],
)
def test_a_bad_sheet_names_its_row_and_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_order_sheet(text.encode(), TODAY)
