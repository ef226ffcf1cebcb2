"""A class's marks as files: one table for the teacher, and a page for each student."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from probvision.command.report.folder import ReportFolder
from probvision.command.report.hand_in import file_name_part
from probvision.command.report.pages import templates
from probvision.command.teaching.assignments import Assignment
from probvision.command.teaching.marking import Marks, grade
from probvision.course.exercises.exercise import PASSED
from probvision.course.workspace import installed_folder, notebooks_in, numbered, write_if_changed

FORMULA_STARTS = ("=", "+", "-", "@")

type Outcome = Marks | str  # a file's marks, or why it has none


@dataclass
class _Student:
    """One row of the table: a name, and what came of each file."""

    name: str
    files: dict[Path, Outcome]

    @property
    def marks(self) -> dict[Assignment, Marks]:
        return {each.assignment: each for each in self.files.values() if isinstance(each, Marks)}

    @property
    def problems(self) -> dict[Path, str]:
        return {path: each for path, each in self.files.items() if isinstance(each, str)}


def write_gradebook(outcomes: Mapping[Path, Outcome], folder: Path) -> Iterator[str]:
    """Write `marks.csv` and `feedback/NAME.html`. No file of the user's own is replaced.

    Parameters
    ----------
    outcomes : mapping of Path to Marks or str
        Each file's marks, or why it could not be checked.
    folder : Path
        Where to write.

    Yields
    ------
    str
        A line about each file.
    """
    students = _students(outcomes)
    pages = ReportFolder(folder / "feedback")
    template = templates.get_template("feedback.html")
    for student in students:
        stem = file_name_part(student.name)
        yield pages.write(pages.claim(stem), template.render(student=student, grade=grade), stem)

    # A table has no room for a stamp, and a teacher adds to it. So one that differs is kept.
    table = _table(students)
    usual = folder / "marks.csv"
    path = next(path for path in numbered(usual) if _is_free_for(path, table))
    message = write_if_changed(path, table)
    yield message if path == usual else f"Kept {usual}, which differs. {message}"


def _is_free_for(path: Path, content: bytes) -> bool:
    return not path.exists() or (path.is_file() and path.read_bytes() == content)


def _students(outcomes: Mapping[Path, Outcome]) -> list[_Student]:
    """Gather files by name and folder. A second copy of the same work gets a row of its own."""
    names = _names(outcomes)
    students: dict[tuple[str, Path], list[_Student]] = defaultdict(list)
    for path, outcome in outcomes.items():
        rows = students[names[path].casefold(), _folder(path)]
        if not rows or (isinstance(outcome, Marks) and outcome.assignment in rows[-1].marks):
            rows.append(_Student(names[path], {}))
        rows[-1].files[path] = outcome
    return [student for key in sorted(students) for student in students[key]]


def _names(outcomes: Mapping[Path, Outcome]) -> dict[Path, str]:
    """Take the `student` parameter, or else a renamed file's name, or else the folder's."""
    course_names = {path.name for path in notebooks_in(installed_folder())}
    typed = {path: each.student for path, each in outcomes.items() if isinstance(each, Marks)}
    # Only projects have the parameter. It names the other notebooks of the same copy too.
    copies = {
        _folder(path): name for path, name in typed.items() if name and path.name in course_names
    }
    names = {}
    for path in outcomes:
        if typed.get(path):
            names[path] = typed[path]
        elif path.name in course_names:
            names[path] = copies.get(_folder(path), _folder(path).name)
        else:
            names[path] = path.stem
    return names


def _folder(path: Path) -> Path:
    """Find the folder that a file is in, looking past those of the course and of nbgrader."""
    parents = path.resolve().parents
    return next(
        folder for folder in parents if folder.name not in ("notebooks", "projects", path.stem)
    )


def _table(students: Sequence[_Student]) -> bytes:
    assignments = sorted({assignment for student in students for assignment in student.marks})
    columns = ["student", "passed", "out of", *map(str, assignments)]
    columns += [f"{each}: {name}" for each in assignments for name in each.names]
    columns += ["files", "not checked"]
    text = StringIO()
    # Quotes keep a name in one cell where a spreadsheet splits at semicolons too.
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(map(_row, students))
    return text.getvalue().encode("utf-8-sig", errors="replace")  # Excel needs the signature.


def _row(student: _Student) -> dict[str, str | int]:
    row: dict[str, str | int] = {
        "student": _never_a_formula(student.name),
        "files": _never_a_formula(", ".join(map(str, student.files))),
        "not checked": _never_a_formula(" ".join(student.problems.values())),
    }
    if student.marks:
        row["passed"] = sum(marks.passed for marks in student.marks.values())
        row["out of"] = sum(len(marks.verdicts) for marks in student.marks.values())
    for assignment, marks in student.marks.items():
        row[str(assignment)] = marks.passed
        for name, verdict in marks.verdicts.items():
            row[f"{assignment}: {name}"] = int(verdict == PASSED)
    return row


def _never_a_formula(text: str) -> str:
    text = " ".join(text.split())
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
