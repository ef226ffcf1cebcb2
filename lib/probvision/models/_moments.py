"""Shortcuts for EM on normals, which take a step a block of samples at a time, on every core.

The M-step needs only each component's weighted sums of the terms 1, xᵢ and xᵢxⱼ. A block's part
of those sums is added up straight after its E-step, while the block is still in the cache.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

import numpy as np

from probvision._support.arrays import Floats, Samples, row_blocks
from probvision._support.threads import one_blas_thread, share
from probvision.models._covariance import floored, variance_floor
from probvision.models.em import normalise_logs

type Parameters = tuple[Floats, Floats, Floats]  # weights (K,), means (K, D), covariances (K, D, D)

MAX_DIMENSION = 200  # beyond this, plain EM spends its time in products that BLAS shares well
MAX_TABLE_DIMENSION = 32  # beyond this, a table of terms takes too much memory
BLOCK_VALUES = 2**19  # 4 MB; with smaller blocks, threads queue for Python's lock
LEAST_BLOCK_ROWS = 1024
KEPT_VALUES = 2**25  # 256 MB; blocks past this are expanded again at every step
MAX_CANCELLATION = 1e8  # leaves eight good digits
EMPTY_WEIGHT = 1e-100  # below this, a component's sums of terms are only rounding errors
NEGLIGIBLE = 1e-20  # as a share of a component's largest responsibility: it is lost in rounding


def shortcut_steps(x: Samples, *start: Floats) -> Iterator[tuple[float, Parameters]]:
    """Yield each mixture's mean log-likelihood, and the mixture one EM step later.

    Raises FloatingPointError where the shortcut would lose too many digits.
    """
    k = len(start[0])
    # The table has D²/2 terms a sample, and pays only when enough components share them.
    narrow = x.shape[1] <= min(8 + 3 * k, MAX_TABLE_DIMENSION)
    blocks = TermTable(x, k) if narrow else WideRows(x, k)
    return blocks.steps(*start)


class Blocks[Densities](ABC):
    """Samples, centred and cut into blocks. A subclass says how to take the E-step on one."""

    def __init__(self, x: Samples, k: int) -> None:
        self.count = len(x)
        self.centre = x.mean(axis=0)
        self.floor = variance_floor(x)
        self.pairs = np.triu_indices(x.shape[1] + 1)
        width = self._expand(x[:1]).size
        # An even number of equal blocks keeps two cores busy to the end.
        block_count = 2 * math.ceil(len(x) * (width + k) / BLOCK_VALUES / 2)
        rows = max(LEAST_BLOCK_ROWS, math.ceil(len(x) / block_count))
        self.blocks = row_blocks(x, rows)
        kept = KEPT_VALUES // (width * rows)
        self.expanded = [self._expand(block) for block in self.blocks[:kept]]

    def steps(self, *start: Floats) -> Iterator[tuple[float, Parameters]]:
        """Yield what `shortcut_steps` does."""
        blocks = range(len(self.blocks))
        products = self.count * len(start[0]) * len(self.pairs[0])
        work = products / 10  # BLAS does ten in the time of a plain step
        densities = self._safe_densities(*start)
        while True:
            with one_blas_thread():
                parts = share(partial(self._add_up_block, densities), blocks, work)
                log_likelihoods, sums = zip(*parts, strict=True)
                better = self._parameters(np.sum(sums, axis=0))
                densities = self._safe_densities(*better)  # first, in case they are not accurate
            yield sum(log_likelihoods) / self.count, better

    @abstractmethod
    def _expand(self, block: Samples) -> Floats:
        """Lay a block out for `_add_up`."""

    @abstractmethod
    def _densities(self, log_peaks: Floats, whitenings: Floats) -> Densities:
        """Lay out for `_add_up` each log(weight · density) = log_peak - ‖whitening (1, x)‖² / 2."""

    @abstractmethod
    def _add_up(self, densities: Densities, block: Floats) -> tuple[float, Floats]:
        """Return a block's log-likelihood, and each component's weighted sums of its terms."""

    def _add_up_block(self, densities: Densities, index: int) -> tuple[float, Floats]:
        kept = index < len(self.expanded)
        block = self.expanded[index] if kept else self._expand(self.blocks[index])
        return self._add_up(densities, block)

    def _safe_densities(self, weights: Floats, means: Floats, covariances: Floats) -> Densities:
        """Return `_densities`, unless a component is empty, or tight and far from the centre.

        The covariance of such a one is a small difference between huge sums.
        """
        offsets = means - self.centre
        roots = np.linalg.cholesky(covariances)
        whitenings = np.linalg.inv(roots)
        reach = offsets**2 + np.diagonal(covariances, axis1=1, axis2=2)
        cancellation = np.matvec(whitenings**2, reach).sum(axis=1)
        if weights.min() < EMPTY_WEIGHT or cancellation.max() > MAX_CANCELLATION:
            raise FloatingPointError("sums of terms are not accurate enough for this mixture")
        widths = np.sqrt(2 * np.pi) * np.diagonal(roots, axis1=1, axis2=2)
        log_peaks = np.log(weights) - np.log(widths).sum(axis=1)
        shifts = -whitenings @ offsets[:, :, None]
        return self._densities(log_peaks, np.concatenate([shifts, whitenings], axis=2))

    def _parameters(self, sums: Floats) -> Parameters:
        """Turn each component's weighted sums of terms into its weight, mean and covariance."""
        counts = sums[:, 0]
        averages = sums / counts[:, None].clip(min=EMPTY_WEIGHT)
        size = len(self.centre) + 1
        first, second = self.pairs
        moments = np.empty((len(sums), size, size))
        moments[:, first, second] = averages
        moments[:, second, first] = averages
        offsets = moments[:, 0, 1:]
        covariances = moments[:, 1:, 1:] - offsets[:, :, None] * offsets[:, None, :]
        return counts / self.count, self.centre + offsets, floored(covariances, self.floor)


class TermTable(Blocks[Floats]):
    """Narrow samples, expanded once into all their terms.

    A normal's log density is linear in those terms too, so a step is two products with the table.
    """

    def _expand(self, block: Samples) -> Floats:
        """Return the products of every pair of (1, x₁, …, x_D), one row a pair."""
        padded = np.vstack([np.ones(len(block)), (block - self.centre).T])
        return np.vstack([row * padded[index:] for index, row in enumerate(padded)])

    def _densities(self, log_peaks: Floats, whitenings: Floats) -> Floats:
        """Return the coefficient of each term, one row a component."""
        form = -0.5 * whitenings.mT @ whitenings
        form[:, 0, 0] += log_peaks
        first, second = self.pairs
        copies = np.where(first == second, 1, 2)  # the form has both xᵢxⱼ and xⱼxᵢ
        return form[:, first, second] * copies

    def _add_up(self, coefficients: Floats, terms: Floats) -> tuple[float, Floats]:
        responsibilities, log_densities = normalise_logs((coefficients @ terms).T)
        return float(log_densities.sum()), responsibilities.T @ terms.T


class WideRows(Blocks[tuple[Floats, Floats]]):
    """Wide samples, whose terms are never formed.

    In many dimensions most samples belong to one component outright, and the others skip them.
    """

    def _expand(self, block: Samples) -> Floats:
        """Return (1, x₁, …, x_D), one row a sample."""
        padded = np.ones((len(block), len(self.centre) + 1))
        np.subtract(block, self.centre, out=padded[:, 1:])
        return padded

    def _densities(self, log_peaks: Floats, whitenings: Floats) -> tuple[Floats, Floats]:
        return log_peaks, whitenings

    def _add_up(self, densities: tuple[Floats, Floats], rows: Floats) -> tuple[float, Floats]:
        scratch = np.empty_like(rows)  # fresh memory for each product would cost as much again
        log_joint = []
        for log_peak, whitening in zip(*densities, strict=True):
            whitened = np.matmul(rows, whitening.T, out=scratch[:, 1:])
            log_joint.append(log_peak - 0.5 * np.vecdot(whitened, whitened))
        responsibilities, log_densities = normalise_logs(np.array(log_joint).T)

        sums = []
        for shares in responsibilities.T:
            members = np.flatnonzero(shares > NEGLIGIBLE * max(shares.max(), EMPTY_WEIGHT))
            weighted = rows.take(members, axis=0, out=scratch[: len(members)], mode="clip")
            weighted *= np.sqrt(shares[members])[:, None]
            sums.append((weighted.T @ weighted)[self.pairs])
        return float(log_densities.sum()), np.array(sums)
