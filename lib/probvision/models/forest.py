"""Random forests: trees that each see a different sample, and vote."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision.arrays import Floats, Seed, as_count
from probvision.models.questions import Data, Labels
from probvision.models.splits import Integers
from probvision.models.trees import DecisionTree, Grower
from probvision.threads import share

MOST_COUNTS = 2 * 10**9  # rows × classes × trees, which bounds a forest's size


@dataclass(frozen=True, eq=False)
class RandomForest:
    """Trees that vote. `bags` (trees, I) says how often each tree drew each training row.

    `out_of_bag_error` judges each training row by the trees that did not draw it. Rows that every
    tree drew are left out, and if that is all of them, it is NaN.

    >>> RandomForest.fit(range(40), ["low"] * 20 + ["high"] * 20).votes([3]).tolist()
    [[0, 100]]
    """

    trees: tuple[DecisionTree, ...]
    bags: Integers
    out_of_bag_error: float

    @property
    def classes(self) -> Labels:
        """The sorted labels."""
        return self.trees[0].classes

    @classmethod
    def fit(
        cls,
        x: Data,
        y: ArrayLike,
        trees: int = 100,
        rng: Seed = 0,
        *,
        tries: int | None = None,
        depth: int | None = None,
    ) -> Self:
        """Grow each tree on a bootstrap sample. `x` and `y` are as for `DecisionTree.fit`.

        Every node chooses among `tries` fresh random features: by default, the square root of
        their number. The result does not depend on the number of cores.
        """
        trees, grower = as_count(trees, "trees"), Grower(x, y, depth)
        size, features = grower.values.shape
        tried = math.isqrt(features) if tries is None else min(as_count(tries, "tries"), features)
        if size * len(grower.classes) * trees > MOST_COUNTS:
            raise ValueError(f"rows × classes × trees is over {MOST_COUNTS:,}; use fewer trees")

        def plant(rng: np.random.Generator) -> tuple[DecisionTree, Integers, Integers]:
            bag = np.bincount(rng.integers(size, size=size), minlength=size).astype(np.uint8)
            tree = grower.tree(bag, tried, seed=int(rng.integers(1, 2**31 - 1)))
            return tree, bag, tree.choices(grower.values)

        # Seeds are drawn, not spawned, so that a Generator's state decides them.
        seeds = np.random.default_rng(rng).integers(2**63, size=trees)
        planted = share(plant, list(map(np.random.default_rng, seeds)), trees * size * tried)
        grown, drawn, ballots = zip(*planted, strict=True)
        bags, classes = np.array(drawn), len(grower.classes)
        votes = _count(np.where(bags == 0, ballots, classes), classes)
        wrong = (votes.argmax(axis=1) != grower.labels)[votes.any(axis=1)]
        return cls(grown, bags, float(wrong.mean()) if len(wrong) else math.nan)

    def ballots(self, x: Data) -> Integers:
        """Return each tree's choice for each row as an index into `classes`, shape (trees, I)."""
        values = self.trees[0].features(x)
        steps = len(self.trees) * len(values)
        return np.array(share(lambda tree: tree.choices(values), self.trees, steps))

    def votes(self, x: Data) -> Integers:
        """Return the tally: how many trees choose each class for each row, shape (I, classes)."""
        return _count(self.ballots(x), len(self.classes))

    def posterior(self, x: Data) -> Floats:
        """Return each class's share of the votes, shape (I, classes)."""
        return self.votes(x) / len(self.trees)

    def predict(self, x: Data) -> Labels:
        """Return the class with the most votes for each row, or the first of those that tie."""
        return self.classes[self.votes(x).argmax(axis=1)]


def _count(ballots: Integers, classes: int) -> Integers:
    return np.column_stack([(ballots == label).sum(axis=0) for label in range(classes)])
