"""Exercises of notebook 06."""

import numpy as np

from probvision._support.arrays import Floats, Mask
from probvision.course.exercises.exercise import Exercise
from probvision.geometry import Conic
from probvision.shape import Snake, distance_transform

MASK = np.array([[0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 1]], dtype=bool)
KITE = np.array([[100.0, 100], [170, 160], [200, 300], [40, 210]])
TURNED = np.array([[30.0, -20], [-5, 31], [-70, 60], [-44, -38]])


def _conic_matrix(a: float, b: float, c: float, d: float, e: float, f: float) -> Floats:
    return Conic.from_coefficients(a, b, c, d, e, f).matrix


def _euclidean(mask: Mask) -> Floats:
    pixels = np.argwhere(np.ones(mask.shape))
    offsets = pixels[:, None] - np.argwhere(mask)
    nearest = np.linalg.norm(offsets, axis=2).min(axis=1, initial=np.inf)
    return np.asarray(nearest.reshape(mask.shape))


def _with_border_set(mask: Mask) -> Floats:
    return distance_transform(np.pad(mask, 1, constant_values=True))[1:-1, 1:-1]


def _log_prior(points: Floats, beta: float) -> float:
    return Snake(spacing=0, curvature=beta).log_prior(points)


def _radius(count: int, beta: float, gamma: float, r0: float) -> float:
    return float(gamma * r0 / (gamma + 16 * beta * np.sin(np.pi / count) ** 4))


def _angle(source: Floats, target: Floats) -> float:
    """Treat points as complex numbers, which one multiplication turns."""
    return float(np.angle(np.vdot(source @ [1, 1j], target @ [1, 1j])))


def _centred_angle(source: Floats, target: Floats) -> float:
    return _angle(source - source.mean(axis=0), target - target.mean(axis=0))


EXERCISES = {
    "conic_matrix": Exercise(
        _conic_matrix,
        [(3, 0, 2, 0, 0, -1), (0, 0, 0, 2, 0, -2), (-1, 0, 0, 0, 2, 0), (2, 3, 5, -7, 11, 13)],
        {
            "Each entry off the diagonal is used twice, so halve it.": (
                lambda a, b, c, d, e, f: _conic_matrix(a, 2 * b, c, 2 * d, 2 * e, f)
            ),
        },
    ),
    "city_block": Exercise(
        distance_transform,
        [(MASK,), (np.zeros((2, 3), dtype=bool),)],
        {
            "That is the distance to the nearest unset pixel.": (
                lambda mask: distance_transform(~mask)
            ),
            "That is the straight-line distance.": _euclidean,
            "Pixels outside the picture are not edges.": _with_border_set,
        },
    ),
    "curvature_log_prior": Exercise(
        _log_prior,
        [(KITE, 1.0), (TURNED, 0.3)],
        {
            "That is the penalty. The log prior is minus the penalty.": (
                lambda points, beta: -_log_prior(points, beta)
            ),
            "The outline is closed: the first and last points are neighbours.": (
                lambda points, beta: -beta * np.sum(np.diff(points, 2, axis=0) ** 2)
            ),
        },
    ),
    "resting_radius": Exercise(
        _radius,
        [(12, 1.0, 1.0, 10.0), (7, 3.0, 0.4, 25.0)],
        {
            "Curvature still pulls inwards, so it rests below r0.": lambda count, _, gamma, r0: (
                _radius(count, 0, gamma, r0)
            ),
            "Both penalties are sums over N points, so that factor cancels.": (
                lambda count, beta, gamma, r0: _radius(count, count * beta, gamma, r0)
            ),
        },
    ),
    "best_turn": Exercise(
        _centred_angle,
        [(KITE, TURNED), (TURNED, KITE[::-1])],
        {
            "Subtract each set's centroid first.": _angle,
            "That turns the target onto the source.": lambda a, b: _centred_angle(b, a),
        },
    ),
}
