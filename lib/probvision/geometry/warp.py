"""The piecewise affine warp: move the landmarks, and the picture follows triangle by triangle."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.spatial import Delaunay, QhullError  # slow to import

from probvision._support.arrays import Floats, Image, Mask, as_count, as_floats
from probvision.geometry.outlines import as_points
from probvision.image import as_uint8
lazy from probvision.geometry._warp import paint_triangles  # numba is slow to import

type Triangles = NDArray[np.intp]  # (T, 3): each row holds the numbers of three landmarks

MAX_PIXELS = 120_000_000
HALF = 0.500001  # a little over, so that rounding errors do not decide exact halves
SLIVER = 1e-12  # a triangle with this little area, beside its sides squared, is flat


def delaunay_triangles(points: ArrayLike) -> Triangles:
    """Join points into a mesh of Delaunay triangles, which avoid slivers where they can.

    This is `geometry.triangulate`. It has nothing to do with `curves.triangulate`, which finds a
    point in space from several cameras' views of it.

    Parameters
    ----------
    points : (N, 2) array
        Three or more (x, y), not all on one line.

    Returns
    -------
    (T, 3) int array
        The numbers of each triangle's corners, in a fixed order.

    Examples
    --------
    >>> delaunay_triangles([[0, 0], [9, 0], [4, 2], [4, -2]]).tolist()
    [[0, 2, 3], [1, 2, 3]]
    """
    points = as_points(points, "points")
    try:
        triangles = Delaunay(points - points.mean(axis=0)).simplices
    except QhullError:
        raise ValueError("The points lie on one line, so no triangle joins them") from None
    return np.unique(np.sort(triangles), axis=0).astype(np.intp)


def barycentric(points: ArrayLike, triangle: ArrayLike) -> Floats:
    """Return the weights λ that blend a triangle's corners into each point: p = λ₁a + λ₂b + λ₃c.

    Parameters
    ----------
    points : (..., 2) array
        Places (x, y).
    triangle : (3, 2) array
        The corners a, b and c.

    Returns
    -------
    (..., 3) array
        They sum to 1, and none is negative if the point is inside.

    Examples
    --------
    >>> barycentric([1, 2], [[0, 0], [4, 0], [0, 4]])
    array([0.25, 0.25, 0.5 ])
    """
    points = as_floats(points, "points")
    corners = as_points(triangle, "triangle")
    if len(corners) != 3 or points.shape[-1:] != (2,):
        raise ValueError("barycentric needs points (x, y) and a triangle of three corners")
    if not _has_area(corners):
        raise ValueError("The triangle's corners lie on one line")
    at_first_corner = np.array([1, 0, 0])
    return at_first_corner + (points - corners[0]) @ _weight_gradients(corners)


def warp(
    image: Image,
    source: ArrayLike,
    target: ArrayLike,
    triangles: ArrayLike | None = None,
    *,
    size: tuple[int, int] | None = None,
) -> Image:
    """Move a picture's landmarks, and let each triangle between them follow.

    The warp runs backwards, so that it leaves no holes. Each pixel of the result has `barycentric`
    weights in its target triangle. The same blend of the source's corners is the place from which
    its colour is interpolated. Where a fold lays triangles on each other, the later one shows.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1]. Beyond its border, its edge is repeated.
    source, target : (N, 2) arrays
        Where the landmarks are in the image, and where they go, as (x, y) in pixels.
    triangles : (T, 3) int array, optional
        The mesh, as landmark numbers. By default, `triangulate(target)`.
    size : (width, height), optional
        Of the result. By default, the image's.

    Returns
    -------
    (height, width) or (height, width, 3) uint8 array
        Black outside the triangles; see `covered`.

    Examples
    --------
    >>> ramp = np.array([[0, 90], [0, 90]], dtype=np.uint8)
    >>> corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    >>> warp(ramp, corners, corners * [3, 1], size=(4, 1))
    array([[ 0, 30, 60, 90]], dtype=uint8)
    """
    image = as_uint8(image)
    source = as_points(source, "source")
    target = as_points(target, "target")
    if source.shape != target.shape:
        raise ValueError(f"source has {len(source)} landmarks, but target has {len(target)}")
    mesh = delaunay_triangles(target) if triangles is None else _as_mesh(triangles, len(target))
    width, height = (image.shape[1], image.shape[0]) if size is None else size
    if as_count(width, "width") * as_count(height, "height") > MAX_PIXELS:
        raise ValueError(f"size is {width} by {height}, and the limit is {MAX_PIXELS:,} pixels")

    # A flat triangle holds no pixel of its own: its neighbours meet along it.
    mesh = mesh[_has_area(target[mesh])]
    if len(mesh) == 0:
        raise ValueError("Every triangle of target is flat, so there is nothing to draw")
    pixels = np.array(np.atleast_3d(image), order="C")  # one layout, so that numba compiles once
    result = np.zeros((height, width, pixels.shape[2]), dtype=np.uint8)
    gradients = _weight_gradients(target[mesh])
    paint_triangles(result, pixels, source[mesh], target[mesh], gradients, HALF)
    return result.reshape(height, width, *image.shape[2:])


def covered(target: ArrayLike, triangles: ArrayLike, size: tuple[int, int]) -> Mask:
    """Say which pixels a `warp` paints.

    Parameters
    ----------
    target : (N, 2) array
        Where the landmarks go, as (x, y) in pixels.
    triangles : (T, 3) int array
        The mesh, as landmark numbers.
    size : (width, height)
        Of the warped picture.

    Returns
    -------
    (height, width) bool array
    """
    white = np.ones((1, 1))
    return warp(white, target, target, triangles, size=size) > 0


def _sides(corners: Floats) -> Floats:
    """Return b − a and c − a, as the rows of a (..., 2, 2) matrix."""
    return corners[..., 1:, :] - corners[..., :1, :]


def _weight_gradients(corners: Floats) -> Floats:
    """Return how the three weights change with x and with y, shape (..., 2, 3)."""
    # A step along a side takes weight from the first corner, and gives it to the side's other end.
    change_along_sides = np.array([[-1.0, 1, 0], [-1, 0, 1]])
    return np.linalg.inv(_sides(corners)) @ change_along_sides


def _has_area(corners: Floats) -> Mask:
    sides = _sides(corners)
    return np.asarray(abs(np.linalg.det(sides)) > SLIVER * (sides**2).sum(axis=(-2, -1)))


def _as_mesh(triangles: ArrayLike, count: int) -> Triangles:
    table: NDArray[Any] = np.asarray(triangles)
    is_table = table.dtype.kind in "iu" and table.shape[1:] == (3,)
    if not is_table or ((table < 0) | (table >= count)).any():
        raise ValueError(f"triangles must be rows of three landmark numbers, from 0 to {count - 1}")
    return table.astype(np.intp)
