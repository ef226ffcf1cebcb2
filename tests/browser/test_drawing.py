"""Drawing boxes on several pictures in JupyterLab, and finding them again."""

import numpy as np
import PIL.Image
from playwright.sync_api import expect

from probvision.io import read_boxes
from tests.browser.servers import serving
from tests.browser.test_lab import MARKUP, command, open_notebook, shows
from tests.notebook_tools import code, write_notebook

FORM = """
from probvision.course import pickers
from probvision.io import read_boxed

def count(pictures, boxes):
    print("counts:", boxes and [len(some) for some in read_boxed(pictures, boxes)[1]])

pickers.choose(
    count, pictures=pickers.File(pictures, "folder"), boxes=pickers.Boxes(boxes, on="pictures")
)
"""


def drag(page, start, end):
    area = page.locator(".canvas img").bounding_box()
    page.mouse.move(area["x"] + start[0] * area["width"], area["y"] + start[1] * area["height"])
    page.mouse.down()
    page.mouse.move(area["x"] + end[0] * area["width"], area["y"] + end[1] * area["height"])
    page.mouse.up()


def test_drawn_boxes_outlast_the_server_without_saving(page, course, tmp_path):
    folder = course / "notebooks/seeds"
    cells = [code("pictures = 'seeds'\nboxes = None", "parameters"), code(FORM)]
    write_notebook(course, "01_line", *cells)
    folder.mkdir()
    names = ['1, "é".png', f"2 {MARKUP}.png", "3.png", "4.png"]
    for name in names:
        PIL.Image.new("L", (2000, 1000), 128).save(folder / name)

    with serving(course, tmp_path) as address:
        open_notebook(page, address, "JupyterLab")
        command(page, "notebook:run-all-cells")
        shows(page, "counts: None")
        drag(page, (0.1, 0.2), (0.3, 0.7))
        drag(page, (0.9, 0.9), (0.6, 0.5))
        drag(page, (0.4, 0.1), (0.5, 0.3))
        shows(page, "3 boxed")
        page.get_by_label("Remove the box").last.click()
        shows(page, "2 boxed")
        page.get_by_role("button", name="Next", exact=True).click()
        shows(page, f"{names[1]}: not used yet")
        drag(page, (0.5, 0.5), (0.75, 0.75))
        shows(page, "1 boxed")
        page.get_by_role("button", name="Next", exact=True).click()
        shows(page, "3 of 4")
        page.get_by_text("No object here").click()
        page.get_by_text("Use these boxes").click()
        shows(page, "counts: [2, 1, 0]")
        page.goto("about:blank")

    drawn = read_boxes(folder / "drawn-boxes.csv")[names[0]]
    np.testing.assert_allclose(drawn, [[200, 200, 400, 500], [1200, 500, 600, 400]], atol=4)
    with serving(course, tmp_path) as address:
        open_notebook(page, address, "JupyterLab")
        command(page, "notebook:run-all-cells")
        shows(page, "counts: [2, 1, 0]")
        expect(page.locator(".canvas .saved")).to_have_count(2, timeout=60_000)
        page.goto("about:blank")
