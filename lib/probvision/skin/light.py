"""Changing a photo's exposure: to a standard one before it is judged, or at random to train."""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image
from probvision.image import as_uint8, to_rgb
from probvision.skin.settings import SETTINGS


def expose(image: Image, stops: ArrayLike) -> Image:
    """Show a photo as if the camera had let in 2^stops times the light.

    Levels are not proportional to light, so they are decoded from sRGB, scaled and encoded again.

    Parameters
    ----------
    image : (H, W, 3) array
        uint8, or floats in [0, 1].
    stops : float or (3,) array
        −2 leaves a quarter of the light. One for each channel changes the lamp's colour too.

    Returns
    -------
    (H, W, 3) uint8 array

    Examples
    --------
    >>> expose(np.full((1, 1, 3), (255, 150, 0), dtype=np.uint8), -2)
    array([[[137,  78,   0]]], dtype=uint8)
    """
    image = to_rgb(as_uint8(image))
    stops = np.asarray(stops, dtype=float)
    if stops.shape not in [(), (3,)] or not np.isfinite(stops).all():
        raise ValueError(f"stops must be a number, or one for each of 3 channels, not {stops}")
    gains = np.broadcast_to(2**stops, 3)
    light = _light(np.arange(256))
    channels = [_level(gain * light).take(image[..., c]) for c, gain in enumerate(gains)]
    return np.dstack(channels)


def auto_expose(image: Image) -> Image:
    """Brighten a photo until its highlights are white, so that dim and bright copies look alike.

    Parameters
    ----------
    image : (H, W, 3) array
        uint8, or floats in [0, 1].

    Returns
    -------
    (H, W, 3) uint8 array
    """
    image = to_rgb(as_uint8(image))
    highlight = np.quantile(image[::3, ::3].max(axis=2), SETTINGS.highlight_quantile)
    light = max(float(_light(highlight)), 2**-SETTINGS.most_stops)
    return expose(image, -np.log2(light))


def _light(levels: ArrayLike) -> Floats:
    """Decode sRGB levels into shares of white's light."""
    share = np.asarray(levels) / 255
    return np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)


def _level(light: Floats) -> Image:
    """Undo `_light`. Anything brighter than white is white."""
    light = np.minimum(light, 1)
    share = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * share).astype(np.uint8)
