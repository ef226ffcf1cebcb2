"""Decision trees: nested yes-or-no questions, each chosen to leave the least Gini impurity.

`splits` finds one question, and `_growing` repeats that search to grow a tree.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Samples, as_count, set_fields
from probvision._support.columns import Data, Labels
from probvision.models._encoding import Encoding, TrainingSet, training_set
from probvision.models._growing import descend, grow
from probvision.models._tallies import new_scratch
from probvision.models.classifiers import Classifier
from probvision.models.splits import Integers


def gini(counts: ArrayLike) -> Floats:
    """Return the Gini impurity G = 1 − Σₖ pₖ², where pₖ is the share of class k in a group.

    Parameters
    ----------
    counts : (..., K) array
        The number, or total weight, of each class in each group.

    Returns
    -------
    (...) array
        0 for a group of one class, and 1 − 1/K for an even mix.

    Examples
    --------
    >>> gini([[8, 0], [6, 2], [4, 4]]).tolist()
    [0.0, 0.375, 0.5]
    """
    counts = np.asarray(counts)
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return 1 - (shares**2).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class DecisionTree(Classifier):
    """Nested questions, in N nodes that are numbered level by level from the root, 0.

    A node asks whether a number exceeds its threshold, or whether a word is one particular
    category. A row goes on to node `child` if the answer is no, and to `child + 1` if it is yes.

    Attributes
    ----------
    encoding : Encoding
        How the columns become features.
    classes : (K,) array
        The sorted labels.
    feature : (N,) integer array
        The feature that each node asks about.
    threshold : (N,) array
        Its threshold, or its category's number. At a leaf it is infinite.
    child : (N,) integer array
        Each node's "no" child. A leaf is its own child.
    counts : (N, K) integer array
        The training rows of each class that reached each node.

    Examples
    --------
    >>> tree = DecisionTree.fit([61, 70, 82, 95], ["well", "well", "ill", "ill"])
    >>> tree.question(0), tree.predict([75, 77]).tolist()
    ('x0 > 76', ['well', 'ill'])
    """

    encoding: Encoding
    classes: Labels
    feature: Integers
    threshold: Floats
    child: Integers
    counts: Integers

    def __post_init__(self) -> None:
        """Check that every path ends at a leaf, since the compiled descent checks nothing."""
        set_fields(
            self,
            feature=np.asarray(self.feature, np.uint32),
            threshold=np.asarray(self.threshold, float),
            child=np.asarray(self.child, np.uint32),
            counts=self.counts,
        )
        nodes = np.arange(len(self.counts))
        if not self.feature.shape == self.threshold.shape == self.child.shape == nodes.shape:
            raise ValueError("a tree needs a feature, threshold, child and counts for each node")
        is_leaf = (self.child == nodes) & (self.threshold == np.inf)
        leads_down = (self.child > nodes) & (self.child < len(nodes) - 1)
        if not (is_leaf | leads_down).all() or self.feature.max() >= len(self.encoding.is_category):
            raise ValueError("a node of the tree names a child or a feature that it cannot have")

    @classmethod
    def fit(cls, x: Data, y: ArrayLike, *, depth: int | None = None) -> Self:
        """Grow a tree greedily: give each node the question that leaves the least Gini impurity.

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            One sample a row, with NaN for gaps. A table may hold words too, and later tables are
            matched to it by their columns' names.
        y : (I,) array or str
            The labels, or the name of their column in `x`. That column is never a feature.
        depth : int, optional
            The most questions on the way to a leaf. By default, growth goes on until each leaf
            is pure, or its rows cannot be told apart.

        Returns
        -------
        DecisionTree
        """
        training = training_set(x, y)
        rows, features = training.values.shape
        return cls._grow(training, np.ones(rows, np.uint8), depth, tries=features)

    @classmethod
    def _grow(
        cls, training: TrainingSet, copies: Integers, depth: int | None, tries: int, seed: int = 0
    ) -> Self:
        """Grow on so many `copies` of each row, with `tries` random features at each node."""
        most_depth = len(copies)  # No tree can be as deep as this.
        if depth is not None:
            most_depth = min(as_count(depth, "depth", least=0), most_depth)
        data = training.ranked
        nodes = grow(data, copies, most_depth, tries, seed, new_scratch(data))
        return cls(training.encoding, training.classes, *nodes)

    def question(self, node: int) -> str:
        """Put a node's question into words.

        Parameters
        ----------
        node : int
            The node's number. The root is 0.

        Returns
        -------
        str
            Such as "age > 54.5" or "scan: normal", and "" for a leaf.
        """
        if self.child[node] == node:
            return ""
        return self.encoding.question(int(self.feature[node]), self.threshold[node])

    def leaves(self, x: Data) -> Integers:
        """Follow each row's answers from the root down.

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (I,) integer array
            The node at which each row ends.
        """
        return np.concatenate([self._descend(block) for block in self.encoding.encode_in_blocks(x)])

    def posterior(self, x: Data) -> Floats:
        """Return each class's share of the training rows in each row's leaf.

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (I, K) array
            Probabilities, in the order of `classes`.
        """
        counts = self.counts[self.leaves(x)]
        return counts / counts.sum(axis=1, keepdims=True)

    def predict(self, x: Data) -> Labels:
        """Return the commonest class in each row's leaf, or the first of those that tie.

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (I,) array
            Labels.
        """
        return self.classes.take(self._commonest.take(self.leaves(x)))

    def _choices(self, values: Samples) -> Integers:
        """Predict from encoded rows, and give indices into `classes`."""
        return self._commonest.take(self._descend(values))

    @cached_property
    def _commonest(self) -> Integers:
        return self.counts.argmax(axis=1).astype(np.uint8)

    def _descend(self, values: Samples) -> Integers:
        return descend(values, self.encoding.is_category, self.feature, self.threshold, self.child)
