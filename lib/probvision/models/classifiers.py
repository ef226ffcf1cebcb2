"""Classifiers: what they all offer, Bayes' rule over class densities, and logistic regression."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from probvision._support.arrays import Floats, Mask, Samples, as_floats, as_shares, set_fields
from probvision._support.columns import Labels, as_named_samples, column_names, listed, split_labels
from probvision._support.saving import Saveable
from probvision.models._covariance import (
    TYPICAL_ROWS,
    require_narrow,
    rounding_variances,
    spaced_rows,
)
from probvision.models._model import Model
from probvision.models.densities import Density, Normal, mean_and_covariance
from probvision.models.em import normalise_logs

MAX_NEWTON_STEPS = 100  # it usually takes fewer than ten
NEGLIGIBLE_GAIN = 1e-9  # nats, in the log posterior of the whole training set


class Classifier(Saveable, ABC):
    """What every classifier offers, once `fit(x, labels)` has made it.

    Attributes
    ----------
    classes : (C,) array
        The distinct labels, sorted.
    """

    classes: Labels

    @abstractmethod
    def posterior(self, x: ArrayLike) -> Floats:
        """Return the probability of each class for each sample.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I, C) array
            The columns follow `classes`, and each row sums to 1.
        """

    def predict(self, x: ArrayLike) -> Labels:
        """Return the most probable class of each sample.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            Labels from `classes`.
        """
        return self.classes[self.posterior(x).argmax(axis=1)]

    def log_odds(self, x: ArrayLike) -> Floats:
        """Return the log posterior odds of the second of two classes against the first.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            In nats. Above zero, `classes[1]` is the more probable.
        """
        self._require_two_classes()
        with np.errstate(divide="ignore"):  # a class may be ruled out
            log_posterior = np.log(self.posterior(x))
        return log_posterior[:, 1] - log_posterior[:, 0]

    def _require_two_classes(self) -> None:
        if len(self.classes) != 2:
            raise ValueError(f"log_odds needs two classes, not {len(self.classes)}; use posterior")


def _training_set(
    x: ArrayLike, labels: ArrayLike | str
) -> tuple[Samples, Labels, tuple[str, ...] | None]:
    """Return the features as numbers, a label for each row, and the features' names."""
    features, labels = split_labels(x, labels)
    names = column_names(features)
    samples = as_named_samples(features, names)
    if len(labels) != len(samples):
        raise ValueError(f"x has {len(samples)} rows, but labels has {len(labels)}")
    if (labels == labels[0]).all():
        raise ValueError(f"labels needs two or more classes, but all are {labels[0]}")
    return samples, labels, names


def shrunk_normals(groups: Sequence[Samples]) -> list[Normal]:
    """Fit a normal to each class, with its covariance shrunk towards the pooled one.

    Each class gets D imaginary samples, whose covariance is that of all classes pooled:
    Σₖ = (scatterₖ + D · pooled) / (Iₖ + D). A large class outweighs them, and a small one leans on
    them. In the same way, the pooled covariance gets D samples with no correlations.

    Parameters
    ----------
    groups : C arrays of shape (Iₖ, D)
        The samples of each class. No column may be constant over all of them.

    Returns
    -------
    list of Normal
    """
    x = np.vstack(groups)
    imaginary = x.shape[1]
    means = [group.mean(axis=0) for group in groups]
    scatters = [len(group) * mean_and_covariance(group)[1] for group in groups]

    variances = np.diagonal(sum(scatters)) / len(x)
    pooled = (sum(scatters) + imaginary * np.diag(variances)) / (len(x) + imaginary)
    widening = np.diag(_widening_for_ties(x, variances))

    normals = []
    for group, mean, scatter in zip(groups, means, scatters, strict=True):
        covariance = (scatter + imaginary * pooled) / (len(group) + imaginary)
        normals.append(Normal(mean, covariance + widening))
    return normals


def _widening_for_ties(x: Samples, variances: Floats) -> Floats:
    """Return the variance to add to each column whose values repeat, as a flag's do.

    A class in which a flag is always 0 would become a spike, and outvote every other column.
    So a value stands for the gap around it, and the more often two rows tie, the more of the
    pooled variance every class keeps. For a smooth measurement both terms are next to nothing.
    """
    tie_chances = np.empty(x.shape[1])
    for column, values in enumerate(spaced_rows(x, TYPICAL_ROWS).T):
        _, counts = np.unique(values, return_counts=True)
        tie_chances[column] = ((counts / len(values)) ** 2).sum()
    return np.maximum(rounding_variances(x), tie_chances**2 * variances)


@dataclass(frozen=True, eq=False)
class BayesClassifier(Model, Classifier):
    """A generative classifier: p(class k | x) is proportional to πₖ pₖ(x).

    Parameters
    ----------
    classes : (C,) array
        The labels, sorted.
    weights : (C,) array
        Their prior probabilities, πₖ.
    densities : C densities
        The pₖ, over the columns that vary.
    varies : (D,) boolean array, optional
        Which columns those are. By default, all.

    Examples
    --------
    >>> model = BayesClassifier.fit([1, 2, 3, 8, 10], ["a", "a", "a", "b", "b"])
    >>> model.predict([2, 7]).tolist()
    ['a', 'b']
    """

    classes: Labels
    weights: Floats
    densities: Sequence[Density]
    varies: Mask = field(default_factory=lambda: np.empty(0, bool), repr=False)

    def __post_init__(self) -> None:
        weights = as_shares(self.weights, "weights (the priors)")
        if not len(self.classes) == len(weights) == len(self.densities):
            raise ValueError(f"each of the {len(self.classes)} classes needs a prior and a density")
        every_column = np.ones(len(self.densities[0].mean), bool)
        varies = self.varies if len(self.varies) else every_column
        set_fields(self, classes=self.classes, weights=weights, varies=varies)
        object.__setattr__(self, "densities", tuple(self.densities))

    @classmethod
    def fit(
        cls,
        x: ArrayLike,
        labels: ArrayLike | str,
        density: Callable[[Samples], Density] | None = None,
    ) -> Self:
        """Fit a density to each class's rows, and take the classes' shares as their priors.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        labels : (I,) array, or the name of a column of `x`
            Numbers, booleans or words.
        density : function, optional
            Fits one class on its own, as `Normal.fit` or `partial(GaussianMixture.fit, k=3)` does.
            The default, `shrunk_normals`, stays sound when a class has few rows.

        Returns
        -------
        BayesClassifier
        """
        x, labels, names = _training_set(x, labels)
        varies = (x != x[0]).any(axis=0)  # a constant column says nothing about the class
        if not varies.any():
            raise ValueError("every row of x is the same, so nothing tells the classes apart")
        classes, counts = np.unique(labels, return_counts=True)
        groups = [x[labels == name][:, varies] for name in classes]
        if density is None:
            densities: Sequence[Density] = shrunk_normals(groups)
        else:
            densities = [density(group) for group in groups]
        return cls(classes, counts / len(x), densities, varies, feature_names=names)

    def log_joint(self, x: ArrayLike) -> Floats:
        """Return log πₖ + log pₖ(xᵢ) for each sample and class.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I, C) array
            In nats.
        """
        x = self._samples(x, len(self.varies))[:, self.varies]
        log_densities = np.array([density.log_pdf(x) for density in self.densities]).T
        with np.errstate(divide="ignore"):  # a prior may be zero
            return log_densities + np.log(self.weights)

    def posterior(self, x: ArrayLike) -> Floats:
        """Return the probability of each class for each sample, by Bayes' rule.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I, C) array
            The columns follow `classes`, and each row sums to 1.
        """
        return normalise_logs(self.log_joint(x))[0]

    def log_odds(self, x: ArrayLike) -> Floats:
        """Return the log posterior odds of the second of two classes against the first.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            The log-likelihood ratio plus the log prior odds, in nats.
        """
        self._require_two_classes()
        log_joint = self.log_joint(x)
        return log_joint[:, 1] - log_joint[:, 0]


@dataclass(frozen=True, eq=False)
class LogisticRegression(Model, Classifier):
    """A discriminative classifier of two classes, whose log odds are x · w + b.

    Parameters
    ----------
    coefficients : (D,) array
        w, in nats for each unit of each column.
    intercept : float
        b, in nats.
    classes : (2,) array, optional
        The log odds are those of the second. By default, False and True.

    Examples
    --------
    >>> model = LogisticRegression.fit([1, 2, 4, 3, 6, 7], ["no", "no", "no", "yes", "yes", "yes"])
    >>> model.predict([0, 9]).tolist()
    ['no', 'yes']
    """

    coefficients: Floats
    intercept: float
    classes: Labels = field(default_factory=lambda: np.array([False, True]))

    def __post_init__(self) -> None:
        coefficients = np.atleast_1d(as_floats(self.coefficients, "coefficients"))
        if coefficients.ndim != 1 or np.shape(self.classes) != (2,):
            raise ValueError("coefficients and classes need shapes (D,) and (2,)")
        set_fields(self, coefficients=coefficients, classes=self.classes)

    @classmethod
    def fit(cls, x: ArrayLike, labels: ArrayLike | str, *, penalty: float = 1) -> Self:
        """Find the most probable coefficients by Newton's method.

        The columns are standardised first, so that their units do not matter. Each standardised
        column's coefficient then has the prior N(0, 1 / penalty).

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        labels : (I,) array, or the name of a column of `x`
            Any two values: booleans, 0 and 1, -1 and 1, or words.
        penalty : float
            The prior's precision. The larger, the smaller the coefficients.

        Returns
        -------
        LogisticRegression
        """
        x, labels, names = _training_set(x, labels)
        require_narrow(x)
        classes = np.unique(labels)
        if len(classes) != 2:
            raise ValueError(f"labels needs two classes, but has {listed(classes.tolist(), 5)}")
        if not 0 < penalty < np.inf:
            raise ValueError("penalty must be positive, or separable classes have no best fit")
        centre = x.mean(axis=0)
        varies = (x != x[0]).any(axis=0)
        spread = np.where(varies, x.std(axis=0), np.inf)  # a constant column gets no say
        design = np.column_stack([(x - centre) / spread, np.ones(len(x))])
        precisions = np.append(np.full(x.shape[1], penalty), 0)  # the intercept is free
        w = _newton(design, labels == classes[1], precisions)
        coefficients = w[:-1] / spread
        return cls(coefficients, float(w[-1] - centre @ coefficients), classes, feature_names=names)

    def log_odds(self, x: ArrayLike) -> Floats:
        """Return the log odds of the second class, x · w + b.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            In nats.
        """
        return self._samples(x, len(self.coefficients)) @ self.coefficients + self.intercept

    def posterior(self, x: ArrayLike) -> Floats:
        """Return the probability of each class: the logistic function of its log odds.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I, 2) array
            The columns follow `classes`.
        """
        log_odds = self.log_odds(x)
        return np.column_stack([expit(-log_odds), expit(log_odds)])


def _newton(design: Samples, positive: Mask, precisions: Floats) -> Floats:
    """Climb logistic regression's log posterior, by jumps to the top of a fitted quadratic."""
    signs = np.where(positive, 1, -1)

    def log_posterior(w: Floats) -> float:
        return log_expit(signs * (design @ w)).sum() - precisions @ w**2 / 2

    w = np.zeros(design.shape[1])
    for _ in range(MAX_NEWTON_STEPS):
        p = expit(design @ w)
        gradient = design.T @ (positive - p) - precisions * w
        curvature = (design.T * (p * (1 - p))) @ design + np.diag(precisions)
        step = np.linalg.solve(curvature, gradient)
        while log_posterior(w + step) < log_posterior(w) - NEGLIGIBLE_GAIN:  # it overshot
            step /= 2
        w = w + step
        if gradient @ step < NEGLIGIBLE_GAIN:
            break
    return w
