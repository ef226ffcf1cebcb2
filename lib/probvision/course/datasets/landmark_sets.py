"""The landmark sets that come with the course, with y downwards as in a picture.

Sources, licences and credits are in the data folder's README.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats
from probvision.course.datasets import data_files
from probvision.io import read_table


def _loop(start: int, stop: int) -> list[int]:
    return [*range(start, stop), start]


FACE_OUTLINES = [
    list(range(17)),  # jaw
    list(range(17, 22)),  # brows
    list(range(22, 27)),
    list(range(27, 31)),  # nose
    list(range(31, 36)),
    _loop(36, 42),  # eyes
    _loop(42, 48),
    _loop(48, 60),  # lips
    _loop(60, 68),
]


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Shapes with the same landmarks, in the poses in which their sources give them.

    Parameters
    ----------
    shapes : (I, N, 2 or 3) array
    labels : dict of (I,) arrays of str
        Each thing that is known about the specimens.
    outlines : lists of int
        The landmarks to join when drawing. A closed outline ends where it starts.
    """

    shapes: Floats
    labels: dict[str, NDArray[np.str_]]
    outlines: list[list[int]]


def face_landmarks() -> Floats:
    """Load the model-labelled points of `datasets.faces()`, in its order.

    Returns
    -------
    (398, 68, 2) array
        In pixels. Points of the jaw may lie outside the picture.
    """
    return _read("faces", FACE_OUTLINES).shapes


def apes() -> Landmarks:
    """Load 167 skulls of 8 landmarks, facing left.

    Returns
    -------
    Landmarks
        Labelled by "species" ("gorilla", "chimpanzee" or "orang-utan") and "sex" ("female" or
        "male").
    """
    return _read("apes", [[0, 5, 6, 7, 1, 2, 3, 4, 0]])


def brains() -> Landmarks:
    """Load 58 human brains of 24 landmarks in 3-D.

    Landmarks n and n + 12 are the same place in the two hemispheres, which differ in x.

    Returns
    -------
    Landmarks
        Labelled by "sex" and "handed", and without outlines.
    """
    return _read("brains", [], dimensions=3)


def mice() -> Landmarks:
    """Load 76 mouse vertebrae of 60 points.

    Returns
    -------
    Landmarks
        Labelled by "group": "control", "large" or "small" mice.
    """
    return _read("mice", [_loop(0, 60)])


def wings() -> Landmarks:
    """Load 127 mosquito wings of 18 landmarks, already aligned.

    Returns
    -------
    Landmarks
        Labelled by a code for the "genus".
    """
    veins = [[12, 13, 14, 3], [14, 4], [13, 15, 16, 6], [16, 7], [12, 17, 8], [17, 9]]
    return _read("wings", [_loop(0, 12), *veins])


def _read(name: str, outlines: list[list[int]], dimensions: int = 2) -> Landmarks:
    (path,) = data_files("landmarks", f"{name}.csv")
    table = read_table(path)
    coordinates = []
    labels = {}
    for heading, column in table.columns.items():
        if column.dtype == float:
            coordinates.append(column)
        else:
            labels[heading] = np.array(column.tolist())
    shapes = np.column_stack(coordinates).reshape(len(table), -1, dimensions)
    return Landmarks(shapes, labels, outlines)
