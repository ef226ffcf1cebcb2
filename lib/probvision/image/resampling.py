"""Reading a picture between its pixels: at points, on grids, and at every scale of a pyramid.

All of it is bilinear interpolation. At a place that lies a share a of the way from one column to
the next, and b from one row to the next, the value is

    (1 - b)·[(1 - a)·top left + a·top right] + b·[(1 - a)·bottom left + a·bottom right].

The centre of the top left pixel is (0, 0), and beyond the picture its edge is repeated.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image
from probvision.image import _resampling

SCALE_STEPS = (1.01, 10)  # any finer, and a pyramid has hundreds of nearly equal levels


def sample_points(image: Image, points: ArrayLike, outside: float | None = None) -> Floats:
    """Interpolate a picture at any points.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array
        Of any real numbers.
    points : (..., 2) array
        Places (x, y), in pixels.
    outside : float, optional
        The value beyond the centres of the outermost pixels. By default, the edge is repeated.

    Returns
    -------
    (...) or (..., C) array
        In the picture's own units.

    Examples
    --------
    >>> sample_points(np.array([[0, 10], [20, 50]]), [[0.5, 0], [0.5, 0.5], [9, 9]])
    array([ 5., 20., 50.])
    """
    points = np.asarray(points, dtype=float)
    if points.shape[-1:] != (2,):
        raise ValueError(f"points must be (x, y) along their last axis, not {points.shape}")
    listed = np.ascontiguousarray(points.reshape(-1, 2))
    values = _resampling.at_points(_with_channels(image), listed)
    if outside is not None:
        x, y = listed.T
        height, width = image.shape[:2]
        values[(x < 0) | (x > width - 1) | (y < 0) | (y > height - 1)] = outside
    return values.reshape(points.shape[:-1] + image.shape[2:])


def sample_grid(
    image: Image, x: ArrayLike, y: ArrayLike, spread: tuple[float, float] = (0, 0)
) -> Floats:
    """Interpolate a picture on an upright grid.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array
        Of any real numbers.
    x, y : (columns,) and (rows,) arrays
        Where the grid's columns and rows lie, in pixels.
    spread : (float, float)
        Mix pixels that lie this much further from each place, across and down. A coarse grid
        then averages the picture as well as thinning it, and so aliases less.

    Returns
    -------
    (rows, columns) or (C, rows, columns) array
        In the picture's own units.
    """
    x = np.ascontiguousarray(x, dtype=float)
    y = np.ascontiguousarray(y, dtype=float)
    values = _resampling.on_grid(_with_channels(image), x, y, float(spread[0]), float(spread[1]))
    return values[0] if image.ndim == 2 else values


def sample_projected(image: Image, homography: ArrayLike, x: ArrayLike, y: ArrayLike) -> Floats:
    """Interpolate a picture on grids that are upright in another plane.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array
        Of any real numbers.
    homography : (3, 3) array
        Takes (x, y, 1) in that plane to the picture. An affine map has (0, 0, 1) as its last row.
    x, y : (N, columns) and (N, rows) arrays
        Where the columns and rows of each of N grids lie in that plane.

    Returns
    -------
    (N, rows, columns) or (C, N, rows, columns) array
        In the picture's own units.
    """
    homography = np.ascontiguousarray(homography, dtype=float)
    x = np.ascontiguousarray(x, dtype=float)
    y = np.ascontiguousarray(y, dtype=float)
    if homography.shape != (3, 3) or x.ndim != 2 or y.ndim != 2 or len(x) != len(y):
        raise ValueError("homography must be (3, 3), and x and y must have a row for each grid")
    values = _resampling.on_projected_grids(_with_channels(image), homography, x, y)
    return values[0] if image.ndim == 2 else values


def pyramid_scales(
    shape: tuple[int, ...], size: tuple[int, int], scale_step: float
) -> Iterator[float]:
    """List the scales of a pyramid, in which one size of window suits things of any size.

    Parameters
    ----------
    shape : (height, width)
        Of the picture, in pixels.
    size : (width, height)
        Of the window, which must fit into every level.
    scale_step : float
        How many times smaller each level is than the one before.

    Yields
    ------
    float
        1, `scale_step`, `scale_step`², and so on.
    """
    finest, coarsest = SCALE_STEPS
    if not finest <= scale_step <= coarsest:
        raise ValueError(f"scale_step must be from {finest} to {coarsest}, not {scale_step!r}")
    scale = 1.0
    while round(shape[1] / scale) >= size[0] and round(shape[0] / scale) >= size[1]:
        yield scale
        scale *= scale_step


def pyramid_level(grey: Image, scale: float) -> Image:
    """Shrink a grey picture by interpolating it at the centre of each new pixel.

    Unlike `resize`, this does not average, so it is quick and keeps edges sharp.

    Parameters
    ----------
    grey : (H, W) uint8 array
        As `to_grey` gives it.
    scale : float
        How many times smaller to make it.

    Returns
    -------
    (H / scale, W / scale) uint8 array
    """
    if grey.ndim != 2 or grey.dtype != np.uint8 or grey.size == 0:
        raise ValueError("a pyramid needs a grey uint8 picture; see to_grey")
    height = max(round(grey.shape[0] / scale), 1)
    width = max(round(grey.shape[1] / scale), 1)
    return _resampling.shrink_grey(np.ascontiguousarray(grey), width, height)


def _with_channels(image: Image) -> Image:
    """Return an (H, W, C) view of a picture that a compiled loop may safely read."""
    if image.ndim not in (2, 3) or image.size == 0:
        raise ValueError(f"image must have shape (H, W) or (H, W, C), not {image.shape}")
    return image.reshape(*image.shape[:2], -1)
