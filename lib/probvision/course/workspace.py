"""Where the course's files are, and how they are written."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

lazy from probvision._support.files import replacing  # It loads NumPy, which `--help` must not.

NOTEBOOKS = "notebooks/[0-9][0-9]_*.ipynb"
PROJECTS = "notebooks/projects/[0-9]_*.ipynb"
PACKAGE = Path(__file__).resolve().parents[1]


class CourseError(Exception):
    """A problem that the user can put right. The command prints it without a traceback."""


def notebooks_in(folder: Path) -> list[Path]:
    """List the notebooks of a copy of the course.

    Parameters
    ----------
    folder : Path
        The copy's top folder.

    Returns
    -------
    list of Path
        The numbered notebooks, and then the projects. Empty if the folder is not a course.
    """
    return sorted([*folder.glob(NOTEBOOKS), *folder.glob(PROJECTS)])


def _first_course(*folders: Path) -> Path | None:
    return next(filter(notebooks_in, folders), None)


def working_folder() -> Path:
    """Find the folder that commands write to.

    Returns
    -------
    Path
        The copy of the course that contains the current directory, or else that directory.
    """
    return _first_course(Path.cwd(), *Path.cwd().parents) or Path.cwd()


def installed_folder() -> Path:
    """Find the course that came with the package.

    Returns
    -------
    Path
        The package itself for a wheel, and the repository for a checkout.
    """
    return _first_course(PACKAGE) or PACKAGE.parents[1]


def course_folder() -> Path:
    """Find the course that commands read.

    Returns
    -------
    Path
        The copy that contains the current directory, or else the installed one.
    """
    return _first_course(working_folder()) or installed_folder()


def outside_package(path: Path) -> Path:
    """Refuse to write into an installed wheel, which the next upgrade would wipe.

    Parameters
    ----------
    path : Path
        What is about to be written.

    Returns
    -------
    Path
        The same path.
    """
    if installed_folder() == PACKAGE and path.resolve().is_relative_to(PACKAGE):
        raise CourseError(
            "This would change the installed package. "
            "Make your own copy with `probvision new DIR`, and work in that folder."
        )
    return path


def find_notebooks(names: Sequence[str] = ()) -> list[Path]:
    """Find the notebooks that a command line names.

    Parameters
    ----------
    names : sequence of str
        Paths, or names in the course such as "5", "05_skin_segmentation" and, for a project,
        "p1". An empty sequence means the whole course.

    Returns
    -------
    list of Path
        Absolute and sorted. Each appears once.
    """
    known = notebooks_in(course_folder())
    if names:
        return sorted({path for name in names for path in _named(name, known)})
    if not known:
        raise CourseError(f"Nothing in {course_folder()} matches {NOTEBOOKS}.")
    return known


def installed_notebooks(names: Sequence[str] = ()) -> list[Path]:
    """Find notebooks as they came with the package, whatever copies are nearby.

    Parameters
    ----------
    names : sequence of str
        Such as "5", "05_skin_segmentation" and "p1". An empty sequence means the whole course.

    Returns
    -------
    list of Path
        Sorted. Each appears once.
    """
    known = notebooks_in(installed_folder())
    if not names:
        return known
    return sorted({path for name in names for path in _listed(Path(name).stem, known)})


def _named(name: str, known: Sequence[Path]) -> list[Path]:
    """Take a number for the course's notebook, and anything else for a file first."""
    if not name.isdecimal():
        for file in (Path(name).expanduser(), Path(f"{name}.ipynb").expanduser()):
            if file.is_file():
                return [file.parent.resolve() / file.name]
    # A missing file is never taken for the installed notebook of the same name.
    own = [path for path in notebooks_in(working_folder()) if path.name == name]
    if own:
        return own
    if Path(name).suffix or Path(name).name != name:
        raise CourseError(f"There is no notebook file at {Path(name).expanduser().absolute()}.")
    return _listed(name, known)


def _listed(name: str, known: Sequence[Path]) -> list[Path]:
    """Find a notebook by its stem, or by its number: "5" or "05", and "p1" for a project."""
    number = name.zfill(2).lower()
    matches = [path for path in known if path.stem == name or _number(path) == number]
    if not matches:
        listing = ", ".join(path.stem for path in known)
        raise CourseError(f"There is no notebook {name!r}. The notebooks are {listing}.")
    return matches


def _number(path: Path) -> str:
    digits = path.stem.partition("_")[0]
    return f"p{digits}" if path.match(PROJECTS) else digits


def numbered(path: Path) -> Iterator[Path]:
    """Yield a path, and then the names to fall back on if it is taken.

    Parameters
    ----------
    path : Path
        The first choice.

    Yields
    ------
    Path
        `a.csv`, `a-2.csv`, `a-3.csv` and so on, without end.
    """
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def write_if_changed(path: Path, content: bytes) -> str:
    """Replace a file in one step, so that an interruption leaves the old one.

    Parameters
    ----------
    path : Path
        The file, which need not exist.
    content : bytes
        If the file holds this already, it is not touched.

    Returns
    -------
    str
        A line that tells the user what happened.
    """
    if path.exists() and path.read_bytes() == content:
        return f"{path} is up to date"
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return f"Wrote {path}"
