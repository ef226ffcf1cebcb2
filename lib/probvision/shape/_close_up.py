"""Seeing a picture upright and at the model's scale, wherever the shape lies in it."""

from dataclasses import dataclass
from math import ceil, floor, sqrt
from typing import Self

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision._support.compiling import njit
from probvision.geometry import Pose
from probvision.image import LUMA
from probvision.image.resampling import sample_points
from probvision.shape._plane import undo_pose
from probvision.shape._regressors import Singles

type Window = tuple[int, int, int, int]  # left, top, right and bottom, in pixels

MAX_PIXELS = 4_000_000  # a shape that resembles the mean needs far fewer
SAMPLES = 30_000  # of the picture, that a close-up aims to average
SAMPLES_ALONG_A_PIXEL = (2, 4)  # but it takes from this few to this many; more add nothing
TIE_BREAK = 0.01  # keeps rounding errors from deciding at a scale that is a whole or a half

BRIGHTNESS_BLUENESS_REDNESS = np.array([LUMA, [0, 0, 1] - LUMA, [1, 0, 0] - LUMA]) / 255


@dataclass(frozen=True, eq=False)
class CloseUp:
    """The (channels, H, W) `levels` around a shape, and the `pose` of their grid in the picture.

    The channels, in shares of white, are brightness, and then blueness and redness if asked for.
    `points` is the shape on that grid.
    """

    levels: Singles
    pose: Pose
    points: Floats

    @classmethod
    def around(
        cls, image: Image, shape: Floats, pose: Pose, pixel: float, margin: int, colour: bool
    ) -> Self:
        """Resample a picture, so that a pixel is `pixel` units of a model that lies in a `pose`.

        The close-up holds the shape, and `margin` of its own pixels on every side.
        """
        matrix = np.ascontiguousarray(pose.matrix * float(pixel))
        shape = np.ascontiguousarray(shape, dtype=float)
        shift, points, width, height = _grid_around(
            shape, matrix, np.array(pose.shift, float), margin
        )
        if not (width * height <= MAX_PIXELS and np.isfinite(points).all()):
            raise ValueError(
                "a shape is far from any that the model knows; check its points' order"
            )
        width = int(width)
        height = int(height)
        pixels = np.ascontiguousarray(image).reshape(*image.shape[:2], -1)
        window, stride, factor, to_cut = _plan_cut(pixels.shape, matrix, shift, width, height)
        mixing = BRIGHTNESS_BLUENESS_REDNESS[: 3 if colour else 1]
        cut = _block_means(pixels, window, stride, factor, mixing)
        return cls(_resample(cut, to_cut, width, height), Pose(matrix, shift), points)

    def brightness_at(self, points: Floats) -> Floats:
        """Interpolate the brightness at (..., 2) points of the original picture."""
        return sample_points(self.levels[0], self.pose.inverse(points))


@njit(cache=True, nogil=True, error_model="numpy")
def _grid_around(
    shape: Floats, matrix: Floats, origin: Floats, margin: int
) -> tuple[Floats, Floats, float, float]:
    """Return a grid's first place in the picture, the shape on it, and its width and height."""
    points = undo_pose(shape, matrix, origin)
    shift = origin.copy()
    size = np.empty(2)
    for axis in range(2):
        low = np.inf
        high = -np.inf
        for n in range(len(points)):
            low = min(low, points[n, axis])
            high = max(high, points[n, axis])
        # Whole and even, so that the grid does not depend on the points' last digits.
        first = 2 * np.floor(low / 2) - margin
        size[axis] = 2 * np.ceil(high / 2) + margin - first
        for n in range(len(points)):
            points[n, axis] -= first
        shift[0] += matrix[0, axis] * first
        shift[1] += matrix[1, axis] * first
    return shift, points, size[0], size[1]


def _plan_cut(
    picture: tuple[int, ...], matrix: Floats, shift: Floats, width: int, height: int
) -> tuple[Window, int, int, Floats]:
    """Choose what to cut out, and how to average it down to a close-up's pixels, against aliasing.

    Return its (left, top, right, bottom); the `stride` between the pixels that are read, and the
    side of the squares of those to average; and the (2, 3) affine map from the grid to the result.
    """
    (a, b), (c, d) = matrix.tolist()
    x, y = shift.tolist()
    scale = sqrt(abs(a * d - b * c))
    fewest, most = SAMPLES_ALONG_A_PIXEL
    samples = min(max(sqrt(SAMPLES / (width * height)), fewest), most)
    stride = max(1, round(scale / samples - TIE_BREAK))
    factor = max(1, round(scale / stride - TIE_BREAK))
    block = stride * factor

    left, right = _whole_blocks(x, a * width, b * height, block, picture[1])
    top, bottom = _whole_blocks(y, c * width, d * height, block, picture[0])
    middle = stride * (factor - 1) / 2  # of a block
    to_cut = np.array([[a, b, x - left - middle], [c, d, y - top - middle]]) / block
    return (left, top, right, bottom), stride, factor, to_cut


def _whole_blocks(
    start: float, across: float, down: float, block: int, length: int
) -> tuple[int, int]:
    """Cover a grid along one of the picture's axes, with a block to spare. There is always one."""
    low = start + min(across, 0) + min(down, 0)
    high = start + max(across, 0) + max(down, 0)
    first = min(max(floor(low / block) - 1, 0), (length - 1) // block)
    last = max(ceil(high / block), first)
    return block * first, block * (last + 1)


@njit(cache=True, nogil=True, fastmath=True)
def _block_means(
    pixels: Image, window: Window, stride: int, factor: int, mixing: Floats
) -> Singles:
    """Average blocks of (H, W, 1 or 3) pixels, and mix their colours into (planes, rows, columns).

    A last row and column repeat the edge, so that `_resample` always has a next pixel.
    """
    height, width, channels = pixels.shape
    left, top, right, bottom = window
    right = min(right, width)
    block = stride * factor
    rows = -((top - min(bottom, height)) // block)
    columns = -((left - right) // block)
    reds = np.empty(columns * factor, np.uint32)  # where each sample starts in a band
    for k in range(len(reds)):
        reds[k] = channels * min(stride * k, right - left - 1)
    green = np.uintp(channels // 2)
    blue = np.uintp(channels - 1)

    planes = np.empty((len(mixing), rows + 1, columns + 1), np.float32)
    band = np.empty(channels * (right - left), np.uint16)  # a row of blocks, summed downwards
    sums = np.empty((3, columns), np.int32)
    for i in range(rows):
        band[:] = 0
        for y in range(top + i * block, top + (i + 1) * block, stride):
            line = pixels[min(y, height - 1)].ravel()[channels * left :]
            for x in range(len(band)):
                band[x] += line[x]
        sums[:] = 0
        for offset in range(factor):
            for j in range(columns):
                red = reds[np.uintp(j * factor + offset)]
                sums[0, j] += band[red]
                sums[1, j] += band[red + green]
                sums[2, j] += band[red + blue]
        for plane in range(len(mixing)):
            a = np.float32(mixing[plane, 0] / factor**2)
            b = np.float32(mixing[plane, 1] / factor**2)
            c = np.float32(mixing[plane, 2] / factor**2)
            for j in range(columns):
                level = a * np.float32(sums[0, j]) + b * np.float32(sums[1, j])
                planes[plane, i, j] = level + c * np.float32(sums[2, j])
            planes[plane, i, columns] = planes[plane, i, columns - 1]
    for plane in range(len(mixing)):
        for j in range(columns + 1):
            planes[plane, rows, j] = planes[plane, rows - 1, j]
    return planes


@njit(cache=True, nogil=True, fastmath={"contract"})
def _resample(planes: Singles, affine: Floats, width: int, height: int) -> Singles:
    """Interpolate as `sample_projected` does. With 32 bits, eight places are found at once."""
    count, rows, columns = planes.shape
    flat = planes.reshape(count, -1)
    zero = np.float32(0)
    last_x = np.float32(columns - 2)
    last_y = np.float32(rows - 2)
    right = np.uintp(1)
    below = np.uintp(columns)
    step_x = np.float32(affine[0, 0])
    step_y = np.float32(affine[1, 0])

    starts = np.empty(width, np.uint32)
    across = np.empty(width, np.float32)
    down = np.empty(width, np.float32)
    levels = np.empty((count, height, width), np.float32)
    for i in range(height):
        first_x = np.float32(affine[0, 1] * i + affine[0, 2])
        first_y = np.float32(affine[1, 1] * i + affine[1, 2])
        for j in range(width):
            steps = np.float32(np.int32(j))
            x = min(max(first_x + steps * step_x, zero), last_x)
            y = min(max(first_y + steps * step_y, zero), last_y)
            starts[j] = np.int32(y) * columns + np.int32(x)
            across[j] = x - np.float32(np.int32(x))
            down[j] = y - np.float32(np.int32(y))
        for plane in range(count):
            level = flat[plane]
            for j in range(width):
                upper = level[starts[j]]
                lower = level[starts[j] + below]
                upper += across[j] * (level[starts[j] + right] - upper)
                lower += across[j] * (level[starts[j] + below + right] - lower)
                levels[plane, i, j] = upper + down[j] * (lower - upper)
    return levels
