"""Markov random fields: a label for each pixel, and a prior that neighbours agree.

A labelling y has the energy E(y) = -Σₙ aₙyₙ + Σₘₙ θₘₙ[yₘ ≠ yₙ], and a probability in proportion to
exp(-E). Here aₙ is pixel n's own log odds, and θₘₙ is the weight between two neighbours.

Weights are a (2, H, W) or (4, H, W) array. Its layers join each pixel to the one on its right,
below, below right and below left. Entries that point off the grid are ignored.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Mask, Seed, as_count, as_unmasked
from probvision.models._max_flow import STEPS, source_side

type Window = tuple[slice, slice]

MOST_PIXELS = 2**30
MOST_WEIGHT = 1e300  # so that sums of weights stay finite
# Every second pixel of every second row. No two in a group are neighbours, so all can move at once.
GROUPS = (np.s_[0::2, 0::2], np.s_[1::2, 1::2], np.s_[0::2, 1::2], np.s_[1::2, 0::2])


def contrast_weights(image: ArrayLike, strength: float, neighbours: int = 4) -> Floats:
    """Return weights that make a boundary cheap where the picture has an edge.

    θₘₙ = strength × exp(-‖xₘ - xₙ‖² / 2s) / distance(m, n), where s is the mean of ‖xₘ - xₙ‖² over
    all neighbours. The picture's units therefore do not matter.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array
        Grey levels, colours or any other features of the pixels.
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


def mrf_energy(labels: ArrayLike, log_odds: ArrayLike, weights: ArrayLike) -> float:
    """Return minus the log probability of a labelling, up to a constant.

    A pixel pays |aₙ| for going against its own log odds, and a pair pays θₘₙ for differing. That is
    -Σₙ aₙyₙ + Σₘₙ θₘₙ[yₘ ≠ yₙ] plus a constant, and it stays finite when an infinite aₙ is obeyed.

    Parameters
    ----------
    labels : (H, W) bool array
        The labelling to score.
    log_odds : (H, W) array
        Each pixel's own evidence for True, in nats.
    weights : (2, H, W) or (4, H, W) array
        The cost of differing from each neighbour, in nats.

    Returns
    -------
    float
        In nats.

    Examples
    --------
    >>> mrf_energy([[True, True, True, False]], [[5, -1, 4, -6]], np.full((2, 1, 4), 2))
    3.0
    """
    log_odds, weights = _as_field(log_odds, weights)
    labels = _as_labels(labels, log_odds.shape)
    overruled = labels != (log_odds > 0)
    energy = np.abs(log_odds[overruled]).sum(dtype=float)
    for layer, here, there in _pairs(weights):
        parted = labels[here] != labels[there]
        energy += layer[here][parted].sum(dtype=float)
    return float(energy)


def icm_steps(
    log_odds: ArrayLike, weights: ArrayLike, start: ArrayLike | None = None
) -> Iterator[Mask]:
    """Search by iterated conditional modes: each pixel takes its best label, given the others.

    Parameters
    ----------
    log_odds : (H, W) array
        Each pixel's own evidence for True, in nats.
    weights : (2, H, W) or (4, H, W) array
        The cost of differing from each neighbour, in nats.
    start : (H, W) bool array, optional
        By default, each pixel follows its own log odds.

    Yields
    ------
    (H, W) bool array
        The start, and then the labels after each sweep, for ever. The energy never rises.

    Examples
    --------
    >>> steps = icm_steps([[5, -1, 5, -6]], np.full((2, 1, 4), 2))
    >>> print(*islice(steps, 2))
    [[ True False  True False]] [[ True  True  True False]]
    """
    log_odds, weights = _as_field(log_odds, weights)
    labels = log_odds > 0 if start is None else _as_labels(start, log_odds.shape)
    while True:
        yield labels.copy()
        for group in GROUPS:
            conditional = log_odds + _votes(labels, weights)
            labels[group] = conditional[group] > 0


def gibbs_steps(
    log_odds: ArrayLike, weights: ArrayLike, start: ArrayLike | None = None, rng: Seed = 0
) -> Iterator[Mask]:
    """Sample by Gibbs's method: each pixel draws its label, given the others.

    Parameters
    ----------
    log_odds : (H, W) array
        Each pixel's own evidence for True, in nats.
    weights : (2, H, W) or (4, H, W) array
        The cost of differing from each neighbour, in nats.
    start : (H, W) bool array, optional
        By default, each pixel follows its own log odds.
    rng : int or Generator
        The source of randomness.

    Yields
    ------
    (H, W) bool array
        The start, and then the labels after each sweep, for ever. In the long run, a labelling
        appears in proportion to exp(-energy).
    """
    log_odds, weights = _as_field(log_odds, weights)
    labels = log_odds > 0 if start is None else _as_labels(start, log_odds.shape)
    rng = np.random.default_rng(rng)
    while True:
        yield labels.copy()
        # Logistic noise falls below t with probability sigmoid(t).
        noise = rng.logistic(size=labels.shape)
        for group in GROUPS:
            conditional = log_odds + _votes(labels, weights)
            labels[group] = conditional[group] > noise[group]


def sample_mrf_prior(weights: ArrayLike, sweeps: int = 100, rng: Seed = 0) -> Mask:
    """Draw a labelling with no evidence from any pixel, by Gibbs sampling from coin tosses.

    The draw is approximate. With weights above about 0.88 on 4 neighbours, a true sample is nearly
    all of one label, and the sweeps needed to get there grow with the number of pixels.

    Parameters
    ----------
    weights : (2, H, W) or (4, H, W) array
        The cost of differing from each neighbour, in nats.
    sweeps : int
        How many times each pixel is drawn.
    rng : int or Generator
        The source of randomness.

    Returns
    -------
    (H, W) bool array
    """
    sweeps = as_count(sweeps, "sweeps", least=0)
    if np.ndim(weights) != 3:
        raise ValueError(f"weights must be (2, H, W) or (4, H, W), not {np.shape(weights)}")
    shape = np.shape(weights)[1:]
    rng = np.random.default_rng(rng)
    coins = rng.random(shape) < 0.5
    return next(islice(gibbs_steps(np.zeros(shape), weights, coins, rng), sweeps, None))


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


def _votes(labels: Mask, weights: Floats) -> Floats:
    """Return what its neighbours add to each pixel's log odds: +θ if True, and -θ if False."""
    signs = 2.0 * labels - 1
    votes = np.zeros(labels.shape)
    for layer, here, there in _pairs(weights):
        votes[here] += layer[here] * signs[there]
        votes[there] += layer[here] * signs[here]
    return votes


def _as_labels(labels: ArrayLike, shape: tuple[int, ...]) -> Mask:
    """Return a copy of a labelling, as booleans."""
    array = as_unmasked(labels, "labels")
    if array.shape != shape or not ((array == 0) | (array == 1)).all():
        raise ValueError(f"labels must be True or False, in an array of shape {shape}")
    return array.astype(bool)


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
        least = float(layer[here].min(initial=0))
        most = float(layer[here].max(initial=0))
        if not 0 <= least <= most <= MOST_WEIGHT:
            raise ValueError(f"weights must lie in [0, {MOST_WEIGHT}], not [{least}, {most}]")
    return log_odds, weights
