"""The compiled loops behind `descriptors.py` and `regressors.py`."""

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats
from probvision._support.compiling import njit

type Singles = NDArray[np.float32]

DIRECTIONS = 8  # of the gradient: four along the axes, and then four diagonals
CELLS = 4  # along one side of a landmark's square
CELL = 4  # pixels along one side of a cell
SPAN = (CELLS + 1) * CELL  # pixels along one side of all that the cells draw on
HISTOGRAM = CELLS * CELLS * DIRECTIONS  # numbers in a landmark's histograms
SIDE = 8  # samples along one side of a landmark's patch of brightness
SPACING = 1.5  # pixels between those
LENGTH = 2 * HISTOGRAM + SIDE * SIDE  # of a descriptor
FAINT = 1e-3  # a contrast, in shares of white, that is too faint to be scaled up
LARGEST_LOG = 10  # of a root precision, so that it cannot overflow


@njit(cache=True, nogil=True, fastmath=True)
def split_gradients(grey: Singles) -> Singles:
    """Write each gradient as a step along an axis plus a diagonal one: (H, W × DIRECTIONS)."""
    height, width = grey.shape
    strengths = np.zeros((height, width, DIRECTIONS), np.float32)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            dx = grey[y, x + 1] - grey[y, x - 1]
            dy = grey[y + 1, x] - grey[y - 1, x]
            axis = int(dx < 0) if abs(dx) > abs(dy) else 2 + int(dy < 0)
            diagonal = 4 + int(dx < 0) + 2 * int(dy < 0)
            strengths[y, x, axis] = abs(abs(dx) - abs(dy))
            strengths[y, x, diagonal] = np.float32(2**0.5) * min(abs(dx), abs(dy))
    return strengths.reshape(height, width * DIRECTIONS)


@njit(cache=True, nogil=True, fastmath=True)
def pool_cells(strengths: Singles, points: Floats) -> Singles:
    """Add up the strengths in the cells round each point: (N, HISTOGRAM).

    A pixel counts for less the farther it is from a cell's centre, so the sums change smoothly as
    a point moves. Every point must be over SPAN / 2 pixels from the border.
    """
    sums = np.zeros((len(points), CELLS, CELLS, DIRECTIONS), np.float32)
    band = np.empty(SPAN * DIRECTIONS, np.float32)  # one row of cells, summed down its columns
    across = np.empty(2 * CELL, np.float32)
    down = np.empty(2 * CELL, np.float32)
    for n in range(len(points)):
        left = _fill_tent(across, points[n, 0])
        top = _fill_tent(down, points[n, 1])
        for row in range(CELLS):
            band[:] = 0
            for i in range(2 * CELL):
                line = strengths[top + row * CELL + i, left * DIRECTIONS :]
                weight = down[i]
                for j in range(len(band)):
                    band[j] += weight * line[j]
            for column in range(CELLS):
                for d in range(DIRECTIONS):
                    total = np.float32(0)
                    for i in range(2 * CELL):
                        total += across[i] * band[(column * CELL + i) * DIRECTIONS + d]
                    sums[n, row, column, d] = total
    return sums.reshape(len(points), HISTOGRAM)


@njit(cache=True, nogil=True, fastmath=True)
def _fill_tent(weights: Singles, middle: float) -> int:
    """Weigh the pixels of the first cell along one axis, and return the first of them."""
    centre = middle - CELL * (CELLS - 1) / 2
    first = int(centre) - CELL + 1
    for i in range(2 * CELL):
        weights[i] = (1 - abs(first + i - centre) / CELL) / CELL
    return first


@njit(cache=True, nogil=True, fastmath=True)
def cut_patches(grey: Singles, points: Floats) -> Singles:
    """Interpolate the brightness on a grid round each point, less its mean: (N, SIDE × SIDE)."""
    patches = np.empty((len(points), SIDE * SIDE), np.float32)
    for n in range(len(points)):
        total = 0.0
        for row in range(SIDE):
            y = points[n, 1] + SPACING * (row - (SIDE - 1) / 2)
            above = grey[int(y)]
            below = grey[int(y) + 1]
            for column in range(SIDE):
                x = points[n, 0] + SPACING * (column - (SIDE - 1) / 2)
                left = np.uint32(x)  # an unsigned index is not tested for its sign
                right = np.uint32(left + 1)
                upper = above[left] + (x - left) * (above[right] - above[left])
                lower = below[left] + (x - left) * (below[right] - below[left])
                level = upper + (y - int(y)) * (lower - upper)
                patches[n, row * SIDE + column] = level
                total += level
        for i in range(SIDE * SIDE):
            patches[n, i] -= total / (SIDE * SIDE)
    return patches


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def describe_points(
    grey: Singles, near: Singles, wide: Singles, points: Floats, floor: float
) -> Singles:
    """Join the two histograms and the patch of each point, each divided by its contrast."""
    descriptors = np.empty((len(points), LENGTH), np.float32)
    for part, sums in enumerate((pool_cells(near, points), pool_cells(wide, (points - 0.5) / 2))):
        factors = _factors(_row_sums(sums), floor)
        for n in range(len(points)):
            histogram = descriptors[n, part * HISTOGRAM :]
            for i in range(HISTOGRAM):  # the root gives faint edges more say
                histogram[i] = np.sqrt(factors[n] * sums[n, i])

    patches = cut_patches(grey, points)
    factors = _factors(np.sqrt(_row_sums(patches * patches)), floor)
    for n in range(len(points)):
        for i in range(SIDE * SIDE):
            descriptors[n, 2 * HISTOGRAM + i] = factors[n] * patches[n, i] / 2
    return descriptors


@njit(cache=True, nogil=True, fastmath=True)
def _row_sums(rows: Singles) -> Singles:
    """Do as `rows.sum(axis=1)` does, which numba makes many times slower."""
    sums = np.empty(len(rows), np.float32)
    for n in range(len(rows)):
        total = np.float32(0)
        for i in range(rows.shape[1]):
            total += rows[n, i]
        sums[n] = total
    return sums


@njit(cache=True, nogil=True, fastmath=True)
def _factors(contrasts: Singles, floor: float) -> Singles:
    """Invert each contrast plus a share of their mean, so that faint noise stays small."""
    inverses: Singles = 1 / (contrasts + np.float32(floor * contrasts.mean() + FAINT))
    return inverses.astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def run_networks(
    descriptors: Singles, weights: NDArray[np.int8], gains: Floats, biases: Floats, readouts: Floats
) -> Floats:
    """Return each network's outputs. NumPy would first copy all the weights to floats."""
    count, hidden_units, length = weights.shape
    outputs = readouts[:, :, -1].astype(np.float64)
    for n in range(count):
        for unit in range(hidden_units):
            total = np.float32(0)
            for i in range(length):
                total += np.float32(weights[n, unit, i]) * descriptors[n, i]
            hidden = max(gains[n, unit] * total + biases[n, unit], 0)
            for output in range(outputs.shape[1]):
                outputs[n, output] += readouts[n, output, unit] * hidden
    return outputs


@njit(cache=True, nogil=True)
def as_normals(outputs: Floats, unit: float) -> tuple[Floats, Floats]:
    """Read (x, y, log a, log c, b) as a mean, and the root [[a, b], [0, c]] of a precision."""
    precisions = np.empty((len(outputs), 2, 2))
    for n in range(len(outputs)):
        a = np.exp(min(outputs[n, 2], LARGEST_LOG)) / unit
        c = np.exp(min(outputs[n, 3], LARGEST_LOG)) / unit
        b = outputs[n, 4] / unit
        precisions[n, 0, 0] = a * a
        precisions[n, 0, 1] = precisions[n, 1, 0] = a * b
        precisions[n, 1, 1] = b * b + c * c
    return unit * outputs[:, :2], precisions


@njit(cache=True, nogil=True)
def halve(grey: Singles) -> Singles:
    """Average the pixels in squares of four."""
    halved = np.empty((grey.shape[0] // 2, grey.shape[1] // 2), np.float32)
    for y in range(halved.shape[0]):
        for x in range(halved.shape[1]):
            upper = grey[2 * y, 2 * x] + grey[2 * y, 2 * x + 1]
            lower = grey[2 * y + 1, 2 * x] + grey[2 * y + 1, 2 * x + 1]
            halved[y, x] = (upper + lower) / 4
    return halved
