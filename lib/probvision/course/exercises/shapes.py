"""Exercises of notebook 07."""

import numpy as np

from probvision._support.arrays import Floats, Samples
from probvision.course.exercises.exercise import Exercise
from probvision.geometry import similarity
from probvision.geometry.alignment import standardised
from probvision.models import PPCA

KITE = np.array([[10.0, 5], [40, 9], [33, 30], [12, 18]])
OTHER = np.array([[3.0, 1], [2, 7], [-2, 5], [0, 0]])
SIX = np.vstack([np.diag([3.0, 2, 1]), -np.diag([3.0, 2, 1])])
WIDE = np.array([[9.0, 2, 4, 0, 7, 1], [1, 8, 3, 3, 0, 5], [4, 4, 9, 1, 2, 2], [0, 1, 2, 8, 6, 3]])
FACTORS = np.array([[2.0, 0.5], [1, -1], [-0.5, 1.5]])
MEAN = np.array([10.0, 20, 30])


def _distance(first: Floats, second: Floats) -> float:
    first = standardised(first)
    second = standardised(second)
    return np.sum((similarity(first, second)(first) - second) ** 2) / len(first)


def _step(x: Samples, factors: Floats, noise: float) -> tuple[Floats, float]:
    model = PPCA(np.zeros(len(factors)), factors, noise)
    better = model.maximise(x, model.project(x), floor=np.zeros(len(factors)))
    return better.factors, better.noise


def _step_without_covariance(x: Samples, factors: Floats, noise: float) -> tuple[Floats, float]:
    h = PPCA(np.zeros(len(factors)), factors, noise).project(x)
    factors = np.linalg.lstsq(h, x)[0].T
    return factors, float(np.mean((x - h @ factors.T) ** 2))


def _fill(x: Floats, mean: Floats, factors: Floats, noise: float) -> Floats:
    seen = ~np.isnan(x)
    covariance = factors @ factors.T + noise * np.eye(len(x))
    pull = np.linalg.solve(covariance[seen][:, seen], (x - mean)[seen])
    return mean + covariance[:, seen] @ pull


def _fill_with_zeros(x: Floats, mean: Floats, factors: Floats, noise: float) -> Floats:
    h = PPCA(mean, factors, noise).project(np.where(np.isnan(x), mean, x))[0]
    return np.where(np.isnan(x), mean + factors @ h, x)


EXERCISES = {
    "shape_distance": Exercise(
        _distance,
        [(KITE, OTHER), (KITE, KITE[:, ::-1]), (KITE, 7 - 3 * KITE)],
        {
            "A mirror image is a different shape: a may only scale and turn.": lambda a, b: min(
                _distance(a, b), _distance(a, b[:, ::-1])
            ),
            "Return the sum of squares, not its root.": lambda a, b: _distance(a, b) ** 0.5,
        },
    ),
    "ppca_noise": Exercise(
        lambda x, k: PPCA.fit(x, k).noise,
        [(SIX, 1), (WIDE, 2)],
        {
            "Divide by D - K: the axes that the SVD leaves out have variance 0, and count.": (
                lambda x, k: PPCA.fit(x, k).noise * (x.shape[1] - k) / (min(x.shape) - k)
            ),
            "Maximum likelihood divides by I, not I - 1.": (
                lambda x, k: PPCA.fit(x, k).noise * len(x) / (len(x) - 1)
            ),
        },
    ),
    "ppca_step": Exercise(
        _step,
        [(SIX, FACTORS[:, :1], 1.5), (SIX @ WIDE[:3, :3], FACTORS, 4.0)],
        {
            "The middle term of S has a factor of 2.": lambda x, factors, noise: (
                _step(x, factors, noise)[0],
                np.mean(x**2),
            ),
            "E[hhᵀ] includes the posterior covariance, σ²M⁻¹.": _step_without_covariance,
        },
    ),
    "fill_gaps": Exercise(
        _fill,
        [
            (np.array([14.0, np.nan, 27]), MEAN, FACTORS, 0.5),
            (np.array([np.nan, 23, np.nan]), MEAN, FACTORS, 0.5),
        ],
        {
            "Build M from the visible rows alone.": _fill_with_zeros,
            "That is least squares. Add the noise to M's diagonal.": (
                lambda x, mean, factors, _: _fill(x, mean, factors, 1e-12)
            ),
        },
    ),
}
