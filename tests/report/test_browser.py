import shutil

import pytest

from tests.report.studies import study

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium on the PATH")
def test_the_page_loads_nothing_fits_any_screen_and_sorts(tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    path = tmp_path / "a.html"
    study("awkward basket").report(path)
    requests, complaints = [], []
    with api.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=BROWSER).new_page()
        page.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda complaint: complaints.append(complaint))
        page.goto(path.as_uri())
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width

        page.get_by_role("link", name="Method").click()
        api.expect(page.locator("section h2").last).to_be_in_viewport()

        table = page.locator(".sortable")
        column = [text.strip() for text in table.locator("th").all_inner_texts()].index("In sample")
        for descending in (True, False):
            table.get_by_role("button", name="In sample").click()
            cells = table.locator(f"td:nth-child({column + 1})").all_inner_texts()
            values = [float(cell.replace("−", "-")) for cell in cells]
            assert values == sorted(values, reverse=descending)
            assert len(set(values)) > 3
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
