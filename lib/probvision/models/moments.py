"""A shortcut for EM on normals, which makes a step two matrix products.

A normal's log density is linear in the terms 1, xᵢ and xᵢxⱼ, and its M-step needs only weighted
sums of those same terms. So the samples are expanded into a table of terms once, and every
step multiplies that table twice, a block at a time, on every core.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from probvision.arrays import Floats, Samples, row_blocks
from probvision.models.covariance import floored, variance_floor
from probvision.models.logs import normalise_logs
from probvision.threads import one_blas_thread, share

Parameters = tuple[Floats, Floats, Floats]  # weights (K,), means (K, D), covariances (K, D, D)

MAX_DIMENSION = 32  # the table has D²/2 terms a sample, and beyond this it no longer pays
BLOCK_VALUES = 2**19  # 4 MB; with smaller blocks, threads queue for Python's lock
KEPT_VALUES = 2**25  # 256 MB; blocks past this are expanded again at every step
MAX_CANCELLATION = 1e8  # leaves eight good digits


class MomentTable:
    """Samples, centred and expanded into their terms of degree 0, 1 and 2."""

    def __init__(self, x: Samples, k: int) -> None:
        self.count, self.centre, self.floor = len(x), x.mean(axis=0), variance_floor(x)
        self.pairs = np.triu_indices(x.shape[1] + 1)
        terms = len(self.pairs[0])
        # An even number of equal blocks keeps two cores busy to the end.
        rows = max(1024, math.ceil(len(x) / 2 / math.ceil(len(x) * (terms + k) / BLOCK_VALUES / 2)))
        self.blocks, kept = row_blocks(x, rows), KEPT_VALUES // (terms * rows)
        self.expanded = [self._expand(block) for block in self.blocks[:kept]]

    def _expand(self, block: Samples) -> Floats:
        padded = np.vstack([np.ones(len(block)), (block - self.centre).T])
        return np.vstack([row * padded[index:] for index, row in enumerate(padded)])

    def steps(self, *start: Floats) -> Iterator[tuple[float, Parameters]]:
        """Yield each mixture's mean log-likelihood, and the mixture one EM step later.

        Raises FloatingPointError where the shortcut would lose too many digits.
        """
        coefficients = self._coefficients(*start)
        blocks, work = range(len(self.blocks)), self.count * coefficients.size / 10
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
        return log_densities.sum(), responsibilities.T @ terms.T

    def _coefficients(self, weights: Floats, means: Floats, covariances: Floats) -> Floats:
        """Write each log(weight · density) as a quadratic form in (1, x), one row a component."""
        offsets, size = means - self.centre, len(self.centre) + 1
        precisions = _safe_precisions(weights, offsets, covariances)
        pulls, form = np.matvec(precisions, offsets), np.empty((len(weights), size, size))
        form[:, 1:, 1:], form[:, 0, 1:] = -0.5 * precisions, pulls / 2
        log_normalisers = np.linalg.slogdet(2 * np.pi * covariances)[1]
        form[:, 0, 0] = np.log(weights) - 0.5 * (log_normalisers + np.vecdot(offsets, pulls))
        first, second = self.pairs
        return form[:, first, second] * (1 + (first != second))

    def _parameters(self, sums: Floats) -> Parameters:
        """Turn each component's weighted sums of terms into its weight, mean and covariance."""
        first, second = self.pairs
        size, counts = len(self.centre) + 1, sums[:, :1]
        moments = np.empty((len(sums), size, size))
        moments[:, first, second] = moments[:, second, first] = sums / counts
        weights, offsets = counts[:, 0] / self.count, moments[:, 0, 1:]
        squares = offsets[:, :, None] * offsets[:, None, :]
        covariances = floored(moments[:, 1:, 1:] - squares, self.floor)
        return weights, self.centre + offsets, covariances


def _safe_precisions(weights: Floats, offsets: Floats, covariances: Floats) -> Floats:
    """Invert the covariances, unless a component is empty, or tight and far from the centre.

    The density of such a one is a small difference between huge terms.
    """
    precisions = np.linalg.inv(covariances)
    reach = offsets**2 + np.diagonal(covariances, axis1=1, axis2=2)
    cancellation = abs(reach * np.diagonal(precisions, axis1=1, axis2=2)).sum(axis=1)
    if weights.min() < 1e-100 or cancellation.max() > MAX_CANCELLATION:
        raise FloatingPointError("the table of terms is not accurate enough for this mixture")
    return precisions
