"""A folder of reports, which may also hold pages of the user's own."""

import re
from hashlib import sha256
from pathlib import Path

from probvision.command.report.pages import COURSE, Chapter
from probvision.course.workspace import numbered, write_if_changed

# How a page began before pages were stamped.
OPENING = re.compile(
    r'<!DOCTYPE html>\n.*?<link rel="icon" href="data:,">\n'
    rf"<title>[^<]*{COURSE}</title>\n",
    re.DOTALL,
)
# A page ends with a digest of the rest, which shows whether someone has edited it since.
STAMP = "<!-- probvision "
CUSTOM = re.compile(r"-custom(-\d+)?\.html$")


class ReportFolder:
    """Chooses a file for each page. It replaces only pages that we wrote and nobody has edited.

    Parameters
    ----------
    path : Path
        The folder, which is made if it is missing.
    """

    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)  # Fail now, not after minutes of running.
        self.path = path
        self._claimed: set[str] = set()

    def claim(self, stem: str) -> str:
        """Reserve a file name for a page.

        Parameters
        ----------
        stem : str
            The name that the page would like, without `.html`.

        Returns
        -------
        str
            `stem.html`, or if that is taken `stem-2.html`, and so on.
        """
        name = next(page.name for page in numbered(self.path / f"{stem}.html") if self._free(page))
        self._claimed.add(name.casefold())  # Windows and macOS ignore case.
        return name

    def write(self, name: str, page: str, stem: str) -> str:
        """Stamp a page as ours, and write it.

        Parameters
        ----------
        name : str
            What `claim` returned.
        page : str
            The HTML.
        stem : str
            What `claim` was given.

        Returns
        -------
        str
            A line that tells the user what was written, and what was kept.
        """
        # A file name that is not valid UTF-8 arrives with surrogates in it.
        page = page.replace("\r\n", "\n").encode(errors="replace").decode()
        message = write_if_changed(self.path / name, _stamped(page).encode())
        usual = self.path / f"{stem}.html"
        if usual.name != name and usual.name.casefold() not in self._claimed:
            return f"Kept {usual}, which is your own or has been edited. {message}"
        return message

    def chapters(self) -> list[Chapter]:
        """List the standard reports that are in the folder now.

        Returns
        -------
        list of Chapter
            In order of file name, without indexes, custom reports or the user's own pages.
        """
        chapters = []
        for path in sorted(self.path.glob("*.html")):
            if CUSTOM.search(path.name):
                continue
            page = _our_page(path)
            if page is not None:
                chapters.append(Chapter.of_page(page, path.name))
        return [chapter for chapter in chapters if chapter.title != COURSE]  # That is an index.

    def _free(self, path: Path) -> bool:
        if path.name.casefold() in self._claimed:
            return False
        return not path.exists() or _our_page(path) is not None


def _stamped(page: str) -> str:
    return f"{page}{STAMP}{sha256(page.encode()).hexdigest()} -->\n"


def _our_page(path: Path) -> str | None:
    """Return the text of a file, if it is a page as we wrote it."""
    try:
        text = path.read_bytes().decode().replace("\r\n", "\n")  # Git may change line endings.
    except OSError, UnicodeDecodeError:
        return None
    page, stamp, _ = text.rpartition(STAMP)
    if stamp:
        return text if text == _stamped(page) else None
    return text if OPENING.match(text) else None
