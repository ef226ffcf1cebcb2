"""Exercises of notebook 14."""

import numpy as np

from probvision._support.arrays import Floats
from probvision.course.exercises.exercise import Exercise

_rng = np.random.default_rng(14)
_factor = _rng.normal(0, 3, (4, 4))
MEAN = np.array([40.0, -12, 3, 5])
COVARIANCE = _factor @ _factor.T
TRANSITION = np.eye(4) + 0.5 * np.eye(4, k=2)
PUSHES = np.diag([0.1, 0.2, 0.7, 1.3])
SPREAD = np.array([[90.0, 24], [24, 10]])
BLOBS = np.array([[52.0, 21], [41, 24], [90, -30]])
CENTRE = np.array([40.0, 18])


def _coast(mean: Floats, p: Floats, f: Floats, q: Floats, steps: int) -> tuple[Floats, Floats]:
    powers = [np.linalg.matrix_power(f, step) for step in range(steps + 1)]
    pushes = sum(power @ q @ power.T for power in powers[:-1])
    return powers[-1] @ mean, powers[-1] @ p @ powers[-1].T + pushes


def _coast_with_one_push(
    mean: Floats, p: Floats, f: Floats, q: Floats, steps: int
) -> tuple[Floats, Floats]:
    return _coast(mean, p, np.linalg.matrix_power(f, steps), steps * q, 1)


def _fuse(mean: Floats, p: Floats, eta: Floats, precision: Floats) -> tuple[Floats, Floats]:
    covariance = np.linalg.solve(np.eye(len(p)) + p @ precision, p)
    return mean + covariance @ (eta - precision @ mean), covariance


def _ratios(blobs: Floats, mean: Floats, c: Floats, area: float) -> Floats:
    values, vectors = np.linalg.eigh(c)
    terms = ((blobs - mean) @ vectors) ** 2 / values + np.log(2 * np.pi * values)
    return np.log(area) - terms.sum(axis=1) / 2


EXERCISES = {
    "coast": Exercise(
        _coast,
        [(MEAN, COVARIANCE, TRANSITION, PUSHES, steps) for steps in (1, 6)],
        {
            "Every step adds process noise, whether or not anything is measured.": (
                lambda mean, p, f, q, steps: _coast(mean, p, f, 0 * q, steps)
            ),
            "An early push is carried on by the later steps, so add Q inside the loop.": (
                _coast_with_one_push
            ),
        },
    ),
    "fuse": Exercise(
        _fuse,
        [
            (MEAN, COVARIANCE, np.array([9.0, -2, 1, 4]), PUSHES),
            (MEAN, COVARIANCE, np.array([9.0, -2, 0, 0]), np.diag([0.25, 0.25, 0, 0])),
        ],
        {
            "The belief's η is its precision times its mean, and not the mean itself.": (
                lambda mean, p, eta, precision: _fuse(p @ mean, p, eta, precision)
            ),
            "The message's η already holds its precision. Add it as it is.": (
                lambda mean, p, eta, precision: _fuse(mean, p, precision @ eta, precision)
            ),
        },
    ),
    "blob_ratios": Exercise(
        _ratios,
        [(BLOBS, CENTRE, SPREAD, 76800.0), (BLOBS, CENTRE, 40 * SPREAD, 5000.0)],
        {
            "That is the log density as the ball. Subtract the log density as clutter.": (
                lambda blobs, mean, c, _: _ratios(blobs, mean, c, 1)
            ),
            "Keep the normal's normaliser. It is what charges a vague track for its vagueness.": (
                lambda blobs, mean, c, area: _ratios(
                    blobs, mean, c, area * np.sqrt(np.linalg.det(2 * np.pi * c))
                )
            ),
        },
    ),
}
