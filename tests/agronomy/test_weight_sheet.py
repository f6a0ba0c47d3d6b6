import io
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_app.agronomy.sheets.spreadsheets import MAX_BYTES, MAX_ROWS
from edge_app.agronomy.sheets.weight_sheet import CropNames, read_weight_sheet
from edge_app.errors import InputError

EXPECTED = [("3", 212.5, date(2025, 3, 4)), ("12", 1240.0, date(2025, 3, 14))]


def read(data):
    data = data.encode() if isinstance(data, str) else data
    heads = read_weight_sheet(data, date(2025, 2, 25), date(2025, 4, 10))
    return [(head.plant, pytest.approx(head.weight_g), head.weighed_on) for head in heads]


@pytest.mark.parametrize(
    "text",
    [
        "plant,weight_g,date\n3,212.5,2025-03-04\n12,1240,2025-03-14\n",
        "\ufeffPlant No.;Fresh Weight (g);Date\r\n3;212,5;04.03.2025\r\n12;1.240;14.03.2025\r\n",
        "Bay 2\n\nDATE\tPLANT\tWEIGHT\n3/4/25\t#3\t212.5 g\n\t\t\n3/14/25\tPlant 12\t1,240\n",
        'plant,weight,date\n,kg,\n03,"0,2125",4 March\n12.0,"1,240",14 March\nTotal,1.45,\n',
        "No,Plant,Weight,Date\n1,3,212.5,04/03/2025\n2,5,,\n3,12,1.24 kg,14/03/2025\n",
        "Plant,Weight (g),Day\n3,212.5,2025-03-04\n12,1240,2025-03-14\n",
        "Sown,Sample date,Plant,Weight\n2025-02-26,4-Mar,3,212.5\n2025-02-26,14-Mar-25,12,1240\n",
        "Plant,Weight,Gewogen op\n3,212.5,2025-03-04\n12,1240,2025-03-14\n",
        "Plant,Weight,Unit,Date\n3,212.5,g,2025-03-04\n12,1.24,KG,2025-03-14\n",
        "Weights in kilograms\nPlant,Weight,Date\n3,0.2125,2025-03-04\n12,1.24,2025-03-14\n",
        "Bay 2 on 4 March 2025\nPlant,Weight,Date\n3,212.5,\n12,1240,2025-03-14\n",
        "Crop,Plant,Weight,Date\nRex,3,212.5,2025-03-04\nrex,12,1240,2025-03-14\n",
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(text):
    assert read(text) == EXPECTED


def test_a_workbook_is_searched_for_its_sheet_of_weights():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Bay 2"], [], ["Plant", "Weight (g)", "Date"], *EXPECTED]:
        sheet.append(row)
    assert read(saved(book)) == EXPECTED


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_every_tab_counts_and_its_name_may_be_the_date():
    book = openpyxl.Workbook()
    for plant, weight_g, day in EXPECTED:
        sheet = book.create_sheet(str(day))
        for row in (["Plant", "Weight"], [plant, weight_g]):
            sheet.append(row)
    assert read(saved(book)) == EXPECTED


def test_a_merged_date_holds_for_each_of_its_rows():
    book = openpyxl.Workbook()
    for row in (["Plant", "Weight", "Date"], [1, 10, date(2025, 3, 4)], [2, 20], [3, 30]):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    assert [day for *_, day in read(saved(book))] == [date(2025, 3, 4)] * 2 + [None]


@pytest.mark.parametrize(("form", "month"), [("dd/mm/yyyy", 3), ("MM/DD/YYYY", 4)])
def test_a_header_may_give_the_order_of_day_and_month(form, month):
    ((_, _, day),) = read(f"plant,weight,Date ({form})\n3,1,04/03/2025\n")
    assert day.month == month


@pytest.mark.parametrize("sheet", ["{}\nplant,weight\n3,1\n", "variety,plant,weight\n{},3,1\n"])
def test_a_sheet_of_another_crop_is_refused(sheet):
    known = date(2025, 3, 1), date(2025, 3, 2), CropNames(["Green"], ["Green", "Red oak"])
    assert len(read_weight_sheet(sheet.format("green").encode(), *known)) == 1
    with pytest.raises(InputError, match="another crop"):
        read_weight_sheet(sheet.format("RED OAK").encode(), *known)


def test_a_date_without_a_year_is_the_last_such_day():
    sheet = b"plant,weight,date\n1,210,30-Dec\n2,220,1 Jan\n"
    heads = read_weight_sheet(sheet, date(2026, 12, 1), date(2027, 1, 1))
    assert [head.weighed_on for head in heads] == [date(2026, 12, 30), date(2027, 1, 1)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", '"plant" and a "weight'),
        ("plant,weight\n", "no weights"),
        ("plant,weight\n3,heavy\n", 'row 2: "heavy" is not a weight'),
        ("plant,weight\n3,-5\n", "not a weight"),
        ("plant,weight\n3,21250\n", "not between"),
        ("plant,weight\n3,212,5\n", "decimal comma"),
        ("plant;weight\n3;1.240\n", "about 1 g or 1 kg"),
        ("plant,weight\n3,1\n,2\n", "row 3 has a weight but no plant"),
        ("plant,weight\n3,1\n3,2\n", "rows 2 and 3"),
        ("plant,weight,mass\n3,1,2\n", "mean the same"),
        ("plant,weight,date\n3,1,04/03/2025\n", "2025-03-04 or 2025-04-03"),
        ("plant,weight,date\n3,1,2024-03-04\n", "when this crop was in view"),
        ("plant,weight,date\n3,1,March\n", "not a date"),
        ("plant,weight,day\n3,1,21\n", "not a date"),
        ("plant,weight,cut,packed\n3,1,2025-03-04,2025-03-05\n", "both hold dates"),
        ("plant,weight,unit\n3,1,stone\n", "not g, kg, oz or lb"),
        ("crop,plant,weight\ngreen,3,1\nred,4,1\n", 'column "crop" names another crop'),
        ("plant,weight\n3,1\n".encode("utf-16"), "CSV UTF-8"),
        (b"PK\x03\x04broken", "not a readable .xlsx"),
        (b"\xd0\xcf\x11\xe0", "old or locked"),
        pytest.param(b" " * (MAX_BYTES + 1), "larger than", id="bytes"),
        pytest.param("plant,weight\n" + "3,1\n" * MAX_ROWS, "more than 5,000 rows", id="rows"),
    ],
)
def test_a_bad_sheet_names_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text('0123456789.,;/-:e" \nkg', max_size=30))
def test_any_cells_give_heads_or_a_message(cells):
    for text in (f"plant;weight;date\n{cells}", f"plant;weight;date\n3;1;{cells}"):
        try:
            heads = read_weight_sheet(text.encode(), date(2025, 2, 25), date(2025, 4, 10))
        except InputError:
            continue
        assert all(0 < head.weight_g <= 5000 for head in heads)
