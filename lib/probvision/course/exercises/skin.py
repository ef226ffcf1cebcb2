"""Exercises of notebook 05."""

import numpy as np
from scipy.special import expit, logit

from probvision._support.arrays import Floats, Image, Mask
from probvision.course.exercises.exercise import Exercise
from probvision.models import roc

TRUTH = np.array([[1, 1, 1, 0], [1, 0, 0, 0]], dtype=bool)
FOUND = np.array([[1, 0, 0, 1], [1, 1, 0, 1]], dtype=bool)
KNOWN = np.array([[1, 1, 1, 0], [1, 1, 1, 0]], dtype=bool)
LOG_RATIOS = np.array([4.0, 2.5, -3, -6, 0.5, -2, -4, -1])


def _red_and_green_shares(levels: Image) -> Floats:
    return levels[:, :2] / levels.sum(axis=1, keepdims=True)


def _f1(found: Mask, truth: Mask, known: Mask) -> float:
    return roc(truth[known], found[known]).at(1).f1


def _skin_share(log_ratios: Floats, prior: float, steps: int) -> float:
    for _ in range(steps):
        prior = expit(log_ratios + logit(prior)).mean()
    return prior


EXERCISES = {
    "chromaticity": Exercise(
        answer=lambda colours: _red_and_green_shares(colours + 1.0),
        cases=[
            (np.array([[40, 30, 17]], dtype=np.uint8),),
            (np.array([[255, 170, 9], [0, 0, 0]], dtype=np.uint8),),
        ],
        mistakes={
            "In uint8, 255 + 1 is 0. Convert to floats before any arithmetic.": (
                lambda colours: _red_and_green_shares(colours + 1)
            ),
            "Add 1 to each level first, or black gives 0 / 0.": _red_and_green_shares,
        },
    ),
    "mask_f1": Exercise(
        answer=_f1,
        cases=[(FOUND, TRUTH, KNOWN), (~FOUND, TRUTH, KNOWN)],
        mistakes={
            "Count only the pixels that are known.": (
                lambda found, truth, known: _f1(found, truth, np.ones_like(known))
            ),
            "That is accuracy: F1 gives nothing for true negatives.": (
                lambda found, truth, known: np.mean(found[known] == truth[known])
            ),
        },
    ),
    "skin_share": Exercise(
        answer=_skin_share,
        cases=[(LOG_RATIOS, 0.5, 1), (LOG_RATIOS, 0.1, 5)],
        mistakes={
            "Each step must start from the previous step's share.": (
                lambda log_ratios, prior, _: _skin_share(log_ratios, prior, steps=1)
            ),
            "Average the posteriors; do not threshold them.": (
                lambda log_ratios, prior, _: np.mean(log_ratios + logit(prior) > 0)
            ),
        },
    ),
}
