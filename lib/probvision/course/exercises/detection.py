"""Exercises of notebook 11."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats
from probvision.course.exercises.exercise import Exercise

type Array = NDArray[Any]


def _table(values: Array, kind: Any = np.int64) -> Array:
    return np.pad(values.cumsum(axis=0, dtype=kind).cumsum(axis=1, dtype=kind), (1, 0))


def _squares(image: Array) -> Array:
    return image.astype(np.int64) ** 2


def _standardised(value: float, imbalance: int, total: float, squares: float, n: int) -> float:
    mean = total / n
    variance = squares / n - mean**2
    return (value - imbalance * mean) / variance**0.5 if variance > 0 else 0.0


def _over_variance(value: float, imbalance: int, total: float, squares: float, n: int) -> float:
    mean = total / n
    variance = np.float64(squares / n - mean**2)  # so that dividing by 0 is no error
    return float((value - imbalance * mean) / variance)


def _places(length: int, parts: int, may_touch_edge: bool = True) -> int:
    sizes = range(parts, length + 1, parts)
    return sum(length - size + int(may_touch_edge) for size in sizes)


def _cost(sizes: Floats, rates: Floats) -> float:
    return float(sizes @ np.cumprod([1, *rates[:-1]]))


EXERCISES = {
    "table_of_squares": Exercise(
        lambda image: _table(_squares(image)),
        [
            (np.array([[1, 2, 3], [4, 5, 6]], np.uint8),),
            (np.array([[200, 16], [3, 90], [255, 0]], np.uint8),),
            (np.full((250, 300), 255, np.uint8),),
        ],
        {
            "Start with a row and a column of zeros.": lambda im: _table(_squares(im))[1:, 1:],
            "Square the levels first.": _table,
            "Squares do not fit in 8 bits. Convert, then square.": lambda im: _table(im**2),
            "The sums overflow 32 bits.": lambda im: _table(_squares(im), np.int32),
            "The sums overflow 32 bits, even unsigned.": lambda im: _table(_squares(im), np.uint32),
        },
    ),
    "standardised_feature": Exercise(
        _standardised,
        [(-4, 0, 10, 30, 4), (90, 2, 330, 24_700, 6), (14, 2, 42, 294, 6)],
        {
            "Subtract the mean once for each pixel of imbalance.": (
                lambda value, _, *window: _standardised(value, 0, *window)
            ),
            "Divide by the standard deviation, not the variance.": _over_variance,
            "The variance is the mean square minus the squared mean, and may be 0.": (
                lambda *_: np.nan
            ),
        },
    ),
    "count_placements": Exercise(
        lambda width, height, across, down: _places(width, across) * _places(height, down),
        [(4, 4, 3, 1), (24, 24, 2, 1), (20, 7, 1, 3)],
        {
            "A feature may touch the window's far edge.": (
                lambda w, h, across, down: _places(w, across, False) * _places(h, down, False)
            ),
            "Count every size, not only the smallest.": (
                lambda w, h, across, down: (w - across + 1) * (h - down + 1)
            ),
        },
    ),
    "stumps_per_window": Exercise(
        _cost,
        [
            (np.array([2, 10, 50]), np.array([0.4, 0.25, 0.1])),
            (np.array([3, 7, 20, 90]), np.array([0.3, 0.5, 0.2, 0.6])),
        ],
        {
            "A window pays for the stage that rejects it, too.": (
                lambda sizes, rates: sizes @ np.cumprod(rates)
            ),
            "To reach a stage, a window must pass all the earlier ones.": (
                lambda sizes, rates: sizes @ np.append(1, rates[:-1])
            ),
        },
    ),
}
