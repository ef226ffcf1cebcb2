"""File, Save and Export Notebook As, in JupyterLab and in Notebook 7."""

import re
import time
from contextlib import suppress

import pytest
from nbformat.v4 import new_output
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from probvision.course.mime import DESCRIPTION
from tests.browser.pages import check_report, faults_of
from tests.browser.servers import TOKEN, serving
from tests.notebook_tools import SLIDER, code, text, write_notebook

LESSON = """
| $\\mu$ | *b* |
|---|---|
| 1 | 2 |

<details><summary>Solution</summary>Folded</details>

## Your own data
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    course = tmp_path_factory.mktemp("my cours é")
    (course / "notebooks").mkdir()
    saved = code("print('run', 'again')")
    saved.outputs = [
        new_output("display_data", {"text/html": "<p>alt</p>"}, metadata={DESCRIPTION: True}),
        new_output("display_data", {"text/html": "<b>saved</b><script>window.ran = 1</script>"}),
    ]
    parameters = code(f"photo = {str(course / 'me.jpg')!r}", "parameters")
    write_notebook(course, "01_line", parameters, text(LESSON), code(SLIDER), saved)
    write_notebook(course, "02_broken", code("1 / 0"))
    return course


@pytest.fixture(scope="module")
def server(browser, folder, tmp_path_factory):
    with serving(folder, tmp_path_factory.mktemp("jupyter")) as address:
        yield address


def choose(page, item):
    """The menu is filled when the server has listed its formats, but not while it is open."""
    for _ in range(30):
        with suppress(PlaywrightTimeoutError):
            page.get_by_role("menuitem", name="File", exact=True).click()
            page.get_by_text("Save and Export Notebook As").click(timeout=3000)
            page.locator(".lm-Menu").get_by_text(item, exact=True).click(timeout=3000)
            return
        page.locator(".jp-Notebook").get_by_text("Why line?").click()
    pytest.fail(f"The menu does not offer {item}.")


def export(page, item, file):
    """Choose an item of the menu, accept any dialog's defaults, and save the download."""
    downloads = []

    def keep(download):
        downloads.append(download)

    page.on("download", keep)
    page.context.on("page", lambda tab: tab.on("download", keep))
    choose(page, item)
    if item == "HTML":
        page.locator(".jp-Dialog .jp-mod-accept").click()
    deadline = time.monotonic() + 90
    while not downloads and time.monotonic() < deadline:
        page.wait_for_timeout(50)
    assert downloads[0].suggested_filename == "01_line.html"
    downloads[0].save_as(file)
    return file


def open_notebook(page, address):
    page.goto(f"{address}/notebooks/01_line.ipynb?token={TOKEN}")
    page.locator(".jp-Notebook").get_by_text("Why line?").wait_for()


def check_report_item(page, folder, file):
    report = page.context.new_page()
    check_report(report, export(page, "Report", file))
    assert report.locator("#result .explorer").count() == 1
    assert report.locator(".printed").inner_text().strip() == "run again"
    assert folder.name not in report.content()
    report.close()


def test_jupyterlab_gives_pages_that_work_offline(page, server, folder, tmp_path):
    open_notebook(page, f"{server}/lab/tree")
    check_report_item(page, folder, tmp_path / "report.html")

    saved = page.context.new_page()
    assert faults_of(saved, export(page, "HTML", tmp_path / "saved.html")) == []
    assert saved.locator("th mjx-container").count() == 1
    assert saved.locator(".prose summary").inner_text() == "Solution"
    assert saved.locator(".rich").all_inner_texts() == ["saved"]
    assert saved.evaluate("window.ran") is None  # The dialog offers to sanitise, by default.


def test_notebook_7_gives_a_report(page, server, folder, tmp_path):
    open_notebook(page, f"{server}/notebooks")
    check_report_item(page, folder, tmp_path / "report.html")


def test_a_failure_is_named_and_slides_are_still_slides(page, server):
    def get(exporter):
        return page.request.get(
            f"{server}/nbconvert/{exporter}/notebooks/02_broken.ipynb?token={TOKEN}"
        ).text()

    assert re.search("failed in code cell 1.*ZeroDivisionError", get("report"), re.DOTALL)
    assert "Reveal" in get("slides")
