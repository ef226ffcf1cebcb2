"""A shortcut for EM on normals, which makes a step two matrix products.

A normal's log density is linear in the terms 1, xᵢ and xᵢxⱼ, and its M-step needs only weighted
sums of those same terms. So the samples are expanded into a table of terms once, and every
step multiplies that table twice, a block at a time, on every core.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from probvision._support.arrays import Floats, Samples, row_blocks
from probvision._support.threads import one_blas_thread, share
from probvision.models._covariance import floored, variance_floor
from probvision.models.em import normalise_logs

type Parameters = tuple[Floats, Floats, Floats]  # weights (K,), means (K, D), covariances (K, D, D)

MAX_DIMENSION = 32  # the table has D²/2 terms a sample, and beyond this it no longer pays
BLOCK_VALUES = 2**19  # 4 MB; with smaller blocks, threads queue for Python's lock
LEAST_BLOCK_ROWS = 1024
KEPT_VALUES = 2**25  # 256 MB; blocks past this are expanded again at every step
MAX_CANCELLATION = 1e8  # leaves eight good digits
EMPTY_WEIGHT = 1e-100  # below this, a component's sums of terms are only rounding errors


class MomentTable:
    """Samples, centred and expanded into their terms of degree 0, 1 and 2."""

    def __init__(self, x: Samples, k: int) -> None:
        self.count = len(x)
        self.centre = x.mean(axis=0)
        self.floor = variance_floor(x)
        self.pairs = np.triu_indices(x.shape[1] + 1)
        terms = len(self.pairs[0])
        # An even number of equal blocks keeps two cores busy to the end.
        block_count = 2 * math.ceil(len(x) * (terms + k) / BLOCK_VALUES / 2)
        rows = max(LEAST_BLOCK_ROWS, math.ceil(len(x) / block_count))
        self.blocks = row_blocks(x, rows)
        kept = KEPT_VALUES // (terms * rows)
        self.expanded = [self._expand(block) for block in self.blocks[:kept]]

    def _expand(self, block: Samples) -> Floats:
        """Return the products of every pair of (1, x₁, …, x_D), one row a pair."""
        padded = np.vstack([np.ones(len(block)), (block - self.centre).T])
        return np.vstack([row * padded[index:] for index, row in enumerate(padded)])

    def steps(self, *start: Floats) -> Iterator[tuple[float, Parameters]]:
        """Yield each mixture's mean log-likelihood, and the mixture one EM step later.

        Raises FloatingPointError where the shortcut would lose too many digits.
        """
        coefficients = self._coefficients(*start)
        blocks = range(len(self.blocks))
        work = self.count * coefficients.size / 10  # BLAS does ten in the time of a plain step
        while True:
            with one_blas_thread():
                parts = share(partial(self._add_up, coefficients), blocks, work)
            log_likelihoods, sums = zip(*parts, strict=True)
            better = self._parameters(np.sum(sums, axis=0))
            coefficients = self._coefficients(*better)  # first, in case they are not accurate
            yield sum(log_likelihoods) / self.count, better

    def _add_up(self, coefficients: Floats, block: int) -> tuple[float, Floats]:
        """Return one block's log-likelihood, and each component's weighted sums of its terms."""
        kept = block < len(self.expanded)
        terms = self.expanded[block] if kept else self._expand(self.blocks[block])
        responsibilities, log_densities = normalise_logs((coefficients @ terms).T)
        return float(log_densities.sum()), responsibilities.T @ terms.T

    def _coefficients(self, weights: Floats, means: Floats, covariances: Floats) -> Floats:
        """Write each log(weight · density) as a quadratic form in (1, x), one row a component."""
        offsets = means - self.centre
        precisions = _safe_precisions(weights, offsets, covariances)
        linear = np.matvec(precisions, offsets)
        log_normalisers = np.linalg.slogdet(2 * np.pi * covariances).logabsdet
        size = len(self.centre) + 1
        form = np.empty((len(weights), size, size))
        form[:, 0, 0] = np.log(weights) - 0.5 * (log_normalisers + np.vecdot(offsets, linear))
        form[:, 0, 1:] = linear / 2
        form[:, 1:, 1:] = -0.5 * precisions
        first, second = self.pairs
        copies = np.where(first == second, 1, 2)  # the form has both xᵢxⱼ and xⱼxᵢ
        return form[:, first, second] * copies

    def _parameters(self, sums: Floats) -> Parameters:
        """Turn each component's weighted sums of terms into its weight, mean and covariance."""
        counts = sums[:, 0]
        averages = sums / counts[:, None]
        size = len(self.centre) + 1
        first, second = self.pairs
        moments = np.empty((len(sums), size, size))
        moments[:, first, second] = averages
        moments[:, second, first] = averages
        offsets = moments[:, 0, 1:]
        covariances = moments[:, 1:, 1:] - offsets[:, :, None] * offsets[:, None, :]
        return counts / self.count, self.centre + offsets, floored(covariances, self.floor)


def _safe_precisions(weights: Floats, offsets: Floats, covariances: Floats) -> Floats:
    """Invert the covariances, unless a component is empty, or tight and far from the centre.

    The density of such a one is a small difference between huge terms.
    """
    precisions = np.linalg.inv(covariances)
    reach = offsets**2 + np.diagonal(covariances, axis1=1, axis2=2)
    cancellation = abs(reach * np.diagonal(precisions, axis1=1, axis2=2)).sum(axis=1)
    if weights.min() < EMPTY_WEIGHT or cancellation.max() > MAX_CANCELLATION:
        raise FloatingPointError("the table of terms is not accurate enough for this mixture")
    return precisions
