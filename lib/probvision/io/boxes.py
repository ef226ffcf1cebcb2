"""Boxes round objects, as labelling tools save them: CSV, Pascal VOC and COCO."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
lazy from xml.etree import ElementTree as ET

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision._support.columns import listed
from probvision.io.images import SUFFIXES as PICTURES
from probvision.io.images import files_in, image_files, read_image
from probvision.io.tables import naming, read_cells, read_text, table_of

SUFFIXES = {".csv", ".json", ".tsv", ".txt", ".xlsx", ".xml"}

# Patterns for columns' names, once they are in lower case and have only letters and digits.
PICTURE = "(image|img|picture|photo|file)(file)?(name|path|file)?|path|(image|img)id|frame"
LABEL = "(label|class|category|object|species)(name)?|name"
LEFT = "bx|xmin|minx|x1|x0|left|xtl|topleftx"
TOP = "by|ymin|miny|y1|y0|top|ytl|toplefty"
WIDTH = "w|width"
HEIGHT = "h|height"
# In order of preference, since beside corners a "width" is the picture's.
LAYOUTS = [
    ("corners", ["x0", "y0", "x1", "y1"]),
    ("corners", [LEFT, TOP, "xmax|maxx|x2|right|xbr", "ymax|maxy|y2|bottom|ybr"]),
    ("corner", [LEFT, TOP, WIDTH, HEIGHT]),
    ("corner", ["x", "y", WIDTH, HEIGHT]),
    (
        "centre",
        ["cx|xc|xcent(er|re)|cent(er|re)x", "cy|yc|ycent(er|re)|cent(er|re)y", WIDTH, HEIGHT],
    ),
]


class _Mark(NamedTuple):
    """A box on a picture or, without one, the news that the picture was looked at."""

    picture: str
    box: list[float] | None = None
    label: str = ""
    size: tuple[float, float] = (0, 0)  # the picture's width and height, if the file gives them


def read_boxes(path: str | Path, label: str | None = None) -> dict[str, Floats]:
    """Read the boxes round one kind of object.

    Parameters
    ----------
    path : str or Path
        A table, a Pascal VOC .xml or a COCO .json file, or a folder of such files. A table has a
        row for each box, and a header such as `image, x, y, width, height` or
        `filename, xmin, ymin, xmax, ymax`. A row with a name alone is a picture without the
        object. A table without names is about the picture that is named as it is.
    label : str, optional
        The kind of object, in any letter case. It is needed only if there are several.

    Returns
    -------
    dict of (N, 4) arrays
        For each picture's name, the (x, y, width, height) of its boxes, in pixels. N may be 0.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> read_boxes(datasets.DATA / "solvay/solvay.csv")["solvay"].shape
    (29, 4)
    """
    marks = _read_marks(Path(path).expanduser(), label)
    return {picture: _boxes_of(some) for picture, some in marks.items()}


def read_boxed(
    folder: str | Path, path: str | Path | None = None, label: str | None = None
) -> tuple[list[Image], list[Floats]]:
    """Read a folder's pictures with their boxes, ready for `Cascade.fit`.

    A picture that the boxes' file does not name is left out, since it may show the object.

    Parameters
    ----------
    folder : str or Path
        The pictures.
    path : str or Path, optional
        The boxes, as for `read_boxes`. By default, the files that lie among the pictures.
    label : str, optional
        As for `read_boxes`.

    Returns
    -------
    images : list of uint8 arrays
        As `read_image` gives them.
    boxes : list of (N, 4) arrays
        Each is (x, y, width, height).
    """
    files = image_files(folder)
    named = defaultdict(list)
    for file in files:
        named[file.name.casefold()].append(file)
        named[file.stem.casefold()].append(file)

    marks: dict[Path, list[_Mark]] = {}
    for picture, some in _read_marks(Path(path or folder).expanduser(), label).items():
        name = PureWindowsPath(picture.casefold())  # which takes either kind of slash
        matches = named[name.name] or named[name.stem]
        if not matches:
            raise ValueError(f"the boxes name the picture {picture!r}, which is not in {folder}")
        if len(matches) > 1 or matches[0] in marks:
            raise ValueError(f"the boxes or {folder} have two pictures called {name.stem!r}")
        marks[matches[0]] = some

    files = [file for file in files if file in marks]
    return [_read_marked(file, marks[file]) for file in files], [
        _boxes_of(marks[file]) for file in files
    ]


def _read_marked(file: Path, marks: list[_Mark]) -> Image:
    """Read a picture, unless it has been turned or resized since its boxes were drawn."""
    image = read_image(file)
    height, width = image.shape[:2]
    drawn_width, drawn_height = marks[0].size
    if drawn_width > 0 and (drawn_width, drawn_height) != (width, height):
        raise ValueError(
            f"{file} is {width}×{height}, but its boxes were drawn on a picture of "
            f"{drawn_width:g}×{drawn_height:g}. Has it been turned or resized?"
        )
    return image


def _boxes_of(marks: list[_Mark]) -> Floats:
    return np.array([mark.box for mark in marks if mark.box], dtype=float).reshape(-1, 4)


def _read_marks(path: Path, label: str | None) -> dict[str, list[_Mark]]:
    """Gather the marks by picture. Those of other kinds of object lose their boxes."""
    files = files_in(path, SUFFIXES - {".txt"}) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path} holds no boxes, such as .csv, .xml or .json files")
    marks: list[_Mark] = []
    sources: dict[str, Path] = {}
    for file in files:
        for mark in _marks_in(file):
            other = sources.setdefault(mark.picture, file)
            if other != file:
                raise ValueError(f"{other} and {file} both describe {mark.picture!r}; choose one")
            marks.append(mark)

    labels = sorted({mark.label.casefold() for mark in marks if mark.box})
    wanted = str(label).strip().casefold() if label not in (None, "") else None
    if wanted is None and len(labels) > 1:
        raise ValueError(
            f"{path} has several kinds of box. Give one as label: {listed(labels, 20)}"
        )
    if wanted is not None and wanted not in labels:
        raise ValueError(f"{path} has no box labelled {label!r}. It has {listed(labels, 20)}")
    by_picture = defaultdict(list)
    for mark in marks:
        is_wanted = wanted in (None, mark.label.casefold())
        by_picture[mark.picture].append(mark if is_wanted else mark._replace(box=None))
    return by_picture


def _marks_in(file: Path) -> list[_Mark]:
    readers = {".xml": (_voc, "Pascal VOC"), ".json": (_coco, "COCO")}
    if file.suffix.lower() in PICTURES:
        raise ValueError(f"{file} is a picture, not a file of boxes")
    if file.suffix.lower() not in readers:
        cells = read_cells(file)
        with naming(file):
            return list(_table(cells, file.stem))
    reader, kind = readers[file.suffix.lower()]
    with naming(file):
        try:
            return list(reader(file))
        except (AttributeError, LookupError, SyntaxError, TypeError, RecursionError) as error:
            raise ValueError(f"it is not a {kind} file, or is damaged ({error})") from None


def _box(numbers: Any, layout: str, where: str) -> list[float]:
    """Turn four numbers in one of the `LAYOUTS` into (x, y, width, height)."""
    first, second = np.array(numbers, dtype=float).reshape(2, 2)
    sides = abs(second - first) if layout == "corners" else second
    if not (np.isfinite([first, second]).all() and (sides > 0).all()):
        raise ValueError(f"{where} needs four numbers that give a width and a height above 0")
    corners = {"corners": np.minimum(first, second), "corner": first, "centre": first - sides / 2}
    return [*corners[layout].tolist(), *sides.tolist()]


def _voc(file: Path) -> Iterator[_Mark]:
    root: Any = ET.fromstring(read_text(file).strip())
    if root.tag != "annotation":
        raise ValueError(f"a Pascal VOC file starts with <annotation>, not <{root.tag}>")
    # The name inside goes stale when files are renamed, so the file's own name decides.
    inside = PureWindowsPath(root.findtext("filename", "").strip())
    picture = inside.name if inside.stem == file.stem else file.stem
    width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    yield _Mark(picture, size=(width, height))
    for number, thing in enumerate(root.findall("object"), start=1):
        sides = [thing.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")]
        box = _box(sides, "corners", f"object {number}")
        yield _Mark(picture, box, thing.findtext("name", "").strip())


def _coco(file: Path) -> Iterator[_Mark]:
    content = json.loads(read_text(file))
    pictures = {image["id"]: str(image["file_name"]) for image in content["images"]}
    labels = {kind["id"]: str(kind["name"]) for kind in content.get("categories", [])}
    for image in content["images"]:
        size = (float(image.get("width") or 0), float(image.get("height") or 0))
        yield _Mark(pictures[image["id"]], size=size)
    for number, thing in enumerate(content["annotations"], start=1):
        if not thing.get("iscrowd"):  # one box round many objects
            kind = thing.get("category_id", "")
            box = _box(thing["bbox"], "corner", f"annotation {number}")
            yield _Mark(pictures[thing["image_id"]], box, labels.get(kind, str(kind)))


def _table(cells: Any, default_picture: str) -> Iterator[_Mark]:
    header = cells.iloc[0].tolist()
    body = cells.iloc[1:]
    plain = [re.sub(r"[^a-z0-9]", "", name.casefold()) for name in header]

    def place(pattern: str) -> int | None:
        """Find a column. "Box width" is preferred to "width", which may be the picture's."""
        for prefix in ("(b|bounding)?box", ""):
            for index, name in enumerate(plain):
                if re.fullmatch(f"{prefix}({pattern})(px|pixels)?", name):
                    return index
        return None

    def texts(index: int | None, otherwise: str) -> list[str]:
        return [otherwise] * len(body) if index is None else body.iloc[:, index].tolist()

    # Whatever its header, a column of pictures' file names is the one.
    with_files = (index for index in range(len(header)) if _names_pictures(texts(index, "")))
    picture_column = next(with_files, place(PICTURE))
    label_column = place(LABEL)
    pictures = texts(picture_column, default_picture)
    labels = texts(None if label_column == picture_column else label_column, "")

    if (shapes := place("regionshapeattributes")) is not None:
        layout = "corner"
        rows = np.array([_via_rectangle(text) for text in texts(shapes, "")])
        labels = [_via_label(text) for text in texts(place("regionattributes"), "")]
    else:
        options = [(layout, list(map(place, patterns))) for layout, patterns in LAYOUTS]
        usable = [(layout, places) for layout, places in options if None not in places]
        if not usable:
            raise ValueError(
                "its header must name the columns x, y, width, height or xmin, ymin, xmax, ymax. "
                f"It has {listed(header, 12)}"
            )
        layout, places = usable[0]
        rows = _numbers(body.iloc[:, places], [header[index] for index in places])

    picture = ""
    for line, name, numbers, label in zip(body.index, pictures, rows, labels, strict=True):
        picture = name or picture  # People write a name once, beside its first box.
        if not picture:
            raise ValueError(f"line {line} does not name its picture")
        box = None if np.isnan(numbers).all() else _box(numbers, layout, f"line {line}")
        yield _Mark(picture, box, label)


def _names_pictures(column: list[str]) -> bool:
    return len(column) > 0 and PureWindowsPath(column[0]).suffix.lower() in PICTURES


def _numbers(cells: Any, names: list[str]) -> Floats:
    """Read four columns of numbers, with NaN for a gap."""
    numbers = np.full(cells.shape, np.nan)
    filled = (cells != "").any(axis=1).to_numpy()
    if filled.any():
        for index, (name, column) in enumerate(table_of(cells[filled], names).columns.items()):
            if column.dtype.kind != "f":
                raise ValueError(f"the column {name!r} must hold only numbers")
            numbers[filled, index] = column
    return numbers


def _via_rectangle(text: str) -> list[float]:
    """Read a shape of the VGG Image Annotator, which puts JSON in a cell."""
    shape = json.loads(text or "{}")
    if not isinstance(shape, dict) or shape.get("name", "rect") != "rect":
        raise ValueError(f"only rectangles can be read, not {text[:40]}")
    return [shape.get(key, np.nan) for key in ("x", "y", "width", "height")]


def _via_label(text: str) -> str:
    attributes = json.loads(text or "{}")
    return str(next(iter(attributes.values()), "")) if isinstance(attributes, dict) else text
