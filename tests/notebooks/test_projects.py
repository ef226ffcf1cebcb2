"""Each project's printed solutions reach its targets, and its stubs and usual mistakes fail."""

import ast
import re
import sys
from importlib import import_module
from itertools import pairwise
from types import ModuleType

import pytest

from probvision.command.notebooks import read, tagged
from probvision.course.exercises import EXERCISES, MODULES, PROJECTS, stage
from probvision.course.exercises.exercise import NOT_ATTEMPTED, PASSED
from tests.notebook_tools import REAL_PROJECTS, exercises_in
from tests.notebooks import test_experiments, test_outputs

WRITTEN = {path: dict(exercises_in(path)) for path in REAL_PROJECTS}

every_project = pytest.mark.parametrize("path", REAL_PROJECTS, ids=lambda path: path.stem)
every_stage = pytest.mark.parametrize(
    ("path", "name"),
    [
        pytest.param(path, name, id=f"{path.stem}-{name}")
        for path in WRITTEN
        for name in WRITTEN[path]
    ],
)


@pytest.fixture(autouse=True)
def nothing_checked_yet(monkeypatch):
    monkeypatch.setattr(stage, "_unfinished", {})


def stages_of(module):
    return import_module(f"probvision.course.exercises.{module}").EXERCISES


def is_definition(statement):
    """A function, an import or a constant: what a solution may use of the cells that are given."""
    if isinstance(statement, ast.Assign):
        return ast.unparse(statement.targets[0]).isupper()
    return isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def solved(path, monkeypatch):
    """The notebook's definitions, with each printed solution in the place of its stub."""
    notebook = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    solutions = dict(WRITTEN[path].values())
    for cell in test_experiments.code_cells(path):
        tree = ast.parse(cell.source)
        tree.body = list(filter(is_definition, tree.body))
        exec(compile(tree, path.name, "exec"), vars(notebook))
        exec(solutions.get(cell.source, ""), vars(notebook))
    return vars(notebook)


def test_every_project_has_its_checks_and_no_name_is_used_twice():
    assert len(REAL_PROJECTS) == len(PROJECTS) > 0
    names = [name for module in MODULES + PROJECTS for name in stages_of(module)]
    assert len(names) == len(set(names))
    for path, module in zip(REAL_PROJECTS, PROJECTS, strict=True):
        assert list(WRITTEN[path]) == list(stages_of(module))


@every_stage
def test_the_printed_solution_passes(path, name, monkeypatch):
    assert EXERCISES[name].answer.__name__ == name
    assert EXERCISES[name].judge(solved(path, monkeypatch)[name], seed=0) == PASSED


@every_stage
def test_the_stub_has_a_docstring_and_does_not_pass(path, name, monkeypatch):
    stub, _ = WRITTEN[path][name]
    names = solved(path, monkeypatch)
    exec(stub, names)
    assert names[name].__doc__
    assert EXERCISES[name].judge(names[name]) == NOT_ATTEMPTED


@every_stage
def test_each_usual_mistake_fails_with_a_hint(path, name):
    checked = EXERCISES[name]
    assert checked.mistakes
    for hint, mistake in checked.mistakes.items():
        # The mistakes are the library's own code, which a student's answer may not call.
        verdict = checked.judge(stage._stand_in(mistake), seed=1)
        assert verdict.startswith("not right yet. "), hint
        assert checked.fault or hint in verdict
        assert "does not have the form" not in verdict, hint


@every_project
def test_the_project_follows_the_conventions(path):
    notebook = read(path)
    assert notebook.cells[0].source.startswith(f"# Project {REAL_PROJECTS.index(path) + 1}. ")
    assert 'student = ""' in tagged(notebook, "parameters")[0].source
    stubs = tagged(notebook, "exercise")
    solutions = tagged(notebook, "solution")
    answers = tagged(notebook, "answer")
    assert {(cell.cell_type, cell.source) for cell in answers} == {
        ("markdown", "*Your answer here.*")
    }
    for cell in solutions:
        assert re.fullmatch(r"<details>\s*<summary>.*</details>\s*", cell.source, re.DOTALL)
    for before, cell in pairwise(notebook.cells):
        if before in stubs:
            assert cell in solutions
            assert cell.source.count("```python") == 1
        elif cell in solutions:
            assert before in answers
        elif "**Question " in before.source:
            assert cell in answers
    assert "Handing in" in notebook.cells[-1].source


@every_project
@pytest.mark.parametrize(
    "rule",
    [
        test_experiments.test_a_name_that_is_used_outside_its_cell_is_set_in_only_one,
        test_experiments.test_the_text_s_claims_are_notes_and_not_errors,
        test_experiments.test_every_claim_holds,
        test_outputs.test_notebook_is_small_and_says_nothing_of_the_machine_that_ran_it,
        test_outputs.test_notebook_follows_the_conventions,
        test_outputs.check_outputs,
    ],
    ids=lambda rule: rule.__name__.removeprefix("test_"),
)
def test_the_notebooks_rules_apply(path, rule):
    rule(path)
