"""The compiled loop of the minimum barrier distance."""

import numpy as np

from probvision._support.arrays import Floats, Mask
from probvision._support.compiling import njit

SWEEPS = 4


@njit(cache=True, nogil=True)
def sweep(colours: Floats, seeds: Mask) -> Floats:
    """Sweep down and up the picture, extending each neighbour's best path by one pixel."""
    height, width, channels = colours.shape
    distance = np.where(seeds, 0.0, np.inf)
    highest = colours.copy()  # along each pixel's best path so far
    lowest = colours.copy()
    for turn in range(SWEEPS):
        step = 1 if turn % 2 == 0 else -1
        for y in np.arange(height)[::step]:
            for x in np.arange(width)[::step]:
                for row, column in ((y - step, x), (y, x - step)):
                    if not (0 <= row < height and 0 <= column < width):
                        continue
                    if distance[row, column] >= distance[y, x]:
                        continue
                    barrier = 0.0
                    for c in range(channels):
                        barrier += max(highest[row, column, c], colours[y, x, c])
                        barrier -= min(lowest[row, column, c], colours[y, x, c])
                    if barrier < distance[y, x]:
                        distance[y, x] = barrier
                        for c in range(channels):
                            highest[y, x, c] = max(highest[row, column, c], colours[y, x, c])
                            lowest[y, x, c] = min(lowest[row, column, c], colours[y, x, c])
    return distance
