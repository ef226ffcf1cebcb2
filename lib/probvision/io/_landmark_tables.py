"""Landmarks in a table: a row a point, or a row a shape."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from natsort import natsorted
lazy import pandas as pd

from probvision._support.arrays import Floats
from probvision._support.columns import is_row_names, is_text
from probvision.io._cells import MISSING, NUMBER, holds_numbers, read_text
from probvision.io._landmark_formats import NoLandmarksError, Record, are_numbered, in_lps
from probvision.io.tables import Table, naming, read_cells, table_of

type Texts = dict[str, list[str]]  # the columns that are not coordinates

# Words in a header that say what its column identifies.
POINT_WORDS = {"landmark", "point", "lm", "coord", "keypoint", "node", "vertex"}
PICTURE_WORDS = {"image", "file", "filename"}
SHAPE_WORDS = {"shape", "specimen", "id", "subject", "individual", "sample", "frame", "slice"}
SHAPE_WORDS |= PICTURE_WORDS
# What R and others write above columns that were given no names.
DEFAULT_NAME = re.compile(r"(v|x|var|col|column) ?\d+|\[,\d+\]", re.IGNORECASE)


def read_landmark_table(path: Path) -> list[Record]:
    """Read one shape or many, according to the header."""
    cells = read_cells(path)
    with naming(path):
        if unnamed := _default_names(cells):
            cells.iloc[0, unnamed] = _axes(len(unnamed))
        header = list(cells.iloc[0])
        if _is_data(header):
            body = cells
            table = table_of(body, _axes(len(header)))
            _refuse_counting(table)
        elif system := next((axes for axes in ("lps", "ras") if set(axes) <= set(header)), None):
            return [_slicer_table(table_of(cells), cells.iloc[1:], system)]
        elif any(map(_axis_of, header)):
            body = cells.iloc[1:]
            table = table_of(cells)
        else:
            raise NoLandmarksError("no columns are named like x,y or x1,y1,x2,y2")

        points, labels = _coordinates(table, body)
        others = {name: _texts(table, body, name) for name in table.names if not _axis_of(name)}
        if len(labels) > 1:
            return _row_a_shape(points, labels, others)
        if not others:
            _refuse_empty_rows(path, cells)
        return _row_a_point(points[:, 0], others)


# Tables that do not name their columns


def _default_names(cells: pd.DataFrame) -> list[int]:
    """Find the columns of numbers under a program's own names: R's V1,V2 or pandas' 0,1."""
    header = list(cells.iloc[0])
    below = cells.iloc[1:].to_numpy()
    places = [place for place, name in enumerate(header) if DEFAULT_NAME.fullmatch(name)]
    if places:
        others = set(header) - {header[place] for place in places} - {"X"}  # R's row numbers
        if any(map(_axis_of, others)):  # so x1 has a y1
            return []
        return [place for place in places if holds_numbers(below[:, place])]

    places = [place for place, name in enumerate(header) if name.isdecimal()]
    counts = [int(header[place]) for place in places]
    labels = [place for place in range(len(header)) if place not in places]
    is_header = header[0] == "" or any(holds_numbers(below[:, place]) for place in labels)
    from_zero = list(range(len(places)))
    from_one = list(range(1, len(places) + 1))
    if len(places) < 2 or not (counts == from_zero or (is_header and counts == from_one)):
        return []
    # 0,1 could also be a point, unless it is written unlike the rest, or lies far from them.
    if is_header or not any(cell.lstrip("-").isdigit() for cell in below[:, places].flat):
        return places
    axes = _axes(len(places))
    body = cells.iloc[1:, places]
    points = _coordinates(table_of(body, axes), body)[0][:, 0]
    low = np.fmin.reduce(points)
    high = np.fmax.reduce(points)
    if np.maximum(low - counts, counts - high).max() > (high - low).max() / 2:
        return places
    raise ValueError(
        f"line {cells.index[0]}, {','.join(header)}, may be pandas' header or a point; "
        f"give the file the header {','.join(axes)}"
    )


def _is_data(row: list[str]) -> bool:
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in row)
    gaps = sum(cell.casefold() in MISSING for cell in row)
    return 2 * numbers >= len(row) - gaps


def _axes(count: int) -> list[str]:
    if count < 2:
        raise ValueError("only one column is filled; a point needs both x and y")
    if count > 3:
        raise ValueError(
            f"{count} columns without a header that names them are ambiguous; "
            "add one such as x1,y1,x2,y2 or shape,landmark,x,y"
        )
    return list("xyz"[:count])


def _refuse_counting(table: Table) -> None:
    first = table["x"]
    counts = np.arange(len(table))
    if "z" in table.names and any(np.array_equal(first, counts + start) for start in (0, 1)):
        raise ValueError("the first column may count the points; add a header: point,x,y or x,y,z")


def _refuse_empty_rows(path: Path, cells: pd.DataFrame) -> None:
    """Where only its place identifies a point, skipping an empty row would renumber the rest."""
    skipped = sorted(set(range(cells.index[0], cells.index[-1])) - set(cells.index))
    if path.suffix.lower() != ".xlsx":
        # A blank line is only spacing, but a line of separators is how pandas writes a gap.
        lines = read_text(path).split("\n")
        skipped = [line for line in [1, *skipped] if re.fullmatch(r"[,;|\t]+", lines[line - 1])]
    if skipped:
        raise ValueError(f"line {skipped[0]} is empty; delete it, or write NA for a missing point")


# Coordinates


def _words(name: str) -> list[str]:
    """Split a header such as "noseX (mm)" or "lm_2.y" into words, without its unit."""
    name = re.sub(r"^X(?=\d+[._][XYZxyz]$)", "", name)  # R puts X before a name such as 1.Y
    name = re.sub(r"\((?![xyzXYZ]\))[^()]*\)|\[[^\[\]\d]*\]", " ", name)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", name.casefold())


def _axis_of(name: str) -> str:
    """Return the x, y or z in a column's name, or "" if it is no coordinate."""
    axes = [word for word in _words(name) if word in ("x", "y", "z")]
    return axes[0] if len(axes) == 1 else ""


def _numbers(table: Table, body: pd.DataFrame, name: str) -> Floats:
    if not is_text(table[name]):
        return table[name]
    for line, cell in body.iloc[:, table.names.index(name)].items():
        if cell.casefold() not in MISSING and not NUMBER.fullmatch(cell):
            raise ValueError(f"line {line}, column {name!r}: {cell[:40]!r} is not a number")
    raise ValueError(f"column {name!r} mixes decimal points and commas; use only one kind")


def _texts(table: Table, body: pd.DataFrame, name: str) -> list[str]:
    """Return a column as text. Numbers stay as written, since 007 may name a picture."""
    if is_text(table[name]):
        return table[name].tolist()
    written = body.iloc[:, table.names.index(name)]
    return np.where(np.isnan(table[name]), "", written).tolist()


def _coordinates(table: Table, body: pd.DataFrame) -> tuple[Floats, list[str]]:
    """Return the (rows, points a row, 2 or 3) coordinates, and the name of each point of a row."""
    found: dict[str, dict[str, Floats]] = defaultdict(dict)
    for name in filter(_axis_of, table.names):
        axis = _axis_of(name)
        point = " ".join(word for word in _words(name) if word != axis)
        if name == "X" and "x" in table.names:  # row numbers that R read back and saved again
            continue
        if axis in found[point]:
            raise ValueError(f"column {name!r} repeats a coordinate; rename or delete it")
        found[point][axis] = _numbers(table, body, name)
    axes = "xyz" if any("z" in known for known in found.values()) else "xy"
    for point, known in found.items():
        if lacking := set(axes) - set(known):
            raise ValueError(f"there is no {min(lacking)} column for point {point or 'x,y'!r}")
    labels = list(found)
    if are_numbered(labels):
        labels = natsorted(labels)
    elif any(label == "" or label.isdigit() for label in labels):
        odd = next(label for label in labels if not label.isdigit())
        raise ValueError(f"the x and y of {odd or 'x,y'!r} may not be a landmark; delete them")
    by_point = np.array([[found[label][axis] for axis in axes] for label in labels])
    return by_point.transpose(2, 0, 1), labels


def _slicer_table(table: Table, body: pd.DataFrame, system: str) -> Record:
    """Read a table that 3D Slicer exports, whose columns are l,p,s or r,a,s."""
    points = np.column_stack([_numbers(table, body, axis) for axis in system])
    if "defined" in table.names:
        points[table["defined"] == 0] = np.nan
    labels = _texts(table, body, "label") if "label" in table.names else []
    return Record(in_lps(points, system), labels=labels)


# Shapes


def _row_a_shape(points: Floats, labels: list[str], others: Texts) -> list[Record]:
    return _describe([Record(shape, labels=labels) for shape in points], others)


def _row_a_point(points: Floats, others: Texts) -> list[Record]:
    label = next((name for name in others if _says(name, POINT_WORDS)), None)
    identifiers = _shape_columns(others, label, len(points))
    rows_of = defaultdict(list)
    for row in range(len(points)):
        rows_of[" ".join(others[name][row] for name in identifiers)].append(row)
    shapes = list(rows_of.values())
    naming_each_point = [name for name, cells in others.items() if _once_each(cells, shapes)]
    if label is None and len(shapes) > 1 and naming_each_point:
        label = naming_each_point[-1]
    if label is not None:
        labels = _sort_points(rows_of, label, others[label])
    else:  # the order stays, unless other files give the same names in another
        in_words = [others[name] for name in naming_each_point if _are_words(others[name])]
        labels = in_words[0] if in_words else []

    about_shapes = {
        name: [cells[rows[0]] for rows in shapes]
        for name, cells in others.items()
        if all(len({cells[row] for row in rows}) == 1 for rows in shapes)
    }
    records = [Record(points[rows], name, name, labels=labels) for name, rows in rows_of.items()]
    return _describe(records, about_shapes)


def _once_each(cells: list[str], shapes: list[list[int]]) -> bool:
    """Whether each of a column's values comes exactly once in each shape's rows."""
    every = sorted(set(cells))
    return all(sorted(cells[row] for row in rows) == every for rows in shapes)


def _shape_columns(others: Texts, label: str | None, rows: int) -> list[str]:
    """List the columns that say which shape a row belongs to."""
    if label is not None and len(set(others[label])) == rows:
        return []
    grouping = [name for name in others if name != label and 1 < len(set(others[name])) < rows]
    named = [name for name in grouping if _says(name, SHAPE_WORDS)]
    if grouping and not named and (label is None or len(grouping) > 1):
        raise ValueError(
            f"column {grouping[0]!r} may divide the rows into shapes; "
            "call the column that does so 'shape', or delete it if there is only one shape"
        )
    return named or grouping


def _sort_points(rows_of: dict[str, list[int]], column: str, cells: list[str]) -> list[str]:
    """Sort each shape's rows by their points' labels, and return the labels in that order."""
    labels = list(dict.fromkeys(cells))
    if are_numbered(labels):
        labels = natsorted(labels)
    place = {label: index for index, label in enumerate(labels)}
    for name, rows in rows_of.items():
        rows.sort(key=lambda row: place[cells[row]])
        if [cells[row] for row in rows] != labels:
            raise ValueError(
                f"shape {name or '1'!r} has {len(rows)} rows, and needs one for each of the "
                f"{len(labels)} values of {column!r}; leave x and y empty for a missing point"
            )
    return labels


def _describe(records: list[Record], columns: Texts) -> list[Record]:
    """Give shapes their names, pictures and groups, from columns with a cell for each shape."""
    distinct = [name for name, cells in columns.items() if len(set(cells)) == len(records)]
    names = [name for name in distinct if _says(name, SHAPE_WORDS)]
    if len(records) > 1:
        names += [name for name in distinct if _are_words(columns[name])]
        names += [name for name in distinct if all(map(str.isdigit, columns[name]))]
    # A name in words is likelier than a number to be a picture's, and tells the reader more.
    names.sort(key=lambda name: all(map(str.isdigit, columns[name])))
    pictures = [name for name in names if _says(name, PICTURE_WORDS)] + names
    row_names = [name for name in columns if is_row_names(name, np.array(columns[name]))]
    groups = [name for name in columns if name not in names[:1] + row_names]
    for index, record in enumerate(records):
        record.groups = {name: columns[name][index] for name in groups}
        if names:
            record.name = columns[names[0]][index]
            record.picture = columns[pictures[0]][index]
    return records


def _says(name: str, words: set[str]) -> bool:
    return not words.isdisjoint(_words(name))


def _are_words(cells: list[str]) -> bool:
    return not all(map(NUMBER.fullmatch, cells))
