"""A shortcut for the PCA of a large table: products in single precision, which is twice as quick.

The samples are centred first, and their rounding errors largely cancel. Variances that are not
tiny beside the largest keep six or seven digits; if any is tiny, the shortcut gives up.
"""

import numpy as np

from probvision._support.arrays import Floats, Samples, row_blocks
from probvision._support.threads import one_blas_thread, share
from probvision.models import axes
from probvision.models._covariance import spaced_rows

LEAST_VALUES = 2**21  # a smaller table takes a few hundredths of a second anyway
BLOCK_VALUES = 2**18  # of a block of rows, which stays in the cache
PARTS = 16  # the rows are shared out in so many parts, whatever the number of threads
MOST_BLOCK_COLUMNS = 512  # a block must be taller than it is wide, to be worth its own covariance
LEAST_TOTAL = 1e-20  # of the variances: far from where single precision underflows,
MOST_TOTAL = 1e20  # and from where it overflows
LEAST_SHARE = 5e-4  # of the largest variance: anything smaller is tiny
LEAST_SAMPLE_SIDE = 60


def large_axes(x: Samples, k: int) -> tuple[Floats, Floats, Floats, float] | None:
    """Return the mean, the axes, their variances and the total, or None if this does not suit."""
    if x.size < LEAST_VALUES or k > min(x.shape) / 6 or not _looks_accurate(x, k):
        return None
    parts = np.array_split(x, min(PARTS, len(x)))
    totals = share(lambda part: part.sum(axis=0), parts, x.size)
    mean = np.sum(totals, axis=0) / len(x)
    route = axes.quickest_route(x, k)
    if route is axes.by_covariance and x.shape[1] <= MOST_BLOCK_COLUMNS:
        covariance = _scatter(parts, mean) / len(x)
        total = float(covariance.trace())
        if not LEAST_TOTAL < total < MOST_TOTAL:
            return None
        variances, columns = axes.top_eigenpairs(covariance, k)
        directions = columns.T
    else:
        centred = np.empty(x.shape, np.float32)
        total = _centre(parts, mean, centred) / len(x)
        if not LEAST_TOTAL < total < MOST_TOTAL:
            return None
        variances, directions = route(centred, k)
    return (mean, directions, variances, total) if _is_accurate(variances, total) else None


def _is_accurate(variances: Floats, total: float) -> bool:
    """Say whether the last variance kept, and the sum of the rest, stand well above rounding."""
    return bool(min(variances[-1], total - variances.sum()) > LEAST_SHARE * variances[0])


def _looks_accurate(x: Samples, k: int) -> bool:
    """Foretell `_is_accurate` from a few rows and columns, so that a failure wastes little."""
    side = max(3 * k, LEAST_SAMPLE_SIDE)
    sample = spaced_rows(spaced_rows(x, side).T, side).T
    variances = np.linalg.svdvals(sample - sample.mean(axis=0)) ** 2
    return _is_accurate(variances[:k], variances.sum())


def _scatter(parts: list[Samples], mean: Floats) -> Floats:
    """Return Σ (x - μ)(x - μ)ᵀ, with no centred copy of the whole table."""

    @np.errstate(over="ignore", invalid="ignore")  # the caller notices
    def add_up(part: Samples) -> Floats:
        scatter = np.zeros((len(mean), len(mean)))
        for block in row_blocks(part, BLOCK_VALUES // len(mean)):
            centred = np.subtract(block, mean, out=np.empty_like(block, np.float32))
            scatter += centred.T @ centred
        return scatter

    with one_blas_thread(), np.errstate(invalid="ignore"):
        return np.sum(share(add_up, parts, len(parts) * parts[0].size), axis=0)


def _centre(parts: list[Samples], mean: Floats, centred: Samples) -> float:
    """Fill `centred` with the samples less their mean, and return its sum of squares."""

    @np.errstate(over="ignore")  # the caller notices
    def fill(pair: tuple[Samples, Samples]) -> float:
        part, target = pair
        np.subtract(part, mean, out=target)
        return float(np.vecdot(target, target).sum(dtype=float))

    pairs = list(zip(parts, np.array_split(centred, len(parts)), strict=True))
    return sum(share(fill, pairs, centred.size))
