"""Boosting as feature selection: each round picks the one Haar feature that helps most."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Image, Mask, Seed, as_floats, as_unmasked
from probvision.detection.features import Features
from probvision.detection.settings import SETTINGS
from probvision.models.ensembles import boosting_rounds, say
from probvision.models.splits import best_stump

type Voting = Callable[[Mask, Mask, Floats], Floats]

BLOCK = 128  # windows whose features are measured together, few enough to stay in the cache


class HaarStump(NamedTuple):
    """A weak classifier, which compares one Haar feature with a threshold.

    Attributes
    ----------
    threshold : float
        A value of the feature on a standardised window.
    below, above : float
        The votes for a value below the threshold, and for one from it upwards. A positive vote
        is for the object.
    """

    threshold: float
    below: float
    above: float


def discrete(above: Mask, is_object: Mask, weights: Floats) -> Floats:
    """Vote as discrete AdaBoost does: −α below the threshold and +α above it.

    Parameters
    ----------
    above, is_object : (I,) bool arrays
        Which windows lie above the threshold, and which show the object.
    weights : (I,) array
        The windows' weights. They sum to 1.

    Returns
    -------
    (2,) array
        The votes below and above. α is negative if the objects lie below.
    """
    error = weights[above != is_object].sum()
    alpha = say(error)
    return np.array([-alpha, alpha])


def gentle(above: Mask, is_object: Mask, weights: Floats) -> Floats:
    """Vote as gentle AdaBoost does: each side gives the weighted mean of its ±1 labels.

    Parameters
    ----------
    above, is_object, weights
        As for `discrete`.

    Returns
    -------
    (2,) array
        The votes below and above, each from −1 to 1. A side that is mixed says little.
    """
    totals = np.bincount(above, weights, minlength=2)
    balances = np.bincount(above, np.where(is_object, weights, -weights), minlength=2)
    return balances / (totals + 1e-12)  # so that an empty side votes 0


def boost(
    features: Features,
    windows: ArrayLike,
    is_object: ArrayLike,
    scores: ArrayLike,
    voting: Voting,
    rng: Seed = 0,
) -> Iterator[tuple[Features, HaarStump]]:
    """Choose one feature a round, to lower the exponential loss Σᵢ exp(−yᵢ sᵢ).

    Parameters
    ----------
    features : Features
        Those to choose among.
    windows : (I, height, width) array
        Grey windows of both classes.
    is_object : (I,) bool array
        The labels: yᵢ is +1 where this is true, and −1 elsewhere.
    scores : (I,) array
        The sᵢ that earlier stages have given, or zeros.
    voting : function
        `discrete` or `gentle`.
    rng : int or Generator
        Draws the windows that a round searches, if there are more than 3,000.

    Yields
    ------
    feature : Features
        The one that was chosen.
    stump : HaarStump
        Its threshold and votes. The rounds never end, so take a few with `itertools.islice`.

    Examples
    --------
    >>> windows = [[[9, 1]], [[8, 3]], [[2, 7]]]  # the objects are lighter on the left
    >>> rounds = boost(Features.every(2, 1), windows, [True, True, False], [0, 0, 0], gentle)
    >>> feature, stump = next(rounds)
    >>> round(stump.below), round(stump.above)
    (-1, 1)
    """
    windows, is_object, scores = _checked(windows, is_object, scores)
    generator = np.random.default_rng(rng)
    codes, thresholds = _quantised(features, windows)
    labels = is_object.astype(int)

    def weak_learner(weights: Floats) -> tuple[tuple[Features, HaarStump], Floats]:
        rows, row_weights = _importance_sample(weights, generator)
        best, code = best_stump(codes, SETTINGS.threshold_steps, rows, labels[rows], row_weights)
        above = codes[best] > code
        vote_below, vote_above = voting(above, is_object, weights)
        stump = HaarStump(thresholds[best, code + 1], vote_below, vote_above)
        return (features[best], stump), np.where(above, vote_above, vote_below)

    signs = np.where(is_object, 1, -1)
    return boosting_rounds(weak_learner, signs, _balanced_weights(-signs * scores, labels))


def _checked(
    windows: ArrayLike, is_object: ArrayLike, scores: ArrayLike
) -> tuple[Image, Mask, Floats]:
    windows = as_unmasked(windows, "windows")
    labels = as_unmasked(is_object, "is_object")
    scores = as_floats(scores, "scores")
    if not labels.shape == scores.shape == windows.shape[:1]:
        raise ValueError("is_object and scores each need one entry for each window")
    if np.unique(labels).tolist() != [False, True]:
        raise ValueError("is_object must be true for some windows, and false for the others")
    return windows, labels.astype(bool), scores


def _balanced_weights(log_losses: Floats, labels: NDArray[np.int64]) -> Floats:
    """Give each class half of the weight, shared out in proportion to its windows' losses."""
    losses = np.exp(log_losses - log_losses.max())
    class_totals = np.bincount(labels, losses)
    return losses / (2 * class_totals[labels])


def _quantised(features: Features, windows: Image) -> tuple[NDArray[np.uint8], Floats]:
    """Round the features' values down to (F, I) codes. Also return each code's least value."""
    steps = SETTINGS.threshold_steps
    stride = len(windows) // SETTINGS.range_windows + 1
    some = features.values(windows[::stride]).astype(float)
    # Whole numbers, so that rounding errors cannot move a threshold. The small additions keep the
    # reach above 0, and keep the thresholds off values such as 0, which many windows may share.
    reach = np.ceil(SETTINGS.threshold_reach * some.std(axis=1, keepdims=True) + 0.5)
    lowest = np.rint(some.mean(axis=1, keepdims=True)) - reach + 0.01
    step = 2 * reach / steps

    codes = np.empty((len(features), len(windows)), np.uint8)
    for start in range(0, len(windows), BLOCK):
        block = slice(start, start + BLOCK)
        values = features.values(windows[block])
        values -= lowest.astype(np.float32)
        values *= (1 / step).astype(np.float32)
        codes[:, block] = values.clip(0, steps - 1, out=values)
    return codes, lowest + step * np.arange(steps)


def _importance_sample(
    weights: Floats, rng: np.random.Generator
) -> tuple[NDArray[np.intp], Floats]:
    """Keep the heavy rows and a few light ones, reweighted so that every sum is unbiased."""
    if len(weights) <= SETTINGS.searched_windows:
        return np.arange(len(weights)), weights
    chances = np.minimum(SETTINGS.searched_windows * weights, 1)
    rows = np.flatnonzero(rng.random(len(weights)) < chances)
    return rows, weights[rows] / chances[rows]
