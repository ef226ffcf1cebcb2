"""Run a student's notebook, and put each exercise through its check."""

import re
from ast import literal_eval
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from probvision.command.batch import counting_cells
from probvision.command.notebooks import read
from probvision.command.report.hand_in import student_name
from probvision.command.teaching.assignments import Assignment, identify
from probvision.command.teaching.kernel import CodeError, KernelLostError, fresh_kernel
from probvision.course.exercises.exercise import MISSING, NOT_ATTEMPTED, PASSED
from probvision.course.workspace import CourseError

MARKS = {PASSED: "passed", NOT_ATTEMPTED: "not attempted", MISSING: "missing"}

# The verdict comes straight from the exercise, not from the notebook's `check` or its output.
JUDGE = "__import__('probvision.course.exercises', fromlist=['_']).verdict_on({!r}, {})"

LONGEST_REASON = 200  # characters; a student's error may hold a whole array

type Step = int | str  # a code cell, counted from 1, or the name of an exercise to judge


@dataclass(frozen=True)
class Marks:
    """How one student's notebook did.

    Parameters
    ----------
    assignment : Assignment
        Which of the course's notebooks or projects it is a copy of.
    student : str
        Its `student` parameter, or empty.
    verdicts : mapping of str to str
        What each exercise's check said.
    failed_cells : mapping of int to str
        Why code cells failed. They are counted from 1.
    """

    assignment: Assignment
    student: str
    verdicts: Mapping[str, str]
    failed_cells: Mapping[int, str]

    @property
    def passed(self) -> int:
        """How many exercises passed."""
        return sum(verdict == PASSED for verdict in self.verdicts.values())

    def lines(self) -> Iterator[str]:
        """Lay the marks out as a table.

        Yields
        ------
        str
            The total, then a line for each exercise, then one for each failed cell.
        """
        yield f"{self.assignment}, {self.passed} of {len(self.verdicts)} passed"
        width = max(map(len, self.verdicts))
        for name, verdict in self.verdicts.items():
            reason = "" if verdict in MARKS else _one_line(verdict.removeprefix("not right yet. "))
            yield f"  {grade(verdict):13}  {name:{width}}  {reason}".rstrip()
        for cell, cause in self.failed_cells.items():
            yield f"  Code cell {cell} {_one_line(cause)}"


def grade(verdict: str) -> str:
    """Sum up what a check said.

    Parameters
    ----------
    verdict : str
        One of `Marks.verdicts`.

    Returns
    -------
    str
        "passed", "wrong", "not attempted" or "missing".
    """
    return MARKS.get(verdict, "wrong")


def submissions(paths: Sequence[Path]) -> list[Path]:
    """List the files to be marked.

    Parameters
    ----------
    paths : sequence of Path
        Files, and folders to search. Hidden files and folders, such as Jupyter's checkpoints, are
        passed over.

    Returns
    -------
    list of Path
    """
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        found = [file.relative_to(path) for file in sorted(path.rglob("*.ipynb"))]
        shown = [file for file in found if not any(part.startswith(".") for part in file.parts)]
        if not shown:
            raise CourseError(f"There is no .ipynb file in {path}.")
        files += [path / file for file in shown]
    return files


def mark(path: Path, timeout: float) -> Marks:
    """Run a notebook in its own folder, and judge its exercises. The file is not changed.

    Parameters
    ----------
    path : Path
        A copy of one of the course's notebooks or projects, under any name.
    timeout : float
        Seconds allowed for each cell and each check.

    Returns
    -------
    Marks
    """
    notebook = read(path)
    assignment = identify(notebook)
    if assignment is None:
        raise CourseError(f"{path.name} has no exercise or heading of this course.")
    names = assignment.names
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    cells = dict(enumerate(code, 1))
    schedule = _schedule_stages if assignment.is_project else _schedule
    outcomes = _run(schedule(cells, names), cells, path, timeout, crashes={})
    failed = {cell: outcomes[cell] for cell in cells if cell in outcomes}
    for name in names:
        for cell in _cells_with(rf"\bdef\s+{name}\b", cells):
            if outcomes[name] == MISSING and cell in failed:
                outcomes[name] = f"its cell {failed[cell]}"
    verdicts = {name: outcomes[name] for name in names}
    return Marks(assignment, student_name(notebook), verdicts, failed)


def _schedule(cells: dict[int, str], names: Sequence[str]) -> list[Step]:
    """Judge each exercise after the last cell to name it: later ones may redefine its helpers."""
    steps: list[Step] = list(cells)
    for name in names:
        uses = _cells_with(rf"\b{name}\b", cells)
        if uses:
            steps.insert(steps.index(uses[-1]) + 1, name)
        else:
            steps.append(name)
    return steps


def _schedule_stages(cells: dict[int, str], names: Sequence[str]) -> list[Step]:
    """Judge each stage once it is defined, and in order, so that those that fail get stand-ins."""
    steps: list[Step] = list(cells)
    position = 0
    for name in names:
        for cell in _cells_with(rf"\b(def\s+|check\(\s*){name}\b|(?m:^){name}\s*=", cells):
            position = max(position, steps.index(cell) + 1)
        steps.insert(position, name)
        position += 1
    return steps


def _run(
    steps: list[Step], cells: dict[int, str], path: Path, timeout: float, crashes: dict[Step, str]
) -> dict[Step, str]:
    """Give each check's verdict and each failure's cause. A crash costs only its own step."""
    outcomes: dict[Step, str] = {}
    with (
        fresh_kernel(path.parent, timeout) as kernel,
        counting_cells(len(steps), path.name) as count,
    ):
        for step in steps:
            count()
            try:
                if isinstance(step, str):
                    variables = "{}" if step in crashes else "get_ipython().user_ns"
                    outcomes[step] = literal_eval(kernel.run("", JUDGE.format(step, variables)))
                elif step not in crashes:
                    kernel.run(cells[step])
            except KernelLostError as error:
                if step in crashes:  # It was not the student's code this time, so give up.
                    raise CourseError(f"{path.name} {error}, again and again.") from error
                crashes = crashes | {step: str(error)}
                break
            except CodeError as error:
                outcomes[step] = str(error)
        else:
            return outcomes | crashes
    # The variables went with the kernel, so start again without the code that lost it.
    return _run(steps, cells, path, timeout, crashes)


def _cells_with(pattern: str, cells: dict[int, str]) -> list[int]:
    return [number for number, code in cells.items() if re.search(pattern, code)]


def _one_line(text: str) -> str:
    """Shorten a student's text, and drop control characters that a terminal would obey."""
    first_line = text.partition("\n")[0]
    return "".join(filter(str.isprintable, first_line))[:LONGEST_REASON]
