import re

import nbformat
import pytest
from nbformat.v4 import new_notebook, new_output, new_raw_cell
from PIL import Image
from playwright.sync_api import expect

from probvision.command.cli import main
from probvision.command.report.pages import lone_page
from tests.browser.pages import check_report, faults_of, pictures_along, write_wide_report
from tests.notebook_tools import ROOT, SLIDER, code, text, write_notebook

SOLUTION = r"""
<details><summary>Solution</summary>

Use *this*, with $a_1 < b_1$:

$$
\begin{aligned} \boldsymbol\mu &= 1 \\ \sigma &= 2 \end{aligned}
$$

```python
answer = 42
```

</details>
"""

ORDINARY_CELLS = """
import ipywidgets, matplotlib.pyplot as plt, pandas
from IPython.display import SVG
plt.plot([1, 2]);

@ipywidgets.interact(k=(1, 3), colour=["red", "blue"])
def draw(k, colour):
    plt.plot([0, k], color=colour)

out = ipywidgets.Output()
ipywidgets.HBox([out, ipywidgets.Image.from_file("my photo.png")])

with out:
    print("<i>out</i>")

SVG('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="9"/>')

pandas.DataFrame({"name": ["<b>Ada</b>"]})
"""


def test_a_standard_report_and_its_index_are_sound(page, tmp_path, monkeypatch):
    """Every notebook's report is checked in test_own_data, which has to export it anyway."""
    monkeypatch.chdir(ROOT)
    assert main(["report", "01", "--out", str(tmp_path)]) == 0
    check_report(page, tmp_path / "01_densities.html")
    assert page.locator(".explorer").count() > 1
    assert faults_of(page.context.new_page(), tmp_path / "index.html") == []


def test_a_reader_can_slide_fold_and_print(page, course):
    write_notebook(
        course,
        "01_line",
        text("## The $k$ slider\n\n$$" + "x + " * 60 + "1$$\n\n$" + "y + " * 60 + "1$"),
        code(SLIDER),
        code("from probvision.course.display.source import show_source\nshow_source(subplots)"),
        code("answer = ...", "exercise"),
        text(SOLUTION, "solution"),
    )
    assert main(["report"]) == 0
    assert faults_of(page, course / "reports/01_line.html") == []
    assert page.locator(".solution details mjx-container > svg").count() == 2
    assert page.locator(".solution details em").inner_text() == "this"

    figure = page.locator(".explorer")
    k, marker = figure.locator("input").all()
    circles = pictures_along(figure, k)
    marker.press("ArrowRight")
    assert figure.locator("output").all_inner_texts() == ["2", "s"]
    assert len({*circles, *pictures_along(figure, k)}) == 6

    page.reload()
    page.get_by_text("Hide code").click()
    visible = [block.inner_text()[:12] for block in page.locator("pre:visible").all()]
    assert visible == ["def subplots", "answer = ..."]
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".solution pre").is_visible()

    page.get_by_text("Contents").click()
    page.locator(".contents a").click()
    assert page.locator("h2:target").count() == 1


def test_each_kind_of_fault_is_noticed(page, tmp_path):
    mistakes = r"""<main><span class="math">\(\nosuchmacro\)</span> \alpha <img src="lost.png">
<div style="width: 900px">wide</div><script>nosuchfunction()</script><a href="no.html">a</a>
<div style="overflow: hidden"><figure style="width: 900px"><img alt=""></figure></div>"""
    report = write_wide_report(tmp_path)
    report.write_text(report.read_text("utf-8").replace("<main>", mistakes), "utf-8")
    assert {fault.split(":")[0] for fault in faults_of(page, report)} >= {
        *("MathJax", "raw LaTeX", "error", "script error"),
        *("scrolls sideways", "no cue", "dead link", "no alt text"),
    }


def test_on_a_phone_a_tap_enlarges_and_what_is_cut_says_so(page, tmp_path):
    assert faults_of(page, write_wide_report(tmp_path)) == []
    first, second, _ = (part.bounding_box() for part in page.locator("mjx-container").all())
    assert second["y"] > first["y"]
    expect(page.locator(".cue:visible")).to_have_text(["scroll for more →"])

    picture = page.locator("figure img")
    picture.click(position={"x": 340, "y": 20})
    assert picture.bounding_box()["width"] == 800
    assert picture.bounding_box()["x"] < -400  # The part that was tapped is in view.
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="tap to shrink").press("Enter")
    assert picture.bounding_box()["width"] < 360

    page.set_viewport_size({"width": 1200, "height": 800})
    expect(page.get_by_text("Tap to enlarge")).to_be_hidden()


def test_a_slider_plays_and_says_its_value_and_what_it_lacks(page, tmp_path):
    page.clock.install()
    page.goto(write_wide_report(tmp_path).as_uri())
    page.clock.pause_at("2100-01-01")
    slider = page.get_by_role("slider", name="em step", exact=True)
    play = page.get_by_role("button", name="Play em step")

    def after(milliseconds):
        page.clock.run_for(milliseconds)
        return slider.get_attribute("aria-valuetext"), play.get_attribute("aria-pressed")

    assert "3 of the 6 values" in page.locator("figure").inner_text()
    assert after(0) == ("20", "false")
    play.click()
    assert after(2000) == ("50", "false")
    play.click()
    assert [after(0), after(500)] == [("0", "true"), ("20", "true")]
    play.click()
    assert after(2000) == ("20", "false")
    slider.press("End")
    play.click()
    slider.press("ArrowRight")
    assert after(2000) == ("20", "false")


def test_an_ordinary_notebook_is_exported_whole(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    Image.new("RGB", (30, 20)).save("my photo.png")
    cells = [
        text("No title, but ![a photo](my%20photo.png)<script>nosuchfunction()</script>"),
        new_raw_cell("<b>raw</b>"),
        *map(code, ORDINARY_CELLS.split("\n\n")),
    ]
    nbformat.write(new_notebook(cells=cells), "my <work> #1.ipynb")
    assert main(["report", "my <work> #1.ipynb"]) == 0
    assert faults_of(page, tmp_path / "reports/my <work> #1.html") == []
    assert page.locator("h1").inner_text() == "my <work> #1"
    widths = page.locator("main img").evaluate_all("all => all.map((img) => img.naturalWidth)")
    assert [width > 100 for width in widths] == [False, True, True, False, False]
    assert widths[0] == widths[3] == 30
    assert widths[4] == 40
    printed = [line.strip() for line in page.locator(".printed").all_inner_texts()]
    assert printed == ["<b>raw</b>", "k = 2", "colour = red", "<i>out</i>"]
    assert page.locator(".dataframe td").all_inner_texts() == ["<b>Ada</b>"]
    assert faults_of(page.context.new_page(), tmp_path / "reports/index.html") == []


def test_on_a_phone_a_long_equation_breaks_and_a_sentence_wraps_but_columns_do_not(page, tmp_path):
    side = "x + " * 8 + "1"
    printing = code("print(…)")
    printing.outputs = [
        new_output("stream", name="stdout", text="A long sentence. " * 6),
        new_output("stream", name="stderr", text="a  column " * 12),
    ]
    notebook = new_notebook(cells=[text(f"$${side} = {side}$$"), printing])
    report = tmp_path / "long.html"
    report.write_text(lone_page(notebook, tmp_path / "long.ipynb", {}, tmp_path), encoding="utf-8")
    assert faults_of(page, report) == []
    left, right = (part.bounding_box() for part in page.locator("mjx-container").all())
    assert right["y"] > left["y"]
    expect(page.locator("[data-cut]")).to_have_text([re.compile("^a  column")])

    page.set_viewport_size({"width": 1200, "height": 800})
    left, right = (part.bounding_box() for part in page.locator("mjx-container").all())
    assert (right["x"], right["y"]) == pytest.approx((left["x"] + left["width"], left["y"]), abs=1)
