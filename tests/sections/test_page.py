import csv

from tests.support.browser import chromium, page, serve  # noqa: F401 - fixtures


def test_a_breeder_goes_from_a_tray_to_a_spreadsheet(bench, pair, pair_files, page):  # noqa: F811
    from playwright.sync_api import expect

    bench.cameras["main"].script.append(pair)
    with serve(bench) as url:
        page.goto(f"{url}/sections")
        page.get_by_role("button", name="Capture").click()
        across, along = page.locator("#fruit-1"), page.locator("#fruit-2")
        expect(along).to_contain_text("Stem scar depth")
        for number, card in enumerate((across, along), 1):
            card.get_by_label("Sample").fill("Line 7")
            card.get_by_label("Sample").blur()
            expect(page.get_by_role("status")).to_have_text(f"Fruit {number} is Line 7.")
        across.get_by_label("Locules").fill("5")
        across.get_by_label("Locules").press("Enter")
        expect(across).to_contain_text("4 found")
        page.get_by_label("Show outlines").uncheck()
        expect(across.locator(".overlay")).to_be_hidden()

        page.goto(f"{url}/sections")
        name, content = pair_files["picture"]
        upload = page.locator("form", has_text="Upload a picture")
        picture = {"name": name, "mimeType": "image/png", "buffer": content}
        upload.locator("[name=picture]").set_input_files(picture)
        upload.get_by_label("Sample labels").fill("other")
        upload.get_by_role("button", name="Upload").click()
        expect(across).to_contain_text("no sizes")
        across.get_by_label("Longitudinal").check()
        expect(across).to_contain_text("Shape index")

        page.goto(f"{url}/sections")
        page.get_by_role("searchbox").fill("line")
        page.get_by_role("button", name="Search").click()
        expect(page.locator(".samples tbody th")).to_have_text(["Line 7"])
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        with page.expect_download() as download:
            page.get_by_role("link", name="Samples CSV").click()
        (row,) = csv.DictReader(download.value.path().read_text().splitlines())
        assert (row["sample"], float(row["locule_count"])) == ("Line 7", 5)
        page.get_by_role("link", name="Line 7").click()
        expect(page.locator(".fruit")).to_have_count(2)
