"""Exercises of notebook 15."""

import numpy as np
from scipy.signal import convolve2d
from scipy.special import expit

from probvision._support.arrays import Floats, Mask
from probvision.course.exercises.exercise import Exercise
from probvision.models import graph_cut, mrf_energy

LABELS = np.array([[1, 1, 0, 0], [1, 0, 0, 1], [1, 1, 1, 0]], dtype=bool)
LOG_ODDS = np.array([[2.0, -0.5, -3, 1], [1.5, 0.25, -1, -2], [4, 1, -0.75, -1.5]])
CROSS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def _energy(labels: Mask, log_odds: Floats, theta: float) -> float:
    return mrf_energy(labels, log_odds, np.full((2, *labels.shape), theta))


def _posterior(signs: Floats, log_odds: Floats, theta: float, edge: str = "fill") -> Floats:
    return expit(log_odds + theta * convolve2d(signs, CROSS, "same", edge))


def _least_energy(log_odds: Floats, theta: float) -> float:
    row = log_odds[None]
    return _energy(graph_cut(row, np.full((2, *row.shape), theta)), row, theta)


EXERCISES = {
    "labelling_energy": Exercise(
        answer=_energy,
        cases=[(LABELS[:1], LOG_ODDS[:1], 2.0), (LABELS, LOG_ODDS, 0.7)],
        mistakes={
            "Count each pair of neighbours once, and not once from each side.": (
                lambda labels, log_odds, theta: _energy(labels, log_odds, 2 * theta)
            ),
            "A pixel pays |a| if it goes against its own log odds, and otherwise nothing.": (
                lambda labels, log_odds, theta: (
                    _energy(labels, log_odds, theta) - log_odds.clip(min=0).sum()
                )
            ),
        },
    ),
    "given_neighbours": Exercise(
        answer=lambda labels, log_odds, theta: _posterior(2.0 * labels - 1, log_odds, theta),
        cases=[(LABELS, LOG_ODDS, 1.0), (~LABELS, LOG_ODDS, 0.4)],
        mistakes={
            "A neighbour labelled 0 votes against: it adds -θ, and not 0.": _posterior,
            "The grid does not wrap round. Pad it with zeros, which do not vote.": (
                lambda labels, log_odds, theta: _posterior(
                    2.0 * labels - 1, log_odds, theta, "wrap"
                )
            ),
        },
    ),
    "least_row_energy": Exercise(
        answer=_least_energy,
        cases=[
            (np.array([3.0, -1]), 2.0),
            (np.array([6.0, -1, -2, 5, -4]), 2.0),
            (np.sin(np.arange(60) ** 2) + np.sin(np.arange(60) / 4), 0.8),
        ],
        mistakes={
            "That lets each pixel follow its own log odds. Carry both labels' costs along.": (
                lambda log_odds, theta: _energy(log_odds[None] > 0, log_odds[None], theta)
            ),
        },
    ),
}
