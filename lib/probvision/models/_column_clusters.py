"""k-means on each column of a table by itself, behind `unexplained_shares`.

Along one sorted column, a cluster is a run that ends half way to the next centre. So a step needs
no distances, and thousands of columns can take it at once.
"""

import numpy as np
from numpy.typing import NDArray

from probvision._support.arrays import Floats


def variances_within(columns: Floats, k: int, steps: int) -> Floats:
    """Cut each of (D, I) columns into `k` clusters, and return its variance about their means."""
    seeds = _farthest_first(columns, k)
    centres = np.sort(seeds)
    lower_was_first = np.diff(seeds.argsort()) > 0
    # Every search along a column stops at the infinity.
    values = np.column_stack([np.sort(columns), np.full(len(columns), np.inf)])
    for _ in range(steps):
        starts = _run_starts(values, centres, lower_was_first)
        counts = np.diff(starts)
        totals = _run_totals(values, starts)
        centres = np.where(counts > 0, totals / counts.clip(min=1), centres)
    own_centres = np.repeat(centres, counts.ravel()).reshape(columns.shape)
    return np.asarray(((values[:, :-1] - own_centres) ** 2).mean(axis=1))


def _farthest_first(columns: Floats, k: int) -> Floats:
    """Pick `k` values of each column: the least, and then each farthest from those before."""
    seeds = [columns.min(axis=1, keepdims=True)]
    nearest = np.full(columns.shape, np.inf)
    while len(seeds) < k:
        np.minimum(nearest, abs(columns - seeds[-1]), out=nearest)
        farthest = nearest.argmax(axis=1, keepdims=True)
        seeds.append(np.take_along_axis(columns, farthest, axis=1))
    return np.hstack(seeds)


def _run_starts(
    values: Floats, centres: Floats, lower_was_first: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """Return (D, K + 1): where each cluster's run starts, and where the last one ends."""
    half_way = (centres[:, :-1] + centres[:, 1:]) / 2
    # As in `kmeans`, a tie goes to the earlier seed.
    cuts = np.where(lower_was_first, np.nextafter(half_way, np.inf), half_way)
    beyond = np.full((len(cuts), 1), np.inf)
    cuts = np.sort(np.hstack([-beyond, cuts, beyond]))
    return np.asarray((values[:, None, :] >= cuts[:, :, None]).argmax(axis=2))


def _run_totals(values: Floats, starts: NDArray[np.intp]) -> Floats:
    """Return (D, K): the sum of each run. That of an empty run means nothing."""
    places = starts + values.shape[1] * np.arange(len(values))[:, None]
    totals = np.add.reduceat(values.ravel(), places.ravel()).reshape(starts.shape)
    return totals[:, :-1]
