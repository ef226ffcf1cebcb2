"""Markov random fields: a label for each pixel, and a prior that neighbours agree.

A labelling w has the energy E(w) = -Σₙ aₙwₙ + Σₘₙ θₘₙ[wₘ ≠ wₙ], and a probability in proportion to
exp(-E). Here aₙ is pixel n's own log odds, and θₘₙ is the weight between two neighbours.

Weights are a (2, H, W) or (4, H, W) array. Its layers join each pixel to the one on its right,
below, below right and below left. Entries that point off the grid are ignored.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Mask, as_unmasked
from probvision.models._max_flow import STEPS, source_side

type Window = tuple[slice, slice]

MOST_PIXELS = 2**30


def contrast_weights(image: ArrayLike, strength: float, neighbours: int = 4) -> Floats:
    """Return weights that make a boundary cheap where the picture has an edge.

    θₘₙ = strength × exp(-‖xₘ - xₙ‖² / 2s) / distance(m, n), where s is the mean of ‖xₘ - xₙ‖² over
    all neighbours. The picture's units therefore do not matter.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array
    strength : float
        The cost, in nats, of parting two pixels of one colour that are side by side.
    neighbours : {4, 8}
        With 8, boundaries have less of a taste for the horizontal and vertical.

    Returns
    -------
    (neighbours / 2, H, W) float32 array
        Entries that point off the grid are 0.

    Examples
    --------
    >>> print(contrast_weights([[0, 0, 9, 9]], strength=2)[0].round(2))
    [[2.   0.45 2.   0.  ]]
    """
    image = as_unmasked(image, "image")
    if image.ndim not in (2, 3) or image.size == 0:
        raise ValueError(f"image must be (H, W) or (H, W, C), not {image.shape}")
    if neighbours not in (4, 8):
        raise ValueError(f"neighbours must be 4 or 8, not {neighbours!r}")
    if not 0 <= strength < np.inf:
        raise ValueError(f"strength must be a finite number of at least 0, not {strength!r}")
    channels = np.moveaxis(np.atleast_3d(image), -1, 0).astype(np.float32, order="C")
    weights = np.zeros((neighbours // 2, *image.shape[:2]), np.float32)
    pairs = 0
    for layer, here, there in _pairs(weights):
        pairs += layer[here].size
        for channel in channels:
            layer[here] += np.square(channel[here] - channel[there])
    total = float(weights.sum())
    if not np.isfinite(total):
        raise ValueError("image has NaN or infinity; fill those pixels")
    sharpness = pairs / (2 * total) if total > 0 else 0.0
    for (layer, here, _), step in zip(_pairs(weights), STEPS, strict=False):
        exponent = np.maximum(-sharpness * layer[here], -60)  # exp is slow where it underflows
        layer[here] = float(strength / np.hypot(*step)) * np.exp(exponent)
    return weights


def graph_cut(log_odds: ArrayLike, weights: ArrayLike) -> Mask:
    """Return the labelling of least energy, exactly, as a minimum cut.

    Parameters
    ----------
    log_odds : (H, W) array
        Each pixel's own evidence for True, in nats. ±inf fixes a label, and takes almost no time.
    weights : (2, H, W) or (4, H, W) array
        The cost, in nats, of differing from the neighbour on the right, below, below right and
        below left. None may be negative.

    Returns
    -------
    (H, W) bool array

    References
    ----------
    Boykov and Kolmogorov, "An experimental comparison of min-cut/max-flow algorithms for energy
    minimization in vision", IEEE PAMI 26(9), 2004.

    Examples
    --------
    >>> print(graph_cut([[5, -1, 4, -6]], np.full((2, 1, 4), 2)))
    [[ True  True  True False]]
    """
    return source_side(*_as_field(log_odds, weights))


def _pairs(weights: Floats) -> Iterator[tuple[Floats, Window, Window]]:
    """Yield each layer, the pixels that have a neighbour that way, and those neighbours."""
    height, width = weights.shape[1:]
    for layer, (down, right) in zip(weights, STEPS, strict=False):
        here = np.s_[: height - down, max(-right, 0) : width - max(right, 0)]
        there = np.s_[down:, max(right, 0) : width - max(-right, 0)]
        yield layer, here, there


def _as_reals(values: ArrayLike, name: str) -> Floats:
    """Return contiguous floats. Those in single precision stay so, which saves a large copy."""
    array = as_unmasked(values, name)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be an array of real numbers, not of {array.dtype}")
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)


def _as_field(log_odds: ArrayLike, weights: ArrayLike) -> tuple[Floats, Floats]:
    """Return the log odds and weights as floats, if they describe one grid."""
    log_odds = _as_reals(log_odds, "log_odds")
    weights = _as_reals(weights, "weights")
    if log_odds.ndim != 2 or not 0 < log_odds.size <= MOST_PIXELS:
        raise ValueError(f"log_odds must be (H, W), with 1 to 2³⁰ pixels, not {log_odds.shape}")
    shapes = [(2, *log_odds.shape), (4, *log_odds.shape)]
    if weights.shape not in shapes:
        raise ValueError(f"weights must be {shapes[0]} or {shapes[1]}, not {weights.shape}")
    if np.isnan(log_odds.min()):
        raise ValueError("log_odds has NaN; use 0 for a pixel of which nothing is known")
    for layer, here, _ in _pairs(weights):
        if not (layer[here].min(initial=0) >= 0 and layer[here].max(initial=0) < np.inf):
            raise ValueError("weights must be finite and not negative")
    return log_odds, weights
