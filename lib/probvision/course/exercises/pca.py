"""Exercises of notebook 04."""

import numpy as np

from probvision._support.arrays import Floats
from probvision.course.exercises.exercise import Exercise
from probvision.models import PCA

WIDE = np.array([[12.0, 7, 30, 4, 9], [15, 3, 22, 8, 9], [10, 9, 41, 1, 5], [19, 2, 25, 6, 14]])
MODEL = PCA.fit(WIDE, k=2)
VARIANCES = np.array([50.0, 30, 12, 6, 2])


def _direction(x: Floats) -> Floats:
    direction: Floats = np.linalg.svd(x)[2][0]
    return direction * float(np.sign(direction[0]))


def _lost(deviations: Floats, components: Floats) -> Floats:
    return (deviations**2).sum(axis=1) - ((deviations @ components.T) ** 2).sum(axis=1)


EXERCISES = {
    "first_share": Exercise(
        lambda covariance: np.linalg.norm(covariance, 2) / np.trace(covariance),
        [(np.array([[5.0, 2], [2, 2]]),), (np.cov(WIDE[:, :3].T),)],
        {
            "eigh puts the smallest eigenvalue first.": (
                lambda covariance: np.linalg.eigvalsh(covariance)[0] / np.trace(covariance)
            ),
            "The diagonal holds the variances along the old axes, not the principal ones.": (
                lambda covariance: covariance.diagonal().max() / np.trace(covariance)
            ),
        },
    ),
    "components_needed": Exercise(
        lambda variances, keep: 1 + np.sum(variances.cumsum() < keep * variances.sum()),
        [(VARIANCES, 0.95), (VARIANCES * 7, 0.4), (np.array([4.0, 2, 2]), 0.75)],
        {
            "That is an index, counted from 0. We want a count.": (
                lambda variances, keep: np.sum(variances.cumsum() < keep * variances.sum())
            ),
            "Reaching the share exactly is enough.": (
                lambda variances, keep: 1 + np.sum(variances.cumsum() <= keep * variances.sum())
            ),
        },
    ),
    "first_direction": Exercise(
        lambda x: _direction(x - x.mean(axis=0)),
        [(WIDE,), (WIDE[:3, ::-1] * 3,)],
        {
            "Centre the data first, or the direction just points at the mean.": _direction,
            "Flip the sign so that the first entry is positive.": (
                lambda x: -_direction(x - x.mean(axis=0))
            ),
        },
    ),
    "squared_residuals": Exercise(
        lambda x, mean, components: _lost(x - mean, components),
        [(WIDE[:3] + np.array([1, -2, 0, 3, 5]), MODEL.mean, MODEL.components)],
        {"Subtract the mean before projecting.": lambda x, _, components: _lost(x, components)},
    ),
}
