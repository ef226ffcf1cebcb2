"""Homographies: how one picture of a plane maps to another.

A 3×3 matrix with rows h₁, h₂ and h₃ sends the point x = (x, y, 1) to (h₁·x, h₂·x) / h₃·x.
"""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Samples, as_floats, as_samples
from probvision.geometry._homography import project_each

MINIMAL_SAMPLE = 4  # matches, with two equations each, fix the eight unknowns
ZERO_EIGENVALUE = 1e-12  # as a share of the largest, this is only rounding error
ZERO_DETERMINANT = 1e-9  # and so is this, for a matrix of norm 1 between normalised points


def project(homography: ArrayLike, points: ArrayLike) -> Floats:
    """Send points through a homography: (x, y) goes to (h₁·x, h₂·x) / h₃·x, with x = (x, y, 1).

    Parameters
    ----------
    homography : (3, 3) array, or a (K, 3, 3) stack of them
        With rows h₁, h₂ and h₃.
    points : (..., 2) array
        Each is (x, y).

    Returns
    -------
    (..., 2) array, or (K, ..., 2) for a stack
        A point on the horizon, where h₃·x = 0, gives infinity or NaN.

    Examples
    --------
    >>> project([[1, 0, 0], [0, 1, 0], [0.01, 0, 1]], [[0, 100], [100, 100]])
    array([[  0., 100.],
           [ 50.,  50.]])
    """
    matrix = np.ascontiguousarray(homography, dtype=float)
    points = np.asarray(points, dtype=float)
    if matrix.shape[-2:] != (3, 3) or points.shape[-1:] != (2,):
        raise ValueError(
            f"project needs a 3×3 matrix and (x, y) points, not the shapes {matrix.shape} and "
            f"{points.shape}"
        )
    columns = np.ascontiguousarray(points.reshape(-1, 2).T)
    images = project_each(matrix.reshape(-1, 3, 3), columns)
    return images.mT.reshape(matrix.shape[:-2] + points.shape)


def depths(homography: Floats, points: Samples) -> Floats:
    """Return h₃·x, by which `project` divides each point. It changes sign at the horizon.

    Parameters
    ----------
    homography : (3, 3) array
        With rows h₁, h₂ and h₃.
    points : (N, 2) array
        Each is (x, y).

    Returns
    -------
    (N,) array
    """
    return points @ homography[2, :2] + homography[2, 2]


def dlt_rows(source: Floats, target: Floats) -> Floats:
    """Return the two rows that each match adds to the linear equations A h = 0.

    A match from x to (u, v) says that h₁·x − u h₃·x = 0 and h₂·x − v h₃·x = 0.

    Parameters
    ----------
    source, target : (..., 2) array
        Each match's (x, y), and its (u, v).

    Returns
    -------
    (..., 2, 9) array
        The coefficients of h₁, h₂ and h₃, in that order.
    """
    matches = source.shape[:-1]
    x = np.concatenate([source, np.ones((*matches, 1))], axis=-1)
    rows = np.zeros((*matches, 2, 9))
    rows[..., 0, 0:3] = x
    rows[..., 1, 3:6] = x
    rows[..., 0, 6:9] = -target[..., :1] * x
    rows[..., 1, 6:9] = -target[..., 1:] * x
    return rows


def normaliser(points: Samples) -> Floats:
    """Return the similarity that centres points, and gives their coordinates a mean variance of 1.

    Parameters
    ----------
    points : (N, 2) array
        Each is (x, y).

    Returns
    -------
    (3, 3) array
    """
    centre = points.sum(axis=0) / len(points)
    offsets = (points - centre).ravel("K")
    spread = sqrt(offsets @ offsets / points.size)
    scale = 1 / spread if spread > 0 else 1
    shift_x, shift_y = (-scale * centre).tolist()
    return np.array([[scale, 0, shift_x], [0, scale, shift_y], [0, 0, 1]])


def fit_homography(source: ArrayLike, target: ArrayLike, weights: ArrayLike = 1) -> Floats:
    """Fit a homography by the normalised direct linear transform: minimise ‖A h‖² with ‖h‖ = 1.

    Parameters
    ----------
    source, target : (N, 2) array
        Four or more matched points, not all on a line or on a line but for one.
    weights : float or (N,) array
        What each match's squared residual is multiplied by.

    Returns
    -------
    (3, 3) array
        From `source` to `target`. Its norm is 1, since h₃₃ may be 0, and h₃·x is positive at the
        middle of the points.

    Examples
    --------
    >>> square = [[0, 0], [100, 0], [100, 100], [0, 100]]
    >>> homography = fit_homography(square, [[0, 0], [50, 0], [50, 50], [0, 100]])
    >>> project(homography, [50, 50]).round(2)
    array([33.33, 33.33])
    """
    source, target, weights = _checked(source, target, weights)
    from_source = normaliser(source)
    from_target = normaliser(target)
    rows = dlt_rows(project(from_source, source), project(from_target, target))
    A = (rows * np.sqrt(weights).reshape(-1, 1, 1)).reshape(-1, 9)

    eigenvalues, eigenvectors = np.linalg.eigh(A.T @ A)  # smallest first
    normalised = eigenvectors[:, 0].reshape(3, 3)
    has_many_solutions = eigenvalues[1] <= ZERO_EIGENVALUE * eigenvalues[-1]
    if has_many_solutions or abs(np.linalg.det(normalised)) < ZERO_DETERMINANT:
        raise ValueError("too many of the points are collinear to fix a homography")
    if normalised[2, 2] < 0:  # an eigenvector's sign is arbitrary
        normalised = -normalised

    homography = np.linalg.solve(from_target, normalised @ from_source)
    return homography / np.linalg.norm(homography)


def _checked(
    source: ArrayLike, target: ArrayLike, weights: ArrayLike
) -> tuple[Samples, Samples, Floats]:
    source = as_samples(source, 2, name="source")
    target = as_samples(target, 2, name="target")
    if len(source) != len(target) or len(source) < MINIMAL_SAMPLE:
        raise ValueError(
            f"a homography needs four or more pairs, not {len(source)} and {len(target)} points"
        )
    weights = as_floats(weights, "weights")
    if weights.size not in (1, len(source)) or weights.min() < 0:
        raise ValueError("weights must be one number, or one for each pair, and not negative")
    return source, target, weights


def entry_jacobian(homography: Floats, points: Samples) -> Floats:
    """Return the derivatives of projected points with respect to the homography's nine entries.

    Parameters
    ----------
    homography : (3, 3) array
        With rows h₁, h₂ and h₃.
    points : (N, 2) array
        Each is (x, y).

    Returns
    -------
    (N, 2, 9) array
        By the quotient rule, they are the DLT's rows divided by h₃·x.
    """
    rows = dlt_rows(points, project(homography, points))
    return rows / depths(homography, points)[:, None, None]


def point_jacobian(homography: Floats, point: ArrayLike) -> Floats:
    """Return the matrix by which a homography turns and stretches small steps near a point.

    Parameters
    ----------
    homography : (3, 3) array
        With rows h₁, h₂ and h₃.
    point : (2,) array
        Its (x, y).

    Returns
    -------
    (2, 2) array
        Its determinant is the change of area, which is negative for a mirror image.
    """
    homogeneous = homography @ np.append(point, 1)
    depth = homogeneous[2]
    projected = homogeneous[:2] / depth
    return (homography[:2, :2] - np.outer(projected, homography[2, :2])) / depth
