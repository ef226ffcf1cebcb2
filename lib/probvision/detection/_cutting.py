"""The compiled loop behind `cut_out`, which trusts its arguments."""

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision._support.compiling import njit
from probvision.image._resampling import bilinear, neighbours


@njit(cache=True, nogil=True, error_model="numpy")
def cell_means(table: Image, edges: Floats, cell_areas: Floats) -> Image:
    """Return the picture's mean level in each cell of N square grids.

    `table` is its (H + 1, W + 1, 1) integral image. Grid n has lines at x = `edges[n, 0]` and
    y = `edges[n, 1]`, which may fall between pixels.
    """
    height, width, _ = table.shape
    count, _, lines = edges.shape
    means = np.empty((count, lines - 1, lines - 1), np.uint8)
    corners = np.empty((lines, lines))
    for n in range(count):
        columns = [neighbours(x, width) for x in edges[n, 0]]
        for i in range(lines):
            row = neighbours(edges[n, 1, i], height)
            for j, column in enumerate(columns):
                corners[i, j] = bilinear(table, row, column, 0)
        area = cell_areas[n]
        for i in range(lines - 1):
            for j in range(lines - 1):
                right = corners[i + 1, j + 1] - corners[i, j + 1]
                left = corners[i + 1, j] - corners[i, j]
                means[n, i, j] = np.rint((right - left) / area)
    return means
