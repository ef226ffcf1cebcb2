"""Reading a report in the browser, as a phone would show it."""

import re
from base64 import b64encode
from io import BytesIO
from urllib.parse import unquote

from nbformat.v4 import new_notebook, new_output
from PIL import Image

from probvision.command.report.pages import lone_page
from probvision.course.mime import FRAMES
from tests.notebook_tools import code, text

PROSE_OUTSIDE_MATHS = """() => {
    const main = document.querySelector("main").cloneNode(true);
    main.querySelectorAll("mjx-container, pre, code, script").forEach((node) => node.remove());
    return main.textContent;
}"""


# What is too wide and does not say so, and pictures that are too small and cannot grow.
WITHOUT_CUE = """async () => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const shown = (cue) => cue?.matches(".cue, .enlarge") && cue.checkVisibility();
    const cut = [...document.querySelectorAll("main *:not(mjx-container *)")].filter(
        (box) => getComputedStyle(box).overflowX != "visible" && box.clientWidth > 1
            && box.scrollWidth > box.clientWidth + 2 && !shown(box.nextElementSibling)
    );
    const small = [...document.querySelectorAll("figure img")].filter(
        (img) => img.width < 0.8 * (img.getAttribute("width") ?? img.naturalWidth)
            && !shown(img.parentElement.nextElementSibling)
    );
    return [...cut, ...small].map((box) => box.outerHTML.slice(0, 80));
}"""

# The page moves the slider itself: a round trip and a repaint for each stop take much longer.
PICTURES_ALONG = """(slider, img) => {
    const pictureAt = (stop) => {
        slider.value = stop;
        slider.dispatchEvent(new Event("input", { bubbles: true }));
        return img.getAttribute("src");
    };
    const start = slider.value;
    const pictures = Array.from({ length: Number(slider.max) + 1 }, (_, stop) => pictureAt(stop));
    pictureAt(start);
    return pictures;
}"""


def faults_of(page, report):
    """Open a page on a phone, with everything unfolded, and list what is wrong with it."""
    faults = []
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    # The page's security policy stops outside requests, and says so on the console.
    page.on("console", lambda line: line.type == "error" and faults.append(f"error: {line.text}"))
    page.on("request", lambda to: to.url == report.as_uri() or faults.append(f"request: {to.url}"))
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(report.as_uri())
    page.evaluate("async () => { await window.MathJax?.startup.promise }")
    page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
    raw = re.findall(r".{0,30}(?:\$|\\[a-zA-Z(\[]+).{0,30}", page.evaluate(PROSE_OUTSIDE_MATHS))
    faults += [f"raw LaTeX: {found}" for found in raw]
    for error in page.locator("[data-mjx-error]").all():
        faults.append(f"MathJax: {error.get_attribute('data-mjx-error')}")
    if page.evaluate("document.documentElement.scrollWidth") > 360:
        faults.append("scrolls sideways")
    faults += [f"no cue: {box}" for box in page.evaluate(WITHOUT_CUE)]
    for link in page.locator("a[href]:not([href^='http'], [href^='#'])").all():
        file = unquote(link.get_attribute("href").partition("#")[0])
        if not (report.parent / file).is_file():
            faults.append(f"dead link: {file}")
    if page.locator("figure img[alt='']").count():
        faults.append("no alt text")
    return faults


def pictures_along(figure, slider):
    """The picture at every stop of one slider."""
    return slider.evaluate(PICTURES_ALONG, figure.locator("img").element_handle())


def check_report(page, report):
    """Fail unless a report is small and sound, and each of its sliders changes a picture."""
    assert report.stat().st_size < 10_000_000
    assert faults_of(page, report) == []
    for figure in page.locator(".explorer").all():
        for slider in figure.locator("input").all():
            pictures = pictures_along(figure, slider)
            assert len({picture for picture in pictures if "image/webp" in picture}) > 1


def write_wide_report(folder):
    """A page of things too wide for a phone, and a slider that plays 3 of its 6 values."""
    pictures = []
    for colour in ("red", "green", "blue"):
        file = BytesIO()
        Image.new("RGB", (1000, 300), colour).save(file, "webp")
        pictures.append(b64encode(file.getvalue()).decode())
    slider = {"name": "em_step", "labels": ["0", "20", "50"], "at": 1, "of": 6, "play": True}
    data = {"image/webp": pictures[1], FRAMES: {"sliders": [slider], "pictures": pictures}}
    figure = code("explore(draw)")
    figure.outputs = [new_output("display_data", data, metadata={"image/webp": {"width": 800}})]
    terms = "x + " * 6 + "1"
    formulas = text(rf"$${terms} \qquad {terms}$$" + "\n\n$$" + "y + " * 40 + "1$$")
    notebook = new_notebook(cells=[formulas, figure])
    report = folder / "wide.html"
    report.write_text(lone_page(notebook, folder / "wide.ipynb", {}, folder), encoding="utf-8")
    return report
