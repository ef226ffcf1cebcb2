"""How well scores separate two classes, at one threshold and at all of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from probvision._support.arrays import Floats, Seed, as_count, as_unmasked
from probvision._support.columns import require_same_order


@dataclass(frozen=True)
class Confusion:
    """The four outcomes of a yes-or-no decision, counted.

    Parameters
    ----------
    true_positives, false_negatives : int
        The positives that were accepted, and those that were missed.
    false_positives, true_negatives : int
        The negatives that were accepted, and those that were rejected.
    """

    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @property
    def recall(self) -> float:
        """The share of positives that were accepted: the true positive rate."""
        return self.true_positives / (self.true_positives + self.false_negatives)

    @property
    def false_positive_rate(self) -> float:
        """The share of negatives that were accepted."""
        return self.false_positives / (self.false_positives + self.true_negatives)

    @property
    def precision(self) -> float:
        """The share of accepted samples that are positives; NaN if none was accepted."""
        accepted = self.true_positives + self.false_positives
        return self.true_positives / accepted if accepted else np.nan

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        errors = self.false_positives + self.false_negatives
        return self.true_positives / (self.true_positives + errors / 2)


@dataclass(frozen=True, eq=False)
class Roc:
    """A ROC curve; `roc` makes one. A sample is accepted when its score is at least the threshold.

    Parameters
    ----------
    positives : (P,) array
        The scores of the positives, in rising order.
    negatives : (N,) array
        Those of the negatives, likewise.
    """

    positives: Floats
    negatives: Floats

    @cached_property
    def thresholds(self) -> Floats:
        """Infinity, which accepts nothing, then every distinct score from the highest down."""
        return np.append(np.inf, np.union1d(self.positives, self.negatives)[::-1])

    @cached_property
    def tpr(self) -> Floats:
        """The true positive rate at each threshold, rising from 0 to 1."""
        return np.append(0, _accepted(self.positives, self.thresholds[1:])) / len(self.positives)

    @cached_property
    def fpr(self) -> Floats:
        """The false positive rate at each threshold, rising from 0 to 1."""
        return np.append(0, _accepted(self.negatives, self.thresholds[1:])) / len(self.negatives)

    @cached_property
    def auc(self) -> float:
        """The chance that a random positive outscores a random negative; a tie counts half."""
        return float(placements(self.positives, self.negatives).mean())

    def at(self, threshold: float) -> Confusion:
        """Count the four outcomes at one threshold.

        Parameters
        ----------
        threshold : float
            In the scores' units.

        Returns
        -------
        Confusion
        """
        if np.isnan(threshold):
            raise ValueError("threshold must be a number, not NaN")
        hits = int(_accepted(self.positives, threshold))
        alarms = int(_accepted(self.negatives, threshold))
        return Confusion(hits, len(self.positives) - hits, alarms, len(self.negatives) - alarms)

    def bootstrap(self, resamples: int = 1000, rng: Seed = 0) -> Floats:
        """Return the AUCs of test sets drawn from this one with replacement, class by class.

        Parameters
        ----------
        resamples : int
            How many test sets to draw.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        (resamples,) array
        """
        rng = np.random.default_rng(rng)
        aucs = np.empty(as_count(resamples, "resamples"))
        for index in range(resamples):
            negatives = np.sort(rng.choice(self.negatives, len(self.negatives)))
            positives = np.sort(rng.choice(self.positives, len(self.positives)))
            aucs[index] = Roc(positives, negatives).auc
        return aucs

    def auc_interval(
        self, level: float = 0.95, *, cross_validated: bool = False
    ) -> tuple[float, float]:
        """Return a confidence interval for the AUC, which holds even for a class of five samples.

        The AUC is a share of pairs, so this is Wilson's interval for a share: every value a with
        (AUC - a)² ≤ z² a(1 - a) / n. Pairs have samples in common, so n is not their number, but
        the number of coin tosses that would vary as much. The samples must be independent.

        Parameters
        ----------
        level : float
            How often the interval should hold the true AUC.
        cross_validated : bool
            Whether each sample also helped to train the models that scored the others. Luck then
            counts twice, which can double the AUC's variance, so n is halved.

        Returns
        -------
        low, high : float
        """
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")
        z = ndtri((1 + level) / 2)  # 1.96 standard deviations, for 95%
        n = self._effective_count()
        if cross_validated:
            n /= 2
        centre = (n * self.auc + z**2 / 2) / (n + z**2)
        reach = z * np.sqrt(n * self.auc * (1 - self.auc) + z**2 / 4) / (n + z**2)
        return float(max(centre - reach, 0)), float(min(centre + reach, 1))

    def _effective_count(self) -> float:
        """Return the n for which AUC(1 - AUC) / n is the AUC's variance.

        Each class adds the variance of its placements over its size (DeLong's estimate). As a
        share of a coin's variance, that is 0/0 when the classes do not overlap, and unreliable
        when they barely do. So each class also gets three imaginary samples, of a coin with
        variance 1/4, whose placements vary two thirds as much.
        """
        coin_variance = self.auc * (1 - self.auc)
        inverse = 0.0
        for own, others in [(self.positives, self.negatives), (self.negatives, self.positives)]:
            scatter = len(own) * float(placements(own, others).var()) + 3 / 4 * 2 / 3
            coin_scatter = (len(own) - 1) * coin_variance + 3 / 4
            inverse += scatter / coin_scatter / len(own)
        return 1 / inverse


def placements(scores: Floats, rivals: Floats) -> Floats:
    """Return the share of the rivals that each score beats, by binary search. A tie counts half.

    Parameters
    ----------
    scores : (I,) array
        In any order.
    rivals : (J,) array
        In rising order.

    Returns
    -------
    (I,) array
    """
    beaten = np.searchsorted(rivals, scores, side="left")
    beaten_or_tied = np.searchsorted(rivals, scores, side="right")
    return (beaten + beaten_or_tied) / (2 * len(rivals))


def _accepted(sorted_scores: Floats, thresholds: Floats | float) -> NDArray[np.intp]:
    return np.asarray(len(sorted_scores) - np.searchsorted(sorted_scores, thresholds))


def roc(labels: ArrayLike, scores: ArrayLike) -> Roc:
    """Return the ROC curve of some scores.

    Parameters
    ----------
    labels : array
        Booleans, 0 and 1, or -1 and 1.
    scores : array
        Meant to be higher where the label is true. It has the labels' shape, so a mask and a
        map of scores will do.

    Returns
    -------
    Roc

    Examples
    --------
    >>> roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).auc
    0.75
    """
    require_same_order(scores, labels)
    labels = as_unmasked(labels, "labels")
    scores = as_unmasked(scores, "scores").astype(float, copy=False)
    if labels.shape != scores.shape:
        raise ValueError(f"labels has shape {labels.shape}, but scores has {scores.shape}")
    if np.isnan(scores).any():
        raise ValueError("scores has NaN, which cannot be ranked; drop those samples")
    positive = (labels == 1).ravel()
    others = labels.compress(~positive)
    if not ((others == 0).all() or (others == -1).all()):
        raise ValueError("labels must be booleans, 0 and 1, or -1 and 1; pass labels == positive")
    if len(others) in (0, labels.size):
        raise ValueError("labels must hold both classes: a ROC curve compares one with the other")
    return Roc(np.sort(scores.compress(positive)), np.sort(scores.compress(~positive)))
