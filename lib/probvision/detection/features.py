"""Integral images, which sum any rectangle in four look-ups, and Haar features built on them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from probvision._support.arrays import Floats, Seed, as_count, as_unmasked, set_fields
from probvision.detection._scan import MOST_LOOK_UPS, accumulate, side_by_side
from probvision.image import standardise

# Each kind of feature is a grid of equal rectangles, light (1) and dark (-1).
KINDS = (
    np.array([[1, -1]]),
    np.array([[1], [-1]]),
    np.array([[1, -1, 1]]),
    np.array([[1], [-1], [1]]),
    np.array([[1, -1], [-1, 1]]),
)
MOST_FEATURES = 2_000_000  # in a list of them all, at 160 bytes each


def integral_image(values: ArrayLike) -> NDArray[Any]:
    """Return the table T whose entry T[y, x] is the sum of `values[:y, :x]`.

    Parameters
    ----------
    values : (H, W) array
        Real numbers. Whole ones are summed exactly, in 64 bits.

    Returns
    -------
    (H + 1, W + 1) array
        Its first row and column are 0.

    Examples
    --------
    >>> integral_image([[1, 2, 3], [4, 5, 6]]).tolist()
    [[0, 0, 0, 0], [0, 1, 3, 6], [0, 5, 12, 21]]
    """
    values = as_unmasked(values, "values")
    if values.ndim != 2 or values.dtype.kind not in "buif":
        raise ValueError(f"values must be (H, W) real numbers, not {values.shape} {values.dtype}")
    wide_type = np.float64 if values.dtype.kind == "f" else np.int64
    height, width = values.shape
    table = np.zeros((height + 1, width + 1), wide_type)
    if values.dtype != np.uint8:  # Pictures are spared the copy, and all else shares two loops.
        values = values.astype(wide_type)
    accumulate(np.require(values, requirements=["C", "W"]), table)
    return table


def box_sum(table: NDArray[Any], x: Any, y: Any, width: int, height: int) -> Any:
    """Return the sum of the values in a box, from the four corners of their integral image.

    Parameters
    ----------
    table : (H + 1, W + 1) array
        The result of `integral_image`.
    x, y : int or integer array
        The box's left column and top row. Arrays give many boxes at once.
    width, height : int
        Its size in pixels.

    Returns
    -------
    number, or an array shaped like `x`

    Examples
    --------
    >>> table = integral_image([[1, 2, 3], [4, 5, 6]])
    >>> int(box_sum(table, x=1, y=0, width=2, height=2))
    16
    """
    right = np.add(x, width)
    bottom = np.add(y, height)
    fits_across = 0 <= np.min(x) <= np.max(right) < table.shape[1]
    fits_down = 0 <= np.min(y) <= np.max(bottom) < table.shape[0]
    if not (fits_across and fits_down):
        raise ValueError("the box must lie inside the image")
    return table[bottom, right] - table[bottom, x] - table[y, right] + table[y, x]


def mean_and_spread(
    image: ArrayLike, x: Any, y: Any, width: int, height: int
) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of the levels in a box, from two integral images.

    For n levels v, the mean is μ = Σ v / n and the variance is σ² = Σ v² / n − μ².

    Parameters
    ----------
    image : (H, W) array
        Grey levels.
    x, y, width, height
        One box or many, as for `box_sum`.

    Returns
    -------
    mean, spread : numbers, or arrays shaped like `x`
        μ and σ, in levels.
    """
    levels = as_unmasked(image, "image") * np.int64(1)  # widened, so that the squares fit
    area = width * height
    mean = box_sum(integral_image(levels), x, y, width, height) / area
    mean_square = box_sum(integral_image(levels**2), x, y, width, height) / area
    return mean, np.sqrt(np.maximum(mean_square - mean**2, 0))


@dataclass(frozen=True, eq=False)
class Features:
    """F Haar features. Each is a weighted sum of the pixels in up to four rectangles of a window.

    Indexing, by a number, a slice or a mask, gives another `Features`.

    Attributes
    ----------
    rectangles : (F, 4, 5) integer array
        Each rectangle is (x, y, width, height, weight), in the window's pixels. A light one has a
        positive weight, a dark one a negative weight, and a spare one is all zeros.

    Examples
    --------
    >>> features = Features.every(width=2, height=1)
    >>> features.rectangles[0, :2].tolist()
    [[0, 0, 1, 1, 1], [1, 0, 1, 1, -1]]
    >>> features.values([[[200, 40]], [[7, 9]]]).tolist()
    [[2.0, -2.0]]
    """

    rectangles: NDArray[np.int64]

    def __post_init__(self) -> None:
        """Check the rectangles' shape, and keep a read-only copy."""
        rectangles = as_unmasked(self.rectangles, "rectangles")
        if rectangles.shape[1:] != (4, 5) or rectangles.dtype.kind not in "iu":
            raise ValueError(f"rectangles must be (F, 4, 5) whole numbers, not {rectangles.shape}")
        set_fields(self, rectangles=rectangles.astype(np.int64))

    def __len__(self) -> int:
        """Return F."""
        return len(self.rectangles)

    def __getitem__(self, chosen: Any) -> Self:
        """Return some of the features."""
        return type(self)(self.rectangles[chosen].reshape(-1, 4, 5))

    @classmethod
    def every(cls, width: int, height: int) -> Self:
        """Return each of the five kinds at every size and place in a window.

        Parameters
        ----------
        width, height : int
            The window's size in pixels.

        Returns
        -------
        Features
        """
        total = count_features(width, height)
        if total > MOST_FEATURES:
            raise ValueError(f"this window has {total:,} features; use Features.sample")
        return cls(_numbered_rectangles(width, height, np.arange(total)))

    @classmethod
    def sample(cls, width: int, height: int, count: int, rng: Seed = 0) -> Self:
        """Draw different features of a window at random, without listing them all.

        Parameters
        ----------
        width, height : int
            The window's size in pixels.
        count : int
            How many to draw. A window that has no more than this gives them all.
        rng : int or Generator
            The source of randomness.

        Returns
        -------
        Features
        """
        total = count_features(width, height)
        numbers = np.random.default_rng(rng).choice(total, min(count, total), replace=False)
        return cls(_numbered_rectangles(width, height, np.sort(numbers)))

    @cached_property
    def look_ups(self) -> NDArray[np.int64]:
        """The (F, 9, 3) entries of the integral image that each feature needs, as (x, y, weight).

        Neighbouring rectangles share corners, so two, three and four of them need only 6, 8 and 9
        look-ups. The spare ones come last, and weigh 0.
        """
        left, top, width, height, weight = np.moveaxis(self.rectangles, -1, 0)
        right = left + width
        bottom = top + height
        xs = np.hstack([left, right, left, right])
        ys = np.hstack([top, top, bottom, bottom])
        weights = np.hstack([weight, -weight, -weight, weight])

        # Of the corners that coincide, the first takes all of their weight.
        coincide = (xs[:, :, None] == xs[:, None]) & (ys[:, :, None] == ys[:, None])
        is_first = coincide.argmax(axis=2) == np.arange(xs.shape[1])
        merged = np.where(is_first, np.einsum("fab,fb->fa", coincide, weights), 0)
        if (np.count_nonzero(merged, axis=1) > MOST_LOOK_UPS).any():
            raise ValueError(f"a feature needs more than {MOST_LOOK_UPS} look-ups")

        needed_first = np.argsort(merged == 0, axis=1, kind="stable")
        corners = np.dstack([xs, ys, merged])
        return np.take_along_axis(corners, needed_first[:, :MOST_LOOK_UPS, None], axis=1)

    @property
    def imbalances(self) -> NDArray[np.int64]:
        """Each feature's light area minus its dark area, (F,) in pixels."""
        _, _, width, height, weight = np.moveaxis(self.rectangles, -1, 0)
        imbalances: NDArray[np.int64] = (weight * width * height).sum(axis=1)
        return imbalances

    def values(self, windows: ArrayLike) -> Floats:
        """Measure each feature on each window, after giving the window mean 0 and variance 1.

        Parameters
        ----------
        windows : (I, height, width) array
            Grey levels, on any scale.

        Returns
        -------
        (F, I) float32 array
        """
        levels = standardise(windows)
        if levels.ndim != 3:
            raise ValueError(f"windows must be (I, height, width) grey levels, not {levels.shape}")
        tables = side_by_side(levels.transpose(1, 2, 0), np.float32)
        rows, columns, count = tables.shape
        x, y, weights = np.moveaxis(self.look_ups, -1, 0)
        if (x >= columns).any() or (y >= rows).any():
            raise ValueError(f"a feature reaches outside the {columns - 1}×{rows - 1} windows")
        # A feature is linear in the table, so it is one row of a sparse matrix.
        entries = np.ravel_multi_index((y, x), (rows, columns)).ravel()
        row_starts = MOST_LOOK_UPS * np.arange(len(self) + 1)
        matrix = sparse.csr_array(
            (weights.ravel().astype(np.float32), entries, row_starts), (len(self), rows * columns)
        )
        return matrix @ tables.reshape(rows * columns, count)


def count_features(width: int, height: int) -> int:
    """Count the places and sizes at which the five kinds of Haar feature fit in a window.

    Parameters
    ----------
    width, height : int
        The window's size in pixels.

    Returns
    -------
    int

    Examples
    --------
    >>> count_features(24, 24)
    162336
    """
    as_count(width, "width")
    as_count(height, "height")
    total = 0
    for kind in KINDS:
        rows, columns = kind.shape
        total += len(_spans(width, columns)) * len(_spans(height, rows))
    return total


def _spans(length: int, parts: int) -> NDArray[np.int64]:
    """List every (start, size) for which `parts` pieces of that size fit along a side."""
    starts, sizes = np.mgrid[0:length, 1 : length + 1]
    fits = starts + parts * sizes <= length
    return np.column_stack([starts[fits], sizes[fits]])


def _numbered_rectangles(width: int, height: int, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Build some of a window's features, which are numbered by kind, then down, then across."""
    rectangles = np.zeros((len(numbers), 4, 5), dtype=np.int64)
    first = 0
    for kind in KINDS:
        across = _spans(width, kind.shape[1])
        down = _spans(height, kind.shape[0])
        count = len(down) * len(across)
        of_this_kind = (first <= numbers) & (numbers < first + count)
        which_down, which_across = np.divmod(numbers[of_this_kind] - first, len(across))
        x, part_width = across[which_across].T
        y, part_height = down[which_down].T
        for part, ((row, column), weight) in enumerate(np.ndenumerate(kind)):
            box = [x + column * part_width, y + row * part_height, part_width, part_height]
            rectangles[of_this_kind, part, :4] = np.column_stack(box)
            rectangles[of_this_kind, part, 4] = weight
        first += count
    return rectangles
