"""From a small mask to a large one, by cutting again in a narrow band along its edge.

The band is covered by square tiles, each with colour models of its own. The work therefore grows
with the edge's length, and not with the photo's area.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from probvision._support.arrays import Floats, Image, Mask, row_blocks
from probvision.image import as_uint8, resize
from probvision.models import contrast_weights, graph_cut
from probvision.segmentation.settings import SETTINGS

TILES_AT_ONCE = 256  # bounds the memory


def refine_edge(image: Image, mask: ArrayLike) -> Mask:
    """Enlarge a mask to the size of a photo, and move its edge onto the photo's own.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].
    mask : (h, w) bool array
        Found on a reduced copy of the whole of that photo.

    Returns
    -------
    (H, W) bool array

    Examples
    --------
    >>> image = np.zeros((20, 20))
    >>> image[:, 9:] = 1
    >>> int(refine_edge(image, [[False, True]]).sum())
    220
    """
    image = as_uint8(image)
    refined = as_mask(mask)
    growth = np.divide(image.shape[:2], refined.shape)
    levels = math.ceil(math.log(growth.max(), SETTINGS.enlargement))
    for remaining in reversed(range(levels)):
        height, width = np.rint(image.shape[:2] / growth ** (remaining / levels)).astype(int)
        level = resize(image, width, height) if remaining else image
        refined = _cut_band(level, resize_mask(refined, width, height))
    return resize_mask(refined, image.shape[1], image.shape[0])


def as_mask(mask: ArrayLike) -> Mask:
    """Check a mask.

    Parameters
    ----------
    mask : (H, W) bool array
        Of any size but 0.

    Returns
    -------
    (H, W) bool array
    """
    array = np.asarray(mask)
    if array.dtype != bool or array.ndim != 2 or array.size == 0:
        raise ValueError(f"mask must be (H, W) booleans, not {array.shape} of {array.dtype}")
    return array


def resize_mask(mask: Mask, width: int, height: int) -> Mask:
    """Resize a mask by interpolation, which rounds off its steps.

    Parameters
    ----------
    mask : (H, W) bool array
        True on the object.
    width, height : int
        The new size, in pixels.

    Returns
    -------
    (height, width) bool array
    """
    return resize(mask * np.uint8(255), width, height) > 127


def _cut_band(image: Image, mask: Mask) -> Mask:
    """Cut again in every tile that the band passes through."""
    margin = SETTINGS.tile_margin
    steps = np.arange(-margin, SETTINGS.tile + margin)
    core = slice(margin, -margin)
    result = mask.copy()
    for corners in row_blocks(_tile_corners(mask), TILES_AT_ONCE):
        rows = (corners[:, :1] + steps).clip(0, mask.shape[0] - 1)[:, :, None]
        columns = (corners[:, 1:] + steps).clip(0, mask.shape[1] - 1)[:, None, :]
        labels = _cut_tiles(np.atleast_3d(image)[rows, columns], mask[rows, columns])
        result[rows[:, core], columns[:, :, core]] = labels[:, core, core]
    return result


def _tile_corners(mask: Mask) -> NDArray[np.intp]:
    """Return the top row and left column of each tile that is within a band of the edge."""
    is_edge = np.zeros_like(mask)
    is_edge[1:] = mask[1:] != mask[:-1]
    is_edge[:, 1:] |= mask[:, 1:] != mask[:, :-1]
    rows, columns = np.divmod(np.flatnonzero(is_edge), mask.shape[1])
    is_near = np.zeros(np.floor_divide(mask.shape, SETTINGS.tile) + 1, dtype=bool)
    for down in (-SETTINGS.band, SETTINGS.band):
        for across in (-SETTINGS.band, SETTINGS.band):
            near_rows = (rows + down).clip(0, mask.shape[0] - 1)
            near_columns = (columns + across).clip(0, mask.shape[1] - 1)
            is_near[near_rows // SETTINGS.tile, near_columns // SETTINGS.tile] = True
    return np.argwhere(is_near) * SETTINGS.tile


def _cut_tiles(colours: Image, labels: Mask) -> Mask:
    """Relabel the band in (N, side, side) tiles, which are cut as one tall picture."""
    count, side, _, channels = colours.shape
    reach = (1, 2 * SETTINGS.band + 1, 2 * SETTINGS.band + 1)
    is_free = ndimage.maximum_filter(labels, reach) != ndimage.minimum_filter(labels, reach)
    is_free[:, [0, -1]] = False  # so that a tile cannot sway the next

    pixels = colours.reshape(count, -1, channels).mT.astype(np.float32, order="C")
    is_object = labels.reshape(count, 1, -1)
    log_ratio = _log_normal(pixels, is_object) - _log_normal(pixels, ~is_object)
    loyalty = np.where(is_free, SETTINGS.edge_loyalty, np.inf)
    log_odds = log_ratio.reshape(labels.shape) + np.where(labels, loyalty, -loyalty)

    weights = contrast_weights(colours.reshape(-1, side, channels), SETTINGS.edge_smoothness, 8)
    return graph_cut(log_odds.reshape(-1, side), weights).reshape(labels.shape)


def _log_normal(pixels: Floats, chosen: Mask) -> Floats:
    """Fit a normal to each tile's chosen (N, C, P) pixels, and score them all, up to a constant."""
    shares = (chosen / chosen.sum(axis=2, keepdims=True).clip(min=1)).astype(np.float32)
    deviations = pixels - pixels @ shares.mT
    noise = SETTINGS.edge_noise**2 * np.eye(pixels.shape[1], dtype=np.float32)
    covariances = (deviations * shares) @ deviations.mT + noise
    distances = (deviations * (np.linalg.inv(covariances) @ deviations)).sum(axis=1)
    return np.asarray(-0.5 * (distances + np.linalg.slogdet(covariances).logabsdet[:, None]))
