"""Open polylines in any number of dimensions: lengths and places along them."""

import numpy as np
lazy from scipy.spatial import KDTree

from probvision._support.arrays import Floats

CANDIDATES = 2000  # the evenly spread places that `nearest` chooses from


def arc_lengths(points: Floats) -> Floats:
    """Return the distance along a polyline to each of its points.

    Parameters
    ----------
    points : (N, D) array
        The polyline's corners, in order.

    Returns
    -------
    (N,) array
        From 0 to the whole length.

    Examples
    --------
    >>> arc_lengths(np.array([[0, 0], [3, 4], [3, 6]]))
    array([0., 5., 7.])
    """
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return np.append(0, steps.cumsum())


def along(points: Floats, distances: Floats) -> Floats:
    """Return the places at some distances along a polyline.

    Parameters
    ----------
    points : (N, D) array
        The polyline's corners, in order.
    distances : (M,) array
        Arc lengths from its first point. Those beyond an end give that end.

    Returns
    -------
    (M, D) array
    """
    lengths = arc_lengths(points)
    return np.column_stack([np.interp(distances, lengths, column) for column in points.T])


def resampled(points: Floats, count: int) -> Floats:
    """Spread points evenly along a polyline.

    Parameters
    ----------
    points : (N, D) array
        The polyline's corners, in order.
    count : int
        How many points to give, the two ends included.

    Returns
    -------
    (count, D) array
    """
    return along(points, np.linspace(0, arc_lengths(points)[-1], count))


def nearest(points: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Find the place on a polyline that is nearest to each of some other points.

    The place is good to about a 4,000th of the polyline's length.

    Parameters
    ----------
    points : (N, D) array
        The polyline's corners, in order.
    others : (M, D) array
        The points to look from.

    Returns
    -------
    along : (M,) array
        The arc length of each nearest place.
    away : (M,) array
        Its distance from the other point.
    """
    distances = np.linspace(0, arc_lengths(points)[-1], CANDIDATES)
    away, index = KDTree(along(points, distances)).query(others)
    return distances[index], away
