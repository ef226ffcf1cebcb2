"""The search for the best yes-or-no question, which serves trees, AdaBoost and the cascade.

Each feature's values are first replaced by small whole numbers in the same order, their codes.
A question then parts the codes up to a cut from those above, and is scored by Gini impurity.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision.arrays import Floats, Samples
from probvision.compiling import njit
from probvision.threads import THREADS, share

Integers = NDArray[np.integer[Any]]

TIE = 1e-12  # Closer impurities count as equal, so that rounding does not decide between them.


def rank_codes(x: Samples) -> Integers:
    """Return (features, samples) codes: each value's rank among its column's distinct values."""
    columns = np.ascontiguousarray(x.T)
    order, ranks = columns.argsort(axis=1), np.zeros(columns.shape, np.uint32)
    ordered = np.take_along_axis(columns, order, axis=1)
    np.cumsum(ordered[:, 1:] > ordered[:, :-1], axis=1, dtype=np.uint32, out=ranks[:, 1:])
    codes = np.empty_like(ranks)
    np.put_along_axis(codes, order, ranks, axis=1)
    return codes


def midpoint(low: Floats, high: Floats) -> Floats:
    """Return thresholds halfway up, or at `low` where no float lies between it and `high`."""
    middle = low / 2 + high / 2
    return np.where((low <= middle) & (middle < high), middle, low)


@njit(cache=True, error_model="numpy", inline="always")
def sweep(tally: Floats, classes: int) -> tuple[float, int]:
    """Move a cut up through a (values, classes) tally. Return the least impurity and its cut."""
    sums = np.zeros((2, classes))  # each class's weight on the left, and in all
    total, best, cut = 0.0, np.inf, -1
    for code in range(len(tally)):
        for label in range(classes):
            sums[1, label] += tally[code, label]
    for label in range(classes):
        total += sums[1, label]
    for code in range(len(tally) - 1):
        left = left_squares = right_squares = 0.0
        for label in range(classes):
            sums[0, label] += tally[code, label]
            left += sums[0, label]
            left_squares += sums[0, label] ** 2
            right_squares += (sums[1, label] - sums[0, label]) ** 2
        right = total - left
        # The impurity is 1 - purity / scale. Dividing is slow, so only a winner is divided.
        purity, scale = left_squares * right + right_squares * left, left * right * total
        if purity > (1 - best + TIE) * scale and left > 0 and right > TIE * total:
            best, cut = 1 - purity / scale, code
    return best, cut


@njit(cache=True, error_model="numpy")
def best_cut(tally: Floats) -> tuple[float, int]:
    """Return the least impurity and its cut, given each code's (codes, classes) total weights.

    The impurity is the weighted mean of the two sides'. Without any cut, return (inf, -1).
    """
    classes = tally.shape[1]
    # Told that there are two classes, the compiler unrolls their loops, which doubles the speed.
    return sweep(tally, 2) if classes == 2 else sweep(tally, classes)


@njit(cache=True, nogil=True)
def _best_cuts(
    codes: Integers, rows: Integers, labels: Integers, weights: Floats, tally: Floats, found: Floats
) -> None:
    for feature in range(len(codes)):
        column, cells = codes[feature], tally.reshape(-1)
        for cell in range(len(cells)):
            cells[cell] = 0.0
        for i in range(len(rows)):
            tally[column[rows[i]], labels[i]] += weights[i]
        found[feature, 0], found[feature, 1] = best_cut(tally)


def best_stump(
    codes: Integers, count: int, rows: Integers, labels: Integers, weights: Floats
) -> tuple[int, int]:
    """Return the best feature and its cut, which is -1 if no feature varies.

    `codes` is (features, samples), with unsigned values below `count`. Only the samples in `rows`
    are used, and `labels` and `weights` have an entry for each of those.
    """
    unsigned = rows.astype(np.uint32), labels.astype(np.uint32)  # these index without a sign test
    shape, found = (count, int(labels.max()) + 1), np.empty((len(codes), 2))
    size = -(-len(codes) // THREADS)

    def search(start: int) -> None:
        part = slice(start, start + size)
        _best_cuts(codes[part], *unsigned, weights, np.empty(shape), found[part])

    share(search, range(0, len(codes), size), len(codes) * (len(rows) + count))
    impurities, cuts = found.T
    feature = int(np.argmax(impurities <= impurities.min() + TIE))
    return feature, int(cuts[feature])
