import re
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given
from hypothesis import strategies as st
from nbformat.v4 import new_notebook, new_output

from probvision.command.cli import main
from probvision.command.report.folder import ReportFolder
from probvision.command.report.outputs import NOT_SHOWN
from probvision.command.report.pages import index_page, lone_page
from probvision.command.report.parameters import with_parameters
from probvision.command.report.privacy import path_shortener
from probvision.command.report.prose import Prose
from probvision.course.mime import WIDGET
from probvision.course.workspace import CourseError
from tests.notebook_tools import SLIDER, code, text, write_notebook

PARAMETERS = """
photo = None  # Your own.
label: str = ""
k = 3
shift = -0.5
smooth = True
box = (1, 2, 3, 4)
"""


def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def laid_out(*cells):
    html = lone_page(new_notebook(cells=list(cells)), Path("mine.ipynb"), {}, Path.cwd())
    return BeautifulSoup(html, "html.parser")


def values_after(**settings):
    notebook = new_notebook(cells=[code("pass"), code(PARAMETERS, "parameters")])
    values = {}
    for cell in with_parameters(notebook, "05_skin.ipynb", settings).cells:
        exec(cell.source, {}, values)
    return {name: value for name, value in values.items() if not name.startswith("__")}


def test_values_take_the_type_of_their_default():
    values = values_after(photo="7", k="-4", shift="2", smooth="False", box="5,6,7,8")
    expected = {"photo": "7", "label": "", "k": -4, "shift": 2.0, "smooth": False}
    assert repr(values) == repr(expected | {"box": [5, 6, 7, 8]})


@given(st.text())
@example('"; k = 9 # \\')
@example("C:\\new\\photo's {x}\n.jpg")
def test_text_stays_text(typed):
    assert values_after(label=typed) == values_after() | {"label": typed}


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("k", "2.5"),
        ("k", "1+1"),
        ("shift", ""),
        ("shift", "nan"),
        ("smooth", "eh"),
        ("box", "a,b"),
        ("box", "1,2"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused(name, typed):
    with pytest.raises(CourseError, match=f"{name} takes a value like"):
        values_after(**{name: typed})


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(CourseError, match=r"'foto'.*photo, label, k, shift, smooth, box"):
        values_after(foto="me.jpg")


def test_reports_link_up_and_leave_the_notebooks_alone(course):
    paths = [
        write_notebook(course, "01_one", code(SLIDER, "key-figure")),
        write_notebook(course, "02_two"),
    ]
    assert main(["refresh", "1"]) == 0
    before = [path.read_bytes() for path in paths]
    assert main(["report", "--out", "a/b"]) == 0
    assert [path.read_bytes() for path in paths] == before
    one, two, index = (page(course / f"a/b/{stem}.html") for stem in ("01_one", "02_two", "index"))
    assert [a["href"] for a in one.select(".turn a")] == ["02_two.html"]
    assert [a["href"] for a in two.select(".turn a")] == ["01_one.html"]
    assert one.img["alt"] == 'A "rising" line'
    assert [p.text for p in index.select("h2, article p")] == [
        *("1. One", "Why one?"),
        *("2. Two", "Why two?"),
    ]
    assert index.img["src"].startswith("data:image/webp")


def test_a_failed_export_names_the_cell_and_keeps_the_last_good_report(course, capsys):
    write_notebook(course, "01_one", code("print('fine')"))
    assert main(["report"]) == 0
    good = {path: path.read_bytes() for path in (course / "reports").iterdir()}
    write_notebook(course, "01_one", code("x = 1"), code("x + y"))
    assert main(["report"]) == 1
    assert "01_one.ipynb failed in code cell 2:\n    x + y\nNameError" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in (course / "reports").iterdir()} == good


def test_a_custom_report_reads_from_where_the_user_is_and_spares_the_standard(course, monkeypatch):
    reading = code("print(label, open(photo).read())")
    write_notebook(course, "01_one", code(PARAMETERS, "parameters"), reading)
    for folder, name in (("reports", "01_one.html"), ("mine", "me.txt")):
        (course / folder).mkdir()
        (course / folder / name).write_text(folder)
    monkeypatch.chdir(course / "mine")
    assert main(["report", "1", "--set", "photo=me.txt", "--set", "label=<blink>$a$=b"]) == 0
    custom = page(course / "reports/01_one-custom.html")
    assert custom.select_one(".printed").text == "<blink>$a$=b mine\n"
    assert not custom.select("blink, .math")
    assert (course / "reports/01_one.html").read_text() == "reports"


def test_named_files_are_exported_whatever_their_names(course):
    write_notebook(course, "02_two", code("print('the solution')"))
    names = ["handout/notebooks/02_two.ipynb", "other/02_two.ipynb", "other/index.ipynb"]
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(new_notebook(cells=[code(f"print({name!r})")]), name)
    assert main(["report", *names]) == 0
    links = page(course / "reports/index.html").select("h2 a")
    assert [link.text for link in links] == ["02_two", "02_two", "index"]
    reports = [page(course / "reports" / link["href"]) for link in links]
    assert sorted(report.select_one(".printed").text.strip() for report in reports) == names


def test_the_user_s_pages_are_kept_and_ours_are_replaced(course, capsys):
    site = course / "site"
    site.mkdir()
    theirs = {
        "index.html": b"<title>Probabilistic Models for Vision</title>",
        "01_one.html": b"\xe9",
    }
    for name, content in theirs.items():
        (site / name).write_bytes(content)
    for word in ("first", "second"):
        write_notebook(course, "01_one", code(f"print({word!r})"))
        assert main(["report", "--out", "site"]) == 0
        assert capsys.readouterr().out.count("Kept") == 2
    assert {name: (site / name).read_bytes() for name in theirs} == theirs
    assert len(list(site.iterdir())) == 4
    report = page(site / "01_one-2.html")
    assert report.select_one(".printed").text == "second\n"
    assert report.header.a["href"] == "index-2.html"
    assert [link["href"] for link in page(site / "index-2.html").select("a")] == ["01_one-2.html"]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda html: html.replace(b"\n", b"\r\n"), "index.html"),
        (lambda html: html.partition(b"<!-- probvision")[0], "index.html"),
        (lambda html: html.replace(b"<h1>", b"<h1>Welcome to "), "index-2.html"),
        (lambda html: html + b"<p>Office hours", "index-2.html"),
    ],
    ids=["line endings", "from before stamps", "edited", "added to"],
)
def test_a_page_is_ours_until_it_is_edited(tmp_path, change, name):
    ReportFolder(tmp_path).write("index.html", index_page([]), "index")
    path = tmp_path / "index.html"
    path.write_bytes(change(path.read_bytes()))
    assert ReportFolder(tmp_path).claim("index") == name


@pytest.mark.parametrize(
    "content",
    ["[]", '{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "metadata": {}}]}'],
)
def test_a_damaged_notebook_stops_no_other_report(course, capsys, content):
    write_notebook(course, "01_one")
    write_notebook(course, "02_two").write_text(content)
    assert main(["report"]) == 1
    assert "02_two.ipynb is not a valid notebook" in capsys.readouterr().err
    assert not page(course / "reports/01_one.html").select(".turn a")


def test_links_lead_to_reports_that_exist():
    html = Prose(Path(), {"02_b.ipynb": "02_b.html"}).markdown(
        "[b](02_b.ipynb#EM) [c](03_c.ipynb) [d](https://example.org/02_b.ipynb)"
    )
    assert html == (
        '<p><a href="02_b.html#EM">b</a> c <a href="https://example.org/02_b.ipynb">d</a></p>\n'
    )


def test_sections_with_one_name_get_their_own_anchors():
    cells = [text("# Title\n\n## Try it\n\n### Detail"), text("A < B\n\n## Try it")]
    report = laid_out(*cells)
    assert [link["href"] for link in report.select(".contents a")] == ["#Try-it", "#Try-it-2"]
    assert [heading["id"] for heading in report.select("h2")] == ["Try-it", "Try-it-2"]
    assert " ".join(report.main.text.split()) == "Title Try it Detail A < B Try it"


def test_pictures_are_embedded_however_they_are_named(course):
    folder = course / "notebooks"
    for name in ("notebooks/my é.png", "up.png", "../outside.png", "notebooks/notes.txt"):
        (course / name).write_bytes(b"abc")
    found = """![](<my é.png>) ![](my%20%C3%A9.png) <img src="../up.png" width="9">
![](attachment:a%20b.png) <img src="attachment:a b.png">"""
    html = Prose(folder, trusted=False).markdown(found, {"a b.png": {"image/png": "YWJj"}})
    assert html.count('src="data:image/png;base64,YWJj"') == 5
    missing = "![](attachment:x.png) ![](no.png) ![](notes.txt) ![](../../outside.png)"
    html = Prose(folder, trusted=False).markdown(f"{missing} ![map](https://example.org/a.png)")
    assert html.count("Picture not included") == 5
    assert re.findall('(?:href|src)="(.*?)"', html) == ["https://example.org/a.png"]
    assert "YWJj" in Prose(folder).markdown("![](../../outside.png)")


def test_an_empty_notebook_is_a_page_under_its_file_s_name():
    assert laid_out().main.text.strip() == "mine"


def test_text_that_looks_like_markup_stays_text():
    written = "A List<int> by <your name> costs $5 & more, if a < b"
    assert laid_out(text(f"{written} <B>now</B>")).main.p.text == f"{written} now"


def test_a_cell_s_stray_tags_stay_in_that_cell():
    report = laid_out(text("</div></main><details><textarea>"), text("<!-- open"), text("last"))
    assert report.select_one("main > .prose:last-child").text.strip() == "last"


@pytest.mark.parametrize(
    ("formula", "parts"),
    [
        (r"a = 1, \qquad \left( b \right) \leftarrow 2", 2),
        (r"p(y = 1 | x, w) = \sum_{i = 1} [a = b] \propto c", 3),
        (r"a + b + c + d + e = f \tag{1}", 1),
        (r"\color{red} a + b = c", 1),
        (r"a + b + c + d + e \not= f := g", 1),
        (r"\frac{a \qquad b}{c}", 1),
        (r"\left( a \qquad b \right)", 1),
        (r"\begin{aligned} a \qquad b \end{aligned}", 1),
    ],
)
def test_only_whole_equations_and_their_sides_can_be_stacked(formula, parts):
    assert Prose(Path()).markdown(f"$${formula}$$").count(r"\[") == parts


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"text/plain": "region = (1, 2)"}, ["region = (1, 2)"]),
        ({"text/plain": "Choose a box", "image/png": "YWJj"}, ["Choose a box"]),
        ({"text/plain": " 40%|██  | 4/10 [00:01<00:02,  3.1it/s]"}, []),
        ({"text/plain": "VBox(children=(IntSlider(va…"}, [NOT_SHOWN]),
    ],
)
def test_a_widget_without_its_state_shows_its_fallback(data, expected):
    cell = code("picker")
    cell.outputs = [new_output("display_data", data | {WIDGET: {"model_id": "gone"}})]
    shown = laid_out(cell).select(".printed, figure img")
    assert [item.get("alt", item.text) for item in shown] == expected


def test_paths_lose_their_folders_and_other_text_is_left_alone(course):
    photo = course.parent / "Ada & co" / "me.jpg"
    photo.parent.mkdir()
    shorten = path_shortener([str(photo), "notebooks/out.csv", "m/s", "/b", "~no one/a"], course)
    assert shorten(f"Read {photo}, {photo.with_stem('you')}.") == "Read me.jpg, you.jpg."
    assert shorten(f"Wrote {course}/notebooks/out-2.csv") == "Wrote out-2.csv"
    assert shorten(f"{Path.home()}/a.txt, notebooks/out-2.csv") == "~/a.txt, out-2.csv"
    ordinary = "3 m/s, a / b, <b>and</b> https://example.org/notebooks/a"
    assert shorten(ordinary) == ordinary


def test_a_custom_report_leads_with_the_result_and_can_be_sent_alone(course):
    photo = course.parent / "privé" / "me.txt"
    photo.parent.mkdir()
    write_notebook(course, "02_two")
    assert main(["report"]) == 0
    write_notebook(
        course,
        "01_one",
        code(PARAMETERS, "parameters"),
        text("See [two](02_two.ipynb) and [this](../a.csv).\n\n## Your own data\n\nSet `photo`."),
        code("import os; print(photo, os.path.abspath('out.csv'))"),
        text("That was yours.\n\n## Exercises"),
    )
    assert main(["report", "1", "--set", f"photo={photo}"]) == 0
    custom = page(course / "reports/01_one-custom.html")
    headings = [heading.text for heading in custom.select("h1, h2")]
    assert headings == ["1. One", "Your own data", "The lesson", "Exercises"]
    assert custom.select_one("#result .printed").text == "me.txt out.csv\n"
    assert "That was yours." in custom.select_one("#result").text
    assert custom.select_one(".notice code").text == "photo=me.txt"
    assert [link["href"] for link in custom.select("a")] == ["#result", "#lesson", "#Exercises"]
    assert course.parent.name not in str(custom)
