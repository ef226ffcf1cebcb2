"""Exercises of notebook 10."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Mask
from probvision.course.exercises.exercise import Exercise

type Array = NDArray[Any]


def _ginis(counts: Array) -> Floats:
    return 1 - ((counts / counts.sum(axis=1, keepdims=True)) ** 2).sum(axis=1)


def _impurity(counts: Array) -> float:
    return float(np.average(_ginis(counts), weights=counts.sum(axis=1)))


def _threshold(values: Floats, ill: Mask, way: float = 0.5, pick: Any = min) -> float:
    def impurity(threshold: float) -> float:
        yes = values > threshold
        return _impurity(np.array([np.bincount(ill[side], minlength=2) for side in (~yes, yes)]))

    distinct = np.unique(values)
    return pick(distinct[:-1] + way * np.diff(distinct), key=impurity)


def _conflicts(x: Array, y: Array, lost: Callable[[Array], int]) -> int:
    groups = np.unique(x, axis=0, return_inverse=True)[1]
    return sum(lost(np.bincount(y[groups == group])) for group in set(groups))


def _error(ballots: Array, voters: Mask, y: Array, *, everyone: bool = False) -> float:
    says_ill = 2 * (ballots * voters).sum(axis=0) > voters.sum(axis=0)
    return float(np.mean((says_ill != y)[voters.any(axis=0) | everyone]))


def _reweigh(weights: Floats, wrong: Mask, say: float) -> tuple[float, Floats]:
    raw = weights * np.exp(np.where(wrong, say, -say))
    return say, raw / raw.sum()


def _say(weights: Floats, wrong: Mask) -> float:
    return 0.5 * np.log(1 / weights[wrong].sum() - 1)


EXERCISES = {
    "split_impurity": Exercise(
        _impurity,
        [(np.array([[125, 34], [39, 105]]),), (np.array([[9, 1, 0], [20, 35, 15]]),)],
        {
            "Weight each side by its number of samples.": lambda counts: _ginis(counts).mean(),
            "That is the impurity before the split.": lambda c: _ginis(c.sum(axis=0)[None])[0],
        },
    ),
    "best_threshold": Exercise(
        _threshold,
        [
            (np.array([61.0, 70, 82, 95]), np.array([0, 0, 1, 1], bool)),
            (np.array([150.0, 96, 171, 120, 150, 132, 120]), np.array([0, 1, 0, 1, 1, 0, 1], bool)),
        ],
        {
            "Go halfway to the next distinct value.": lambda x, ill: _threshold(x, ill, way=0),
            "Take the lowest impurity.": lambda x, ill: _threshold(x, ill, pick=max),
        },
    ),
    "unavoidable_errors": Exercise(
        lambda x, y: _conflicts(x, y, lambda counts: counts.sum() - counts.max()),
        [
            (np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])),
            (
                np.array([[63, 1], [63, 1], [63, 1], [63, 0], [41, 0], [41, 0]]),
                np.array([1, 0, 1, 0, 1, 1]),
            ),
        ],
        {
            "No question can part identical rows.": lambda _x, _y: 0,
            "A mixed leaf still gets its commonest class right.": lambda x, y: _conflicts(
                x, y, lambda counts: counts.sum() * (counts.max() < counts.sum())
            ),
        },
    ),
    "out_of_bag_error": Exercise(
        lambda ballots, bags, y: _error(ballots, bags == 0, y),
        [
            (
                np.array([[1, 0, 0, 1, 1], [1, 1, 0, 0, 1], [0, 0, 1, 0, 1]]),
                np.array([[2, 1, 0, 0, 2], [1, 0, 1, 2, 1], [0, 1, 0, 2, 2]]),
                np.array([1, 0, 0, 0, 1]),
            )
        ],
        {
            "A tree may not vote on a row that it drew.": lambda ballots, bags, y: _error(
                ballots, bags >= 0, y
            ),
            "Leave out rows that every tree drew.": lambda ballots, bags, y: _error(
                ballots, bags == 0, y, everyone=True
            ),
        },
    ),
    "boosting_round": Exercise(
        lambda weights, wrong: _reweigh(weights, wrong, _say(weights, wrong)),
        [
            (np.full(8, 1 / 8), np.arange(8) == 3),
            (np.array([0.5, 0.1, 0.15, 0.05, 0.2]), np.array([0, 1, 0, 1, 0], bool)),
        ],
        {
            "Mind the brackets: the log is of the whole ratio (1 - error) / error.": (
                lambda w, wrong: _reweigh(w, wrong, np.log(w[~wrong].sum()) / w[wrong].sum() / 2)
            ),
            "The say is half the log odds.": lambda w, wrong: _reweigh(
                w, wrong, 2 * _say(w, wrong)
            ),
            "The error is the weight of the mistakes, not their number.": (
                lambda w, wrong: _reweigh(w, wrong, 0.5 * np.log(1 / wrong.mean() - 1))
            ),
            "Make the new weights sum to 1.": lambda w, wrong: (
                _say(w, wrong),
                w * np.exp(np.where(wrong, 1, -1) * _say(w, wrong)),
            ),
        },
    ),
}
