"""Sums of probabilities that are too small to leave their logarithms."""

import numpy as np
from numpy.typing import ArrayLike

from probvision.arrays import Floats


def normalise_logs(log_terms: ArrayLike) -> tuple[Floats, Floats]:
    """Return each term's share of its row's sum, and the log of that sum.

    The terms, of shape (..., K), are given as logs. Dividing a row by its largest term first
    leaves a 1 in it, so the sum can neither overflow nor vanish.
    """
    log_terms = np.asarray(log_terms, dtype=float)
    largest = log_terms.max(axis=-1, keepdims=True)
    shares = log_terms - largest.clip(min=-1e300)  # so that -inf minus -inf never arises
    shares.clip(-500, 0, out=shares)  # e⁻⁵⁰⁰ is as good as 0, and exp is slow further down
    np.exp(shares, out=shares)
    total = shares.sum(axis=-1, keepdims=True)
    shares *= 1 / total
    return shares, (largest + np.log(total))[..., 0]


def log_sum_exp(log_terms: ArrayLike) -> Floats:
    """Return log Σ exp(term) over the last axis, however large or small the terms are."""
    return normalise_logs(log_terms)[1]
