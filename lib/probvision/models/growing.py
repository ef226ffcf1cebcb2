"""The compiled loops that grow a tree and send samples down it.

Nodes are numbered from the root, 0, and a node's two children have consecutive numbers.
"""

import numpy as np

from probvision.arrays import Floats, Samples
from probvision.compiling import njit
from probvision.models.splits import TIE, Integers, best_cut

# The columns of the table of nodes. A node owns the rows from START to STOP, and its threshold lies
# between the values of the samples BELOW and ABOVE.
START, STOP, DEPTH, CHILD, FEATURE, BELOW, ABOVE = FIELDS = range(7)
ROW = 2**32 - 1  # A key holds a sample's code in its upper half, and its row in these bits.


@njit(cache=True)
def _sort_keys(keys: Integers, size: int, spare: Integers, starts: Integers, bits: int) -> None:
    """Sort the first keys by their codes: a few by insertion, and many a byte at a time."""
    if size <= 40:
        for i in range(1, size):
            key, place = keys[i], i
            while place > 0 and keys[place - 1] > key:
                keys[place] = keys[place - 1]
                place -= 1
            keys[place] = key
        return
    for shift in range(32, 32 + bits, 8):
        for byte in range(257):
            starts[byte] = 0
        for i in range(size):
            spare[i] = keys[i]
            starts[(keys[i] >> shift & 255) + 1] += 1
        for byte in range(256):
            starts[byte + 1] += starts[byte]
        for i in range(size):
            byte = spare[i] >> shift & 255
            keys[starts[byte]] = spare[i]
            starts[byte] += 1


@njit(cache=True)
def _tally(keys: Integers, size: int, labels: Integers, copies: Integers, tally: Floats) -> int:
    """Count the classes at each code of the sorted keys. Keep a key a code, and say how many."""
    count = 0
    for i in range(size):
        key = keys[i]
        if i == 0 or key >> 32 != keys[count - 1] >> 32:
            keys[count] = key
            count += 1
        tally[count - 1, labels[key & ROW]] += copies[key & ROW]
    return count


@njit(cache=True, nogil=True)
def grow(
    codes: Integers,
    bits: Integers,
    labels: Integers,
    copies: Integers,
    rows: Integers,
    depth: int,
    tries: int,
    seed: int,
    nodes: Integers,
    counts: Integers,
    tally: Floats,
    work: Integers,
) -> int:
    """Fill in the zeroed `nodes` and their class `counts`, and return how many there are.

    `rows` lists the samples that have any `copies`, and is reordered. Each node looks at `tries`
    random features, or more if those do not vary. A feature's codes take up its number of `bits`.
    """
    keys, spare, starts, order = work[0], work[1], work[2], work[3]
    features, cells = len(codes), tally.reshape(-1)
    for feature in range(features):
        order[feature] = feature
    nodes[0, STOP], node, made = len(rows), -1, 1
    while node + 1 < made:
        node += 1
        start, stop, mixed = nodes[node, START], nodes[node, STOP], False
        mine, size = rows[start:stop], stop - start
        for i in range(size):
            counts[node, labels[mine[i]]] += copies[mine[i]]
            mixed |= labels[mine[i]] != labels[mine[0]]
        nodes[node, CHILD], best = node, np.inf
        for tried in range(features if mixed and nodes[node, DEPTH] < depth else 0):
            if tried >= tries and best < np.inf:
                break
            if tries < features:  # one step of a shuffle, by Park and Miller's generator
                seed = seed * 48271 % (2**31 - 1)
                other = tried + seed % (features - tried)
                order[tried], order[other] = order[other], order[tried]
            feature = order[tried]
            for i in range(size):
                keys[i] = np.int64(codes[feature, mine[i]]) << 32 | mine[i]
            _sort_keys(keys, size, spare, starts, bits[feature])
            count = _tally(keys, size, labels, copies, tally)
            impurity, cut = best_cut(tally[:count])
            for cell in range(count * tally.shape[1]):
                cells[cell] = 0.0
            if impurity < best - TIE:
                best, nodes[node, FEATURE] = impurity, feature
                nodes[node, BELOW], nodes[node, ABOVE] = keys[cut] & ROW, keys[cut + 1] & ROW
        if best < np.inf:
            column, low = codes[nodes[node, FEATURE]], 0
            for i in range(size):  # move the rows that answer "no" to the front
                mine[i], mine[low], no = mine[low], mine[i], column[mine[i]]
                low += no <= column[nodes[node, BELOW]]
            nodes[made, START], nodes[made, STOP] = start, start + low
            nodes[made + 1, START], nodes[made + 1, STOP] = start + low, stop
            nodes[made, DEPTH] = nodes[made + 1, DEPTH] = nodes[node, DEPTH] + 1
            nodes[node, CHILD] = made
            made += 2
    return made


@njit(cache=True, nogil=True)
def descend(
    values: Samples, feature: Integers, threshold: Floats, child: Integers, at: Integers
) -> None:
    """Move each sample from the node that it is `at` down to its leaf."""
    for start in range(0, len(values), 16):  # in step, so that their waits for memory overlap
        block, here, moving = values[start : start + 16], at[start : start + 16], True
        while moving:
            moving = False
            for i in range(len(here)):
                node = here[i]
                here[i] = child[node] + (block[i, feature[node]] > threshold[node])
                moving |= here[i] != node
