"""Parsers for the text formats made for landmarks: .pts, TPS and .asf."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

import numpy as np

from probvision.arrays import Floats
from probvision.io.text import MISSING, NUMBER, Row

_PTS_KEYS = ("version", "n_points", "image_size")


@dataclass(frozen=True, eq=False)
class Record:
    """One shape, and what its file says about it."""

    points: Floats
    name: str = ""
    picture: str = ""
    frame: Literal["ours", "y up", "relative"] = "ours"
    scale: float = 0  # units a pixel, or 0 if unknown
    alone: bool = True  # in its file


def parse_pts(text: str) -> list[Record]:
    """Read the points between the braces, whose pixels are counted from 1."""
    rows = list(_rows(text.replace(":", " ").replace("{", " ").replace("}", " "), comment="//"))
    header = list(takewhile(lambda row: row[1][0].casefold().startswith(_PTS_KEYS), rows))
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
    """Read each specimen's landmarks, followed by the points of its curves."""
    fields: list[tuple[str, Row, list[Row]]] = []  # a key, its value, and the lines below it
    for line, words in _rows(text, comment="#"):
        key, equals, value = " ".join(words).partition("=")
        if equals:
            fields.append((key.strip().upper(), (line, value.split()), []))
        elif fields:
            fields[-1][2].append((line, words))
    records: list[Record] = []
    for key, (line, words), below in fields:
        if key in ("LM", "LM3"):
            points = _tps_points((line, words), below, 2 if key == "LM" else 3)
            records.append(Record(points, frame="y up" if key == "LM" else "ours"))
        elif not records:
            raise ValueError(f"line {line}: expected LM= or LM3= before {key}=")
        elif key == "POINTS":
            curve = _tps_points((line, words), below, records[-1].points.shape[1])
            records[-1] = replace(records[-1], points=np.vstack([records[-1].points, curve]))
        elif below and key not in ("COMMENT", "VARIABLES"):
            raise ValueError(f"line {below[0][0]} belongs to no LM= or POINTS= line")
        elif key == "SCALE" and words:
            records[-1] = replace(records[-1], scale=_number(line, " ".join(words)))
        elif key == "IMAGE":
            records[-1] = replace(records[-1], picture=" ".join(words))
        elif key == "ID":
            records[-1] = replace(records[-1], name=" ".join(words))
    if not records:
        raise ValueError("expected a line such as LM=12 before each specimen's points")
    return records


def _tps_points(count: Row, rows: list[Row], dimensions: int) -> Floats:
    points = _points(count, rows, dimensions)
    points[(points == -1).all(axis=1)] = np.nan
    return points


def _rows(text: str, comment: str) -> Iterator[Row]:
    for line, content in enumerate(text.split("\n"), 1):
        if (words := content.split()) and not words[0].startswith(comment):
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
