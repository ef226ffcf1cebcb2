"""The compiled loops behind `_patches`.

A square of samples is kept as one row, in which a step down is a step of `side`. Its loops are
then long enough to vectorise. No sum is reordered, so every processor gives the same digits.
"""

import numpy as np

from probvision._support.arrays import Floats, Image, Samples
from probvision._support.compiling import njit
from probvision.localisation._dense import Singles
from probvision.localisation.settings import SETTINGS

SIDE = SETTINGS.patch_side
REACH = SETTINGS.patch_reach
WINDOW = SIDE + 2 * REACH  # the side of the square over which a patch is slid, in samples
SHIFTS = 2 * REACH + 1  # the places that a patch can take along it
FLAT_ENERGY = (SETTINGS.flat_patch * SIDE) ** 2  # the sum of squares of a patch that says nothing

BLUR_RADIUS = 3  # in samples; a patch's detail is what a box blur of this radius removes
BLUR_SIDE = 2 * BLUR_RADIUS + 1


@njit(cache=True, nogil=True)
def details(
    grey: Image, homography: Floats, centres: Samples, side: int, spacing: float
) -> Singles:
    """Read a picture through a homography on (N, side, side) squares, less their box blur."""
    padded = side + 2 * BLUR_RADIUS
    steps = spacing * (np.arange(padded) - (padded - 1) / 2)
    x = np.empty(padded * padded, np.float32)
    y = np.empty(padded * padded, np.float32)
    for k in range(padded * padded):
        x[k] = steps[k % padded]
        y[k] = steps[k // padded]
    squares = np.empty((len(centres), side, side), np.float32)
    from_centre = homography.astype(np.float32)
    for n in range(len(centres)):
        for row in range(3):
            first, second, third = homography[row]
            from_centre[row, 2] = first * centres[n, 0] + second * centres[n, 1] + third
        levels = _interpolate(grey, from_centre, x, y)
        sums = _box_sums(levels, padded, BLUR_SIDE)
        middles = levels[BLUR_RADIUS * padded + BLUR_RADIUS :]
        for i in range(side):
            for j in range(side):
                at = np.uint64(i * padded + j)
                squares[n, i, j] = middles[at] - sums[at] * np.float32(1 / BLUR_SIDE**2)
    return squares


@njit(cache=True, error_model="numpy")
def _interpolate(grey: Image, h: Singles, x: Singles, y: Singles) -> Singles:
    """Interpolate bilinearly where a homography sends points. Only the middle loop is scalar."""
    height, width = grey.shape
    right = np.uint32(min(width - 1, 1))
    below = np.uint32(min(height - 1, 1) * width)
    indices = np.empty(len(x), np.uint32)
    across = np.empty_like(x)
    down = np.empty_like(x)
    for k in range(len(x)):
        scale = np.float32(1) / (h[2, 0] * x[k] + h[2, 1] * y[k] + h[2, 2])
        left, across[k] = _split((h[0, 0] * x[k] + h[0, 1] * y[k] + h[0, 2]) * scale, width)
        top, down[k] = _split((h[1, 0] * x[k] + h[1, 1] * y[k] + h[1, 2]) * scale, height)
        indices[k] = top * width + left

    flat = grey.ravel()
    corners = np.empty((4, len(x)), np.uint8)
    for k in range(len(x)):
        index = indices[k]
        corners[0, k] = flat[index]
        corners[1, k] = flat[index + right]
        corners[2, k] = flat[index + below]
        corners[3, k] = flat[index + below + right]

    levels = np.empty_like(x)
    for k in range(len(x)):
        upper = _between(np.float32(corners[0, k]), np.float32(corners[1, k]), across[k])
        lower = _between(np.float32(corners[2, k]), np.float32(corners[3, k]), across[k])
        levels[k] = _between(upper, lower, down[k])
    return levels


@njit(cache=True, inline="always")
def _split(place: np.float32, length: int) -> tuple[np.int32, np.float32]:
    """Return the pixel before a place, and the next one's weight. Any place is safe, even NaN."""
    place = min(place, np.float32(length - 1)) if place > 0 else np.float32(0)
    before = min(np.int32(place), np.int32(max(length - 2, 0)))
    return before, place - np.float32(before)


@njit(cache=True, inline="always")
def _between(first: np.float32, second: np.float32, share: np.float32) -> np.float32:
    return first + share * (second - first)


@njit(cache=True, inline="always")
def _box_sums(square: Singles, side: int, box: int) -> Singles:
    """Sum the box whose top left is at each sample. Those that overhang the right edge are junk."""
    columns = np.zeros(len(square) - (box - 1) * side, np.float32)
    for i in range(box):
        row = square[i * side :]
        for k in range(len(columns)):
            columns[k] += row[k]
    sums = np.zeros(len(columns) - (box - 1), np.float32)
    for k in range(len(sums)):
        total = np.float32(0)
        for j in range(box):
            total += columns[k + j]
        sums[k] = total
    return sums


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def correlations(patches: Singles, windows: Singles) -> Singles:
    """Return the normalised cross-correlation of each zero-mean patch at every shift."""
    found = np.empty((len(patches), SHIFTS, SHIFTS), np.float32)
    for n in range(len(patches)):
        window = windows[n].ravel()
        products = np.zeros(SHIFTS * WINDOW, np.float32)[: (SHIFTS - 1) * WINDOW + SHIFTS]
        patch_energy = np.float32(0)
        for i in range(SIDE):
            weights = patches[n, i]
            under = window[i * WINDOW :]
            for k in range(len(products)):
                total = products[k]
                for j in range(SIDE):
                    total += weights[j] * under[k + j]
                products[k] = total
            for j in range(SIDE):
                patch_energy += weights[j] ** 2

        sums = _box_sums(window, WINDOW, SIDE)
        sums_of_squares = _box_sums(window * window, WINDOW, SIDE)
        for k in range(len(products)):
            energy = max(sums_of_squares[k] - sums[k] ** 2 / SIDE**2, FLAT_ENERGY)
            products[k] /= np.sqrt(energy * patch_energy)
        for i in range(SHIFTS):
            for j in range(SHIFTS):
                found[n, i, j] = products[i * WINDOW + j]
    return found
