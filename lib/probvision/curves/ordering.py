"""Matching the samples of two curves so that neither doubles back."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from probvision.arrays import Floats


@njit(cache=True)
def match_in_order(costs: Floats, leap: int) -> tuple[NDArray[np.intp], float]:
    """Give each row a column, at the least total cost, by dynamic programming.

    Each column is from 0 to `leap` beyond that of the row before. Return them, and that cost.
    """
    rows, columns = costs.shape
    totals, came_from = costs.copy(), np.zeros((rows, columns), np.intp)
    for i in range(1, rows):
        for j in range(columns):
            best = j
            for before in range(max(j - leap, 0), j):
                best = before if totals[i - 1, before] < totals[i - 1, best] else best
            totals[i, j] += totals[i - 1, best]
            came_from[i, j] = best
    chosen = np.full(rows, totals[-1].argmin())
    for i in range(rows - 1, 0, -1):
        chosen[i - 1] = came_from[i, chosen[i]]
    return chosen, totals[-1, chosen[-1]]
