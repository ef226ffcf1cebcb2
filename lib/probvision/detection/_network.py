"""A network's layer and its two gradients, each as one matrix product on a table of patches."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

type Array = NDArray[np.float32]


def correlate(maps: Array, filters: Array, stride: int) -> Array:
    """Return every filter's response to every patch, as (I, rows, columns, filters)."""
    count = filters.shape[-1]
    side = (maps.shape[1] - len(filters)) // stride + 1
    responses = _patches(maps, len(filters), stride) @ filters.reshape(-1, count)
    return responses.reshape(len(maps), side, side, count)


def filter_gradient(maps: Array, filters: Array, stride: int, errors: Array) -> Array:
    """Turn the gradient for `correlate`'s result into the one for its filters."""
    gradient = _patches(maps, len(filters), stride).T @ errors.reshape(-1, filters.shape[-1])
    return gradient.reshape(filters.shape)


def map_gradient(maps: Array, filters: Array, stride: int, errors: Array) -> Array:
    """Turn the gradient for `correlate`'s result into the one for its maps."""
    listed = errors.reshape(-1, filters.shape[-1])
    reach = errors.shape[1] * stride
    gradient = np.zeros_like(maps)
    for y, x in np.ndindex(filters.shape[:2]):
        touched = gradient[:, y : y + reach : stride, x : x + reach : stride]
        touched += (listed @ filters[y, x].T).reshape(touched.shape)
    return gradient


def _patches(maps: Array, width: int, stride: int) -> Array:
    """Copy each patch to a row."""
    count, side, _, channels = maps.shape
    pixels = maps.reshape(count, side * side, channels)
    patches = pixels.take(_patch_pixels(side, width, stride), axis=1, mode="clip")
    return patches.reshape(-1, width * width * channels)


@cache
def _patch_pixels(side: int, width: int, stride: int) -> NDArray[np.int64]:
    """List the pixels of a square map, patch by patch."""
    numbers = np.arange(side * side).reshape(side, side)
    return sliding_window_view(numbers, (width, width))[::stride, ::stride].ravel()
