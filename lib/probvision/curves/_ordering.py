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
    for i in range(1, rows):
        before = totals[i - 1]
        cheapest = before.copy()  # of the ways into each column
        for step in range(1, leap + 1):
            ahead = cheapest[step:]  # a view, so that the loop below vectorises
            for j in range(len(ahead)):
                ahead[j] = min(ahead[j], before[j])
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
