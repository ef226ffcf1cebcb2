"""k-means: rough clusters, from which a mixture's search can start."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Samples, Seed, as_count, as_samples
from probvision.models._column_clusters import variances_within
from probvision.models._covariance import column_variances, spaced_rows

KMEANS_STEPS = 10  # EM will finish the job
COLUMN_ROWS = 300  # at least so many rows show how one column is clustered,
KMEANS_ROWS = 2000  # and so many where the clusters lie
BLOCK_CELLS = 100_000  # a wide table is clustered in blocks of columns, which fit in the cache
MOST_STRETCH = 4  # a cluster is at most 4k units wide, where one of noise is about 0.8k


def require_distinct(x: Samples, k: int) -> None:
    """Refuse a `k` that is not a count, or that exceeds the number of distinct rows.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    k : int
        The number of clusters.
    """
    as_count(k, "k")
    for rows in (x[: 4 * k], x):  # the first few rows nearly always settle it
        distinct = len({row.tobytes() for row in rows + 0.0})  # adding 0 turns -0 into 0
        if distinct >= k:
            return
    raise ValueError(f"k is {k}, but x has only {distinct} distinct rows; lower k or add data")


def squared_distances(x: Samples, point: Floats) -> Floats:
    """Return each row's squared Euclidean distance from a point.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    point : (D,) array
        Where the distances are measured from.

    Returns
    -------
    (I,) array
    """
    offsets = x - point
    return np.einsum("id,id->i", offsets, offsets)


def kmeans_plus_plus(x: ArrayLike, k: int, rng: Seed = 0, *, tries: int = 4) -> Samples:
    """Pick `k` rows that are spread over the data.

    A row is drawn with probability proportional to its squared distance from the nearest seed
    so far. Of several such draws, the one that brings the data closest to a seed is kept.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    k : int
        The number of clusters.
    rng : int or Generator
        The source of random numbers, or its seed.
    tries : int
        The draws for each seed.

    Returns
    -------
    (k, D) array

    Examples
    --------
    >>> np.sort(kmeans_plus_plus([0, 1, 2, 100, 101], 2).ravel() // 100)
    array([0., 1.])
    """
    x = as_samples(x)
    require_distinct(x, k)
    as_count(tries, "tries")
    rng = np.random.default_rng(rng)
    seeds = [x[rng.integers(len(x))]]
    nearest = squared_distances(x, seeds[0])
    while len(seeds) < k:
        drawn = x[rng.choice(len(x), size=tries, p=nearest / nearest.sum())]
        totals = [np.minimum(nearest, squared_distances(x, row)).sum() for row in drawn]
        seeds.append(drawn[np.argmin(totals)])
        nearest = np.minimum(nearest, squared_distances(x, seeds[-1]))
    return np.array(seeds)


def kmeans(x: Samples, centres: Samples) -> tuple[Samples, NDArray[np.intp]]:
    """Give each row to its nearest centre, move each centre to the mean of its rows, and repeat.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    centres : (K, D) array
        Where to start.

    Returns
    -------
    centres : (K, D) array
    owners : (I,) array
        The index of each row's centre.
    """
    x = np.asfortranarray(x)  # whole columns are quicker to subtract than short rows
    clusters = np.arange(len(centres))
    for _ in range(KMEANS_STEPS):
        distances = np.array([squared_distances(x, centre) for centre in centres])
        owners = distances.argmin(axis=0)
        members = owners == clusters[:, None]
        counts = np.bincount(owners, minlength=len(centres))[:, None]
        moved = np.where(counts > 0, members @ x / counts.clip(min=1), centres)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres, owners


def unexplained_shares(x: Samples, k: int) -> Floats:
    """Cut each column, on its own, into `k` clusters, and see how much of its variance is left.

    A column that falls into separate clumps has next to none left. Normal noise has 0.19 at k = 3.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    k : int
        The number of clusters.

    Returns
    -------
    (D,) array
        The variance within the clusters, as a share of the column's.
    """
    rows = spaced_rows(x, max(COLUMN_ROWS, 20 * k))
    blocks = np.array_split(rows.T, min(rows.shape[1], 1 + rows.size // BLOCK_CELLS))
    within = [variances_within(block.copy(), k, KMEANS_STEPS) for block in blocks]
    shares = np.concatenate(within) / column_variances(rows)
    # A flag, or any column with few values, has clumps of no width, even if it is only noise.
    distinct = 1 + (np.diff(np.sort(rows, axis=0), axis=0) > 0).sum(axis=0)
    return np.where(distinct > 2 * k, shares, 1 / k)


def clustering_units(x: Samples, k: int) -> Floats:
    """Choose a unit for each column, so that clumps count for much and noise for little.

    The unit is the column's standard deviation times its `unexplained_shares`, so it follows
    the units that the column came in.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    k : int
        The number of clusters.

    Returns
    -------
    (D,) array
    """
    shares = unexplained_shares(x, k)
    # However far apart one column's clumps are, the noise inside them must not drown the others.
    shares = np.maximum(shares, np.sqrt(shares) / (MOST_STRETCH * k))
    return np.sqrt(column_variances(x)) * shares


def rough_clusters(x: Samples, k: int, rng: Seed = 0) -> tuple[Samples, Floats]:
    """Find `k` centres by k-means from k-means++ seeds, with no regard to the columns' units.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    k : int
        The number of clusters.
    rng : int or Generator
        The source of random numbers, or its seed.

    Returns
    -------
    centres : (k, D) array
    units : (D,) array
        In which each column was measured, from `clustering_units`.
    """
    units = clustering_units(x, k)
    origin = x.mean(axis=0)
    scaled = (x - origin) / units
    seeds = kmeans_plus_plus(scaled, k, rng)
    # With its seed among the rows, a cluster too rare to be sampled still keeps its centre.
    centres, _ = kmeans(np.vstack([seeds, spaced_rows(scaled, KMEANS_ROWS)]), seeds)
    return origin + centres * units, units
