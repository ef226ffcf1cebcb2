"""The compiled loops that grow a tree and send rows down it.

Nodes are numbered level by level from the root, 0. A node's "no" child is `child[node]`, and its
"yes" child comes next. A leaf is its own child, with a threshold that no value meets.
"""

import random

import numpy as np

from probvision._support.arrays import Floats, Mask, Samples
from probvision._support.compiling import njit
from probvision.models._tallies import Ranked, Scratch, midpoint, tally_rows
from probvision.models.splits import ALLOCATES_NOTHING, NO_SPLIT, TIE, Integers, best_split

BLOCK = 32  # rows that go down a tree side by side, so that their waits for memory overlap
LEVELS = 4  # how far they go before those that have reached a leaf are set aside


@njit(cache=True, nogil=True)
def grow(
    data: Ranked, copies: Integers, most_depth: int, tries: int, seed: int, scratch: Scratch
) -> tuple[Integers, Floats, Integers, Integers]:
    """Grow a tree on so many `copies` of each row: split the root, then each group that results.

    Return each node's feature, threshold, child and class counts.
    """
    random.seed(seed)  # This is numba's own generator, of which each thread has one.
    all_rows: Integers = np.flatnonzero(copies).astype(np.uint32)
    most_nodes = 2 * len(all_rows) - 1
    features = np.zeros(most_nodes, np.uint32)
    thresholds = np.full(most_nodes, np.inf)
    children = np.arange(most_nodes, dtype=np.uint32)  # Every node starts as a leaf.
    counts = np.zeros((most_nodes, data.classes), np.int32)

    groups = [(all_rows, 0)]  # each node's rows and depth; the loop reaches those added to it
    for node, (rows, depth) in enumerate(groups):
        for row in rows:
            counts[node, data.labels[row]] += copies[row]
        if depth == most_depth or is_pure(data.labels, rows):
            continue
        feature, rank, threshold = best_question(data, rows, copies, tries, scratch)
        if feature == NO_SPLIT:  # The rows differ only in their labels.
            continue
        no, yes = partition(rows, data.ranks[feature], rank, data.is_category[feature])
        features[node] = feature
        thresholds[node] = threshold
        children[node] = len(groups)
        groups.append((no, depth + 1))
        groups.append((yes, depth + 1))

    nodes = len(groups)
    return features[:nodes], thresholds[:nodes], children[:nodes], counts[:nodes]


@njit(cache=True, **ALLOCATES_NOTHING)  # type: ignore[untyped-decorator]
def best_question(
    data: Ranked, rows: Integers, copies: Integers, tries: int, scratch: Scratch
) -> tuple[int, int, float]:
    """Search `tries` features, drawn at random, or more if none of those varies among the rows.

    Return the best feature, and its question both as a rank and as a threshold on its values.
    """
    order = scratch.order
    least = np.inf
    best = (NO_SPLIT, 0, np.inf)
    for tried in range(len(order)):
        if tried >= tries and least < np.inf:
            break
        if tries < len(order):  # Draw without replacement, by one step of a shuffle.
            drawn = random.randrange(tried, len(order))
            order[tried], order[drawn] = order[drawn], order[tried]
        feature = order[tried]
        ranks, tally = tally_rows(data, feature, copies, rows, scratch)
        if len(ranks) == 1:
            continue
        impurity, line = best_split(tally, data.is_category[feature])
        if impurity < least - TIE:
            least = impurity
            threshold = data.distinct[feature, ranks[line]]
            if not data.is_category[feature]:
                threshold = midpoint(threshold, data.distinct[feature, ranks[line + 1]])
            best = (feature, int(ranks[line]), threshold)
    return best


@njit(cache=True, inline="always")
def is_pure(labels: Integers, rows: Integers) -> bool:
    """Say whether all the rows are of one class."""
    for row in rows:  # noqa: SIM110, since numba cannot compile all() of a generator
        if labels[row] != labels[rows[0]]:
            return False
    return True


@njit(cache=True, inline="always")
def partition(
    rows: Integers, ranks: Integers, rank: int, is_category: bool
) -> tuple[Integers, Integers]:
    """Move the rows that answer "no" to the front. Return those, and the rest."""
    noes = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i] = rows[noes]
        rows[noes] = row
        # Adding 0 or 1 is quicker than an `if` whose outcome the processor cannot guess.
        noes += not answer(ranks[row], rank, is_category)
    return rows[:noes], rows[noes:]


@njit(cache=True, inline="always")
def answer(value: float, threshold: float, is_category: bool) -> bool:
    """Ask "is it this one?" of a category, and "is it above this?" of a number."""
    return value == threshold if is_category else value > threshold


@njit(cache=True, nogil=True)
def descend(
    values: Samples, is_category: Mask, features: Integers, thresholds: Floats, children: Integers
) -> Integers:
    """Send each row from the root down to a leaf, and return those leaves."""
    leaves = np.zeros(len(values), np.uint32)
    any_category = bool(is_category.any())  # If not, the compiler drops a look-up from the loop.
    all_rows: Integers = np.arange(len(values), dtype=np.uint32)
    for start in range(0, len(values), BLOCK):
        rows = all_rows[start : start + BLOCK]
        while len(rows) > 0:
            for _ in range(LEVELS):
                for row in rows:
                    node = leaves[row]
                    feature = features[node]
                    of_category = any_category and is_category[feature]
                    yes = answer(values[row, feature], thresholds[node], of_category)
                    leaves[row] = children[node] + yes
            rows = unfinished(rows, leaves, children)
    return leaves


@njit(cache=True, inline="always")
def unfinished(rows: Integers, nodes: Integers, children: Integers) -> Integers:
    """Move the rows that have not reached a leaf to the front, and return that part."""
    count = 0
    for row in rows:
        rows[count] = row  # It is overwritten next time, if it is at a leaf.
        count += children[nodes[row]] != nodes[row]
    return rows[:count]
