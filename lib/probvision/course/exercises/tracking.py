"""Exercises of notebook 09."""

import numpy as np
from scipy.special import softmax

from probvision._support.arrays import Floats, Samples
from probvision.course.exercises.exercise import Exercise

LOGS = np.array([-3.0, 4, 2.5, -10, 3])
WEIGHTS = np.array([0.1, 0.2, 0.3, 0.4])
PARTICLES = np.array([[10.0, 50, 3, -4], [80, 228, -2, 9], [5, 224, 1, 5.8]])


def _effective_size(logs: Floats, temperature: float) -> float:
    return 1 / np.sum(softmax(logs / temperature) ** 2)


def _copies(weights: Floats, shift: float) -> Floats:
    teeth_so_far = np.ceil(len(weights) * weights.cumsum() - shift)
    return np.diff(teeth_so_far, prepend=0)


def _fall(particles: Samples, gravity: float, floor: float, turn: float = -1) -> Samples:
    moved = particles + np.array([0, 0, 0, gravity])
    moved[:, :2] += moved[:, 2:]
    below = moved[:, 1] > floor
    moved[below, 1] = 2 * floor - moved[below, 1]
    moved[below, 3] *= turn
    return moved


def _settled(q: float, r: float) -> float:
    return float(np.roots([1, q, -q * r]).real.max())


EXERCISES = {
    "effective_size": Exercise(
        _effective_size,
        [(LOGS, 1), (LOGS, 4), (LOGS - 5000, 2)],
        {
            "Divide the logs by the temperature.": lambda logs, _: _effective_size(logs, 1),
            "Every weight underflows to 0. Subtract the largest log first.": lambda logs, t: (
                np.exp(logs / t).sum() ** 2 / np.exp(2 * logs / t).sum()
            ),
        },
    ),
    "comb_copies": Exercise(
        _copies,
        [(WEIGHTS, 0.5), (WEIGHTS, 0.1), (np.array([0.55, 0.05, 0.3, 0.07, 0.03]), 0.2)],
        {
            "Those are the chosen particles. Count how often each one appears.": lambda w, shift: (
                np.repeat(np.arange(len(w)), _copies(w, shift).astype(int))
            ),
            "Rounding N·w ignores the shift, and need not give N copies.": lambda w, _: np.rint(
                len(w) * w
            ),
        },
    ),
    "fall": Exercise(
        _fall,
        [(PARTICLES[:1], 0.5, 230), (PARTICLES, 0.5, 230)],
        {
            "Reflect the particles that end up below the floor.": (
                lambda particles, gravity, _: _fall(particles, gravity, np.inf)
            ),
            "A bounce also reverses the vertical velocity.": (
                lambda particles, gravity, floor: _fall(particles, gravity, floor, turn=1)
            ),
        },
    ),
    "settled_variance": Exercise(
        _settled,
        [(9.0, 64.0), (5.0, 0.3)],
        {
            "That is the variance after predicting. Give the one after the update.": (
                lambda q, r: _settled(q, r) + q
            ),
            "That is one step from v = 0. Find the v that a step leaves unchanged.": (
                lambda q, r: q * r / (q + r)
            ),
        },
    ),
}
