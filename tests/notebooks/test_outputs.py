"""The outputs stored in the notebooks are the ones that the code gives today."""

import os
import platform
import re
import subprocess
import sys

import nbformat
import pytest

from probvision.command.notebooks import key_figure, read, refresh, tagged
from tests.notebook_tools import REAL_NOTEBOOKS, SLIDER, code, write_notebook

MAX_BYTES = 1_600_000
MACHINE_PATH = re.compile(
    r"(?<![\w.])/(home|Users|root|tmp|var|work|opt|usr)/|\b[A-Z]:\\|site-pack"
)
# jsonschema does without this package, which takes over a second to build grammars for addresses.
PYTEST = "import sys, pytest; sys.modules['rfc3987_syntax'] = None; sys.exit(pytest.main())"

every_notebook = pytest.mark.parametrize("path", REAL_NOTEBOOKS, ids=lambda path: path.stem)


def check_outputs(path, **environment):
    """Fail unless nbval compares every cell and finds no difference."""
    for cell in read(path).cells:
        if cell.cell_type == "code" and cell.source.strip():
            # nbval passes over a cell that has no stored run, or that carries one of its markers.
            assert cell.execution_count, "A cell has not been run. Use `make refresh`."
            markers = f"{cell.source} {cell.metadata}".lower()
            assert not re.search("nbval|pytest_validate|raises-exception", markers), "A marker"
    options = ["--nbval", "--nbval-current-env", "-q", "-p", "no:cacheprovider", "--color=no"]
    options += ["--disable-plugin-autoload", "-p", "nbval", "--assert=plain"]  # a quicker start
    result = subprocess.run(
        [sys.executable, "-c", PYTEST, *options, path.name],
        cwd=path.parent,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr


@every_notebook
def test_outputs_are_current_on_another_processor_and_when_rerun_backwards(path, tmp_path):
    notebook = read(path)
    again = [cell.copy() for cell in reversed(notebook.cells) if cell.cell_type == "code"]
    notebook.cells += [nbformat.from_dict(cell | {"id": f"{cell['id']}-again"}) for cell in again]
    nbformat.write(notebook, tmp_path / path.name)
    # OpenBLAS's kernels for an old x86 processor round differently.
    is_x86 = platform.machine() in ("x86_64", "AMD64")
    check_outputs(tmp_path / path.name, **({"OPENBLAS_CORETYPE": "Nehalem"} if is_x86 else {}))


@every_notebook
def test_notebook_is_small_and_says_nothing_of_the_machine_that_ran_it(path):
    assert path.stat().st_size <= MAX_BYTES
    for cell in read(path).cells:
        for output in cell.get("outputs", []):
            assert output.get("name") != "stderr", output.text
            data = output.get("data", {})
            texts = [output.get("text", ""), *(data[key] for key in data if key.startswith("text"))]
            assert not MACHINE_PATH.search(" ".join(texts))
            assert not any("widget" in key for key in data), "Use `make refresh`."


@every_notebook
def test_notebook_follows_the_conventions(path):
    notebook = read(path)
    assert notebook.cells[0].source.startswith("# ")
    assert notebook.metadata.kernelspec.name == "python3"
    assert len(tagged(notebook, "parameters")) == len(tagged(notebook, "key-figure")) == 1
    assert key_figure(notebook)
    prose = " ".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for target in re.findall(r"\]\(([\w./-]+\.(?:ipynb|md|py))[#)]", prose):
        assert (path.parent / target).exists()


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The text of a small notebook with its outputs."""
    course = tmp_path_factory.mktemp("course")
    (course / "notebooks").mkdir()
    plot = "fig, ax = subplots(alt='Dots')\nax.scatter([1, 2, 3], [5, 6.5, 7])\nfig"
    path = write_notebook(course, "01_small", code("print(6 * 7)"), code(SLIDER), code(plot))
    refresh(path)
    return path.read_text(encoding="utf-8")


def test_nbval_passes_an_unchanged_notebook(stored, tmp_path):
    (tmp_path / "same.ipynb").write_text(stored, encoding="utf-8")
    check_outputs(tmp_path / "same.ipynb")


def test_nbval_sees_a_number_a_point_and_the_far_end_of_a_slider_change(stored, tmp_path):
    for old, new in ("6 * 7", "6 * 8"), ("[k * h", "[min(k, 2.9) * h"), ("5, 6.5", "5, 6.52"):
        stored = stored.replace(old, new)
    (tmp_path / "changed.ipynb").write_text(stored, encoding="utf-8")
    with pytest.raises(AssertionError) as failure:
        check_outputs(tmp_path / "changed.ipynb")
    assert set(re.findall(r"Cell (\d): Cell outputs differ", str(failure.value))) == set("012")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"outputs": [], "execution_count": None}, "has not been run"),
        ({"source": "# NBVAL_IGNORE_OUTPUT\nprint(0)"}, "A marker"),
    ],
)
def test_cleared_or_ignored_outputs_do_not_pass(stored, tmp_path, change, message):
    notebook = nbformat.reads(stored, as_version=4)
    notebook.cells[1].update(change)
    nbformat.write(notebook, tmp_path / "hidden.ipynb")
    with pytest.raises(AssertionError, match=message):
        check_outputs(tmp_path / "hidden.ipynb")
