"""The compiled loops behind `canny` and `distance_transform`."""

import numpy as np

from probvision._support.arrays import Floats, Mask
from probvision._support.compiling import njit


@njit(cache=True)
def non_maximum_suppression(magnitude: Floats, along_x: Mask, threshold: float) -> Floats:
    """Keep the pixels above a threshold whose gradient beats both neighbours across the edge.

    Those neighbours are to the left and right where `along_x`, and otherwise above and below.
    Return how far each kept pixel is from the true peak along that axis, and NaN for the rest.
    """
    height, width = magnitude.shape
    offsets = np.full((height, width), np.nan)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            here = magnitude[y, x]
            if here <= threshold:
                continue
            if along_x[y, x]:
                before = magnitude[y, x - 1]
                after = magnitude[y, x + 1]
            else:
                before = magnitude[y - 1, x]
                after = magnitude[y + 1, x]
            if here > before and here >= after:  # of two equal pixels, only the first is kept
                # The top of the parabola through the three magnitudes.
                offsets[y, x] = (after - before) / (2 * (2 * here - before - after))
    return offsets


@njit(cache=True)
def two_passes(d: Floats) -> None:
    """Spread distances down and to the right, and then up and to the left, in place.

    Parameters
    ----------
    d : (H + 2, W + 2) ndarray of float
        0 on the set pixels, and infinity on the others and on a border round them all.
    """
    height, width = d.shape
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            d[y, x] = min(d[y, x], d[y - 1, x] + 1, d[y, x - 1] + 1)
    for y in range(height - 2, 0, -1):
        for x in range(width - 2, 0, -1):
            d[y, x] = min(d[y, x], d[y + 1, x] + 1, d[y, x + 1] + 1)
