"""The kinds of parameter that `choose` has a control for."""

import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import PIL.Image

from probvision._support.columns import is_missing
from probvision.course.display.figures import encode
from probvision.course.pickers.files import locate, nearby
from probvision.image import shrink
from probvision.io import Table, read_frames, read_image, read_table
from probvision.io.boxes import SUFFIXES as BOXES
from probvision.io.images import SUFFIXES as PICTURES

type Fields = Mapping[str, "Field"]

PREVIEW_SIDE = 900  # pixels
MOST_OPTIONS = 2000  # columns or classes in a list

TABLES = {".csv", ".tsv", ".txt", ".xlsx"}
VIDEOS = {".avi", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv"}
MAPS = PICTURES | {".jp2"}
LANDMARKS = {".asf", ".fcsv", ".json", ".pts", ".tps"} | TABLES
# What to list for each kind of `File`: files with some suffixes, and folders of files with others.
KINDS: dict[str, tuple[set[str], set[str]]] = {
    "picture": (PICTURES, set()),
    "pictures": (PICTURES, PICTURES),
    "folder": (set(), PICTURES),
    "clip": (VIDEOS, PICTURES),
    "table": (TABLES, set()),
    "landmarks": (LANDMARKS, LANDMARKS),
    "boxes": (BOXES, {".xml"}),
    "map": (MAPS | TABLES, MAPS),
    "scene": ({".json"}, set()),
}


@dataclass
class Field:
    """One of a notebook's parameters.

    Parameters
    ----------
    value : any
        As the notebook sets it.
    """

    value: Any
    BLANK: ClassVar[Any] = ""  # what it goes back to when a field that it depends on changes
    IS_KEPT: ClassVar[bool] = True  # whether a choice outlasts the run that it starts

    def _depends_on(self) -> tuple[str, ...]:
        return ()

    def _argument(self, name: str, fields: Fields) -> Any:
        """Return the checked value that the notebook's function gets."""
        return self.value

    def _options(self, fields: Fields) -> dict[str, Any]:
        """Return what the browser needs to draw the control, besides its name and value."""
        return {}

    def _updated(self, sent: Any) -> Any:
        """Return the value after the control has sent something, which is usually that value."""
        return sent

    def _answer(self, request: dict[str, Any], fields: Fields) -> dict[str, Any]:
        """Serve a request from the control that does not change the value."""
        return {}


@dataclass
class File(Field):
    """A file or folder, to upload, pick from a list or type. The function gets a `Path`.

    Parameters
    ----------
    value : str or None
        Its path.
    kind : str
        What to offer: "picture", "pictures", "folder", "clip", "table", "landmarks", "boxes",
        "map" or "scene".
    example : Path, optional
        What the function gets until the reader chooses.
    """

    kind: str
    example: Path | None = None

    def _argument(self, name: str, fields: Fields) -> Path | None:
        if self.value is None or self.value == "":
            return self.example
        if not isinstance(self.value, str | Path):
            raise ValueError(f"{name} must be a path in quotes, not {self.value!r}.")
        return locate(name, self.value)

    def _options(self, fields: Fields) -> dict[str, Any]:
        suffixes, in_folders = KINDS[self.kind]
        options = nearby(suffixes, files=True, folders=False) if suffixes else []
        if in_folders:
            options += nearby(in_folders, files=False, folders=True)
        return {"options": options, "accept": sorted(suffixes), "folders": bool(in_folders)}


@dataclass
class Box(Field):
    """A box to drag on a picture, or on a clip's first frame. Without one, the function gets None.

    Parameters
    ----------
    value : (x, y, width, height)
        Four zeros mean that none is chosen.
    on : str
        The name of the `File` that holds the picture.
    shares : bool
        Whether the numbers are shares of the picture's sides, and not pixels.
    example : (x, y, width, height), optional
        The box to use on that file's example.
    otherwise : (x, y, width, height), optional
        The box to use on any other picture.
    """

    on: str
    shares: bool = False
    example: Sequence[float] | None = None
    otherwise: Sequence[float] | None = None
    BLANK: ClassVar[Any] = (0.0, 0.0, 0.0, 0.0)

    def _depends_on(self) -> tuple[str, ...]:
        return (self.on,)

    def _box(self, name: str, fields: Fields) -> Sequence[float] | None:
        box = _as_numbers(name, self.value, ["x", "y", "width", "height"])
        if any(box):
            return box
        return self.otherwise if fields[self.on].value else self.example or self.otherwise

    def _argument(self, name: str, fields: Fields) -> Sequence[float] | None:
        box = self._box(name, fields)
        if box is None:
            return None
        size = (1, 1) if self.shares else self._preview(fields)[1]
        x, y, width, height = box
        shown = f"{name} = ({x:g}, {y:g}, {width:g}, {height:g})"
        if width <= 0 or height <= 0:
            raise ValueError(f"{shown} needs a width and a height above 0.")
        inside = np.minimum([x + width, y + height], size) - np.maximum([x, y], 0)
        if (inside < [width / 2, height / 2]).any():
            units = f"pixels of a picture that is {size[0]} wide and {size[1]} high"
            if self.shares:
                units = "shares of the picture's sides, from 0 to 1"
            raise ValueError(
                f"{shown} lies mostly outside. It is (x, y, width, height) in {units}."
            )
        return box

    def _preview(self, fields: Fields) -> tuple[str, tuple[int, int]]:
        file = fields[self.on]
        path = file._argument(self.on, fields)
        return preview(path, getattr(file, "kind", "") == "clip")

    def _options(self, fields: Fields) -> dict[str, Any]:
        picture, size = self._preview(fields)
        return {
            "picture": picture,
            "size": size,
            "shares": self.shares,
            "box": self._box("", fields),
        }


@dataclass
class Column(Field):
    """One of a table's columns, to pick from a list.

    Parameters
    ----------
    value : str
        Its name. "" means the last.
    of : str
        The name of the `File` that holds the table.
    """

    of: str

    def _depends_on(self) -> tuple[str, ...]:
        return (self.of,)

    def _table(self, fields: Fields) -> Table:
        path = fields[self.of]._argument(self.of, fields)
        if path is None:
            raise ValueError(f"Choose a {self.of} first.")
        return _table(path, _stamp(path))

    def _options(self, fields: Fields) -> dict[str, Any]:
        return {"options": self._table(fields).names[-MOST_OPTIONS:], "blank": "the last column"}


@dataclass
class Columns(Column):
    """Any of a table's columns, to tick.

    Parameters
    ----------
    value : str or list of str
        Their names. Commas part them in a string.
    of : str
        The name of the `File` that holds the table.
    """


@dataclass
class Class(Column):
    """One of the values in a table's column of labels, to pick from a list.

    Parameters
    ----------
    value : str
        The class. "" means the one that sorts last.
    of : str
        The name of the `File` that holds the table.
    column : str
        The name of the `Column` that holds the labels.
    """

    column: str

    def _depends_on(self) -> tuple[str, ...]:
        return (self.of, self.column)

    def _options(self, fields: Fields) -> dict[str, Any]:
        table = self._table(fields)
        labels = table[fields[self.column].value or table.names[-1]]
        classes = np.unique(labels[~is_missing(labels)]).tolist()[:MOST_OPTIONS]
        names = [f"{name:g}" if isinstance(name, float) else str(name) for name in classes]
        return {"options": names, "blank": "the one that sorts last"}


@dataclass
class Number(Field):
    """A number to type or step through.

    Parameters
    ----------
    value : int or float
        The number.
    least, most : int or float
        Its limits.
    step : int or float
        What an arrow adds. If it is an int, so must the number be.
    """

    least: float
    most: float
    step: float = 1

    def _argument(self, name: str, fields: Fields) -> float:
        is_whole = isinstance(self.step, int)
        in_range = isinstance(self.value, Real) and self.least <= float(self.value) <= self.most
        if not in_range or (is_whole and self.value != int(self.value)):
            kind = "a whole number" if is_whole else "a number"
            raise ValueError(
                f"{name} must be {kind} from {self.least} to {self.most}, not {self.value!r}."
            )
        return int(self.value) if is_whole else float(self.value)

    def _options(self, fields: Fields) -> dict[str, Any]:
        return {"min": self.least, "max": self.most, "step": self.step}


@dataclass
class Numbers(Field):
    """A few named numbers to type.

    Parameters
    ----------
    value : tuple of float
        The numbers.
    labels : list of str
        The name of each.
    """

    labels: Sequence[str]

    def _argument(self, name: str, fields: Fields) -> tuple[float, ...]:
        return _as_numbers(name, self.value, self.labels)

    def _options(self, fields: Fields) -> dict[str, Any]:
        return {"labels": self.labels}


@dataclass
class Flag(Field):
    """A box to tick.

    Parameters
    ----------
    value : bool
        Whether it is ticked.
    """


@dataclass
class YesOrNo(Field):
    """A question that may be left open, with a list of its answers.

    Parameters
    ----------
    value : str, bool or None
        "yes" or True, or "no". Anything else is shown as left open.
    blank : str
        What the list calls leaving it open.
    """

    blank: str

    def _options(self, fields: Fields) -> dict[str, Any]:
        answer = "yes" if self.value is True else self.value
        return {"options": ["yes", "no"], "blank": self.blank, "value": answer}


@dataclass
class Text(Field):
    """A line to type, such as where to save a result.

    Parameters
    ----------
    value : str or None
        The text.
    hint : str
        Shown while it is empty.
    """

    hint: str

    def _options(self, fields: Fields) -> dict[str, Any]:
        return {"hint": self.hint}


@dataclass
class SaveAs(Text):
    """A file's name and a button. The function gets the name once, and None on later changes.

    Parameters
    ----------
    value : str or None
        Where to save when the cell is run, as in a report.
    hint : str
        The name that the button uses if none is typed.
    """

    IS_KEPT: ClassVar[bool] = False

    def _argument(self, name: str, fields: Fields) -> Any:
        path = self.value
        self.value = None
        return path


def _as_numbers(name: str, value: Any, labels: Sequence[str]) -> tuple[float, ...]:
    items = list(value) if isinstance(value, tuple | list | np.ndarray) else []
    are_numbers = all(isinstance(item, Real) and math.isfinite(item) for item in items)
    if len(items) != len(labels) or not are_numbers:
        raise ValueError(
            f"{name} must be {len(labels)} numbers, ({', '.join(labels)}), not {value!r}."
        )
    return tuple(float(item) for item in items)


def _stamp(path: Path) -> int:
    """Tell one version of a file from the next, so that the caches below notice a change."""
    return path.stat().st_mtime_ns


@lru_cache(maxsize=1)
def _table(path: Path, _stamp: int) -> Table:
    return read_table(path)


def preview(path: Path, is_clip: bool = False) -> tuple[str, tuple[int, int]]:
    """Make a small copy of a picture, to draw on in the browser.

    Parameters
    ----------
    path : Path
        The picture.
    is_clip : bool
        Whether it is a clip, whose first frame is wanted.

    Returns
    -------
    copy : str
        A data URL.
    size : (int, int)
        The original's width and height.
    """
    return _preview(path, is_clip, _stamp(path))


@lru_cache(maxsize=2)
def _preview(path: Path, is_clip: bool, _stamp: int) -> tuple[str, tuple[int, int]]:
    image = next(iter(read_frames(path))) if is_clip else read_image(path)
    content = encode(PIL.Image.fromarray(shrink(image, PREVIEW_SIDE)), "jpeg", quality=85)
    return f"data:image/jpeg;base64,{b64encode(content).decode()}", (image.shape[1], image.shape[0])
