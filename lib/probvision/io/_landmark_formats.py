"""Parsers for the text formats made for landmarks: .pts, .asf, TPS and 3D Slicer's."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import numpy as np

from probvision._support.arrays import Floats
from probvision.io._cells import MISSING, NUMBER

type Row = tuple[int, list[str]]  # its line in the file, and its words

PTS_KEYS = ("version", "n_points", "image_size")

# Slicer's axes point left, posterior and superior (LPS), or right, anterior and superior (RAS).
# Its older files say 0 for RAS and 1 for LPS.
TO_LPS = {"LPS": (1, 1, 1), "1": (1, 1, 1), "RAS": (-1, -1, 1), "0": (-1, -1, 1)}
MILLIMETRES = {"um": 0.001, "mm": 1, "cm": 10, "m": 1000}
FCSV_STATUS = 14  # the unnamed column that says whether a point has been placed
FCSV_PLACED = "2"


class NoLandmarksError(ValueError):
    """The file is about something else, so a folder's reader skips it."""


@dataclass(eq=False)
class Record:
    """One shape, and what its file says about it."""

    points: Floats
    name: str = ""
    picture: str = ""
    frame: Literal["ours", "y up", "relative"] = "ours"
    scale: float = 0  # units a pixel, or 0 if unknown
    curves: list[Floats] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # of the points
    groups: dict[str, str] = field(default_factory=dict)
    file: Path = Path()
    number: int = 1  # in the file
    alone: bool = True  # in the file

    def __str__(self) -> str:
        name = f" ({self.name!r})" if self.name else ""
        return f"{self.file}, shape {self.number}{name}"


def are_numbered(labels: list[str]) -> bool:
    """Whether points' labels differ only in a number, as F-1 and F-2 do."""
    return len({re.sub(r"\d+", "#", label) for label in labels}) <= 1


def parse_pts(text: str) -> list[Record]:
    """Read the points between the braces, whose pixels are counted from 1."""
    rows = list(_rows(re.sub("[:{}]", " ", text), comment="//"))
    header = list(takewhile(lambda row: row[1][0].casefold().startswith(PTS_KEYS), rows))
    counts = [(line, words[1:]) for line, words in header if words[0].casefold() == "n_points"]
    if not counts:
        raise ValueError("expected a line such as 'n_points: 68' before the points")
    body = rows[len(header) :]
    dimensions = 3 if body and len(body[0][1]) == 3 else 2
    return [Record(_points(counts[0], body, dimensions) - 1)]


def parse_asf(text: str) -> list[Record]:
    """Read a count, a line for each point with x and y third and fourth, and a picture's name."""
    rows = list(_rows(text, comment="#"))
    if len(rows) < 2:
        raise ValueError("expected the number of points, and then a line for each")
    picture = "" if NUMBER.fullmatch(rows[-1][1][-1]) else " ".join(rows.pop()[1])
    points = _points(rows[0], [(line, words[2:4]) for line, words in rows[1:]], 2)
    if (np.abs(points) > 2).any():
        raise ValueError("x and y must be shares of the picture's width and height, not pixels")
    return [Record(points, picture=picture, frame="relative")]


def parse_tps(text: str) -> list[Record]:
    """Read each specimen's landmarks and curves, with its ID, IMAGE and SCALE."""
    records: list[Record] = []
    for key, (line, words), below in _tps_fields(text):
        if key == "LM":
            records.append(Record(_tps_points((line, words), below, 2), frame="y up"))
        elif key == "LM3":
            records.append(Record(_tps_points((line, words), below, 3)))
        elif not records:
            raise ValueError(f"line {line}: expected LM= or LM3= before {key}=")
        elif key == "POINTS":
            dimensions = records[-1].points.shape[1]
            records[-1].curves.append(_tps_points((line, words), below, dimensions))
        elif below and key not in ("COMMENT", "VARIABLES"):
            raise ValueError(f"line {below[0][0]} belongs to no LM= or POINTS= line")
        elif key == "SCALE" and words:
            records[-1].scale = _number(line, " ".join(words))
        elif key == "IMAGE":
            records[-1].picture = " ".join(words)
        elif key == "ID":
            records[-1].name = " ".join(words)
    if not records:
        raise ValueError("expected a line such as LM=12 before each specimen's points")
    ids_only_count = records[0].name in ("0", "1")  # as tpsDig's do
    for record in records:
        if not record.picture:
            record.picture = record.name  # as geomorph's digitize2d writes it
        elif not record.name or (ids_only_count and record.name.isdigit()):
            record.name = PureWindowsPath(record.picture).name
    return records


def _tps_fields(text: str) -> list[tuple[str, Row, list[Row]]]:
    """Each KEY=value line's key and value, and the lines below it."""
    fields: list[tuple[str, Row, list[Row]]] = []
    for line, words in _rows(text, comment="#"):
        key, equals, value = " ".join(words).partition("=")
        if equals:
            fields.append((key.strip().upper(), (line, value.split()), []))
        elif fields:
            fields[-1][2].append((line, words))
    return fields


def _tps_points(count: Row, rows: list[Row], dimensions: int) -> Floats:
    points = _points(count, rows, dimensions)
    points[(points == -1).all(axis=1)] = np.nan
    return points


def parse_fcsv(text: str) -> list[Record]:
    """Read Slicer's older format: comments, and then a line of id,x,y,z,… for each point."""
    settings = {"coordinatesystem": "RAS", "columns": "id,x,y,z"}  # what no comment means
    rows = []
    for line, content in enumerate(text.split("\n"), 1):
        if content.lstrip('" ').startswith("#"):
            key, _, value = content.partition("=")
            settings[key.strip('"# ').casefold()] = value.strip('", \t')
        elif content.strip(", \t"):
            rows.append((line, [cell.strip() for cell in next(csv.reader([content]))]))
    columns = [name.strip() for name in settings["columns"].casefold().split(",")]
    points = np.full((len(rows), 3), np.nan)
    labels = []
    for index, (line, cells) in enumerate(rows):
        named = dict(zip(columns, cells, strict=False))
        if not {"x", "y", "z"} <= set(named):
            raise ValueError(f"line {line} should hold id,x,y,z, parted by commas")
        status = cells[FCSV_STATUS] if len(cells) == FCSV_STATUS + 2 else FCSV_PLACED
        if status == FCSV_PLACED:
            points[index] = [_number(line, named[axis]) for axis in "xyz"]
        labels.append(named.get("label", ""))
    return [Record(in_lps(points, settings["coordinatesystem"]), labels=labels)]


def parse_markups(text: str) -> list[Record]:
    """Read the point list, or else the curve, in one of Slicer's .mrk.json files."""
    try:
        markups = json.loads(text)["markups"]
        point_lists = [each for each in markups if each.get("type", "Fiducial") == "Fiducial"]
        curves = [each for each in markups if each.get("type") in ("Curve", "ClosedCurve")]
        records = [_markup(each) for each in point_lists or curves]
    except KeyError, TypeError, AttributeError, OverflowError, RecursionError:
        raise ValueError("expected 3D Slicer's 'markups', each with its 'controlPoints'") from None
    if not records:
        raise NoLandmarksError("its markups hold no point list or curve")
    if len(records) > 1:
        raise ValueError(f"it holds {len(records)} lists of points; save each in its own file")
    return records


def _markup(markup: dict[str, Any]) -> Record:
    controls = markup["controlPoints"]
    points = np.full((len(controls), 3), np.nan)
    for index, control in enumerate(controls):
        if control.get("positionStatus", "defined") == "defined" and control.get("position"):
            if np.shape(control["position"]) != (3,):
                raise ValueError(f"the position of point {index + 1} should be three numbers")
            points[index] = control["position"]
    unit = markup.get("coordinateUnits", "mm")
    if isinstance(unit, list):  # a code, its scheme and its meaning
        unit = next(iter(unit), "mm")
    if unit not in MILLIMETRES:
        raise ValueError(f"the unit {unit!r} is none of {', '.join(MILLIMETRES)}")
    points = in_lps(points, markup.get("coordinateSystem", "LPS")) * MILLIMETRES[unit]
    return Record(points, labels=[str(control.get("label", "")) for control in controls])


def in_lps(points: Floats, system: str) -> Floats:
    """Bring (N, 3) points from one of Slicer's coordinate systems into LPS."""
    if system.upper() not in TO_LPS:
        raise ValueError(f"the coordinate system {system!r} is neither LPS nor RAS")
    return points * TO_LPS[system.upper()]


def _rows(text: str, comment: str) -> Iterator[Row]:
    for line, content in enumerate(text.split("\n"), 1):
        words = content.split()
        if words and not words[0].startswith(comment):
            yield line, words


def _points(count: Row, rows: list[Row], dimensions: int) -> Floats:
    """Read a point a row, checking them against the row that gives their number."""
    promised = " ".join(count[1])
    if _number(count[0], promised) != len(rows):
        raise ValueError(f"line {count[0]} promises {promised} points, but {len(rows)} follow")
    for line, words in rows:
        if len(words) != dimensions:
            raise ValueError(f"line {line} should hold {dimensions} coordinates, parted by spaces")
    numbers = [_number(line, word) for line, words in rows for word in words]
    return np.array(numbers, dtype=float).reshape(-1, dimensions)


def _number(line: int, word: str) -> float:
    if word.casefold() in MISSING:
        return np.nan
    if not NUMBER.fullmatch(word):
        raise ValueError(f"line {line}: {word[:40]!r} is not a number")
    return float(word.replace(",", "."))
