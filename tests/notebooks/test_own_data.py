"""Each notebook's "Your own data" section runs on files, and gives a sound report."""

import numpy as np
import PIL.Image
import pytest

from probvision.command.cli import main
from probvision.command.notebooks import read
from probvision.course import datasets
from probvision.course.datasets import landmark_sets, places
from probvision.course.own_data.classes import read_two_classes
from probvision.course.simulated import flights
from probvision.curves import read_swc
from probvision.image import random_crops
from tests.browser.pages import check_report
from tests.notebook_tools import REAL_NOTEBOOKS


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(datasets.photo("coffee")).save("my $photo$ é.jpg")
    rows = [f"{n % 7},{n % 2};{'Yes' if n % 7 > n % 5 else 'no'};{n * n % 11}" for n in range(60)]
    (tmp_path / "trial.csv").write_text("\n".join(["Trial", "dose;cured;age", *rows]))
    for name in ("cat", "coffee"):
        (tmp_path / "pets" / name).mkdir(parents=True)
        for index, patch in enumerate(random_crops(datasets.photo(name), 20, 70)):
            PIL.Image.fromarray(patch).save(tmp_path / "pets" / name / f"{index}.png")
    (tmp_path / "pan").mkdir()
    for index in range(8):
        view = datasets.photo("cat")[80:200, 100 + index : 260 + index]
        PIL.Image.fromarray(view).save(tmp_path / "pan" / f"{index}.png")
    (tmp_path / "marks").mkdir(exist_ok=True)
    for index, shape in enumerate(landmark_sets.apes().shapes[:9]):
        np.savetxt(tmp_path / "marks" / f"{index}.csv", shape, fmt="%g", delimiter=";")
    (tmp_path / "leaves").mkdir()
    for index, leaf in enumerate(np.random.default_rng(0).normal(np.eye(6, 2) * 30, 2, (24, 6, 2))):
        header = "version: 1\nn_points: 6\n{"
        np.savetxt(f"leaves/{index}.pts", leaf, header=header, footer="}", comments="")
    return tmp_path


@pytest.mark.parametrize(
    ("notebook", "settings", "expected"),
    [
        ("01", ["photo=my $photo$ é.jpg", "region=0,0.8,0.2,0.2"], "my $photo$ é.jpg"),
        ("02", ["photo=my $photo$ é.jpg", "components=3"], "my $photo$ é.jpg"),
        ("03", ["table=trial.csv", "label=CURED"], "60 rows. Features: dose, age."),
        ("04", ["folder=pets"], "28 training pictures of 10,800 values"),
        ("05", ["photo=my $photo$ é.jpg"], "my $photo$ é.jpg"),
        ("06", ["photo=my $photo$ é.jpg", "around=0.27,0,0.42,0.56"], "my $photo$ é.jpg"),
        (
            "07",
            ["landmarks=marks", "photo=my $photo$ é.jpg", "face_box=200,60,200,190"],
            "9 whole shapes of 8",
        ),
        ("08", ["landmarks=leaves", "factors=2"], "24 whole shapes of 6 landmarks"),
        (
            "09",
            ["clip=pan", "box=30,20,40,30", "save_to=out"],
            "pan: 8 frames, and the target is lost in 0",
        ),
        ("10", ["table=trial.csv", "label=AGE", "ignore=dose"], "Columns: 1. Classes: 6."),
        ("11", ["photo=my $photo$ é.jpg", "strictness=2"], "my $photo$ é.jpg"),
        (
            "15",
            [
                "photo=my $photo$ é.jpg",
                "box=160,10,260,300",
                "strokes=object 250,40 300,40; background 170,290",
                "save_to=cup",
            ],
            "Wrote cup.png",
        ),
    ],
)
def test_a_report_on_the_reader_s_files(files, request, notebook, settings, expected):
    assert main(["report", notebook, *(f"--set={setting}" for setting in settings)]) == 0
    (report,) = files.glob("reports/*-custom.html")
    assert expected in report.read_text(encoding="utf-8")
    check_report(request.getfixturevalue("page"), report)


def test_a_report_on_the_reader_s_photo_and_map(files, request):
    tile = flights.part(places.las_vegas(), 0, 700, 700, 600)
    PIL.Image.fromarray(tile.image).save("map.png")
    (files / "drone").mkdir()
    PIL.Image.fromarray(flights.Shot((350, 300), 40).of(tile).photo).save("drone/$1$ é.jpg")
    PIL.Image.fromarray(datasets.photo("cat")).save("drone/cat.jpg")
    bounds = ",".join(map(str, tile.bounds))
    settings = ["photo=drone", "map_file=map.png", f"bounds={bounds}", "save_to=out/fixes.geojson"]
    assert main(["report", "12", *(f"--set={setting}" for setting in settings)]) == 0
    (report,) = files.glob("reports/*-custom.html")
    for expected in ("$1$ é.jpg: 36.13963", "cat.jpg: no fix"):
        assert expected in report.read_text(encoding="utf-8")
    assert "Polygon" in (files / "out/fixes.geojson").read_text()
    check_report(request.getfixturevalue("page"), report)


def test_colour_cannot_give_a_class_away(files):
    for path in files.glob("pets/cat/*"):
        PIL.Image.open(path).convert("L").save(path)
    assert [np.shape(images) for images in read_two_classes("pets").values()] == [(20, 60, 60)] * 2


def test_a_report_on_the_reader_s_tracings(files, request):
    """The file is the notebook's own example."""
    (notebook,) = (path for path in REAL_NOTEBOOKS if path.name.startswith("13_"))
    text = "".join(cell.source for cell in read(notebook).cells)
    (files / "pot.json").write_text(text.split("```json")[1].split("```")[0])
    assert main(["report", "13", "--set=scene_file=pot.json", "--set=save_to=out/pot.swc"]) == 0
    (report,) = files.glob("reports/*-custom.html")
    assert "stalk: a root" in report.read_text(encoding="utf-8")
    assert read_swc("out/pot.swc").parents == [-1]
    check_report(request.getfixturevalue("page"), report)


def test_a_report_on_the_reader_s_unlabelled_tracings(files, request):
    """The file is the notebook's own example: a stalk, a shoot and one stray tracing."""
    (notebook,) = (path for path in REAL_NOTEBOOKS if path.name.startswith("14_"))
    text = "".join(cell.source for cell in read(notebook).cells)
    (files / "pot.json").write_text(text.split("```json")[1].split("```")[0])
    assert main(["report", "14", "--set=scene_file=pot.json", "--set=save_to=out/pot.swc"]) == 0
    (report,) = files.glob("reports/*-custom.html")
    for expected in ("front 1 + side 0: on front 0 + side 2", "Of 5 unlabelled tracings, 1 "):
        assert expected in report.read_text(encoding="utf-8")
    assert read_swc("out/pot.swc").parents == [-1, 0]
    check_report(request.getfixturevalue("page"), report)
