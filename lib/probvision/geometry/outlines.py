"""Closed outlines, as (N, 2) points in which the last is joined to the first."""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_count, as_floats
from probvision.geometry.polylines import resampled

FARTHEST = 1e9  # pixels: compiled loops turn coordinates into whole numbers, which must not wrap


def as_points(points: ArrayLike, name: str) -> Floats:
    """Check the points of an outline or a mesh.

    Parameters
    ----------
    points : (N, 2) array
        Three or more (x, y), in pixels.
    name : str
        What to call them in an error.

    Returns
    -------
    (N, 2) array
        The same points, as floats that a compiled loop may use.
    """
    points = as_floats(points, name)
    if points.shape[1:] != (2,) or len(points) < 3:
        raise ValueError(f"{name} must be three or more points (x, y), not shape {points.shape}")
    if abs(points).max() > FARTHEST:
        raise ValueError(f"{name} has coordinates beyond {FARTHEST:,.0f}; give them in pixels")
    return np.ascontiguousarray(points)


def circle(centre: ArrayLike, radius: float, count: int = 100) -> Floats:
    """Spread points evenly round a circle.

    Parameters
    ----------
    centre : (x, y)
        In pixels.
    radius : float
        In pixels.
    count : int
        How many points to give.

    Returns
    -------
    (count, 2) array
        From the rightmost point, clockwise in a picture, where y points down.

    Examples
    --------
    >>> circle((50, 20), 10, count=4).round().tolist()
    [[60.0, 20.0], [50.0, 30.0], [40.0, 20.0], [50.0, 10.0]]
    """
    centre = as_floats(centre, "centre")
    if centre.shape != (2,) or not 0 < radius < np.inf:
        raise ValueError("A circle needs a centre (x, y) and a positive radius")
    angles = np.linspace(0, 2 * np.pi, as_count(count, "count", least=3), endpoint=False)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def respace(outline: ArrayLike, count: int) -> Floats:
    """Spread points at equal steps along a closed outline.

    Parameters
    ----------
    outline : (N, 2) array
        Its corners (x, y), in order.
    count : int
        How many points to give.

    Returns
    -------
    (count, 2) array
        The first is the outline's own first point.

    Examples
    --------
    >>> respace([[0, 0], [3, 0], [3, 1], [0, 1]], 4).tolist()
    [[0.0, 0.0], [2.0, 0.0], [3.0, 1.0], [1.0, 1.0]]
    """
    points = as_points(outline, "outline")
    count = as_count(count, "count", least=3)
    closed = np.vstack([points, points[0]])
    return resampled(closed, count + 1)[:-1]
