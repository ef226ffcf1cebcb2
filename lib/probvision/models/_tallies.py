"""Quick tallies of the classes at each value of a feature.

Only the order of a feature's values matters to a tree. So each is replaced, once, by its rank among
the distinct values. Ranks can index a table, and can be sorted without comparing them.
"""

import math
from typing import NamedTuple

import numpy as np

from probvision._support.arrays import Floats, Mask, Samples
from probvision._support.compiling import njit
from probvision._support.threads import share
from probvision.models.splits import Integers

FEW = 40  # Up to so many ranks, insertion sort beats radix sort.
SPARSE = 8  # With up to so many ranks for each row, looking at every rank beats both.
BYTE_VALUES = 256
PART = 100_000  # values that one thread ranks at a time


class Ranked(NamedTuple):
    """A training set of I rows and F features, ranked once for any number of trees or stumps."""

    ranks: Integers  # (F, I)
    distinct: Floats  # (F, V): the value that each rank stands for, padded with zeros
    sizes: Integers  # (F,): how many distinct values each feature has
    is_category: Mask  # (F,)
    labels: Integers  # (I,), from 0 to classes - 1
    classes: int


class Scratch(NamedTuple):
    """Memory that all the nodes of one tree reuse."""

    order: Integers  # (F,): the features, in the order in which they are tried
    seen: Mask  # (V,), all false between uses
    by_rank: Floats  # (V, K), all zero between uses
    present: Integers  # (V,)
    tally: Floats  # (V, K)
    spare: Integers  # (V,), for sorting
    starts: Integers  # (BYTE_VALUES + 1,), for sorting


def rank(values: Samples, is_category: Mask, labels: Integers, classes: int) -> Ranked:
    """Rank each column of the (I, F) values."""
    ranks = np.empty(values.shape[::-1], np.uint32)
    distinct = np.zeros(ranks.shape)

    def fill(part: slice) -> None:
        columns = np.ascontiguousarray(values.T[part])
        _fill_ranks(columns, columns.argsort(axis=1), ranks[part], distinct[part])

    size = math.ceil(PART / len(values))
    share(fill, [slice(start, start + size) for start in range(0, len(ranks), size)], values.size)
    sizes = ranks.max(axis=1) + 1
    distinct = np.ascontiguousarray(distinct[:, : sizes.max()])
    return Ranked(ranks, distinct, sizes, is_category, labels.astype(np.uint32), classes)


@njit(cache=True, nogil=True)
def _fill_ranks(columns: Floats, orders: Integers, ranks: Integers, distinct: Floats) -> None:
    for feature in range(len(columns)):
        count = 0
        for row in orders[feature]:
            value = columns[feature, row]
            if count == 0 or value > distinct[feature, count - 1]:
                distinct[feature, count] = value
                count += 1
            ranks[feature, row] = count - 1


def new_scratch(data: Ranked) -> Scratch:
    """Return enough memory for any node of a tree on this training set."""
    features, most_values = data.distinct.shape
    return Scratch(
        order=np.arange(features, dtype=np.int64),
        seen=np.zeros(most_values, bool),
        by_rank=np.zeros((most_values, data.classes)),
        present=np.empty(most_values + 1, np.uint32),
        tally=np.empty((most_values, data.classes)),
        spare=np.empty(most_values, np.uint32),
        starts=np.empty(BYTE_VALUES + 1, np.uint32),
    )


@njit(cache=True, inline="always")
def tally_rows(
    data: Ranked, feature: int, copies: Integers, rows: Integers, scratch: Scratch
) -> tuple[Integers, Floats]:
    """Return the sorted ranks that occur among some rows, and the class counts at each."""
    ranks = data.ranks[feature]
    for row in rows:
        scratch.by_rank[ranks[row], data.labels[row]] += copies[row]
        scratch.seen[ranks[row]] = True

    # An entry of `present` is overwritten next time, unless its rank is still marked as seen.
    count = 0
    if data.sizes[feature] <= SPARSE * len(rows):
        for rank in range(data.sizes[feature]):
            scratch.present[count] = rank
            count += scratch.seen[rank]
            scratch.seen[rank] = False
    else:
        for row in rows:
            scratch.present[count] = ranks[row]
            count += scratch.seen[ranks[row]]
            scratch.seen[ranks[row]] = False
        if count <= FEW:
            _insertion_sort(scratch.present[:count])
        else:
            _radix_sort(scratch.present[:count], scratch.spare, scratch.starts)

    present = scratch.present[:count]
    for line, rank in enumerate(present):
        for label in range(scratch.tally.shape[1]):
            scratch.tally[line, label] = scratch.by_rank[rank, label]
            scratch.by_rank[rank, label] = 0
    return present, scratch.tally[:count]


@njit(cache=True, inline="always")
def _insertion_sort(ranks: Integers) -> None:
    for i in range(1, len(ranks)):
        rank = ranks[i]
        place = i
        while place > 0 and ranks[place - 1] > rank:
            ranks[place] = ranks[place - 1]
            place -= 1
        ranks[place] = rank


@njit(cache=True)
def _radix_sort(ranks: Integers, spare: Integers, starts: Integers) -> None:
    """Deal the ranks into piles by their lowest byte, then by the next, and so on."""
    highest = len(spare) - 1
    shift = 0
    while highest >> shift > 0:
        starts.fill(0)
        for i, rank in enumerate(ranks):
            spare[i] = rank
            starts[(rank >> shift) % BYTE_VALUES + 1] += 1
        for pile in range(BYTE_VALUES):
            starts[pile + 1] += starts[pile]
        for rank in spare[: len(ranks)]:
            pile = (rank >> shift) % BYTE_VALUES
            ranks[starts[pile]] = rank
            starts[pile] += 1
        shift += 8


@njit(cache=True)
def midpoint(low: float, high: float) -> float:
    """Return the threshold halfway up, or `low` if no float lies between it and `high`."""
    middle = low / 2 + high / 2  # The sum of two huge values would overflow.
    return middle if low <= middle < high else low
