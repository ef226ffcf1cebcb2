"""Landmarks in a table: a row a point, or a row a shape."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from probvision.arrays import Floats
from probvision.io.landmark_formats import Record
from probvision.io.spreadsheets import parse_column, parse_table, split_rows
from probvision.io.text import MISSING, NUMBER, Row

Columns = dict[str, NDArray[Any]]

POINT_WORDS = {"landmark", "point", "lm", "coord", "keypoint", "node", "vertex"}
SHAPE_WORDS = {"shape", "specimen", "id", "image", "file", "filename", "subject", "individual"}
SHAPE_WORDS |= {"sample", "frame", "slice"}


class NoCoordinatesError(ValueError):
    """The table is about something else."""


def parse_csv(text: str) -> list[Record]:
    """Read one shape or many, according to the header."""
    if not re.search("[,;|\t]", text):
        text = re.sub(r"(?<=\S) +", ",", text.replace("# ", ""))  # as numpy.savetxt writes
    rows = split_rows(text)
    if rows and _is_data(rows[0][1]):
        _refuse_gaps(text, rows)
        return [Record(_without_header(rows))]
    points, others = _coordinates(parse_table(text).columns)
    if points.shape[1] == 1 and not others:
        _refuse_gaps(text, rows)
    if points.shape[1] == 1:
        return _row_a_point(points[:, 0], others)
    labels = [column for column in others.values() if len(set(_texts(column))) == len(points)]
    labels.sort(key=lambda column: column.dtype == float)
    names = _texts(labels[0]) if labels else [""] * len(points)
    return [Record(shape, name, name) for shape, name in zip(points, names, strict=True)]


def _is_data(cells: list[str]) -> bool:
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
    missing = sum(cell.casefold() in MISSING for cell in cells)
    return 2 * numbers >= len(cells) - missing


def _refuse_gaps(text: str, rows: list[Row]) -> None:
    """Where only its place identifies a point, skipping an empty row would renumber the rest."""
    for line, content in enumerate(text.split("\n")[: rows[-1][0]], 1):
        if re.fullmatch(r"[,;|\t]+", content) and (line > rows[0][0] or line == 1):
            raise ValueError(f"line {line} is empty; delete it, or write NA for a missing point")


def _without_header(rows: list[Row]) -> Floats:
    lines = [line for line, _ in rows]
    width = max(index + 1 for _, cells in rows for index, cell in enumerate(cells) if cell)
    if width < 2:
        raise ValueError("only the first column is filled; a point needs both x and y")
    if width > 3:
        raise ValueError(
            f"{width} columns without a header are ambiguous; "
            "add one such as x1,y1,x2,y2 or shape,landmark,x,y"
        )
    for line, cells in rows:
        if len(cells) < width:
            raise ValueError(f"line {line} has {len(cells)} cells, but others have {width}")
    columns = {
        axis: parse_column(axis, [cells[index] for _, cells in rows], lines)
        for index, axis in enumerate("xyz"[:width])
    }
    points = _coordinates(columns)[0][:, 0]
    if width == 3 and points[0, 0] in (0, 1) and (np.diff(points[:, 0]) == 1).all():
        raise ValueError("the first column may count the points; add a header: point,x,y or x,y,z")
    return points


def _coordinates(columns: Columns) -> tuple[Floats, Columns]:
    """Return the (rows, points a row, 2 or 3) coordinates, and the remaining columns."""
    found: dict[str, Columns] = defaultdict(dict)
    others = {}
    for name, column in columns.items():
        words = _words(name)
        axes = [word for word in words if word in ("x", "y", "z")]
        point = " ".join(word for word in words if word not in axes)
        if len(axes) != 1:
            others[name] = column
        elif column.dtype != float:
            raise ValueError(f"column {name!r} should hold numbers; labels need their own header")
        elif found[point].setdefault(axes[0], column) is not column:
            raise ValueError(f"column {name!r} repeats a coordinate; rename or delete it")
    if not found:
        raise NoCoordinatesError("no columns are named like x,y or x1,y1,x2,y2")
    order = "xyz" if any("z" in point for point in found.values()) else "xy"
    for point, known in found.items():
        if lacking := set(order) - set(known):
            raise ValueError(f"there is no {min(lacking)} column for point {point or 'x,y'!r}")
    stems = {re.sub(r"\d+", "#", point) for point in found}
    if len(stems) > 1 and stems & {"", "#"}:
        odd = next(point for point in found if not point.isdigit())
        raise ValueError(f"the x and y of {odd or 'x,y'!r} may not be a landmark; delete them")
    names = natsorted(found) if len(stems) == 1 else list(found)
    return np.array([[found[n][axis] for axis in order] for n in names]).transpose(2, 0, 1), others


def _row_a_point(points: Floats, others: Columns) -> list[Record]:
    texts = {name: _texts(column) for name, column in others.items()}
    label = next((name for name in texts if POINT_WORDS & set(_words(name))), None)
    shapes = defaultdict(list)
    ids = _shape_columns(texts, label, len(points))
    for row in range(len(points)):
        shapes[" ".join(texts[name][row] for name in ids)].append(row)
    if label is None and len(shapes) > 1:  # any column that names each point once in each shape
        for name, cells in texts.items():
            every = sorted(set(cells))
            if all(sorted(cells[row] for row in rows) == every for rows in shapes.values()):
                label = name
    if label is not None:
        cells = texts[label]
        numbered = len({re.sub(r"\d+", "", cell) for cell in cells}) == 1
        order = natsorted(set(cells)) if numbered else dict.fromkeys(cells)
        rank = {cell: index for index, cell in enumerate(order)}
        for name, rows in shapes.items():
            rows.sort(key=lambda row: rank[cells[row]])
            if [rank[cells[row]] for row in rows] != list(range(len(rank))):
                raise ValueError(
                    f"shape {name or '1'!r} has {len(rows)} rows, and needs one for each of the "
                    f"{len(rank)} values of {label!r}; leave x and y empty for a missing point"
                )
    return [Record(points[rows], name, name) for name, rows in shapes.items()]


def _shape_columns(texts: dict[str, list[str]], label: str | None, rows: int) -> list[str]:
    """The columns that say which shape a row belongs to."""
    if label is not None and len(set(texts[label])) == rows:
        return []
    grouping = [name for name in texts if name != label and 1 < len(set(texts[name])) < rows]
    named = [name for name in grouping if SHAPE_WORDS & set(_words(name))]
    if grouping and not named and (label is None or len(grouping) > 1):
        raise ValueError(
            f"column {grouping[0]!r} may divide the rows into shapes; "
            "call the column that does so 'shape', or delete it if there is only one shape"
        )
    return named or grouping


def _words(name: str) -> list[str]:
    """Split a header such as "noseX (mm)" or "lm_2.y" into words, without its unit."""
    spaced = re.sub(r"\((?![xyzXYZ]\))[^()]*\)|\[[^\[\]\d]*\]|(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def _texts(column: NDArray[Any]) -> list[str]:
    return [f"{cell:.15g}" if column.dtype == float else cell for cell in column]
