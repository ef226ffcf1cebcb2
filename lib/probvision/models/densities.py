"""The normal density, its conjugate prior, and Student's t."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, digamma, gammaln
lazy from scipy.optimize import brentq

from probvision._support.arrays import Floats, Samples, Seed, as_count, as_samples, set_fields
from probvision._support.columns import column_names
from probvision._support.search import converge
from probvision.models._covariance import (
    as_mean_and_matrix,
    floored,
    require_narrow,
    variance_floor,
)
from probvision.models._model import Model, remembers_columns
from probvision.models.em import em_steps, gain

DOF_RANGE = (0.1, 1000.0)  # at the top of this range a t is all but normal
STARTING_DOF = 10.0  # tails heavy enough to notice outliers from the first step
FIRST_STRIDE = 0.1  # of the search for the best ν, in log ν
DOF_TOLERANCE = 1e-8  # and where that search ends


class Density(Protocol):
    """Anything that can score samples and draw them."""

    @property
    @abstractmethod
    def mean(self) -> Floats:
        """The centre, shape (D,)."""

    def log_pdf(self, x: ArrayLike) -> Floats:
        """Return the log density at each sample.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            In nats.
        """

    def sample(self, n: int, rng: Seed = 0) -> Samples:
        """Draw samples.

        Parameters
        ----------
        n : int
            How many to draw.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        (n, D) array
        """


def mean_and_covariance(x: Samples, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the weighted mean of the rows, and their covariance about it.

    μ = Σ wᵢxᵢ / Σ wᵢ, and the covariance is Σ wᵢ(xᵢ - μ)(xᵢ - μ)ᵀ / Σ wᵢ.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    weights : (I,) array, optional
        How much each row counts. By default, all count alike.

    Returns
    -------
    mean : (D,) array
    covariance : (D, D) array
    """
    require_narrow(x)
    if weights is None:
        weights = np.ones(len(x))
    shares = weights / weights.sum()
    mean = shares @ x
    deviations = x - mean
    deviations *= np.sqrt(shares)[:, None]
    return mean, deviations.T @ deviations


@dataclass(frozen=True, eq=False)
class Normal(Model):
    """A normal density in any number of dimensions.

    Parameters
    ----------
    mean : (D,) array
        The centre.
    covariance : (D, D) array
        Positive definite. In one dimension, both may be plain numbers.

    Examples
    --------
    >>> model = Normal.fit([1, 2, 6])
    >>> model.mean
    array([3.])
    >>> model.log_pdf([3, 9]).round(2)
    array([-1.69, -5.55])
    """

    mean: Floats
    covariance: Floats

    def __post_init__(self) -> None:
        mean, covariance = as_mean_and_matrix(self.mean, self.covariance, "covariance")
        set_fields(self, mean=mean, covariance=covariance)

    @classmethod
    @remembers_columns
    def fit(cls, x: ArrayLike) -> Self:
        """Return the normal of maximum likelihood: the samples' own mean and covariance.

        Parameters
        ----------
        x : (I, D) array or table
            One sample a row. A flat array is I single numbers.

        Returns
        -------
        Normal
            A direction in which the samples do not vary gets a tiny variance, not zero.
        """
        x = as_samples(x)
        mean, covariance = mean_and_covariance(x)
        return cls(mean, floored(covariance, variance_floor(x)))

    @cached_property
    def root(self) -> Floats:
        """The Cholesky factor L, with L Lᵀ = covariance, shape (D, D)."""
        return np.linalg.cholesky(self.covariance)

    @cached_property
    def whitening(self) -> Floats:
        """L⁻¹, which turns deviations from the mean into independent ones of variance 1."""
        return np.linalg.inv(self.root)

    @property
    def log_determinant(self) -> float:
        """The log of the covariance's determinant."""
        return float(2 * np.log(self.root.diagonal()).sum())

    def squared_distance(self, x: ArrayLike) -> Floats:
        """Return each sample's squared Mahalanobis distance, d² = ‖L⁻¹(x - μ)‖².

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            In squared standard deviations.
        """
        deviations = self._samples(x, len(self.mean)) - self.mean
        whitened = self.whitening @ deviations.T
        return np.einsum("di,di->i", whitened, whitened)  # each sample's sum of squares

    def log_pdf(self, x: ArrayLike) -> Floats:
        """Return the log density at each sample, -(D log 2π + log |Σ| + d²) / 2.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            In nats.
        """
        log_normaliser: float = len(self.mean) * np.log(2 * np.pi) + self.log_determinant
        return -0.5 * (log_normaliser + self.squared_distance(x))

    def sample(self, n: int, rng: Seed = 0) -> Samples:
        """Draw samples as μ + L z, where z is standard normal.

        Parameters
        ----------
        n : int
            How many to draw.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        (n, D) array
        """
        shape = (as_count(n, "n", least=0), len(self.mean))
        return self.mean + np.random.default_rng(rng).standard_normal(shape) @ self.root.T


@dataclass(frozen=True, eq=False)
class NormalInverseWishart(Model):
    """The conjugate prior of a normal, stated as samples that we imagine having seen.

    Parameters
    ----------
    mean : (D,) array
        The mean of the imaginary samples.
    mean_count : float
        How many of them there were: the more, the surer we are of the mean.
    scatter : (D, D) array
        Their sum of squared deviations.
    scatter_count : float
        How many samples that sum stands for. It must exceed D - 1.

    Examples
    --------
    >>> prior = NormalInverseWishart(mean=100, mean_count=1, scatter=800, scatter_count=2)
    >>> prior.update([120, 130, 110]).mode().mean
    array([115.])
    """

    mean: Floats
    mean_count: float
    scatter: Floats
    scatter_count: float

    def __post_init__(self) -> None:
        mean, scatter = as_mean_and_matrix(self.mean, self.scatter, "scatter")
        if not 0 < self.mean_count < np.inf:
            raise ValueError(f"mean_count (gamma) must be positive, not {self.mean_count!r}")
        if not len(mean) - 1 < self.scatter_count < np.inf:
            raise ValueError(
                f"scatter_count (2 alpha) must exceed D - 1 = {len(mean) - 1}, "
                f"but is {self.scatter_count!r}"
            )
        set_fields(self, mean=mean, scatter=scatter)

    @classmethod
    def inverse_gamma(cls, alpha: float, beta: float, gamma: float, delta: float) -> Self:
        """Return the one-dimensional case, the normal-inverse-gamma, from its usual symbols.

        Parameters
        ----------
        alpha, beta : float
            2α imaginary samples had the scatter 2β.
        gamma, delta : float
            γ imaginary samples had the mean δ.

        Returns
        -------
        NormalInverseWishart
        """
        return cls(np.array([delta]), gamma, np.array([[2 * beta]]), 2 * alpha)

    def update(self, x: ArrayLike) -> Self:
        """Return the posterior after seeing some samples: pool them with the imaginary ones.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        NormalInverseWishart
            It can be the prior for further samples.
        """
        samples = self._samples(x, len(self.mean))
        mean, covariance = mean_and_covariance(samples)
        count = len(samples)
        total = self.mean_count + count
        surprise = mean - self.mean
        disagreement = self.mean_count * count / total * np.outer(surprise, surprise)
        return type(self)(
            mean=self.mean + count / total * surprise,
            mean_count=total,
            scatter=self.scatter + count * covariance + disagreement,
            scatter_count=self.scatter_count + count,
            feature_names=self.feature_names or column_names(x),
        )

    def mode(self) -> Normal:
        """Return the single most probable normal: of a posterior, this is the MAP estimate.

        Returns
        -------
        Normal
        """
        covariance = self.scatter / (self.scatter_count + len(self.mean) + 2)
        return Normal(self.mean, covariance, feature_names=self.feature_names)

    def predictive(self) -> StudentT:
        """Return the average of all normals, each weighted by how probable it is.

        Returns
        -------
        StudentT
            The density of the next sample.
        """
        dof = self.scatter_count - len(self.mean) + 1
        scale = self.scatter * (1 + 1 / self.mean_count) / dof
        return StudentT(self.mean, scale, dof, feature_names=self.feature_names)


@dataclass(frozen=True, eq=False)
class StudentT(Model):
    """Student's t density: a normal whose width varies from sample to sample.

    Sample i comes from N(μ, Σ / uᵢ). Its hidden *trust* uᵢ is gamma distributed, with mean 1.

    Parameters
    ----------
    mean : (D,) array
        The centre, μ.
    scale : (D, D) array
        Σ. The covariance is Σ ν / (ν - 2), and exists only if ν > 2.
    dof : float
        The degrees of freedom, ν. The fewer, the heavier the tails.

    Examples
    --------
    >>> StudentT.fit([9, 10, 10, 11, 12, 8, 500]).mean.round()
    array([10.])
    """

    mean: Floats
    scale: Floats
    dof: float

    def __post_init__(self) -> None:
        if not 0 < self.dof < np.inf:
            raise ValueError(f"dof must be positive and finite, not {self.dof!r}")
        mean, scale = as_mean_and_matrix(self.mean, self.scale, "scale")
        set_fields(self, mean=mean, scale=scale)

    @classmethod
    @remembers_columns
    def fit(cls, x: ArrayLike, *, max_iter: int = 1000, tol: float = 1e-7) -> Self:
        """Fit the centre, scale and degrees of freedom by EM, starting from the best normal.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        max_iter : int
            The most steps to take.
        tol : float
            Stop when a step gains less than this, in nats a sample.

        Returns
        -------
        StudentT
        """
        normal = Normal.fit(x)
        start = cls(normal.mean, normal.covariance, STARTING_DOF)
        return converge(em_steps(start, x), gain, max_iter, tol).model

    @cached_property
    def core(self) -> Normal:
        """The normal with the same centre and scale."""
        return Normal(self.mean, self.scale, feature_names=self.feature_names)

    def log_pdf(self, x: ArrayLike) -> Floats:
        """Return the log density at each sample: a constant, less (ν + D)/2 · log(1 + d²/ν).

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            In nats.
        """
        return self._log_pdf_at(self.core.squared_distance(x))

    def _log_pdf_at(self, squared_distances: Floats) -> Floats:
        dimension = len(self.mean)
        # This is log Γ((ν + D)/2) - log Γ(ν/2), in a form that stays accurate for huge ν.
        log_gamma_ratio = gammaln(dimension / 2) - betaln(self.dof / 2, dimension / 2)
        log_volume = (dimension * np.log(self.dof * np.pi) + self.core.log_determinant) / 2
        falloff = (self.dof + dimension) / 2 * np.log1p(squared_distances / self.dof)
        return float(log_gamma_ratio - log_volume) - falloff

    def sample(self, n: int, rng: Seed = 0) -> Samples:
        """Draw a trust for each sample, and then the sample from a normal of that width.

        Parameters
        ----------
        n : int
            How many to draw.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        (n, D) array
        """
        rng = np.random.default_rng(rng)
        deviations = self.core.sample(n, rng) - self.mean
        trust = rng.gamma(self.dof / 2, 2 / self.dof, size=(n, 1))
        return self.mean + deviations / np.sqrt(trust)

    def expect(self, x: Samples) -> tuple[Floats, float]:
        """E-step: find how far to trust each sample, uᵢ = (ν + D) / (ν + dᵢ²).

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.

        Returns
        -------
        trust : (I,) array
        log_likelihood : float
            The mean over the samples, in nats.
        """
        squared_distances = self.core.squared_distance(x)
        trust = (self.dof + len(self.mean)) / (self.dof + squared_distances)
        return trust, float(self._log_pdf_at(squared_distances).mean())

    def maximise(
        self, x: Samples, trust: Floats, floor: Floats, weights: Floats | float = 1.0
    ) -> Self:
        """M-step: refit as for a normal, but with each sample weighted by its trust.

        Then take the ν that makes the samples most likely under the new centre and scale.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.
        trust : (I,) array
            From `expect`.
        floor : (D,) array
            The least scale allowed along each column.
        weights : (I,) array, optional
            How much each sample counts, as in a mixture. By default, all count alike.

        Returns
        -------
        StudentT
        """
        shares = np.full(len(x), weights, dtype=float)
        shares /= shares.sum()
        mean, covariance = mean_and_covariance(x, shares * trust)
        # The scatter is to be divided by the number of samples, not by their total trust.
        scale = floored(covariance * (shares @ trust), floor)
        dof = self._best_dof(Normal(mean, scale).squared_distance(x), shares)
        return replace(self, mean=mean, scale=scale, dof=dof)

    def refit(self, x: Samples, weights: Floats, floor: Floats) -> Self:
        """Take one EM step in which each sample counts as much as its weight.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.
        weights : (I,) array
            How much each sample counts.
        floor : (D,) array
            The least scale allowed along each column.

        Returns
        -------
        StudentT
        """
        trust, _ = self.expect(x)
        return self.maximise(x, trust, floor, weights)

    def _best_dof(self, squared_distances: Floats, shares: Floats) -> float:
        """Climb from this ν to where the likelihood of samples at these distances is highest."""
        dimension = len(self.mean)

        def f(dof: float) -> float:
            return math.log(dof / 2) - float(digamma(dof / 2))

        @cache
        def gradient(log_dof: float) -> float:
            """Return twice the derivative of the mean log-likelihood with respect to ν."""
            dof = math.exp(log_dof)
            trust = (dof + dimension) / (dof + squared_distances)
            return f(dof) - f(dof + dimension) + 1 + float(shares @ (np.log(trust) - trust))

        # Stride uphill until the gradient changes sign, and then find the root in that stride.
        least, most = np.log(DOF_RANGE)
        here = float(np.clip(math.log(self.dof), least, most))
        stride = math.copysign(FIRST_STRIDE, gradient(here))
        while (there := min(max(here + stride, least), most)) != here:
            if gradient(there) * stride <= 0:
                return math.exp(brentq(gradient, here, there, xtol=DOF_TOLERANCE))
            here = there
            stride *= 4
        return DOF_RANGE[1] if stride > 0 else DOF_RANGE[0]
