"""Export the notebooks as self-contained HTML pages."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from probvision.course.batch import for_each
from probvision.course.notebooks import execute, read
from probvision.course.report.pages import index_page, report_page
from probvision.course.report.parameters import with_parameters
from probvision.course.workspace import find_notebooks, write_if_changed


def export(paths: Sequence[Path], out: Path) -> Iterator[str]:
    """Run notebooks, and write their reports and an index. Yield a message for each file."""

    def export_one(path: Path) -> str:
        notebook = read(path)
        execute(notebook, path.name, path.parent, exporting=True)
        page = report_page(notebook, path, linked, {})
        return write_if_changed(out / f"{path.stem}.html", page.encode())

    linked = sorted({*paths, *_exported(out)})
    out.mkdir(parents=True, exist_ok=True)  # Fail now, not after minutes of running.
    try:
        yield from for_each(paths, export_one)
    finally:  # The reports that did succeed link to the index.
        indexed = write_if_changed(out / "index.html", index_page(_exported(out)).encode())
    yield indexed


def export_custom(path: Path, out: Path, settings: Mapping[str, str]) -> str:
    """Export a notebook with changed parameters, beside its standard report and not over it."""
    notebook = with_parameters(read(path), path.name, settings)
    # Running where the user stands makes their relative paths mean what they expect.
    execute(notebook, path.name, Path.cwd(), exporting=True)
    page = report_page(notebook, path, _exported(out), settings)
    # A file name that is not valid UTF-8 arrives with surrogates in it.
    return write_if_changed(out / f"{path.stem}-custom.html", page.encode(errors="replace"))


def _exported(out: Path) -> list[Path]:
    return [path for path in find_notebooks() if (out / f"{path.stem}.html").exists()]
