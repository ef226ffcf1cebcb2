"""Exercises of notebook 01."""

import numpy as np

from probvision._support.arrays import Floats
from probvision.course.exercises.exercise import Exercise
from probvision.models import Normal, NormalInverseWishart, StudentT

LEVELS = np.array([96.0, 131.0, 140.0, 118.0, 250.0])


def _log_pdf(x: Floats, mean: float, variance: float) -> Floats:
    return Normal(np.array([mean]), np.array([[variance]])).log_pdf(x)


def _map(x: Floats, alpha: float, beta: float, gamma: float, delta: float) -> tuple[float, float]:
    mode = NormalInverseWishart.inverse_gamma(alpha, beta, gamma, delta).update(x).mode()
    return mode.mean.item(), mode.covariance.item()


def _trust(x: Floats, mean: float, scale: float, dof: float) -> Floats:
    return StudentT(np.array([mean]), np.array([[scale]]), dof).expect(x[:, None])[0]


EXERCISES = {
    "normal_log_pdf": Exercise(
        _log_pdf,
        [(LEVELS[:2], 120.0, 400.0), (LEVELS, 100.0, 2.0)],
        {
            "The third argument is σ², not σ.": lambda x, m, v: _log_pdf(x, m, v**2),
            "The term in log 2πσ² is missing.": lambda x, m, v: -((x - m) ** 2) / (2 * v),
            "Far from the mean the density underflows to 0. Take logs on paper, not in code.": (
                lambda x, m, v: np.log(np.exp(_log_pdf(x, m, v)))
            ),
        },
    ),
    "map_estimate": Exercise(
        _map,
        [(np.array([1.0, 2.0, 3.0]), 1.0, 1.0, 1.0, 0.0), (LEVELS, 2.0, 1500.0, 0.5, 150.0)],
        {
            "That is maximum likelihood: the prior has no say.": lambda x, a, b, g, d: (
                x.mean(),
                x.var(),
            ),
            "β' also grows when the sample mean disagrees with δ.": lambda x, a, b, g, d: (
                _map(x, a, b, g, d)[0],
                _map(x, a, b, g, x.mean())[1],
            ),
        },
    ),
    "squared_mahalanobis": Exercise(
        lambda x, mean, covariance: Normal(mean, covariance).squared_distance(x),
        [
            (
                np.array([[13.0, 21], [8, 24], [10, 20]]),
                np.array([10.0, 20]),
                np.array([[5.0, 2], [2, 2]]),
            )
        ],
        {
            "You used Σ where its inverse belongs.": lambda x, m, c: ((x - m) @ c * (x - m)).sum(1),
            "You left out the covariance between the columns.": (
                lambda x, m, c: ((x - m) ** 2 / c.diagonal()).sum(1)
            ),
        },
    ),
    "trusted_mean": Exercise(
        lambda x, *t: np.average(x, weights=_trust(x, *t)),
        [(LEVELS, 120.0, 400.0, 3.0), (LEVELS[::-1] / 7, 15.0, 9.0, 1.0)],
        {
            "Divide by the total trust, not by I.": lambda x, m, s, dof: np.mean(
                x * _trust(x, m, s, dof)
            ),
            "The scale is a variance: do not square it.": (
                lambda x, m, s, dof: np.average(x, weights=_trust(x, m, s**2, dof))
            ),
        },
    ),
}
