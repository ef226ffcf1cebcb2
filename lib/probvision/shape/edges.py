"""A picture's edges, and the distances to them that are an outline's likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# These are slow to import, and not every use of `shape` needs them.
lazy from scipy.ndimage import gaussian_filter, label
lazy from scipy.spatial import cKDTree

from probvision._support.arrays import Floats, Image, Mask, as_unmasked, set_fields
from probvision.geometry.outlines import as_points
from probvision.image import to_grey
from probvision.shape._edges import non_maximum_suppression, two_passes

LEAST_GRADIENT = 0.25  # grey levels per pixel: rounding a smooth shade to 8 bits makes less
LONGEST_LINK = 1.975  # pixels: edge points that are 2 apart have a gap between them
MAX_PIXELS = 16_000_000
MAX_BLUR = 100  # pixels; the time grows with it


@dataclass(frozen=True, eq=False)
class Edges:
    """A picture's edges, as `canny` finds them.

    Parameters
    ----------
    mask : (H, W) array of bool
        The pixels that an edge passes through.
    points : (M, 2) array
        Where exactly it passes, as (x, y), for each of those pixels in reading order.
    """

    mask: Mask
    points: Floats

    def __post_init__(self) -> None:
        set_fields(self, mask=self.mask, points=self.points)

    def nearest(self, points: ArrayLike, reach: float = np.inf) -> tuple[Floats, Floats]:
        """Pair each point with its nearest edge point.

        Parameters
        ----------
        points : (N, 2) array
            As (x, y), in pixels.
        reach : float
            In pixels. A point with no edge this near is its own partner, at a distance of `reach`.

        Returns
        -------
        partners : (N, 2) array
        distances : (N,) array
            Along straight lines, in pixels.
        """
        points = as_unmasked(points, "points")
        distances, index = self._tree.query(points, distance_upper_bound=reach)
        found = distances < reach
        partners = np.array(points, dtype=float)
        partners[found] = self.points[index[found]]
        return partners, np.minimum(distances, reach)

    def project(self, points: ArrayLike) -> Floats:
        """Return the nearest place on an edge, which may lie between two neighbouring edge points.

        Parameters
        ----------
        points : (N, 2) array
            As (x, y), in pixels.

        Returns
        -------
        (N, 2) array
        """
        points = as_unmasked(points, "points")
        if len(self.points) == 0:
            raise ValueError("The picture has no edges, so there is no nearest place on one")
        ranks = [1, min(2, len(self.points))]  # a lone edge point is its own second nearest
        _, index = self._tree.query(points, ranks)
        nearest, second_nearest = self.points[index.T]

        link = second_nearest - nearest
        squared_length = (link**2).sum(axis=1)
        along = ((points - nearest) * link).sum(axis=1) / np.maximum(squared_length, 1e-12)
        along = np.where(squared_length < LONGEST_LINK**2, along.clip(0, 1), 0)
        return np.asarray(nearest + along[:, None] * link)

    @cached_property
    def _tree(self) -> Any:
        """A k-d tree, which finds the nearest edge point without visiting them all."""
        return cKDTree(self.points, balanced_tree=False)


def canny(image: Image, blur: float = 2, low: float = 0.3, high: float = 0.6) -> Edges:
    """Find edges to a fraction of a pixel, by Canny's method.

    An edge is a chain of pixels at which the gradient's magnitude peaks, which stays above a low
    threshold and somewhere exceeds a high one.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        Up to 16 megapixels. Only its grey levels are used.
    blur : float
        The standard deviation of the Gaussian blur, in pixels.
    low, high : float
        The thresholds, as shares of the 99th percentile of the magnitude. So the picture's contrast
        does not matter.

    Returns
    -------
    Edges

    Examples
    --------
    >>> image = np.zeros((4, 10))
    >>> image[:, 6:] = 1
    >>> canny(image, blur=1).points
    array([[5.5, 1. ],
           [5.5, 2. ]])
    """
    grey = to_grey(image)
    if grey.size > MAX_PIXELS:
        raise ValueError(f"canny takes at most {MAX_PIXELS:,} pixels; shrink the picture first")
    if not 0 <= blur <= MAX_BLUR:
        raise ValueError(f"blur must be from 0 to {MAX_BLUR} pixels, not {blur}")
    if not 0 <= low <= high:
        raise ValueError(f"The thresholds need 0 <= low <= high, not {low} and {high}")

    dx, dy = _gradient(grey, blur)
    magnitude = np.sqrt(dx**2 + dy**2).round(9)  # so that equal ones tie on every machine
    along_x = abs(dx) >= abs(dy)
    steep = np.quantile(magnitude, 0.99, method="higher")
    offsets = non_maximum_suppression(magnitude, along_x, max(low * steep, LEAST_GRADIENT))
    mask = _hysteresis(peaks=~np.isnan(offsets), strong=magnitude > high * steep)

    y, x = np.nonzero(mask)
    across_edge = np.where(along_x[y, x, None], [1, 0], [0, 1])
    return Edges(mask, np.column_stack([x, y]) + offsets[y, x, None] * across_edge)


def _gradient(grey: Image, blur: float) -> tuple[Floats, Floats]:
    """Return the blurred picture's central differences along x and y, in grey levels per pixel."""
    smooth = gaussian_filter(np.pad(grey, 1, "edge"), blur, output=float, mode="nearest")
    dx = (smooth[1:-1, 2:] - smooth[1:-1, :-2]) / 2
    dy = (smooth[2:, 1:-1] - smooth[:-2, 1:-1]) / 2
    return dx, dy


def _hysteresis(peaks: Mask, strong: Mask) -> Mask:
    """Keep each connected chain of peaks that has a strong pixel in it."""
    chains, count = label(peaks, structure=np.ones((3, 3)))  # diagonal neighbours are connected
    kept = np.zeros(count + 1, dtype=bool)
    kept[chains[peaks & strong]] = True
    return np.asarray(kept[chains])


def distance_transform(mask: ArrayLike) -> Floats:
    """Return each pixel's city-block distance, |Δx| + |Δy|, to the nearest set pixel.

    Parameters
    ----------
    mask : (H, W) array of bool
        True on the pixels to measure to, such as `edges.mask`.

    Returns
    -------
    (H, W) array
        In pixels. With no set pixel, every distance is infinite.

    Examples
    --------
    >>> distance_transform([[0, 0, 1], [0, 0, 0]])
    array([[2., 1., 0.],
           [3., 2., 1.]])
    """
    return _distances(_as_mask(mask), margin=0)


def chamfer(mask: ArrayLike, template: ArrayLike) -> Floats:
    """Score a template at every shift t, by the mean over its points of dist(uₙ + t)².

    Parameters
    ----------
    mask : (H, W) array of bool
        The edges. The distance to them is that of `distance_transform`.
    template : (N, 2) array
        The points uₙ, which are rounded to whole pixels. They may hang over the picture's border.

    Returns
    -------
    (H, W) array
        Entry [y, x] is the cost of the shift (x, y), in square pixels.

    Examples
    --------
    >>> chamfer([[0, 1, 1, 1]], [[-1, 0], [0, 0], [1, 0]]).round(2)
    array([[1.67, 0.33, 0.  , 0.33]])
    """
    mask = _as_mask(mask)
    offsets = np.rint(as_points(template, "template")).astype(int)
    height, width = mask.shape
    margin = int(abs(offsets).max())
    if margin > max(height, width):
        raise ValueError("template reaches further from its origin than the picture is long")

    squared_distances = _distances(mask, margin) ** 2
    total = np.zeros((height, width))
    for x, y in offsets + margin:  # one point of the template, under every shift at once
        total += squared_distances[y : y + height, x : x + width]
    return total / len(offsets)


def _distances(mask: Mask, margin: int) -> Floats:
    """Return the distance transform of a mask, and of a margin all round it."""
    # One more ring of infinity gives every pixel four neighbours.
    distances = np.where(np.pad(mask, margin + 1), 0.0, np.inf)
    two_passes(distances)
    return distances[1:-1, 1:-1]


def _as_mask(mask: ArrayLike) -> Mask:
    mask = as_unmasked(mask, "mask")
    if mask.ndim != 2 or not ((mask == 0) | (mask == 1)).all():
        raise ValueError("mask must be an (H, W) array of True and False, or of 1 and 0")
    return np.ascontiguousarray(mask == 1)
