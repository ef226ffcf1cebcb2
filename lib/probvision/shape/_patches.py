"""The loops and matrix products behind the patch experts of `experts.py`."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from probvision._support.arrays import Floats
from probvision._support.compiling import njit
from probvision.image.correlation import Spectrum
from probvision.shape._regressors import Singles

REACHES_IN_A_SIDE = 3


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def soften(edges: Singles, sigma: float, floor: float, flat: float) -> None:
    """Divide (C, H, W) edges by the contrast near them plus a share of its mean, and take roots."""
    contrast = _local_contrast(edges, sigma).ravel()
    total = np.float32(0)
    for n in range(len(contrast)):
        total += contrast[n]
    gains = np.float32(1) / (contrast + np.float32(floor * total / len(contrast) + flat))
    for channel in range(len(edges)):
        strengths = edges[channel].ravel()
        for n in range(len(gains)):
            strengths[n] = np.sqrt(gains[n] * strengths[n])  # which gives faint edges more say


@njit(cache=True, nogil=True, fastmath=True)
def _local_contrast(edges: Singles, sigma: float) -> Singles:
    """Return the root of the (C, H, W) edges' summed squares, blurred over `sigma` cells."""
    channels, height, width = edges.shape
    reach = round(2 * sigma)
    weights = np.empty(2 * reach + 1, np.float32)
    for tap in range(len(weights)):
        weights[tap] = np.exp(-0.5 * ((tap - reach) / sigma) ** 2)
    total = weights.sum()

    # The rows lie end to end, with zeros between, so each blur is a few sums of whole arrays.
    stride = width + reach
    energy = np.zeros((height + 2 * reach + 1) * stride, np.float32)
    for channel in range(channels):
        for y in range(height):
            line = energy[(y + reach) * stride + reach :]
            for x in range(width):
                line[x] += edges[channel, y, x] ** 2
    for step in (1, stride):
        blurred = np.zeros(len(energy) - 2 * reach * step, np.float32)
        for tap in range(len(weights)):
            weight = weights[tap] / total
            shifted = energy[tap * step :]
            for i in range(len(blurred)):
                blurred[i] += weight * shifted[i]
        energy = blurred
    contrast = np.empty((height, width), np.float32)
    for y in range(height):
        line = energy[y * stride :]
        for x in range(width):
            contrast[y, x] = np.sqrt(line[x])
    return contrast


@njit(cache=True, nogil=True, fastmath=True)
def fill_means(levels: Singles, colour_gain: float, means: Singles) -> None:
    """Average each of (C, H, W) planes over cells of 2×2 pixels, inside a rim of one."""
    for channel in range(len(levels)):
        weight = np.float32((colour_gain if channel else 1) / 4)
        for i in range(means.shape[1]):
            upper = levels[channel, 2 * i + 1]
            lower = levels[channel, 2 * i + 2]
            for j in range(means.shape[2]):
                total = upper[2 * j + 1] + upper[2 * j + 2] + lower[2 * j + 1] + lower[2 * j + 2]
                means[channel, i, j] = weight * total


@njit(cache=True, nogil=True, fastmath=True)
def centred_patches(cells: Singles, corners: NDArray[np.intp], side: int) -> Singles:
    """Cut a square from each (x, y) of (C, H, W) cells, and subtract each channel's mean.

    The result is (rows, C, N, columns), which is the order that `faded_spectra` needs.
    """
    span = np.uintp(side)  # an unsigned index is not tested for its sign, which saves time
    patches = np.empty((side, len(cells), len(corners), side), np.float32)
    for channel in range(len(cells)):
        for n in range(len(corners)):
            left = np.uintp(corners[n, 0])
            top = np.uintp(corners[n, 1])
            total = np.float32(0)
            for i in range(span):
                for j in range(span):
                    total += cells[channel, top + i, left + j]
            mean = total / np.float32(side * side)
            for i in range(span):
                for j in range(span):
                    patches[i, channel, n, j] = cells[channel, top + i, left + j] - mean
    return patches


def faded_spectra(patches: Singles) -> Spectrum:
    """Fade (rows, C, N, columns) patches out at their sides, and return `rfft2`'s (N, C, U, V).

    For patches this small, two matrix products are quicker than the fast Fourier transform.
    """
    side, channels, count, _ = patches.shape
    down, across = _fourier_matrices(side)
    half_way = (patches.reshape(-1, side) @ across).view(np.complex64)
    spectra = down @ half_way.reshape(side, -1)
    return spectra.reshape(side, channels, count, -1).swapaxes(0, 2)


def respond_nearby(filters: Spectrum, spectra: Spectrum) -> Singles:
    """Do as `respond` does with (N, C, U, V) spectra, but only near the middle: (N, places).

    The responses come row by row. They reach a third of a side each way; the rest are too faded.
    """
    count, _, side, _ = spectra.shape
    down, across = _inverse_matrices(side)
    summed = _sum_of_products(filters.swapaxes(0, 2), spectra.swapaxes(0, 2))
    half_way = (down @ summed).view(np.float32).reshape(-1, len(across))
    responses = (half_way @ across).reshape(len(down), count, -1)
    return responses.swapaxes(0, 1).reshape(count, -1)


@njit(cache=True, nogil=True, fastmath=True)
def _sum_of_products(filters: Spectrum, spectra: Spectrum) -> Spectrum:
    """Multiply two (U, C, N, V) arrays and add up the channels, giving (U, N × V)."""
    rows, channels, count, columns = spectra.shape
    sums = np.zeros((rows, count * columns), np.complex64)
    for u in range(rows):
        for channel in range(channels):
            weights = filters[u, channel].ravel()
            values = spectra[u, channel].ravel()
            for i in range(len(values)):
                sums[u, i] += weights[i] * values[i]
    return sums


@njit(cache=True, nogil=True)
def nearby_places(shape: Floats, offsets: Floats, cell: Floats, side: int) -> Floats:
    """Return where those responses lie in the picture, (N, 2, places).

    Each landmark is `offsets` cells from its patch's middle, and `cell` turns cells into pixels.
    """
    reach = side // REACHES_IN_A_SIDE
    span = 2 * reach + 1
    places = np.empty((len(shape), 2, span * span))
    for axis in range(2):
        across = cell[axis, 0]
        down = cell[axis, 1]
        for n in range(len(shape)):
            middle = shape[n, axis] - across * offsets[n, 0] - down * offsets[n, 1]
            for i in range(span):
                for j in range(span):
                    places[n, axis, i * span + j] = (
                        middle + across * (j - reach) + down * (i - reach)
                    )
    return places


@cache
def _inverse_matrices(side: int) -> tuple[Spectrum, Singles]:
    """Return what undoes `_fourier_matrices`, but for the fade, near the middle."""
    reach = side // REACHES_IN_A_SIDE
    nearby = slice(side // 2 - reach, side // 2 + reach + 1)
    down = fft.ifft(np.eye(side), axis=0)[nearby]
    real_then_imaginary = np.eye(side + 2).view(complex)
    across = fft.irfft(real_then_imaginary)[:, nearby]
    return down.astype(np.complex64), across.astype(np.float32)


@cache
def _fourier_matrices(side: int) -> tuple[Spectrum, Singles]:
    """Return the transform for columns, and that for real rows, as pairs of real numbers."""
    # A Fourier transform joins a patch's opposite sides, so they are faded out.
    fade = np.cos(np.pi * (np.arange(side) - side // 2) / (side + 1))
    matrix = (fft.fft(np.eye(side)) * fade).astype(np.complex64)
    return matrix, matrix[: side // 2 + 1].T.copy().view(np.float32)
