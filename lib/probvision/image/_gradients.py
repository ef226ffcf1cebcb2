"""The compiled loop behind `gradients`."""

import numpy as np

from probvision._support.arrays import Floats
from probvision._support.compiling import njit

DIRECTIONS = 8
CELL_PIXELS = 4
ROOT_TWO = 1.414  # the length of a diagonal step, to the digits that saved models learned with

# A direction's step is the smaller of two linear functions of (dx, dy), if that is positive. So a
# gradient goes along a diagonal as far as its smaller part allows, and the rest along an axis.
_DIAGONALS = [[[x, 0], [0, y]] for x in (ROOT_TWO, -ROOT_TWO) for y in (ROOT_TWO, -ROOT_TWO)]
_ACROSS = [[[x, 1], [x, -1]] for x in (1, -1)]
_DOWN = [[[1, y], [-1, y]] for y in (1, -1)]
BOUNDS = np.array(_DIAGONALS + _ACROSS + _DOWN, np.float32) / CELL_PIXELS


@njit(cache=True, nogil=True, fastmath=True)
def pool_gradients(grey: Floats) -> Floats:
    """Sort the gradients by their corner of a cell, so that the sums run along whole arrays."""
    rows = grey.shape[0] // 2 - 1
    columns = grey.shape[1] // 2 - 1
    dx = np.empty((CELL_PIXELS, rows * columns), grey.dtype)
    dy = np.empty_like(dx)
    for corner in range(CELL_PIXELS):
        for i in range(rows):
            y = 2 * i + 1 + corner // 2
            left = corner % 2
            above = grey[y - 1, left:]
            line = grey[y, left:]
            below = grey[y + 1, left:]
            across = dx[corner, i * columns :]
            down = dy[corner, i * columns :]
            for j in range(columns):
                across[j] = line[2 * j + 2] - line[2 * j]
                down[j] = below[2 * j + 1] - above[2 * j + 1]

    zero = np.float32(0)
    cells = np.empty((DIRECTIONS, rows * columns), grey.dtype)
    for direction in range(DIRECTIONS):
        (a, b), (c, d) = BOUNDS[direction]
        for n in range(rows * columns):
            total = zero
            for corner in range(CELL_PIXELS):
                first = a * dx[corner, n] + b * dy[corner, n]
                second = c * dx[corner, n] + d * dy[corner, n]
                total += max(min(first, second), zero)
            cells[direction, n] = total
    return cells.reshape(DIRECTIONS, rows, columns)
