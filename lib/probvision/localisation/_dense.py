"""The inner loops of the dense search."""

import numpy as np
from numpy.typing import NDArray

from probvision._support.compiling import njit

type Singles = NDArray[np.float32]
type Indices = NDArray[np.intp]
type Spectra = NDArray[np.complex64]


@njit(cache=True, nogil=True, fastmath=True)
def multiply_and_sum(windows: Spectra, template: Spectra) -> Spectra:
    """Multiply (N, C, F) spectra by (C, F) ones, and sum over the channels."""
    count, channels, frequencies = windows.shape
    sums = np.zeros((count, frequencies), np.complex64)
    for n in range(count):
        total = sums[n]
        for channel in range(channels):
            first = windows[n, channel]
            second = template[channel]
            for f in range(frequencies):
                total[f] += first[f] * second[f]
    return sums


@njit(cache=True, nogil=True)
def keep_best(highest: Singles, best: NDArray[np.uint16], values: Singles, index: int) -> None:
    """Raise `highest` to any greater `values`, and put `index` in `best` there. All in place."""
    count, rows, columns = highest.shape
    for n in range(count):
        for i in range(rows):
            for j in range(columns):
                is_higher = values[n, i, j] > highest[n, i, j]
                best[n, i, j] += is_higher * (index - best[n, i, j])
                highest[n, i, j] = max(highest[n, i, j], values[n, i, j])


@njit(cache=True, nogil=True, fastmath=True)
def slide_blocks(photo: Singles, ground: Singles, corners: Indices, side: int) -> Singles:
    """Return each block's dot product with the ground at each shift, as (B, down, across).

    Both pictures are (H, W, C), and the ground has an equal margin on every side.
    """
    height, _, channels = photo.shape
    shifts = len(ground) - height + 1
    photo_rows = photo.reshape(height, -1)
    ground_rows = ground.reshape(len(ground), -1)
    products = np.zeros((len(corners), shifts, shifts), np.float32)
    for block, (left, top) in enumerate(corners):
        for y in range(top, top + side):
            first = photo_rows[y, left * channels :]
            for down in range(shifts):
                for across in range(shifts):
                    second = ground_rows[y + down, (left + across) * channels :]
                    total = np.float32(0)
                    for k in range(side * channels):
                        total += first[k] * second[k]
                    products[block, down, across] += total
    return products
