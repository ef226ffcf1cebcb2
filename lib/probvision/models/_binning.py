"""The search for a stump on a long table, which would be slow to tally afresh in every round.

It is still `splits.sweep` over a tally, with two savings:

- A line of the tally is a bin of neighbouring values. Once the best edge between two bins is known,
  a second sweep tries every value in those two.
- The tally is kept from round to round. On the larger side of a stump, boosting multiplies all the
  weights of a class by one factor. So the tally is multiplied too, and only the rows on the smaller
  side need correcting.
"""

from typing import NamedTuple

import numpy as np

from probvision._support.arrays import Floats
from probvision._support.compiling import njit
from probvision.models._tallies import Ranked
from probvision.models.splits import NO_SPLIT, TIE, Integers, best_split

BINS = 128  # the most for a feature of numbers
PROBES = 31  # rows of each class, whose median factor is taken for the common one
ROUNDING = 1e-14  # A smaller relative change in a weight is no change.
MOST_GROWTH = 100  # The factors multiply the tally's rounding errors too. Past this, start afresh.
TINY = 1e-300  # in place of a weight of 0, as a divisor


class Bins(NamedTuple):
    """The L bins of all F features, in one list. An empty bin closes each feature's part."""

    of_rows: Integers  # (I, F): the bin that each value falls in
    first_ranks: Integers  # (L,): the lowest rank in each bin
    starts: Integers  # (F + 1,): where each feature's bins begin


class BinnedSearch:
    """Finds a question for one set of weights after another, on rows of two classes."""

    def __init__(self, data: Ranked) -> None:
        self.data = data
        self.bins = _bins(data)
        self.probes = np.array([_spread(np.flatnonzero(data.labels == label)) for label in (0, 1)])
        self.tally = np.zeros((len(self.bins.first_ranks), 2))
        self.weights: Floats = np.zeros(len(data.labels))  # those that the tally holds
        self.growth = np.ones(2)

    def __call__(self, weights: Floats) -> tuple[int, int]:
        """Return a feature and a rank, as `best_stump` does."""
        ratios = weights[self.probes] / np.maximum(self.weights[self.probes], TINY)
        factors = np.sort(ratios)[:, PROBES // 2]  # Any would be right, but these save most work.
        self.growth = np.maximum(self.growth * factors, 1)
        if self.growth.max() > MOST_GROWTH:
            factors.fill(0)
            self.growth.fill(1)
        _update(self.tally, self.bins.of_rows, self.data.labels, self.weights, weights, factors)
        self.weights = weights
        return _best_question(self.tally, self.bins, self.data, weights)


def _spread(rows: Integers) -> Integers:
    return rows[np.arange(PROBES) * len(rows) // PROBES]


def _bins(data: Ranked) -> Bins:
    """Bin each feature. The bins narrow towards its ends, where a few rows can make a question."""
    edges = len(data.labels) * np.sin(np.linspace(0, np.pi / 2, BINS + 1)[1:]) ** 2
    of_rows = np.empty_like(data.ranks)
    first_ranks = []
    starts = [0]
    for feature in range(len(data.ranks)):
        firsts = _bin_feature(data, feature, edges, starts[-1], of_rows[feature])
        first_ranks.append(firsts)
        starts.append(starts[-1] + len(firsts))
    return Bins(np.ascontiguousarray(of_rows.T), np.concatenate(first_ranks), np.array(starts))


@njit(cache=True)
def _bin_feature(
    data: Ranked, feature: int, edges: Floats, start: int, of_rows: Integers
) -> Integers:
    """Fill in each row's bin, counting from `start`, and return the bins' first ranks."""
    ranks = data.ranks[feature]
    values = data.sizes[feature]
    keeps_all = data.is_category[feature] or values <= BINS
    counts = np.zeros(values, np.uint32)
    for rank in ranks:
        counts[rank] += 1

    of_ranks = np.empty(values, np.uint32)
    first_ranks = np.empty(values + 1, np.int64)
    bins = below = edge = 0
    for rank in range(values):
        middle = below + counts[rank] / 2
        if rank == 0 or middle > edges[edge] or keeps_all:
            first_ranks[bins] = rank
            bins += 1
        while middle > edges[edge]:
            edge += 1
        of_ranks[rank] = start + bins - 1
        below += counts[rank]
    first_ranks[bins] = values

    for row, rank in enumerate(ranks):
        of_rows[row] = of_ranks[rank]
    return first_ranks[: bins + 1].copy()


@njit(cache=True, nogil=True)
def _update(
    tally: Floats, of_rows: Integers, labels: Integers, old: Floats, new: Floats, factors: Floats
) -> None:
    """Multiply each class's tally by its factor, and correct for rows that changed otherwise."""
    for line in range(len(tally)):
        for label in range(2):
            tally[line, label] *= factors[label]
    for row, label in enumerate(labels):
        change = new[row] - factors[label] * old[row]
        if abs(change) > ROUNDING * new[row]:
            for feature in range(of_rows.shape[1]):
                tally[of_rows[row, feature], label] += change


@njit(cache=True, nogil=True)
def _best_question(tally: Floats, bins: Bins, data: Ranked, weights: Floats) -> tuple[int, int]:
    """Find the best bin of any feature, and then the best rank in that bin or the next."""
    least = np.inf
    best = 0
    cut = NO_SPLIT
    for feature in range(len(data.ranks)):
        lines = tally[bins.starts[feature] : bins.starts[feature + 1]]
        impurity, line = best_split(lines, data.is_category[feature])
        if impurity < least - TIE:
            least = impurity
            best = feature
            cut = line
    if cut == NO_SPLIT or data.is_category[best]:
        return best, cut

    part = slice(bins.starts[best], bins.starts[best + 1])
    low = bins.first_ranks[part][cut]
    high = bins.first_ranks[part][cut + 2]
    # A line for each rank in the two bins, between one for all below and one for all above.
    fine = np.zeros((high - low + 2, 2))
    for line, totals in enumerate(tally[part]):
        for label in range(2):
            if line < cut:
                fine[0, label] += totals[label]
            elif line > cut + 1:
                fine[-1, label] += totals[label]
    for row, rank in enumerate(data.ranks[best]):
        if np.uint64(rank - low) < np.uint64(high - low):  # low <= rank < high, in one test
            fine[rank - low + 1, data.labels[row]] += weights[row]
    _, line = best_split(fine, data.is_category[best])
    return best, NO_SPLIT if line == NO_SPLIT else low + line - 1
