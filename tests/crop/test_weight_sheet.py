import io
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_app.crop.weight_sheet import MAX_BYTES, MAX_ROWS, read_weight_sheet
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
    book.save(file := io.BytesIO())
    assert read(file.getvalue()) == EXPECTED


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
