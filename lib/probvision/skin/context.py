"""A second opinion on each pixel, from its surroundings and from the photo as a whole.

Five features cannot tell a dark cheek from a dark table. These add how the colour, the roughness
and the first opinion vary round the pixel, and how its colour compares with the photo's own skin.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, uniform_filter1d
from scipy.special import expit

from probvision._support.arrays import Floats, Image
from probvision._support.threads import share
from probvision.skin.features import COLOUR
from probvision.skin.settings import SETTINGS

type Maps = NDArray[np.floating]  # (..., H, W)

CONTEXT_FEATURES = 44


def context_features(features: Floats, log_ratio: Floats) -> Maps:
    """Describe each pixel by its own features, its neighbours' and the whole photo's.

    Parameters
    ----------
    features : (H, W, 5) array
        From `pixel_features`.
    log_ratio : (H, W) array
        The mixtures' log-likelihood ratio of skin.

    Returns
    -------
    (H, W, 44) array
        In the precision of `log_ratio`.
    """
    opinion = np.clip(log_ratio, -SETTINGS.surest, SETTINGS.surest)
    probability = expit(opinion)
    own = np.stack([*np.unstack(features, axis=-1), probability], dtype=probability.dtype)
    colour = own[COLOUR]
    # The photo's mean colour is a guess at its lamp, as in "grey world" white balance.
    whole_photo = np.broadcast_to(own.mean(axis=(1, 2), keepdims=True), own.shape)

    maps = [opinion, *own, *whole_photo, *_against_own_skin(colour, probability)]
    for nearby in share(partial(_surroundings, own), SETTINGS.surroundings, 10 * own.size):
        maps.extend(nearby)
    return np.moveaxis(np.stack(maps), 0, -1)


def own_colour_log_odds(image: Image, probability: Floats) -> Floats:
    """Refit both classes' colours to one photo, and return each pixel's log odds under them.

    This is a step of EM. Each pixel votes in a colour histogram for skin with its probability, and
    in one for other things with the rest. A doubtful arm then gains from a sure face of its colour.

    Parameters
    ----------
    image : (H, W, 3) uint8 array
        The photo.
    probability : (H, W) array
        Of skin, at each pixel.

    Returns
    -------
    (H, W) array
        In nats.
    """
    shape = (255 // SETTINGS.bin_width + 1,) * 3
    bins = np.ravel_multi_index(np.unstack(image // SETTINGS.bin_width, axis=-1), shape)

    def histogram(votes: Floats) -> Floats:
        counts = np.bincount(bins.ravel(), votes.ravel(), np.prod(shape)).reshape(shape)
        return gaussian_filter(counts, SETTINGS.bin_blur) + SETTINGS.imaginary_count

    return np.log(histogram(probability) / histogram(1 - probability)).take(bins)


def _against_own_skin(colour: Maps, probability: Maps) -> list[Maps]:
    """Fit a normal to the photo's confident skin, and say how each (3, H, W) colour differs."""
    weights = _pool(probability, SETTINGS.surroundings[0]).ravel() ** SETTINGS.confidence_power
    weights /= weights.sum()
    rows = colour.reshape(3, -1)
    residuals = rows - (rows @ weights)[:, None]
    covariance = (weights * residuals) @ residuals.T + np.diag(SETTINGS.least_colour_variance)
    whitened = np.linalg.inv(np.linalg.cholesky(covariance)).astype(rows.dtype) @ residuals
    mahalanobis = np.square(whitened).sum(axis=0)
    return [*residuals.reshape(colour.shape), np.log1p(mahalanobis).reshape(probability.shape)]


def _surroundings(own: Maps, width: int) -> list[Maps]:
    """Return the nearby mean of each of a pixel's own features, and the grain of the brightness."""
    return [*_pool(own, width), *_grain(_pool(own[0], width // 5), width)]


def _grain(brightness: Maps, width: int) -> list[Maps]:
    """Say how strong the nearby gradients are, how upright and how parallel.

    Planks and hair have parallel edges, and a face's are mostly level.
    """
    down = np.diff(brightness, axis=0, append=brightness[-1:])
    across = np.diff(brightness, axis=1, append=brightness[:, -1:])
    magnitude = np.sqrt(across**2 + down**2) + SETTINGS.least_roughness
    # Doubling the gradient's angle makes opposite gradients add up and not cancel.
    cosine = (across**2 - down**2) / magnitude
    sine = 2 * across * down / magnitude
    strength, cosine, sine = _pool(np.stack([magnitude, cosine, sine]), width)
    return [np.log(strength), cosine / strength, np.sqrt(cosine**2 + sine**2) / strength]


def _pool(maps: Maps, width: int) -> Maps:
    """Average over a square twice, which is near to a Gaussian blur and as quick at any width."""
    pooled = maps.copy()
    for axis in (-1, -1, -2, -2):
        uniform_filter1d(pooled, width, axis, output=pooled)
    return pooled
