import io
from datetime import date

import pytest
from openpyxl import Workbook

from edge_app.agronomy.sheets.layout_sheet import read_layout_sheet
from edge_app.errors import InputError

CLEAN = {"7": {"label": "007", "variety": "Rex", "treatment": "1,5 dS", "block": "1"}}


def read(data):
    data = data.encode() if isinstance(data, str) else data
    return {row.plant: row.cells for row in read_layout_sheet(data)}


def workbook(*rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        'plant,label,variety,treatment,block\n7,007,Rex,"1,5 dS",1\n',
        "\ufeffPlant No.;Label;Cultivar;Treatment;BLOCK\r\n07;007; Rex ;1,5 dS;1\r\n;;;;\r\n",
        "Salt trial\n\nblock\tplant\tlabel\tvariety\ttreatment\n1\t7\t007\tRex\t1,5 dS\n",
        workbook(
            ["plant", "label", "variety", "treatment", "block"], [7, "007", "Rex", "1,5 dS", 1.0]
        ),
    ],
    ids=["clean", "semicolons", "title and tabs", "xlsx"],
)
def test_a_sheet_as_people_save_it_reads_like_a_clean_one(data):
    assert read(data) == CLEAN


def test_further_columns_get_names_that_r_takes():
    assert read("plant,Light (DLI),Seed lot\n1,12,a") == {"1": {"light_dli": "12", "seed_lot": "a"}}


@pytest.mark.parametrize(
    ("columns", "cells", "reason"),
    [
        ("excluded", "aphids", "aphids"),
        ("excluded", "no", ""),
        ("exclude,reason", "TRUE,bolted", "bolted"),
        ("border", "x", "border"),
        ("border", "0", ""),
    ],
)
def test_a_plant_is_left_out_by_a_reason_or_a_yes(columns, cells, reason):
    assert read(f"plant,{columns}\n1,{cells}") == {"1": {"excluded": reason}}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("label,treatment\nA,B", 'names a "plant" column'),
        ("plant,label\n", "no plants below"),
        ("plant,label\n1,Roma, plot 3", "row 2: it has a cell under no heading"),
        ("plant,label\n,A", "row 2: it names no plant"),
        ("plant,variety,cultivar\n1,A,B", 'two columns are named "variety"'),
        ("plant,label\n1," + "x" * 201, "200 characters"),
        ("plant," + ",".join(f"c{n}" for n in range(41)) + "\n1", "40 further columns"),
        ("plant,variety\n1,Fris\xe9e".encode("cp1252"), "CSV UTF-8"),
        (workbook(["plant", "label"], [1, date(2001, 2, 1)]), "turned its label into a date"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_doubtful_sheet_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)
