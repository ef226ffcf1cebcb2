"""Notebooks 07 and 08: get the reader's shapes ready for a model, and say who is who."""

from collections import Counter
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_count
from probvision._support.columns import listed
from probvision.course import plots
from probvision.course.datasets.landmark_sets import Landmarks
from probvision.geometry import find_mirrored, procrustes, reflect
from probvision.io import Specimens
from probvision.models import PCA
from probvision.shape import PointDistributionModel

LEAST_SHAPES = 20
MOST_NAMED = 30  # specimens in one sentence
MOST_COLOURS = 7
NAMED_ON_MAP = 3


def numbered(bundled: Landmarks, noun: str) -> Specimens:
    """Return one of the course's sets as `Specimens`.

    Parameters
    ----------
    bundled : Landmarks
        From `datasets`.
    noun : str
        With "wing", they are called "wing 1", "wing 2" and so on.

    Returns
    -------
    Specimens
    """
    names = [f"{noun} {number + 1}" for number in range(len(bundled.shapes))]
    return Specimens(bundled.shapes, names, bundled.labels)


def usable(specimens: Specimens, unmirror: bool) -> Specimens:
    """Leave out shapes with a missing landmark, find mirror images, and print what was done.

    Parameters
    ----------
    specimens : Specimens
        As they were read.
    unmirror : bool
        Whether to reflect the mirror images, or only to name them.

    Returns
    -------
    Specimens
        The whole shapes, in their order.
    """
    gaps = np.isnan(specimens.shapes).any(axis=(1, 2))
    whole = specimens.rows(~gaps)
    _, points, dimensions = whole.shapes.shape
    print(f"{len(whole)} whole shapes of {points} landmarks in {dimensions} dimensions.")
    for note in specimens.notes:
        print(note)
    repeated = [name for name, uses in Counter(specimens.names).items() if uses > 1]
    if repeated:
        print(f"More than one shape is called {listed(repeated, MOST_NAMED)}; all are used.")
    if gaps.any():
        print(f"Left out, for a missing landmark: {_names(specimens, gaps)}.")
    if len(whole) < 2:
        raise ValueError(
            f"landmarks needs several shapes with no missing point, but has {len(whole)}; "
            "if each specimen has its own file, give their folder"
        )
    mirrored = find_mirrored(whole.shapes)
    if not mirrored.any():
        return whole
    print(f"Mirror images of the rest: {_names(whole, mirrored)}.")
    if not unmirror:
        print("They will swamp the first mode. Set unmirror = True to reflect them.")
        return whole
    print("They have been reflected. Set unmirror = False if their handedness is real.")
    return replace(whole, shapes=reflect(whole.shapes, mirrored))


def _names(specimens: Specimens, chosen: ArrayLike) -> str:
    names = specimens.rows(chosen).names
    total = f" ({len(names)} in all)" if len(names) > MOST_NAMED else ""
    return listed(names, MOST_NAMED) + total


def print_extremes(model: PointDistributionModel, specimens: Specimens) -> None:
    """Print each mode's share of the variance, and the specimens at its two ends.

    Parameters
    ----------
    model : PointDistributionModel
        The model whose modes are described.
    specimens : Specimens
        Those to which it was fitted.
    """
    x = procrustes(specimens.shapes).reshape(len(specimens), -1)
    for number, mode in enumerate(model.density.factors.T, 1):
        length = np.linalg.norm(mode)
        if length == 0:  # no larger than the noise
            continue
        along = x @ mode / length
        share = along.var() / x.var(axis=0).sum()
        low = specimens.names[along.argmin()]
        high = specimens.names[along.argmax()]
        print(f"Mode {number} holds {share:.0%} of the variance, and runs from {low} to {high}.")


def draw_specimens(ax: Axes, places: Floats, specimens: Specimens) -> None:
    """Draw specimens on a map, coloured by their first group, and name the outermost.

    Parameters
    ----------
    ax : Axes
        Where to draw.
    places : (I, 2) ndarray
        Where the first I specimens lie.
    specimens : Specimens
        With their names and groups.
    """
    shown = specimens.rows(np.arange(len(places)))
    few = [name for name, column in shown.groups.items() if 1 < len(set(column)) <= MOST_COLOURS]
    if few:
        column = shown.groups[few[0]]
        kinds = np.unique(column).tolist()
        for index, kind in enumerate(kinds):
            plots.points(ax, places[column == kind], f"C{index}", 20)
        labels = [kind or "not given" for kind in kinds]
        # Beside the map, where its dots cannot be taken for specimens.
        legend = ax.legend(
            ax.collections, labels, title=few[0], loc="upper left", bbox_to_anchor=(1, 1)
        )
        for text in [legend.get_title(), *legend.get_texts()]:
            text.set_parse_math(False)
    else:
        plots.points(ax, places, "C0", 20)
    distances = np.linalg.norm(places - places.mean(axis=0), axis=1)
    for index in np.argsort(distances)[-NAMED_ON_MAP:]:
        x, y = places[index]
        side = "right" if x > places[:, 0].mean() else "left"  # so that it points inwards
        ax.text(x, y, shown.names[index], ha=side, va="bottom", size="small", parse_math=False)
    ax.margins(0.1)


def split_shapes(shapes: Floats, factors: int) -> tuple[Floats, Floats, PCA]:
    """Align shapes, hold out the last third, and check that the rest allow so many factors.

    Parameters
    ----------
    shapes : (I, N, 2 or 3) ndarray
        With no missing landmark.
    factors : int
        How many the models will have.

    Returns
    -------
    train, test : ndarray
        A flattened shape a row.
    axes : PCA
        The directions in which to fit the models.
    """
    count, points, dimensions = shapes.shape
    if count < LEAST_SHAPES:
        raise ValueError(
            f"landmarks needs {LEAST_SHAPES} shapes with no missing point, but has {count}"
        )
    train, test = np.split(procrustes(shapes).reshape(count, -1), [2 * count // 3])
    pose = 4 if dimensions == 2 else 7  # the directions that aligning removes
    different = len(np.unique(train.round(9), axis=0))
    directions = min(different - 1, train.shape[1] - pose)
    if directions < 3:
        raise ValueError("landmarks needs shapes that differ, with four points or more")
    if as_count(factors, "factors") >= directions:
        raise ValueError(
            f"factors is {factors}, but {different} training shapes of {points} landmarks "
            f"allow at most {directions - 1}"
        )
    return train, test, PCA.fit(train, min(2 * factors + 2, directions))
