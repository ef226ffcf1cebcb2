"""The search for the best yes-or-no question, which serves trees, AdaBoost and the cascade.

The search never sees single rows. It works on a tally: a table with a line for each value of a
feature, in increasing order, that holds the total weight of each class at that value.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Mask
from probvision._support.compiling import njit
from probvision._support.threads import THREADS, share

type Integers = NDArray[np.integer[Any]]

TIE = 1e-12  # Closer impurities count as equal, so that rounding does not decide between them.
NO_SPLIT = -1
TOGETHER = 4  # features tallied in one pass over the rows, so that their additions overlap

# A loop that makes no arrays is spared numba's counting of references. What it calls inherits
# that, unless it says otherwise.
ALLOCATES: dict[str, Any] = {"_nrt": True}
ALLOCATES_NOTHING: dict[str, Any] = {"_nrt": False}


@njit(cache=True, error_model="numpy", inline="always")
def gini_after_split(part: Floats, whole: Floats, classes: int) -> float:
    """Return the Gini impurity that remains when a part of a group is split from the rest.

    Each side has the impurity 1 − Σₖ pₖ², and counts in proportion to its size.

    Parameters
    ----------
    part, whole : (K,) float arrays
        The weight of each class in the part, and in the whole group.
    classes : int
        K.

    Returns
    -------
    float
        The impurity, or infinity if either side is empty.
    """
    part_size = rest_size = 0.0
    part_squares = rest_squares = 0.0
    for label in range(classes):
        rest = whole[label] - part[label]
        part_size += part[label]
        rest_size += rest
        part_squares += part[label] ** 2
        rest_squares += rest**2
    size = part_size + rest_size
    part_gini = 1 - part_squares / part_size**2
    rest_gini = 1 - rest_squares / rest_size**2
    impurity = (part_size * part_gini + rest_size * rest_gini) / size
    return impurity if min(part_size, rest_size) > TIE * size else np.inf


@njit(cache=True, error_model="numpy", inline="always")
def sweep(tally: Floats, classes: int) -> tuple[float, int]:
    """Find the best question "is the value above this one?", in one pass up the values.

    Parameters
    ----------
    tally : (V, K) float array
        The weight of each class at each of a feature's values, from the lowest up.
    classes : int
        K.

    Returns
    -------
    impurity : float
        The least Gini impurity, or infinity if the feature does not vary.
    cut : int
        The last line of the tally that answers "no", or -1 if the feature does not vary.

    Examples
    --------
    >>> impurity, cut = sweep(np.array([[4.0, 0], [3, 1], [0, 2]]), classes=2)
    >>> round(impurity, 3), cut
    (0.175, 1)
    """
    whole = _class_totals(tally, classes)
    below = np.zeros(classes)
    least = np.inf
    best = NO_SPLIT
    for cut in range(len(tally) - 1):
        for label in range(classes):
            below[label] += tally[cut, label]
        impurity = gini_after_split(below, whole, classes)
        if impurity < least - TIE:
            least = impurity
            best = cut
    return least, best


@njit(cache=True, error_model="numpy", inline="always")
def single_out(tally: Floats, classes: int) -> tuple[float, int]:
    """Find the best question "is it this category?", by trying each against all the rest.

    Parameters
    ----------
    tally : (V, K) float array
        The weight of each class in each of a feature's categories.
    classes : int
        K.

    Returns
    -------
    impurity : float
        The least Gini impurity, or infinity if the feature does not vary.
    category : int
        The line of the tally that answers "yes", or -1 if the feature does not vary.
    """
    whole = _class_totals(tally, classes)
    least = np.inf
    best = NO_SPLIT
    for category in range(len(tally)):
        impurity = gini_after_split(tally[category], whole, classes)
        if impurity < least - TIE:
            least = impurity
            best = category
    return least, best


@njit(cache=True, error_model="numpy", **ALLOCATES)  # type: ignore[untyped-decorator]
def best_split(tally: Floats, is_category: bool) -> tuple[float, int]:
    """Search one feature: by `single_out` if it holds categories, and otherwise by `sweep`.

    Parameters
    ----------
    tally : (V, K) float array
        The weight of each class at each of the feature's values.
    is_category : bool
        Whether those values are categories, whose order means nothing.

    Returns
    -------
    impurity : float
        The least Gini impurity, or infinity if the feature does not vary.
    line : int
        The line of the tally that the question is about, or -1.
    """
    classes = tally.shape[1]
    if is_category:
        return single_out(tally, classes)
    if classes == 2:  # Given a constant, the compiler unrolls the loops over the classes.
        return sweep(tally, 2)
    return sweep(tally, classes)


def best_stump(
    codes: Integers,
    count: int,
    rows: Integers,
    labels: Integers,
    weights: Floats,
    is_category: Mask | None = None,
) -> tuple[int, int]:
    """Find the best question about any feature, for weighted rows.

    This is the inner step of boosting, and does not check its arguments.

    Parameters
    ----------
    codes : (F, I) unsigned integer array
        Each feature's values, replaced by small whole numbers in the same order.
    count : int
        A number above every code.
    rows : (N,) integer array
        The rows to use, out of the I.
    labels, weights : (N,) arrays
        Their classes, counted from 0, and their weights.
    is_category : (F,) bool array, optional
        The features whose codes stand for categories. By default, none.

    Returns
    -------
    feature : int
        The first of the features whose question leaves the least Gini impurity.
    code : int
        The question is "is the code above this?", or "is it this?" of a category. It is -1 if no
        feature varies.
    """
    features = len(codes)
    if is_category is None:
        is_category = np.zeros(features, bool)
    classes = int(labels.max()) + 1
    rows = rows.astype(np.uint32)  # Unsigned indices need no test for being negative.
    labels = labels.astype(np.uint32)

    def search(part: slice) -> tuple[Floats, Integers]:
        tallies = np.empty((TOGETHER, count, classes))
        return _search_each(codes[part], is_category[part], rows, labels, weights, tallies)

    size = math.ceil(features / THREADS)
    parts = [slice(start, start + size) for start in range(0, features, size)]
    found = share(search, parts, steps=features * (len(rows) + count))
    impurities, lines = map(np.concatenate, zip(*found, strict=True))
    feature = int(np.argmax(impurities <= impurities.min() + TIE))
    return feature, int(lines[feature])


@njit(cache=True, nogil=True)
def _search_each(
    codes: Integers,
    is_category: Mask,
    rows: Integers,
    labels: Integers,
    weights: Floats,
    tallies: Floats,
) -> tuple[Floats, Integers]:
    """Tally a few features at a time, and return each one's least impurity and its code."""
    impurities = np.empty(len(codes))
    lines = np.empty(len(codes), np.int64)
    for first in range(0, len(codes), TOGETHER):
        some = codes[first : first + TOGETHER]
        if len(some) == TOGETHER:  # Given a constant, the compiler unrolls the loop over them.
            _tally(some, TOGETHER, rows, labels, weights, tallies)
        else:
            _tally(some, len(some), rows, labels, weights, tallies)
        for k in range(len(some)):
            feature = first + k
            impurities[feature], lines[feature] = best_split(tallies[k], is_category[feature])
    return impurities, lines


@njit(cache=True, inline="always")
def _tally(
    codes: Integers, count: int, rows: Integers, labels: Integers, weights: Floats, tallies: Floats
) -> None:
    """Fill in a tally for each of `count` features."""
    tallies.fill(0)
    for i in range(len(rows)):
        row = rows[i]
        label = labels[i]
        weight = weights[i]
        for k in range(count):
            tallies[k, codes[k, row], label] += weight


@njit(cache=True, inline="always")
def _class_totals(tally: Floats, classes: int) -> Floats:
    totals = np.zeros(classes)
    for line in range(len(tally)):
        for label in range(classes):
            totals[label] += tally[line, label]
    return totals
