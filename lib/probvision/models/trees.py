"""Decision trees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from probvision.arrays import Floats, Samples, as_count, set_fields
from probvision.models import growing
from probvision.models.questions import Data, Features, Labels, training_set
from probvision.models.splits import Integers, midpoint, rank_codes


def gini(counts: ArrayLike) -> Floats:
    """Return the Gini impurity of class counts, which lie along the last axis."""
    shares = np.asarray(counts) / np.sum(counts, axis=-1, keepdims=True)
    return 1 - (shares**2).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class DecisionTree:
    """Nested questions. Node 0 is the root, and each array has an entry for each node.

    A sample goes on to node `child + 1` if its `feature` exceeds the `threshold`, and otherwise to
    `child`. A leaf is its own child. `counts` holds the training samples of each sorted class.

    >>> tree = DecisionTree.fit([61, 70, 82, 95], ["well", "well", "ill", "ill"])
    >>> tree.question(0), tree.predict([75, 77]).tolist()
    ('x0 > 76', ['well', 'ill'])
    """

    features: Features
    classes: Labels
    feature: Integers
    threshold: Floats
    child: Integers
    counts: Integers

    def __post_init__(self) -> None:
        set_fields(self, feature=self.feature, threshold=self.threshold, child=self.child)

    @classmethod
    def fit(cls, x: Data, y: ArrayLike, *, depth: int | None = None) -> "DecisionTree":
        """Split by least Gini impurity until each leaf is pure, or is `depth` questions down.

        `x` is an (I, D) array with NaN for gaps, or a `Table`, which may hold words too.
        `y` holds a label for each row, or names the table's column of labels.
        """
        grower = Grower(x, y, depth)
        return grower.tree(np.ones(len(grower.labels), np.uint8), len(grower.codes), seed=1)

    def question(self, node: int) -> str:
        """Return a node's question in words, or "" for a leaf."""
        asked = int(self.feature[node]), self.threshold[node]
        return "" if self.child[node] == node else self.features.question(*asked)

    def leaves(self, x: Data) -> Integers:
        """Return the node at which each row ends, shape (I,)."""
        return self._leaves(self.features(x))

    def posterior(self, x: Data) -> Floats:
        """Return the classes' shares in each row's leaf, shape (I, classes)."""
        counts = self.counts[self.leaves(x)]
        return counts / counts.sum(axis=1, keepdims=True)

    def predict(self, x: Data) -> Labels:
        """Return the commonest class in each row's leaf, or the first of those that tie."""
        return self.classes[self.choices(self.features(x))]

    def choices(self, values: Samples) -> Integers:
        """Do as `predict` does for rows of feature values, and give indices into `classes`."""
        return self._winners.take(self._leaves(values))

    @cached_property
    def _winners(self) -> Integers:
        return self.counts.argmax(axis=1).astype(np.uint8)

    def _leaves(self, values: Samples) -> Integers:
        at = np.zeros(len(values), np.uint32)
        growing.descend(values, self.feature, self.threshold, self.child, at)
        return at


class Grower:
    """A training set, ranked once for any number of trees."""

    def __init__(self, x: Data, y: ArrayLike, depth: int | None) -> None:
        self.features, self.values, self.classes, self.labels = training_set(x, y)
        self.depth = len(self.labels) if depth is None else as_count(depth, "depth", least=0)
        self.codes = rank_codes(self.values)
        self.bits = np.frexp(self.codes.max(axis=1))[1]

    def tree(self, copies: Integers, tries: int, seed: int) -> DecisionTree:
        """Grow a tree on so many `copies` of each row, with `tries` random features a node."""
        rows, classes = np.flatnonzero(copies).astype(np.uint32), len(self.classes)
        nodes = np.zeros((2 * len(rows), len(growing.FIELDS)), np.int32)
        counts, tally = np.zeros((len(nodes), classes), np.int32), np.zeros((len(rows), classes))
        work = np.empty((4, max(len(rows), len(self.codes), 257)), np.int64)
        given = self.codes, self.bits, self.labels, copies, rows, min(self.depth, len(rows))
        made = growing.grow(*given, tries, seed, nodes, counts, tally, work)
        child, feature, below, above = nodes[:made, growing.CHILD :].T.astype(np.uint32)
        threshold = midpoint(self.values[below, feature], self.values[above, feature])
        threshold[child == np.arange(made)] = np.inf
        counts = counts[:made].copy()
        return DecisionTree(self.features, self.classes, feature, threshold, child, counts)
