"""Exercises of notebook 13."""

import numpy as np
from scipy.linalg import block_diag

from probvision._support.arrays import Floats
from probvision.course.exercises.exercise import Exercise
from probvision.curves import Camera

_rng = np.random.default_rng(13)
T = np.array([0.5, 1.5, 2, 4])
KERNEL = 3 + np.minimum.outer(T, T)
FACTOR = block_diag(*_rng.normal(0, 2, (4, 3, 3)))
MIXED = np.linalg.qr(_rng.normal(size=(12, 12)))[0] @ FACTOR  # another factor of the same precision
POINTS = _rng.normal(2, 3, 12)
MEAN = np.tile([1.0, -2, 4], 4)
COVARIANCE = np.kron(KERNEL, np.eye(3))
FIRST = Camera.looking_at([5, 0, 40], [400, -90, 120], 800, (320, 240)).matrix
SECOND = Camera.looking_at([0, 10, 60], [150, 380, -30], 950, (300, 260)).matrix


def _siblings(b: float, other: float, smoothness: float, rate: float, offset: float) -> float:
    low, high = sorted([b, other])
    return offset + rate * low * high + smoothness * low**2 * (3 * high - low) / 6


def _depth(degrees: float, zoom: float, sigma: float) -> float:
    angle = np.radians(degrees)
    rays = np.array([[1, 0, 0], [np.cos(angle), np.sin(angle), 0]])
    precision = (zoom / sigma) ** 2 * (2 * np.eye(3) - rays.T @ rays)
    return 1 / np.sqrt(np.linalg.eigvalsh(precision).min())


def _mean(s: Floats, y: Floats, k: Floats, cross: Floats, count: int) -> Floats:
    kept = slice(3 * count)
    precision = (s.T @ s)[kept, kept]
    spreading = np.eye(3 * count) + precision @ k[kept, kept]
    return cross[:, kept] @ np.linalg.solve(spreading, precision @ y[kept])


def _score(s: Floats, r: Floats, covariance: Floats, noise: float) -> float:
    values, vectors = np.linalg.eigh(s @ covariance @ s.T)
    terms = (r @ vectors) ** 2 / (1 + values) + np.log1p(values)
    return -terms.sum() / 2 - len(covariance) / 3 * np.log(2 * np.pi * noise)


def _line(first: Floats, second: Floats, pixel: Floats) -> Floats:
    """Return the epipolar line through the images of two points of a pixel's ray."""
    camera = Camera(first)
    on_ray = camera.centre + np.outer([200, 600], camera.rays(pixel))
    near, far = np.column_stack([Camera(second).project(on_ray), np.ones(2)])
    line = np.cross(near, far)
    return line / np.hypot(line[0], line[1])


def _miss(first: Floats, second: Floats, pixel: Floats, other: Floats) -> float:
    return abs(_line(first, second, pixel) @ np.append(other, 1))


def _miss_with_unit_line(first: Floats, second: Floats, pixel: Floats, other: Floats) -> float:
    return _miss(first, second, pixel, other) / float(np.linalg.norm(_line(first, second, pixel)))


EXERCISES = {
    "epipolar_miss": Exercise(
        _miss,
        [
            (FIRST, SECOND, np.array([350.0, 200]), np.array([280.0, 150])),
            (FIRST, SECOND, np.array([260.0, 215]), np.array([330.0, 390])),
        ],
        {
            "`pixel` is in the first picture, and its line is in the second.": (
                lambda first, second, pixel, other: _miss(second, first, other, pixel)
            ),
            "Divide by the length of the line's first two entries only.": _miss_with_unit_line,
        },
    ),
    "sibling_covariance": Exercise(
        _siblings,
        [(2.0, 5.0, 0.3, 0.7, 11.0), (40.0, 15.0, 0.004, 0.3, 900.0)],
        {
            "They are on one tree, so they share the root's offset too.": (
                lambda b, other, smoothness, rate, _: _siblings(b, other, smoothness, rate, 0)
            ),
            "Each path leaves the root at its own index. Use both in the kernel.": (
                lambda b, other, s, r, o: _siblings(min(b, other), min(b, other), s, r, o)
            ),
        },
    ),
    "depth_spread": Exercise(
        _depth,
        [(30.0, 2.0, 0.7), (90.0, 3.0, 1.5), (170.0, 0.5, 2.0)],
        {
            "That is the variance. Take its square root.": (
                lambda degrees, zoom, sigma: _depth(degrees, zoom, sigma) ** 2
            ),
            "Cameras that face each other share a ray too. Use the cosine's absolute value.": (
                lambda degrees, zoom, sigma: sigma / zoom / np.sqrt(1 - np.cos(np.radians(degrees)))
            ),
        },
    ),
    "branch_mean": Exercise(
        _mean,
        [(s, POINTS, COVARIANCE, COVARIANCE[3:6], n) for s, n in [(FACTOR, 2), (MIXED, 3)]],
        {
            "A factor's rows need not belong to points. Keep them all, and choose columns.": (
                lambda s, y, k, cross, count: _mean(s[: 3 * count], y, k, cross, count)
            ),
            "That uses every point. Use only the first `count`.": (
                lambda s, y, k, cross, _: _mean(s, y, k, cross, len(y) // 3)
            ),
        },
    ),
    "child_score": Exercise(
        lambda s, y, mean, covariance, noise: _score(s, s @ (y - mean), covariance, noise),
        [(FACTOR, POINTS, mean, COVARIANCE, 0.4) for mean in (0 * MEAN, MEAN)],
        {
            "Whitening acts on the mean as well as on the points.": (
                lambda s, y, mean, covariance, noise: _score(s, s @ y - mean, covariance, noise)
            ),
            "The child starts at the branch point, so subtract its mean.": (
                lambda s, y, _, covariance, noise: _score(s, s @ y, covariance, noise)
            ),
        },
    ),
}
