"""What the skin model measures at each pixel: its colour, and how rough its surroundings are."""

import numpy as np
from scipy.ndimage import gaussian_filter

from probvision._support.arrays import Floats, Image, Mask, Samples
from probvision.image import DARK, as_uint8, log_opponent, resize
from probvision.skin.settings import SETTINGS

# The columns of a pixel's features.
FEATURES = 5
COLOUR = slice(0, 3)
COARSE_ROUGHNESS = 4


def at_working_size(image: Image, name: str = "image") -> Image:
    """Resize a colour photo to a fixed area, so that roughness does not depend on the camera.

    Parameters
    ----------
    image : (H, W, 3) array
        uint8, or floats in [0, 1].
    name : str
        What to call it in an error.

    Returns
    -------
    uint8 array
        About 0.2 megapixels, in the same proportions.
    """
    image = _as_colour_photo(image, name)
    height, width = image.shape[:2]
    scale = np.sqrt(SETTINGS.working_pixels / (height * width))
    # A gradient needs two pixels each way.
    return resize(image, max(2, round(width * scale)), max(2, round(height * scale)))


def pixel_features(image: Image) -> Floats:
    """Describe each pixel by its colour, and by the texture round it.

    Parameters
    ----------
    image : (H, W, 3) array
        uint8, or floats in [0, 1].

    Returns
    -------
    (H, W, 5) array
        Log brightness, log R/G, log B/G, fine roughness and coarse roughness.

    Examples
    --------
    >>> wall = np.full((4, 6, 3), (200, 150, 120), dtype=np.uint8)
    >>> pixel_features(wall)[0, 0].round(2)
    array([ 5.08,  0.27, -0.21, -5.81, -5.81])
    """
    colour = log_opponent(_as_colour_photo(image, "image"))
    log_brightness = colour[..., 0]
    blurred = gaussian_filter(log_brightness, SETTINGS.coarse_blur)
    fine = roughness(log_brightness, SETTINGS.fine_pool)
    coarse = roughness(blurred, SETTINGS.coarse_pool)
    return np.dstack([colour, fine, coarse])


def roughness(log_brightness: Floats, pool: float) -> Floats:
    """Return the log of the gradient's mean magnitude near each pixel.

    A brighter lamp adds a constant to the log brightness, and so leaves its gradient alone.

    Parameters
    ----------
    log_brightness : (H, W) array
        The first log-opponent coordinate.
    pool : float
        The standard deviation of the Gaussian window that takes the mean, in pixels.

    Returns
    -------
    (H, W) array
    """
    down, across = np.gradient(log_brightness)
    magnitude = np.sqrt(across**2 + down**2)
    return np.log(gaussian_filter(magnitude, pool) + SETTINGS.least_roughness)


def is_flat(features: Floats) -> Mask:
    """Say which pixels have no texture at all, being overexposed or drawn by a computer.

    Parameters
    ----------
    features : (..., 5) array
        From `pixel_features`.

    Returns
    -------
    (...) bool array
    """
    limit = (1 + SETTINGS.flat_margin) * SETTINGS.least_roughness
    return features[..., COARSE_ROUGHNESS] < float(np.log(limit))


def relight(features: Samples, rng: np.random.Generator) -> Samples:
    """Show each pixel under a slightly different lamp, so that a few photos stand for many.

    Parameters
    ----------
    features : (I, 5) array
        Rows of `pixel_features`.
    rng : Generator
        Draws the lamps.

    Returns
    -------
    (I, 5) array
    """
    count = len(features)
    log_power = rng.normal(0, SETTINGS.lamp_power, (count, 1))
    log_tint = rng.normal(0, SETTINGS.lamp_tint, (count, 3))
    gains = np.exp(log_power + log_tint)
    # A lamp multiplies the channels, so in logs it adds its own colour. Gains need no DARK.
    colour_shift = log_opponent(gains - DARK)
    roughness_shift = rng.normal(0, SETTINGS.roughness_noise, (count, 2))
    return features + np.column_stack([colour_shift, roughness_shift])


def _as_colour_photo(image: Image, name: str) -> Image:
    image = as_uint8(image, name)
    if image.ndim != 3:
        raise ValueError(f"{name} is grey, and skin is found by its colour; give an RGB photo")
    return image
