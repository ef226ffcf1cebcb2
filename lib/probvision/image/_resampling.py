"""The compiled loops behind `resampling`. Pictures are (H, W, C) unless they are called grey."""

from math import floor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Image
from probvision._support.compiling import njit

# Along one axis: the pixel before a place, the pixel after it, and the second one's weight.
type Neighbours = tuple[Any, Any, Any]

WHOLE = 256  # a weight of 1, in the whole-number arithmetic of `shrink_grey`


@njit(cache=True, inline="always")
def neighbours(place: float, length: int) -> Neighbours:
    """Beyond the picture its edge is repeated, and NaN counts as 0, so any place is safe."""
    place = min(place, length - 1.0) if place > 0 else 0.0
    before = np.uint32(place)  # an unsigned index is not tested for its sign, which saves time
    after = np.uint32(min(int(before) + 1, length - 1))
    return before, after, place - before


@njit(cache=True, inline="always")
def bilinear(image: Image, row: Neighbours, column: Neighbours, channel: int) -> float:
    """Interpolate along the upper row and along the lower, and then between the two."""
    top, bottom, down = row
    left, right, across = column
    upper = (1 - across) * image[top, left, channel] + across * image[top, right, channel]
    lower = (1 - across) * image[bottom, left, channel] + across * image[bottom, right, channel]
    return float(upper + down * (lower - upper))


@njit(cache=True, nogil=True)
def at_points(image: Image, points: Floats) -> Floats:
    height, width, channels = image.shape
    values = np.empty((len(points), channels))
    for n in range(len(points)):
        column = neighbours(points[n, 0], width)
        row = neighbours(points[n, 1], height)
        for channel in range(channels):
            values[n, channel] = bilinear(image, row, column, channel)
    return values


@njit(cache=True, nogil=True, error_model="numpy")
def on_projected_grids(image: Image, homography: Floats, x: Floats, y: Floats) -> Floats:
    """Return (C, N, rows, columns), for the N grids of columns x[n] and rows y[n]."""
    height, width, channels = image.shape
    values = np.empty((channels, len(x), y.shape[1], x.shape[1]))
    h = homography
    for channel in range(channels):
        for n in range(len(x)):
            for i in range(y.shape[1]):
                for j in range(x.shape[1]):
                    u = x[n, j]
                    v = y[n, i]
                    scale = 1 / (h[2, 0] * u + h[2, 1] * v + h[2, 2])
                    column = neighbours((h[0, 0] * u + h[0, 1] * v + h[0, 2]) * scale, width)
                    row = neighbours((h[1, 0] * u + h[1, 1] * v + h[1, 2]) * scale, height)
                    values[channel, n, i, j] = bilinear(image, row, column, channel)
    return values


@njit(cache=True)
def _spread_neighbours(place: float, spread: float, length: int) -> Neighbours:
    """Like `neighbours`, but each pixel lies `spread` further from the place."""
    before = floor(place - spread)
    after = floor(place + spread) + 1
    weight = (place - before) / (after - before)
    return neighbours(before, length)[0], neighbours(after, length)[0], weight


@njit(cache=True, nogil=True, fastmath={"contract"})
def on_grid(image: Image, x: Floats, y: Floats, spread_x: float, spread_y: float) -> Floats:
    """Return (C, rows, columns). Every row has the same columns, which are looked up once."""
    height, width, channels = image.shape
    columns = [_spread_neighbours(place, spread_x, width) for place in x]
    values = np.empty((channels, len(y), len(x)))
    for i in range(len(y)):
        row = _spread_neighbours(y[i], spread_y, height)
        for channel in range(channels):
            for j, column in enumerate(columns):
                values[channel, i, j] = bilinear(image, row, column, channel)
    return values


@njit(cache=True, nogil=True)
def _whole_neighbours(old: int, new: int) -> NDArray[np.uint32]:
    """Tabulate the `neighbours` of each new pixel's centre, with weights out of WHOLE."""
    table = np.empty((3, new), np.uint32)
    for k in range(new):
        before, after, weight = neighbours((k + 0.5) * (old / new) - 0.5, old)
        table[0, k] = before
        table[1, k] = after
        table[2, k] = round(WHOLE * weight)
    return table


@njit(cache=True, nogil=True)
def shrink_grey(grey: Image, width: int, height: int) -> Image:
    """`bilinear` in whole numbers, a row at a time: quicker, and the same on every machine."""
    rows = _whole_neighbours(grey.shape[0], height)
    columns = _whole_neighbours(grey.shape[1], width)
    left = columns[0]
    right = columns[1]
    across = columns[2]
    small = np.empty((height, width), np.uint8)
    line = np.empty(grey.shape[1], np.uint16)
    for i in range(height):
        top = grey[rows[0, i]]
        bottom = grey[rows[1, i]]
        down = rows[2, i]
        for x in range(len(line)):
            line[x] = (WHOLE - down) * top[x] + down * bottom[x]
        for j in range(width):
            level = (WHOLE - across[j]) * line[left[j]] + across[j] * line[right[j]]
            small[i, j] = (level + WHOLE * WHOLE // 2) // (WHOLE * WHOLE)  # to the nearest level
    return small
