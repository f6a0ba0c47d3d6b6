"""A phone takes a new station from an empty folder to its first crop, after one command."""

import json
import re

import httpx2

from edge_app.station.capturing.live import capture_now
from tests.support.browser import chromium, fits, follow, page, press, see, serve  # noqa: F401
from tests.support.receiver import receiver  # noqa: F401
from tests.support.service import Service, wait_for
from tests.support.web import PASSWORD, with_token


def step(phone, title):
    phone.get_by_role("heading", name=title).wait_for()
    phone.wait_for_load_state()
    assert fits(phone)


def open_section(phone, title):
    phone.locator("summary", has_text=title).click()


def test_the_first_run_and_the_settings(page, tmp_path, receiver):  # noqa: F811
    unset = {"timezone": "", "schedule": ""}
    with Service(tmp_path, token="none", base_path="/farm", **unset) as service:
        page.goto(re.search(r"serving on (\S+)", service.log)[1])
        page.get_by_label("Setup code").fill(re.search(r"setup code (\S+)", service.log)[1])
        page.get_by_label("New password").fill(PASSWORD)
        press(page, "Set up this station")

        step(page, "Choose the camera")
        page.get_by_label("Kind of camera").select_option("folder")
        page.get_by_role("textbox", name="Folder").fill(str(tmp_path))
        press(page, "Next")
        see(page, "a watched folder must lie under")
        page.get_by_label("Kind of camera").select_option("simulated")
        press(page, "Next")

        step(page, "Aim the camera")
        see(page, "The middle of the view is")
        follow(page, "Next")

        step(page, "Set the schedule")
        see(page, "Every hour from 09:00 to 16:00. Next:")
        page.get_by_label("Station name").fill("House 2")
        page.get_by_label("Time zone").select_option("Europe/Amsterdam")
        page.get_by_label("Take pictures").select_option("Every 2 hours")
        page.locator(".from").select_option("06:00")
        see(page, "Every 2 hours from 06:00 to 16:00. Next:")
        page.get_by_label("Take pictures").select_option("Only on request")
        press(page, "Next")

        step(page, "Take the first picture")
        press(page, "Take a picture")
        see(page, "It found")
        follow(page, "Next")

        step(page, "Name the crop")
        page.get_by_label("Name").fill("Rex")
        press(page, "Save the crop")
        step(page, "The station is set up")

        follow(page, "Get alerts on your phone")
        topic = page.get_by_role("textbox", name="Topic")
        subscribed = topic.input_value()
        press(page, "Copy the topic")
        see(page, "Copied")
        page.get_by_text("Your own server").click()
        page.get_by_label("ntfy server").fill(receiver.url)
        press(page, "Send a test and save")
        see(page, "address 1 (ntfy)")
        sent = json.loads(receiver.taken.pop().body)
        assert (sent["title"], sent["topic"]) == ("House 2: test", subscribed)
        assert not topic.is_visible()

        open_section(page, "Webhook")
        page.get_by_label("Post each capture to").fill(f"{receiver.url}/hook")
        press(page, "Save")
        assert "Not tested" in page.locator("#webhook summary").inner_text()
        open_section(page, "Cameras")
        open_section(page, "Add another camera")
        adding = page.locator("form[data-taken]")
        adding.get_by_label("Its name", exact=True).fill("bench.2")
        adding.get_by_label("Kind of camera").select_option("simulated")
        press(page, "Add the camera")
        test = page.locator('[data-camera="bench.2"]')
        test.get_by_role("button").click()
        test.get_by_alt_text("The test picture").wait_for()
        assert fits(page)

        follow(page, "Overview")
        see(page, "Rex")
        assert page.get_by_text("Set up").count() == 0
        cookies = {each["name"]: each["value"] for each in page.context.cookies()}
        with httpx2.Client(base_url=service.url, cookies=cookies, trust_env=False) as api:
            assert len(api.get("/api/v1/crops").json()["items"]) == 1
            api.post("/api/v1/captures?camera=bench.2", timeout=120).raise_for_status()
        (post,) = wait_for(lambda: [each for each in receiver.taken if each.path == "/hook"])
        assert json.loads(post.body)["capture"]["camera"] == "bench.2"
    assert "Traceback" not in service.log


def test_a_form_that_was_left_open_undoes_nothing(page, station):  # noqa: F811
    capture_now(station)
    api = with_token(station)
    crop = "/api/v1/crops/" + api.get("/api/v1/crops").json()["items"][0]["id"]
    newer = {"target_weight_g": 310, "zone": [[0, 0], [1, 0], [1, 1]], "trim_loss": 0.1}
    with serve(station) as url:
        page.goto(f"{url}{crop.removeprefix('/api/v1')}/edit")
        api.patch(crop, json=newer).raise_for_status()
        page.get_by_label("Name", exact=True).fill("Rex")
        press(page, "Save the crop")
        assert api.get(crop).json().items() >= (newer | {"name": "Rex"}).items()

        page.goto(f"{url}/settings#name")
        api.patch("/api/v1/settings", json={"timezone": "Asia/Tokyo"}).raise_for_status()
        page.get_by_label("Station name").fill("House 2")
        press(page, "Save")
    assert (station.settings.station_name, station.settings.timezone) == ("House 2", "Asia/Tokyo")
