"""A trial, as a scientist sets it up on a phone."""

import pytest

from tests.support import trial
from tests.support.browser import chromium, fits, follow, page, press, see, serve  # noqa: F401 - fixtures
from tests.support.greenhouse import Greenhouse


@pytest.fixture
def house(make_station):
    return Greenhouse(make_station)


@pytest.fixture
def phone(page, house):  # noqa: F811
    trial.grow(house, (0, 2, 4))
    with serve(house.station) as address:
        page.goto(f"{address}/crops/{house.crop()['id']}/edit")
        follow(page, "Run a trial")
        yield page


def tap(phone, number):
    phone.locator(".tag").filter(has=phone.get_by_text(str(number), exact=True)).click()


def test_a_layout_is_uploaded_compared_and_undone(phone):
    file = {"name": "layout.csv", "mimeType": "text/csv", "buffer": trial.sheet(trial.HALVES)}
    phone.get_by_label("Layout sheet").set_input_files(file)
    press(phone, "Upload the layout")
    see(phone, "confounded with the place")
    see(phone, "3 blocks")
    assert fits(phone)
    phone.get_by_label("Compare").select_option("lab_a")
    see(phone, "No picture has given this trait")
    press(phone, "Undo layout.csv")
    see(phone, "The upload was undone")
    assert phone.locator("#compare").count() == 0


def test_plants_are_tapped_labelled_and_measured(phone, house):
    tap(phone, 1)
    phone.get_by_label("Label", exact=True).fill("007")
    phone.get_by_label("Treatment", exact=True).fill("<b>dim")
    press(phone, "Save the plant")
    see(phone, "Plant 1 was saved")
    tap(phone, 2)
    phone.get_by_label("Leave it out").fill("border plant")
    press(phone, "Save the plant")
    see(phone, "Plant 2 was saved")
    laid_out = house.items(f"/crops/{house.crop()['id']}/layout")
    assert [(p["label"], p["treatment"], p["excluded"]) for p in laid_out[:3]] == [
        ("007", "<b>dim", ""),
        ("", "<b>dim", "border plant"),
        ("", "", ""),
    ]

    tap(phone, 1)
    phone.get_by_text("Measured by hand on").click()
    phone.get_by_label("Dry weight (g)").fill("4,25")
    press(phone, "Save the measurements")
    see(phone, "The last 1 measurement")
    (truth,) = house.items(f"/crops/{house.crop()['id']}/ground-truth")
    assert (truth["trait"], truth["value"]) == ("dry_weight_g", 4.25)
    assert phone.locator(".square .dot").count() == 1
    assert fits(phone)
