"""Expectation-maximisation: one search for every model with hidden variables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Samples, as_unmasked
from probvision._support.columns import as_named_samples
from probvision.models._covariance import variance_floor


def normalise_logs(log_terms: ArrayLike) -> tuple[Floats, Floats]:
    """Return each term's share of its row's sum, and the log of that sum.

    log Σ exp(aₖ) = m + log Σ exp(aₖ - m), where m is the largest aₖ. That leaves a 1 in the
    sum, so it can neither overflow nor vanish.

    Parameters
    ----------
    log_terms : (..., K) array
        The logs of the terms.

    Returns
    -------
    shares : (..., K) array
        Each row sums to 1.
    log_sums : (...) array
    """
    log_terms = as_unmasked(log_terms, "log_terms").astype(float, copy=False)
    largest = log_terms.max(axis=-1, keepdims=True)
    shares = log_terms - largest.clip(min=-1e300)  # so that -inf minus -inf never arises
    shares.clip(-500, 0, out=shares)  # e⁻⁵⁰⁰ is as good as 0, and exp is slow further down
    np.exp(shares, out=shares)
    total = shares.sum(axis=-1, keepdims=True)
    shares *= 1 / total
    return shares, (largest + np.log(total))[..., 0]


def log_sum_exp(log_terms: ArrayLike) -> Floats:
    """Return log Σ exp(aₖ) over the last axis, however large or small the aₖ are.

    Parameters
    ----------
    log_terms : (..., K) array
        The logs of the terms.

    Returns
    -------
    (...) array

    Examples
    --------
    >>> print(log_sum_exp([-1000, -1000]).round(3))
    -999.307
    """
    return normalise_logs(log_terms)[1]


class Latent(Protocol):
    """A model with hidden variables, which EM can improve."""

    def expect(self, x: Samples) -> tuple[Floats, float]:
        """E-step: infer the hidden variables.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.

        Returns
        -------
        hidden : (I, ...) array
            What the M-step needs to know of each sample's hidden variables.
        log_likelihood : float
            The mean over the samples, in nats.
        """

    def maximise(self, x: Samples, hidden: Floats, /, floor: Floats) -> Self:
        """M-step: find the best parameters for those hidden variables.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.
        hidden : (I, ...) array
            From `expect`.
        floor : (D,) array
            The least variance allowed along each column.

        Returns
        -------
        Latent
            A model whose log-likelihood is no lower.
        """


@dataclass(frozen=True)
class Step[AnyLatent: Latent]:
    """One state of the search.

    Attributes
    ----------
    model : Latent
    log_likelihood : float
        The mean over the training samples, in nats.
    """

    model: AnyLatent
    log_likelihood: float


def em_steps[AnyLatent: Latent](model: AnyLatent, x: ArrayLike) -> Iterator[Step[AnyLatent]]:
    """Yield the starting model, then improve it for ever, an E-step and an M-step at a time.

    Parameters
    ----------
    model : Latent
        The start: anything with `expect` and `maximise`.
    x : (I, D) array or table
        The samples, one a row.

    Yields
    ------
    Step
        The log-likelihood never falls from one to the next.

    Examples
    --------
    >>> from itertools import islice
    >>> from probvision.models import GaussianMixture
    >>> guess = GaussianMixture([0.5, 0.5], [0, 5], [9, 9])
    >>> steps = islice(em_steps(guess, [1, 2, 3, 11, 12, 13]), 4)
    >>> [round(step.log_likelihood, 2) for step in steps]
    [-3.92, -2.69, -2.48, -2.22]
    """
    x = as_named_samples(x, getattr(model, "feature_names", None))
    floor = variance_floor(x)
    while True:
        hidden, log_likelihood = model.expect(x)
        yield Step(model, log_likelihood)
        model = model.maximise(x, hidden, floor)


def gain[AnyLatent: Latent](before: Step[AnyLatent], after: Step[AnyLatent]) -> float:
    """Return how much a step changed the log-likelihood, which is what tells EM to stop.

    Parameters
    ----------
    before, after : Step
        The states on either side of the step.

    Returns
    -------
    float
        In nats a sample.
    """
    return abs(after.log_likelihood - before.log_likelihood)
