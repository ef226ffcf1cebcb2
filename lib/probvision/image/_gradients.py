"""The compiled loop behind `gradients`."""

import numpy as np

from probvision._support.arrays import Floats
from probvision._support.compiling import njit

DIRECTIONS = 8
# The first channel of each kind.
DIAGONAL = 0
ACROSS = 4
DOWN = 6

ROOT_TWO = 1.414  # the length of a diagonal step, to the digits that saved models learned with
CELL_PIXELS = 4


@njit(cache=True, fastmath=True)
def pool_gradients(grey: Floats) -> Floats:
    rows = grey.shape[0] // 2 - 1
    columns = grey.shape[1] // 2 - 1
    cells = np.zeros((DIRECTIONS, rows, columns))
    for i in range(1, 2 * rows + 1):
        for j in range(1, 2 * columns + 1):
            cell = cells[:, (i - 1) // 2, (j - 1) // 2]
            dx = grey[i, j + 1] - grey[i, j - 1]
            dy = grey[i + 1, j] - grey[i - 1, j]
            # Go along a diagonal as far as the smaller part allows, and the rest along an axis.
            diagonal = DIAGONAL + 2 * (dx < 0) + (dy < 0)
            axis = DOWN + (dy < 0) if abs(dy) > abs(dx) else ACROSS + (dx < 0)
            cell[diagonal] += ROOT_TWO * min(abs(dx), abs(dy)) / CELL_PIXELS
            cell[axis] += abs(abs(dx) - abs(dy)) / CELL_PIXELS
    return cells
