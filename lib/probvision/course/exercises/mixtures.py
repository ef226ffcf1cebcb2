"""Exercises of notebook 02."""

import numpy as np

from probvision._support.arrays import Floats
from probvision.course.exercises.exercise import Exercise
from probvision.models import GaussianMixture, Normal, log_sum_exp

LEVELS = np.array([62.0, 140.0, 171.0])
MIXTURE = np.array([0.7, 0.3]), np.array([80.0, 180.0]), np.array([900.0, 250.0])
SHARES = np.array([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]])


def _e_step(x: Floats, weights: Floats, means: Floats, variances: Floats) -> Floats:
    return GaussianMixture(weights, means, variances).expect(x)[0]


def _m_step(x: Floats, responsibilities: Floats) -> tuple[Floats, Floats, Floats]:
    model = GaussianMixture(*MIXTURE).maximise(x[:, None], responsibilities, np.array([1e-9]))
    return model.weights, model.means.ravel(), model.covariances.ravel()


def _log_likelihood(x: Floats, variance: float) -> float:
    return float(Normal(np.array([x.mean()]), np.array([[variance]])).log_pdf(x).sum())


EXERCISES = {
    "log_of_sum": Exercise(
        log_sum_exp,
        [(np.array(terms),) for terms in ([0.0, 1, -2], [-1000.0, -1002], [800.0, -800, 799])],
        {
            "The exponentials left the range of floats. Subtract the largest term first.": (
                lambda terms: np.log(np.exp(terms).sum())
            ),
            "Add the largest term back at the end.": lambda terms: log_sum_exp(terms - terms.max()),
        },
    ),
    "e_step": Exercise(
        _e_step,
        [(LEVELS, *MIXTURE), (np.array([100.0, 5000.0]), *MIXTURE)],
        {
            "The weights are the prior: they belong in the numerator.": (
                lambda x, _, *rest: _e_step(x, np.array([0.5, 0.5]), *rest)
            ),
            "For a far sample every density is 0 in floats. Stay in logs until the end.": (
                lambda x, *mixture: np.where(x[:, None] > 1000, np.nan, _e_step(x, *mixture))
            ),
        },
    ),
    "m_step": Exercise(
        _m_step,
        [(LEVELS, SHARES), (np.append(LEVELS, 9) * 3, np.vstack([SHARES[::-1], [1, 0]]))],
        {
            "The weights must sum to 1.": lambda x, r: (r.sum(axis=0), *_m_step(x, r)[1:]),
            "Divide each scatter by its component's count, not by I.": (
                lambda x, r: (*_m_step(x, r)[:2], _m_step(x, r)[2] * r.mean(axis=0))
            ),
        },
    ),
    "ridge_change": Exercise(
        lambda x, ridge: _log_likelihood(x, x.var() + ridge) - _log_likelihood(x, x.var()),
        [(np.array([-1.0, 1.0]), 1.0), (LEVELS, 500.0)],
        {
            "Subtract the log-likelihood before from the one after.": (
                lambda x, ridge: _log_likelihood(x, x.var()) - _log_likelihood(x, x.var() + ridge)
            ),
        },
    ),
}
