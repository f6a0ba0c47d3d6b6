"""A trial on the toy bench: two treatments in three blocks, a row a block."""

import csv
import io

from tests.support.greenhouse import HOLES, radii

LABELS = ("007", "1.10", "3E5", "1101-2-1", "+/+", "=1+1", "é <b>", *"HIJKL")
# By plant, row by row.
MIXED = "ABBA" + "BAAB" + "ABAB"
HALVES = "AABB" * 3


def sheet(treatments=MIXED, blocks="111122223333", **columns):
    columns = {"plant": range(1, 13), "label": LABELS, "treatment": treatments} | columns
    columns |= {"block": blocks} if blocks else {}
    text = io.StringIO()
    csv.writer(text).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()


def grow(house, days, treatments=MIXED, **options):
    """Treatment B is 3 px wider."""
    for day in days:
        sizes = radii(day)
        wider = zip(HOLES, treatments, strict=True)
        house.show(day, {hole: sizes[hole] + 3 * (own == "B") for hole, own in wider}, **options)


def upload(house, content, what="layout", status=201, crop=-1):
    address = f"/api/v1/crops/{house.crop(crop)['id']}/{what}"
    answer = house.client.post(address, files={"file": ("sheet.csv", content)})
    assert answer.status_code == status, answer.text
    return answer.json()


def download(house, name, **parameters):
    address = f"/api/v1/crops/{house.crop()['id']}/{name}"
    return house.client.get(address, params=parameters).raise_for_status().content


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode())))
