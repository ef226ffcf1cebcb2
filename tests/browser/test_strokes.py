"""Notebook 15's form in JupyterLab: a box, strokes, a saved PNG, and the same again tomorrow."""

import re

import numpy as np
import PIL.Image
from playwright.sync_api import expect

from probvision.command.notebooks import read
from tests.browser.servers import serving
from tests.browser.test_drawing import drag
from tests.browser.test_lab import command, open_notebook, shows
from tests.notebook_tools import REAL_NOTEBOOKS, code, write_notebook


def write_form(course):
    """The real notebook's imports and form, without its lesson."""
    (path,) = (path for path in REAL_NOTEBOOKS if path.name.startswith("15_"))
    cells = [cell for cell in read(path).cells if cell.cell_type == "code"]
    sources = {cell.id: cell.source for cell in cells}
    parameters = code(sources["own-1"].replace("photo = None", "photo = 'toy.png'"), "parameters")
    return write_notebook(
        course, "01_line", code(cells[0].source), parameters, code(sources["own-2"])
    )


def has_strokes(page, count):
    expect(page.locator(".probvision-form pre")).to_have_text(
        re.compile(rf"strokes = '(background[^;']*(; )?){{{count}}}'"), timeout=60_000
    )
    expect(page.locator(".canvas polyline")).to_have_count(count)


def test_strokes_correct_the_cut_and_outlast_the_server(page, course, tmp_path):
    notebook = write_form(course)
    pixels = np.full((1000, 2000, 3), 200, np.uint8)
    pixels[300:700, 500:1000] = (200, 30, 30)
    pixels[300:700, 1000:1500] = (30, 30, 200)
    PIL.Image.fromarray(pixels).save(notebook.with_name("toy.png"))

    with serving(course, tmp_path) as address:
        open_notebook(page, address, "JupyterLab")
        command(page, "notebook:run-all-cells")
        shows(page, "Drag a box round the object in toy.png")
        page.locator(".canvas img").wait_for()
        drag(page, (0.2, 0.2), (0.8, 0.8))
        expect(page.locator(".probvision-form pre")).not_to_contain_text("(0.0,", timeout=60_000)
        page.get_by_role("button", name="Mark background").click()
        for count, x in enumerate([0.6, 0.7, 0.35], start=1):
            drag(page, (x, 0.4), (x, 0.6))
            has_strokes(page, count)
        page.get_by_role("button", name="Undo a stroke").click()
        has_strokes(page, 2)
        page.get_by_role("button", name="Save", exact=True).click()
        shows(page, "Wrote cut-out.png")
        command(page, "notebook:run-all-cells")
        expect(page.get_by_text("Wrote cut-out.png")).to_have_count(0, timeout=60_000)
        has_strokes(page, 2)
        command(page, "docmanager:save")
        page.goto("about:blank")

    with serving(course, tmp_path) as address:
        open_notebook(page, address, "JupyterLab")
        command(page, "notebook:run-all-cells")
        has_strokes(page, 2)
        page.get_by_role("button", name="Save", exact=True).click()
        shows(page, "Wrote cut-out-2.png")
        page.goto("about:blank")

    first, second = (np.array(PIL.Image.open(path)) for path in notebook.parent.glob("cut-out*"))
    assert np.array_equal(first, second)
    assert ((first[..., 3] > 0) != (pixels[..., 2] == 30)).sum() < 50
