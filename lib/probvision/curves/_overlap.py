"""The dynamic programming behind `proposals`."""

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats
from probvision._support.compiling import njit

STALL = 0.3  # is lost by a step along one curve alone, so that a tie goes to the even match


@njit(cache=True)
def best_overlap(gains: Floats) -> tuple[NDArray[np.intp], float]:
    """Find the rising path of most gain, from the first row or column to the last row or column.

    A step earns its cell's gain once for each of the two curves along which it moves. Return the
    path's (row, column) pairs, and its total.
    """
    rows, columns = gains.shape
    totals = 2 * gains
    row_steps = np.ones((rows, columns), np.intp)
    column_steps = np.ones((rows, columns), np.intp)
    for i in range(1, rows):
        for j in range(1, columns):
            both = totals[i - 1, j - 1] + 2 * gains[i, j]
            down = totals[i - 1, j] + gains[i, j] - STALL
            across = totals[i, j - 1] + gains[i, j] - STALL
            totals[i, j] = max(both, down, across)
            if down > max(both, across):
                column_steps[i, j] = 0
            elif across > both:
                row_steps[i, j] = 0

    i = rows - 1
    j = int(totals[-1].argmax())
    if totals[:, -1].max() > totals[i, j]:
        i = int(totals[:, -1].argmax())
        j = columns - 1
    total = totals[i, j]

    path = np.empty((rows + columns, 2), np.intp)
    first = len(path)
    while i >= 0 and j >= 0:
        first -= 1
        path[first, 0] = i
        path[first, 1] = j
        row_step = row_steps[i, j]
        j -= column_steps[i, j]
        i -= row_step
    return path[first:], total
