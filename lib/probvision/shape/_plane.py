"""Fitting a pose and a shape in the plane, compiled because a search does so dozens of times."""

import numpy as np

from probvision._support.arrays import Floats
from probvision._support.compiling import njit


@njit(cache=True, nogil=True)
def plane_similarity(source: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return the matrix and shift of `similarity`. In complex numbers, it is a line's fit."""
    source_sum = target_sum = products = 0j
    squares = 0.0
    origin = complex(target[0, 0], target[0, 1])  # so that distant points lose no digits
    for n in range(len(source)):
        z = complex(source[n, 0], source[n, 1])
        w = complex(target[n, 0], target[n, 1]) - origin
        source_sum += z
        target_sum += w
        products += z.conjugate() * w
        squares += z.real**2 + z.imag**2
    centroid = source_sum / len(source)
    covariance = products - centroid.conjugate() * target_sum
    slope = covariance / (squares - len(source) * abs(centroid) ** 2)
    shift = origin + target_sum / len(source) - slope * centroid
    matrix = np.array(((slope.real, -slope.imag), (slope.imag, slope.real)))
    return matrix, np.array((shift.real, shift.imag))


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def expected_places(
    places: Floats, log_likelihoods: Floats, shape: Floats, bandwidth: float
) -> Floats:
    """Average each landmark's places, weighted by their likelihoods times a normal round it."""
    means = np.empty((len(shape), 2))
    weights = np.empty(places.shape[2], np.float32)
    curvature = 1 / (2 * bandwidth**2)
    for n in range(len(shape)):
        x = places[n, 0]
        y = places[n, 1]
        for c in range(len(weights)):
            squared_distance = (x[c] - shape[n, 0]) ** 2 + (y[c] - shape[n, 1]) ** 2
            weights[c] = log_likelihoods[n, c] - curvature * squared_distance
        largest = weights.max()
        for c in range(len(weights)):
            weights[c] = np.exp(weights[c] - largest)
        total = sum_x = sum_y = 0.0
        for c in range(len(weights)):
            total += weights[c]
            sum_x += weights[c] * x[c]
            sum_y += weights[c] * y[c]
        means[n, 0] = sum_x / total
        means[n, 1] = sum_y / total
    return means


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def refit_whole(
    mean: Floats, axes: Floats, variances: Floats, points: Floats, aligned: Floats, spread: float
) -> tuple[Floats, Floats]:
    """Fit the pose of an aligned shape, and then the shape for that pose. Return it in both frames.

    With no point missing there is nothing to solve: along each of the modes' orthonormal `axes`,
    the shape keeps the share variance / (variance + spread²) of the points' offset from the mean.
    """
    matrix, shift = plane_similarity(aligned, points)
    offsets = undo_pose(points, matrix, shift).ravel()
    for i in range(len(offsets)):
        offsets[i] -= mean.flat[i]
    fitted = mean.copy().ravel()
    for k in range(len(axes)):
        along = 0.0
        for i in range(len(offsets)):
            along += axes[k, i] * offsets[i]
        kept = along * variances[k] / (variances[k] + spread**2)
        for i in range(len(offsets)):
            fitted[i] += kept * axes[k, i]

    aligned = fitted.reshape(mean.shape)
    posed = np.empty_like(aligned)
    for n in range(len(posed)):
        for axis in range(2):
            turned = matrix[axis, 0] * aligned[n, 0] + matrix[axis, 1] * aligned[n, 1]
            posed[n, axis] = turned + shift[axis]
    return aligned, posed


@njit(cache=True, nogil=True, error_model="numpy")
def undo_pose(points: Floats, matrix: Floats, shift: Floats) -> Floats:
    """Return `Pose(matrix, shift).inverse(points)`."""
    determinant = matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]
    undone = np.empty((len(points), 2))
    for n in range(len(points)):
        x = points[n, 0] - shift[0]
        y = points[n, 1] - shift[1]
        undone[n, 0] = (matrix[1, 1] * x - matrix[0, 1] * y) / determinant
        undone[n, 1] = (matrix[0, 0] * y - matrix[1, 0] * x) / determinant
    return undone
