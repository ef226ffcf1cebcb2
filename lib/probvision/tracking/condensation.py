"""Condensation, or the particle filter: Bayes' rule over time, carried by weighted samples."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import (
    Floats,
    Samples,
    Seed,
    as_floats,
    as_samples,
    as_shares,
    as_unmasked,
)
from probvision.models import normalise_logs

type Indices = NDArray[np.intp]
type Motion = Callable[[Samples, np.random.Generator], Samples]
type Resampler = Callable[[Floats, np.random.Generator], Indices]

BELOW_ONE = np.nextafter(1, 0)


@dataclass(frozen=True, eq=False)
class Belief:
    """The posterior of a hidden state, as weighted samples.

    Attributes
    ----------
    particles : (N, D) array
        One guess at the state a row.
    weights : (N,) array
        They sum to 1.
    """

    particles: Samples
    weights: Floats

    @property
    def mean(self) -> Floats:
        """The weighted mean of the particles, shape (D,)."""
        return self.weights @ self.particles

    @property
    def effective_size(self) -> float:
        """The effective sample size, from 1 to N."""
        return effective_sample_size(self.weights)


@dataclass(frozen=True)
class RandomWalk:
    """A motion model in which each coordinate takes a normal step.

    Parameters
    ----------
    noise : float
        The process noise: the standard deviation of a step, in the particles' units.
    """

    noise: float

    def __call__(self, particles: Samples, rng: Seed = 0) -> Samples:
        """Move every particle one frame ahead."""
        steps = np.random.default_rng(rng).standard_normal(particles.shape)
        return particles + self.noise * steps


def weigh(log_likelihoods: ArrayLike, temperature: float = 1) -> Floats:
    """Turn log-likelihoods into weights: wₙ ∝ exp(log-likelihoodₙ / temperature).

    Parameters
    ----------
    log_likelihoods : (N,) array
        In nats. If all are minus infinity, the weights are equal.
    temperature : float
        Above 1, it evens the weights out.

    Returns
    -------
    (N,) array
        Weights that sum to 1.

    Examples
    --------
    >>> weigh(np.log([1, 9]) - 5000, temperature=2).round(2)
    array([0.25, 0.75])
    """
    if not temperature > 0:
        raise ValueError(f"temperature must be positive, not {temperature!r}")
    weights, _ = normalise_logs(np.divide(log_likelihoods, temperature))
    return weights


def effective_sample_size(weights: ArrayLike) -> float:
    """Return how many equal particles would be as good: (Σw)² / Σw².

    Parameters
    ----------
    weights : (N,) array
        They need not sum to 1.

    Returns
    -------
    float
        From 1, when one particle has all the weight, to N.

    Examples
    --------
    >>> effective_sample_size([0.5, 0.5, 0, 0])
    2.0
    """
    weights = as_floats(weights, "weights")
    return float(weights.sum() ** 2 / (weights @ weights))


def inverse_cdf(weights: Floats, marks: Floats) -> Indices:
    """Lay the weights end to end from 0 to 1, and say in whose stretch each mark falls.

    Parameters
    ----------
    weights : (N,) array
        Non-negative, in any scale.
    marks : (M,) array
        From 0 to 1.

    Returns
    -------
    (M,) array
        Indices into `weights`.
    """
    ends = np.cumsum(weights)
    # Rounding can leave the last end short of 1, or carry a mark up to it.
    return np.searchsorted(ends / ends[-1], np.minimum(marks, BELOW_ONE), side="right")


def multinomial(weights: ArrayLike, rng: Seed = 0) -> Indices:
    """Choose N particles by their weights, with N independent draws.

    Parameters
    ----------
    weights : (N,) array
        They sum to 1.
    rng : int or Generator
        The seed, or the source of random numbers.

    Returns
    -------
    (N,) array
        The chosen indices. Particle n appears N·wₙ times on average.
    """
    weights = as_shares(weights, "weights")
    marks = np.random.default_rng(rng).random(len(weights))
    return inverse_cdf(weights, marks)


def systematic(weights: ArrayLike, rng: Seed = 0) -> Indices:
    """Choose N particles by their weights, with one draw that shifts a comb of N even teeth.

    Parameters
    ----------
    weights : (N,) array
        They sum to 1.
    rng : int or Generator
        The seed, or the source of random numbers.

    Returns
    -------
    (N,) array
        The chosen indices. Particle n appears N·wₙ times, rounded up or down.

    Examples
    --------
    >>> systematic([0.25, 0, 0.75, 0]).tolist()
    [0, 2, 2, 2]
    """
    weights = as_shares(weights, "weights")
    shift = np.random.default_rng(rng).random()
    marks = (np.arange(len(weights)) + shift) / len(weights)
    return inverse_cdf(weights, marks)


def condense[Frame](
    particles: ArrayLike,
    frames: Iterable[Frame],
    motion: Motion,
    log_likelihood: Callable[[Frame, Samples], Floats],
    *,
    temperature: float = 1,
    resample: Resampler = systematic,
    rng: Seed = 0,
) -> Iterator[Belief]:
    """Run a particle filter: for each frame, move the particles, weigh them and resample.

    Parameters
    ----------
    particles : (N, D) or (N,) array
        Samples of the state before the first frame.
    frames : iterable
        Measurements of any kind. They are only passed to `log_likelihood`, one at a time.
    motion : function
        `motion(particles, rng)` draws from p(hₜ | hₜ₋₁) for each row.
    log_likelihood : function
        `log_likelihood(frame, particles)` gives log p(xₜ | hₜ) for each row, less any constant.
    temperature : float
        Divides the log-likelihood. Raise it when the likelihood is too sure of itself.
    resample : function
        `systematic` or `multinomial`.
    rng : int or Generator
        The seed, or the source of random numbers.

    Yields
    ------
    Belief
        The posterior p(hₜ | x₁ … xₜ) after each frame.

    Examples
    --------
    >>> def log_likelihood(x, particles):
    ...     return -((x - particles[:, 0]) ** 2) / 2
    >>> beliefs = condense(np.zeros(1000), [2, 4, 6], RandomWalk(5), log_likelihood)
    >>> [round(belief.mean[0]) for belief in beliefs]
    [2, 4, 6]
    """
    particles = as_samples(particles, name="particles")
    rng = np.random.default_rng(rng)
    for frame in frames:
        particles = motion(particles, rng)
        log_likelihoods = one_for_each(particles, log_likelihood(frame, particles))
        weights = weigh(log_likelihoods, temperature)
        yield Belief(particles, weights)
        particles = particles[resample(weights, rng)]


def one_for_each(particles: Samples, log_likelihoods: ArrayLike) -> Floats:
    """Check what the reader's likelihood returned.

    Parameters
    ----------
    particles : (N, D) array
        What was scored.
    log_likelihoods : array
        What came back.

    Returns
    -------
    (N,) array
        The log-likelihoods, none of which is NaN or plus infinity.
    """
    scores = as_unmasked(log_likelihoods, "log_likelihood's result")
    if scores.shape != (len(particles),) or not scores.max() < np.inf:
        raise ValueError(
            f"log_likelihood must return one number for each of the {len(particles)} particles, "
            f"with no NaN or +inf, but gave shape {scores.shape} and maximum {scores.max()}"
        )
    return scores
