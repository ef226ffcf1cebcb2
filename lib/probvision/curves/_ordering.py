"""The dynamic programming behind `ordered_matches`."""

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats
from probvision._support.compiling import njit


@njit(cache=True)
def rising_match(costs: Floats, leap: int) -> tuple[NDArray[np.intp], float]:
    """Give each row a column, from 0 to `leap` beyond the row before's, at the least total cost."""
    rows, columns = costs.shape
    totals = costs.copy()  # of the cheapest way to each row and column
    cheapest = np.empty(columns)  # of the ways into each column
    so_far = np.empty(columns)
    for i in range(1, rows):
        for j in range(columns):
            cheapest[j] = totals[i - 1, j]
        reach = 0
        while reach < leap:  # each pass doubles the columns that have been compared
            step = min(reach + 1, leap - reach)
            for j in range(columns):
                so_far[j] = cheapest[j]
            for j in range(columns - step):
                ahead = np.uint64(j + step)  # unsigned, so that the loop vectorises
                cheapest[ahead] = min(so_far[ahead], so_far[j])
            reach += step
        for j in range(columns):
            totals[i, j] += cheapest[j]

    # Trace the cheapest way back from the last row.
    chosen = np.full(rows, totals[-1].argmin())
    for i in range(rows - 1, 0, -1):
        best = chosen[i]
        for j in range(max(chosen[i] - leap, 0), chosen[i]):
            if totals[i - 1, j] < totals[i - 1, best]:
                best = j
        chosen[i - 1] = best
    return chosen, totals[-1, chosen[-1]]
