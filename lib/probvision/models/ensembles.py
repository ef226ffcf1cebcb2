"""Votes of many trees: the random forest, which averages them, and AdaBoost, which adds them up."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from probvision._support.arrays import Floats, Samples, Seed, as_count
from probvision._support.columns import Data, Labels
from probvision._support.progress import with_progress
from probvision._support.saving import Saveable
from probvision._support.threads import share
from probvision.models._binning import BinnedSearch
from probvision.models._encoding import Encoding, TrainingSet, training_set
from probvision.models._tallies import Ranked, midpoint
from probvision.models.classifiers import Classifier
from probvision.models.splits import NO_SPLIT, TIE, Integers, best_stump
from probvision.models.trees import DecisionTree

MOST_COUNTS = 2 * 10**9  # rows × classes × trees; more could take over 8 GB of class counts
LEAST_ERROR = 1e-10  # A perfect stump is taken to err this much, so that its say is finite.
MOST_EXACT_ROWS = 2000  # On a longer table, the search for a stump starts with bins of values.


@dataclass(frozen=True, eq=False)
class RandomForest(Classifier):
    """T trees that each saw a different bootstrap sample of the I training rows, and vote.

    Attributes
    ----------
    trees : tuple of DecisionTree
    bags : (T, I) integer array
        How often each tree drew each training row.
    out_of_bag_error : float
        The error rate when each training row is judged by the trees that did not draw it. Rows
        that every tree drew are left out, and if that is all of them, it is NaN.

    Examples
    --------
    >>> forest = RandomForest.fit(range(40), ["low"] * 20 + ["high"] * 20)
    >>> forest.classes.tolist(), forest.votes([3]).tolist()
    (['high', 'low'], [[0, 100]])
    """

    trees: tuple[DecisionTree, ...]
    bags: Integers
    out_of_bag_error: float

    @property
    def classes(self) -> Labels:  # type: ignore[override]
        """The K sorted labels."""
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
        """Grow each tree on a bootstrap sample, with a fresh random set of features at each node.

        Parameters
        ----------
        x, y
            The rows and their labels, as for `DecisionTree.fit`.
        trees : int
            T.
        rng : int or Generator
            The source of randomness. The result does not depend on the number of cores.
        tries : int, optional
            How many features a node chooses among. By default, the square root of their number.
            Each column is one feature, and a column of numbers with gaps is two.
        depth : int, optional
            The most questions on the way to a leaf. By default there is no limit.

        Returns
        -------
        RandomForest
        """
        trees = as_count(trees, "trees")
        training = training_set(x, y)
        rows, features = training.values.shape
        classes = len(training.classes)
        tried = math.isqrt(features) if tries is None else min(as_count(tries, "tries"), features)
        if rows * classes * trees > MOST_COUNTS:
            raise ValueError(f"rows × classes × trees is over {MOST_COUNTS:,}; use fewer trees")

        def plant(seed: int) -> tuple[DecisionTree, Integers, Integers]:
            drawn = np.random.default_rng(seed).integers(rows, size=rows)
            bag = np.bincount(drawn, minlength=rows).astype(np.uint8)
            tree = DecisionTree._grow(training, bag, depth, tried, seed)
            return tree, bag, tree._choices(training.values)

        # Each tree has its own seed, so the order in which the threads run does not matter.
        seeds = np.random.default_rng(rng).integers(2**32, size=trees).tolist()
        planted = share(plant, seeds, steps=trees * rows * tried)
        grown, bags, ballots = zip(*planted, strict=True)
        error = _out_of_bag_error(np.array(ballots), np.array(bags), training)
        return cls(grown, np.array(bags), error)

    def ballots(self, x: Data) -> Integers:
        """Return each tree's choice for each row.

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (T, I) integer array
            Indices into `classes`.
        """
        values = self.trees[0].encoding.encode(x)
        steps = len(self.trees) * len(values)
        return np.array(share(lambda tree: tree._choices(values), self.trees, steps))

    def votes(self, x: Data) -> Integers:
        """Count the trees that choose each class for each row.

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (I, K) integer array
            Counts, in the order of `classes`.
        """
        return _count_votes(self.ballots(x), len(self.classes))

    def posterior(self, x: Data) -> Floats:
        """Return each class's share of the votes.

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (I, K) array
            Probabilities, in the order of `classes`.
        """
        return self.votes(x) / len(self.trees)


def _count_votes(ballots: Integers, classes: int) -> Integers:
    return np.column_stack([(ballots == label).sum(axis=0) for label in range(classes)])


def _out_of_bag_error(ballots: Integers, bags: Integers, training: TrainingSet) -> float:
    classes = len(training.classes)
    abstention = classes  # an index that no class has, so it is not counted
    votes = _count_votes(np.where(bags == 0, ballots, abstention), classes)
    judged = votes.any(axis=1)
    if not judged.any():
        return math.nan
    wrong = votes.argmax(axis=1) != training.ranked.labels
    return float(wrong[judged].mean())


def boosting_rounds[Fitted](
    weak_learner: Callable[[Floats], tuple[Fitted, Floats]], signs: Integers, weights: Floats
) -> Iterator[Fitted]:
    """Fit one weak classifier after another, each to mend the mistakes of those before it.

    A sample's weight is its share of the exponential loss. A new vote fᵢ on a sample with label yᵢ
    multiplies that loss by exp(−yᵢ fᵢ), so a wrong vote makes the sample heavier.

    Parameters
    ----------
    weak_learner : function
        Given the (I,) weights, it returns a classifier and its (I,) real-valued votes.
    signs : (I,) integer array
        The labels, each −1 or +1.
    weights : (I,) array
        The weights for the first round. They sum to 1.

    Yields
    ------
    Each round's classifier, for ever.
    """
    while True:
        classifier, votes = weak_learner(weights)
        yield classifier
        weights = weights * np.exp(-signs * votes)
        weights /= weights.sum()


def say(error: float) -> float:
    """Return a stump's weight in the vote, or amount of say: α = ½ log((1 − ε) / ε).

    Parameters
    ----------
    error : float
        ε, the share of the weight that the stump gets wrong.

    Returns
    -------
    float
        α. It is finite even for an error of 0 or 1.
    """
    error = min(max(error, LEAST_ERROR), 1 - LEAST_ERROR)
    return 0.5 * math.log((1 - error) / error)


@dataclass(frozen=True)
class Stump(Saveable):
    """One question, and a vote on each answer.

    Attributes
    ----------
    feature : int
        The feature that it asks about.
    threshold : float
        It asks "is the value above this?", or "is it this?" of a category's number.
    if_no, if_yes : int
        The votes, each −1 or +1.
    is_category : bool
        Whether the feature holds categories.
    """

    feature: int
    threshold: float
    if_no: int
    if_yes: int
    is_category: bool = False

    def vote(self, values: Samples) -> Integers:
        """Ask the question of each row.

        Parameters
        ----------
        values : (I, F) array
            The features. For an array with no gaps, they are its columns.

        Returns
        -------
        (I,) integer array
            −1 or +1.
        """
        column = values[:, self.feature]
        yes = column == self.threshold if self.is_category else column > self.threshold
        return self.if_no + yes * (self.if_yes - self.if_no)  # `np.where` takes four times as long


class Round(NamedTuple):
    """One round of boosting.

    Attributes
    ----------
    stump : Stump
    error : float
        The total weight of the rows that the stump gets wrong.
    say : float
        The stump's weight in the vote.
    weights : (I,) array
        The rows' weights, for which the stump was chosen. They sum to 1.
    """

    stump: Stump
    error: float
    say: float
    weights: Floats


def prepare(x: Data, y: ArrayLike) -> TrainingSet:
    """Check the rows and their labels, and rank each feature's values once for all the rounds.

    Parameters
    ----------
    x, y
        The rows and their labels, of two classes, as for `DecisionTree.fit`.

    Returns
    -------
    TrainingSet
        What `adaboost_rounds` takes.
    """
    training = training_set(x, y)
    classes = len(training.classes)
    if classes != 2:
        raise ValueError(f"AdaBoost needs two classes, not {classes}; use RandomForest")
    return training


def adaboost_rounds(training: TrainingSet) -> Iterator[Round]:
    """Boost stumps that vote ±α, starting from equal weights.

    Parameters
    ----------
    training : TrainingSet
        The result of `prepare`.

    Yields
    ------
    Round
        The rounds end only when a stump is perfect, or none is better than guessing.
    """
    signs = np.where(training.ranked.labels == 1, 1, -1)
    fit_stump = _stump_fitter(training.ranked)
    values = np.asfortranarray(training.values)  # A stump reads one column.

    def weak_learner(weights: Floats) -> tuple[Round, Floats]:
        stump = fit_stump(weights)
        guesses = stump.vote(values)
        error = float(np.sum(weights * (guesses != signs)))
        alpha = say(error)
        return Round(stump, error, alpha, weights), alpha * guesses

    equal_weights = np.full(len(signs), 1 / len(signs))
    for new in boosting_rounds(weak_learner, signs, equal_weights):
        if new.error >= 0.5 - TIE:
            return
        yield new
        if new.error == 0:
            return


def _stump_fitter(data: Ranked) -> Callable[[Floats], Stump]:
    """Return a function that finds the stump with the purest split of the weighted rows."""
    rows = np.arange(len(data.labels))
    search: Callable[[Floats], tuple[int, int]]
    if len(rows) > MOST_EXACT_ROWS:
        search = BinnedSearch(data)
    else:
        count = data.distinct.shape[1]
        search = partial(
            best_stump, data.ranks, count, rows, data.labels, is_category=data.is_category
        )
    signs = 2.0 * data.labels - 1

    def fit_stump(weights: Floats) -> Stump:
        feature, rank = search(weights)
        return _stump_at(data, feature, rank, signs * weights)

    return fit_stump


def _stump_at(data: Ranked, feature: int, rank: int, signed_weights: Floats) -> Stump:
    """Ask about one rank of a feature, and let each side vote for its heavier class."""
    balance = float(signed_weights.sum())
    if rank == NO_SPLIT:  # All rows look alike, so all get one vote, whatever the answer.
        vote = _heavier(balance)
        return Stump(feature, -math.inf, vote, vote)
    is_category = bool(data.is_category[feature])
    if is_category:
        threshold = data.distinct[feature, rank]
        yes = data.ranks[feature] == rank
    else:
        threshold = midpoint(data.distinct[feature, rank], data.distinct[feature, rank + 1])
        yes = data.ranks[feature] > rank
    yes_balance = float(np.sum(signed_weights * yes))
    no_balance = balance - yes_balance
    return Stump(
        feature, float(threshold), _heavier(no_balance), _heavier(yes_balance), is_category
    )


def _heavier(balance: float) -> int:
    """Vote +1 if that class outweighs the other, given the difference of their weights."""
    return 1 if balance > TIE else -1


@dataclass(frozen=True, eq=False)
class AdaBoost(Classifier):
    """A weighted vote of stumps, s(x) = Σₜ αₜ fₜ(x), which estimates half the log odds.

    Attributes
    ----------
    encoding : Encoding
        How the columns become features.
    classes : (2,) array
        The sorted labels. A vote of +1 is for the second.
    stumps : tuple of Stump
        The fₜ.
    says : tuple of float
        The αₜ.

    Examples
    --------
    >>> model = AdaBoost.fit([1, 2, 3, 4, 5], list("aabba"))
    >>> model.question(0), model.predict([1.2, 3.4, 6]).tolist()
    ('x0 > 2.5', ['a', 'b', 'a'])
    """

    encoding: Encoding
    classes: Labels
    stumps: tuple[Stump, ...]
    says: tuple[float, ...]

    @classmethod
    def fit(cls, x: Data, y: ArrayLike, rounds: int = 50) -> Self:
        """Add one stump a round, to lower the exponential loss Σᵢ exp(−yᵢ s(xᵢ)).

        On up to 2,000 rows, each round tries every threshold. On more, it tries up to 128 for each
        feature, and then every one that lies near the best of those.

        Parameters
        ----------
        x, y
            The rows and their labels, of two classes, as for `DecisionTree.fit`.
        rounds : int
            The most stumps. There are fewer if one is perfect, or none is better than guessing.

        Returns
        -------
        AdaBoost
        """
        states = as_count(rounds, "rounds") + 1
        steps = islice(cls.steps(x, y), states)
        return deque(with_progress(steps, states, "round"), maxlen=1).pop()

    @classmethod
    def steps(cls, x: Data, y: ArrayLike) -> Iterator[Self]:
        """Yield the model with no stumps, and then after each round.

        Parameters
        ----------
        x, y
            The rows and their labels, of two classes, as for `DecisionTree.fit`.

        Yields
        ------
        AdaBoost
            The steps may never end, so take a few with `itertools.islice`.
        """
        training = prepare(x, y)
        model = cls(training.encoding, training.classes, stumps=(), says=())
        yield model
        for new in adaboost_rounds(training):
            stumps = (*model.stumps, new.stump)
            says = (*model.says, new.say)
            model = cls(model.encoding, model.classes, stumps, says)
            yield model

    def question(self, number: int) -> str:
        """Put a stump's question into words.

        Parameters
        ----------
        number : int
            The stump's place in `stumps`.

        Returns
        -------
        str
            Such as "age > 54.5" or "scan: normal", and "" if no feature varied in training.
        """
        stump = self.stumps[number]
        if stump.threshold == -math.inf:
            return ""
        return self.encoding.question(stump.feature, stump.threshold)

    def scores(self, x: Data) -> Floats:
        """Return the weighted vote s(x) = Σₜ αₜ fₜ(x).

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (I,) array
            Positive where the second class wins.
        """
        values = self.encoding.encode(x)
        total = np.zeros(len(values))
        for stump, alpha in zip(self.stumps, self.says, strict=True):
            total += alpha * stump.vote(values)
        return total

    def log_odds(self, x: Data) -> Floats:
        """Return 2 s(x), since the exponential loss is least where s is half the log odds.

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (I,) array
            The log odds of the second class against the first.
        """
        return 2 * self.scores(x)

    def posterior(self, x: Data) -> Floats:
        """Return the probabilities that the scores imply: 1 / (1 + exp(∓2 s(x))).

        Parameters
        ----------
        x : (I, D) array, Table or DataFrame
            Rows with the columns that `fit` was given.

        Returns
        -------
        (I, 2) array
            Probabilities, in the order of `classes`.
        """
        log_odds = self.log_odds(x)
        return expit(np.column_stack([-log_odds, log_odds]))
