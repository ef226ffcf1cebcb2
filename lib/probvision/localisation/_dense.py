"""The inner loops of the dense search."""

import numpy as np
from numpy.typing import NDArray

from probvision._support.compiling import njit

type Singles = NDArray[np.float32]
type Indices = NDArray[np.intp]
type Spectra = NDArray[np.complex64]

CHANNELS = 8  # that describe a pixel
BAND = 160  # frequencies that are multiplied at a time; it must divide a spectrum's size


def in_bands(spectra: Spectra) -> Singles:
    """Lay (N, CHANNELS, rows, columns) spectra out as `multiply_and_sum` reads them.

    That is (N, bands, 2 · CHANNELS · BAND): each channel's real parts, and then the imaginary.
    """
    bands = spectra.reshape(len(spectra), CHANNELS, -1, BAND).swapaxes(1, 2)
    parts = np.empty((*bands.shape[:2], 2, CHANNELS, BAND), np.float32)
    parts[:, :, 0] = bands.real
    parts[:, :, 1] = bands.imag
    return parts.reshape(*bands.shape[:2], -1)


@njit(cache=True, nogil=True, fastmath=True)
def multiply_and_sum(windows: Singles, template: Singles) -> Spectra:
    """Multiply N spectra by a template's, and sum over the channels.

    Return (2, N, bands, BAND): the products with its conjugate, and with itself, which share terms.
    """
    count, bands, _ = windows.shape
    sums = np.empty((2, count, bands, 2 * BAND), np.float32)
    both = np.empty(4 * BAND, np.float32)  # the loop vectorises only if it fills a single list
    for band in range(bands):
        for n in range(count):
            for f in range(BAND):
                ac = ad = bc = bd = np.float32(0)
                for channel in range(CHANNELS):
                    a = windows[n, band, channel * BAND + f]
                    b = windows[n, band, (CHANNELS + channel) * BAND + f]
                    c = template[band, channel * BAND + f]
                    d = template[band, (CHANNELS + channel) * BAND + f]
                    ac += a * c
                    ad += a * d
                    bc += b * c
                    bd += b * d
                both[2 * f] = ac + bd  # (a + ib)(c − id)
                both[2 * f + 1] = bc - ad
                both[2 * (BAND + f)] = ac - bd  # (a + ib)(c + id)
                both[2 * (BAND + f) + 1] = bc + ad
            for k in range(2 * BAND):
                sums[0, n, band, k] = both[k]
                sums[1, n, band, k] = both[2 * BAND + k]
    return sums.view(np.complex64)


@njit(cache=True, nogil=True)
def keep_best(
    highest: Singles, best: NDArray[np.uint16], values: Singles, first: int, index: int
) -> None:
    """Raise `highest` to any greater `values` from column `first` on, and put `index` in `best`."""
    count, rows, columns = highest.shape
    for n in range(count):
        for i in range(rows):
            for j in range(columns):
                value = values[n, i, np.uint64(first + j)]  # unsigned, so that the loop vectorises
                best[n, i, j] += (value > highest[n, i, j]) * (index - best[n, i, j])
                highest[n, i, j] = max(highest[n, i, j], value)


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
