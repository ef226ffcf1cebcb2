"""Normals that vary mostly within a subspace: probabilistic PCA and factor analysis."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import (
    Floats,
    Samples,
    Seed,
    as_count,
    as_floats,
    as_samples,
    set_fields,
)
from probvision._support.search import converge
from probvision.models._covariance import LEAST_VARIANCE, column_variances
from probvision.models._model import Model, remembers_columns
from probvision.models.em import Step, gain
from probvision.models.pca import PCA


@dataclass(frozen=True, eq=False)
class Subspace(Model, ABC):
    """x = μ + Φh + noise, where h ~ N(0, I) is hidden. So x ~ N(μ, ΦΦᵀ + Ψ), with Ψ diagonal.

    That D by D covariance is never formed.

    Parameters
    ----------
    mean : (D,) array
        The centre.
    factors : (D, K) array
        Φ.
    noise : float or (D,) array
        The variances on the diagonal of Ψ.
    """

    mean: Floats
    factors: Floats
    noise: Floats | float

    def __post_init__(self) -> None:
        mean = as_floats(self.mean, "mean")
        factors = as_floats(self.factors, "factors")
        if factors.ndim != 2 or factors.shape[:1] != mean.shape:
            raise ValueError(
                f"mean and factors need shapes (D,) and (D, K), not {mean.shape} and "
                f"{factors.shape}"
            )
        if (as_floats(self.noise, "noise") <= 0).any():
            raise ValueError("noise is a variance, and must be above zero")
        set_fields(self, mean=mean, factors=factors)

    @staticmethod
    @abstractmethod
    def _pool(variances: Floats, floor: Floats) -> Floats | float:
        """Turn a variance and a floor for each coordinate into this model's kind of noise."""

    @classmethod
    @remembers_columns
    def start(cls, x: ArrayLike, k: int, rng: Seed = 0) -> Self:
        """Return a start for EM: the data's mean, and random factors of the data's size.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        k : int
            The number of factors.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        Subspace
        """
        x = as_samples(x, order="K")
        variances = column_variances(x)
        draws = np.random.default_rng(rng).standard_normal((x.shape[1], as_count(k, "k")))
        factors = draws * np.sqrt(variances / k)[:, None]
        return cls(x.mean(axis=0), factors, cls._pool(variances, floor=variances))

    @cached_property
    def hidden_covariance(self) -> Floats:
        """The covariance of h once x is known, S = (I + ΦᵀΨ⁻¹Φ)⁻¹, shape (K, K)."""
        information = (self.factors.T / self.noise) @ self.factors
        return np.linalg.inv(np.eye(len(information)) + information)

    @cached_property
    def projection(self) -> Floats:
        """SΦᵀΨ⁻¹, which turns a sample less the mean into its E[h], shape (K, D)."""
        return self.hidden_covariance @ (self.factors.T / self.noise)

    @cached_property
    def log_normaliser(self) -> float:
        """D log 2π + log |ΦΦᵀ + Ψ|, where that determinant is |Ψ| / |S|."""
        noise = np.broadcast_to(self.noise, self.mean.shape)
        return np.log(2 * np.pi * noise).sum() - np.linalg.slogdet(self.hidden_covariance).logabsdet

    def project(self, x: ArrayLike) -> Samples:
        """Return the expected hidden variables of each sample, E[h] = SΦᵀΨ⁻¹(x - μ).

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I, K) array
        """
        centred = self._samples(x, len(self.mean), order="K") - self.mean
        return centred @ self.projection.T

    def log_pdf(self, x: ArrayLike) -> Floats:
        """Return the log density at each sample, by Woodbury's identity.

        The squared Mahalanobis distance is eᵀΨ⁻¹e + ‖E[h]‖², where e is the part of x that the
        factors leave unexplained. It is a sum of squares, so nothing cancels.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            In nats.
        """
        x = self._samples(x, len(self.mean), order="K")
        h = self.project(x)
        residuals = x - self.mean - h @ self.factors.T
        precisions = np.broadcast_to(1 / self.noise, self.mean.shape)
        squared_distances = residuals**2 @ precisions + (h**2).sum(axis=1)
        return -0.5 * np.asarray(self.log_normaliser + squared_distances)

    def sample(self, n: int, rng: Seed = 0) -> Samples:
        """Draw samples, noise included.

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
        dimension, k = self.factors.shape
        h = rng.standard_normal((as_count(n, "n", least=0), k))
        noise = np.sqrt(self.noise) * rng.standard_normal((n, dimension))
        return self.mean + h @ self.factors.T + noise

    def expect(self, x: Samples) -> tuple[Floats, float]:
        """E-step: find each sample's expected hidden variables.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.

        Returns
        -------
        h : (I, K) array
        log_likelihood : float
            The mean over the samples, in nats.
        """
        return self.project(x), float(self.log_pdf(x).mean())

    def maximise(self, x: Samples, h: Floats, floor: Floats) -> Self:
        """M-step: `regress` the samples, less the mean, on their hidden variables.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.
        h : (I, K) array
            From `expect`.
        floor : (D,) array
            The least noise allowed along each column.

        Returns
        -------
        Subspace
        """
        centred = x - self.mean
        return self.regress(centred, _mean_squares(centred), h, floor)

    def regress(self, centred: Samples, variances: Floats, h: Floats, floor: Floats) -> Self:
        """Fit the factors by linear regression of x on h, and call what is left over noise.

        Parameters
        ----------
        centred : (I, D) array
            The samples, less the mean.
        variances : (D,) array
            The mean squares of its columns.
        h : (I, K) array
            E[h] for each sample.
        floor : (D,) array
            The least noise allowed along each column.

        Returns
        -------
        Subspace
        """
        hx = h.T @ centred / len(h)  # the mean of E[h] xᵀ
        hh = self.hidden_covariance + h.T @ h / len(h)  # the mean of E[h hᵀ]
        factors = (np.linalg.inv(hh) @ hx).T
        explained = (factors * (2 * hx.T - factors @ hh)).sum(axis=1)
        return replace(self, factors=factors, noise=self._pool(variances - explained, floor))

    def expanded_step(
        self, centred: Samples, variances: Floats, floor: Floats
    ) -> tuple[Self, float]:
        """Take one EM step, with parameter expansion.

        The step also fits the covariance of h, and folds it into the factors. Plain EM needs
        thousands of steps to find their lengths when the noise is small.

        Parameters
        ----------
        centred : (I, D) array
            The samples, less the mean.
        variances : (D,) array
            The mean squares of its columns.
        floor : (D,) array
            The least noise allowed along each column.

        Returns
        -------
        better : Subspace
        log_likelihood : float
            Of the model before the step: the mean over the samples, in nats.
        """
        h = (self.projection @ centred.T).T
        hh = h.T @ h / len(h)
        better = self.regress(centred, variances, h, floor)
        stretch = np.linalg.cholesky(self.hidden_covariance + hh)
        # The mean of xᵀΨ⁻¹x - hᵀS⁻¹h is that of the squared distances, with no pass over the data.
        explained = np.trace(np.linalg.solve(self.hidden_covariance, hh))
        squared_distance = (variances / self.noise).sum() - explained
        log_likelihood = -0.5 * float(self.log_normaliser + squared_distance)
        return replace(better, factors=better.factors @ stretch), log_likelihood

    def steps(self, x: ArrayLike) -> Iterator[Step[Self]]:
        """Yield this model and then ever better ones, by EM with parameter expansion.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Yields
        ------
        Step
            For ever. The mean stays as it is.
        """
        x = self._samples(x, len(self.mean), order="K")
        centred = x - self.mean
        variances = _mean_squares(centred)
        floor = LEAST_VARIANCE * column_variances(x)
        model = self
        while True:
            better, log_likelihood = model.expanded_step(centred, variances, floor)
            yield Step(model, log_likelihood)
            model = better

    def refit(self, x: Samples, weights: Floats, floor: Floats) -> Self:
        """Move to the weighted mean, then take one EM step on the weighted samples.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.
        weights : (I,) array
            How much each sample counts.
        floor : (D,) array
            The least noise allowed along each column.

        Returns
        -------
        Subspace
        """
        moved = replace(self, mean=weights @ x / weights.sum())
        # The step uses only products of two rows, so a row scaled by √w counts w times.
        centred = (x - moved.mean) * np.sqrt(weights / weights.mean())[:, None]
        better, _ = moved.expanded_step(centred, _mean_squares(centred), floor)
        return better


def _mean_squares(centred: Samples) -> Floats:
    return np.einsum("id,id->d", centred, centred) / len(centred)


@dataclass(frozen=True, eq=False)
class PPCA(Subspace):
    """Probabilistic PCA: x ~ N(μ, ΦΦᵀ + σ²I), with the same noise in every direction.

    Parameters
    ----------
    mean : (D,) array
        The centre.
    factors : (D, K) array
        Φ.
    noise : float
        The variance σ².

    Examples
    --------
    >>> axes = np.diag([3.0, 2.0, 1.0])
    >>> round(PPCA.fit(np.vstack([axes, -axes]), k=1).noise, 4)
    0.8333
    """

    noise: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.ndim(self.noise):
            raise ValueError("noise must be one number; FactorAnalyser takes one a coordinate")
        object.__setattr__(self, "noise", float(self.noise))

    @staticmethod
    def _pool(variances: Floats, floor: Floats) -> float:
        return float(max(variances.mean(), floor.min()))

    @classmethod
    @remembers_columns
    def fit(cls, x: ArrayLike, k: int) -> Self:
        """Return the model of maximum likelihood, which needs no search.

        σ² is the mean variance along the discarded axes, and factor j is √(λⱼ - σ²) times axis j.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        k : int
            The number of factors.

        Returns
        -------
        PPCA
        """
        pca = PCA.fit(x, as_count(k, "k"))
        dimension = len(pca.mean)
        discarded = float(pca.total_variance - pca.variances.sum()) / max(dimension - k, 1)
        noise = max(discarded, LEAST_VARIANCE * pca.total_variance / dimension)
        lengths = np.sqrt(np.maximum(pca.variances - noise, 0))
        return cls(pca.mean, pca.components.T * lengths, noise)


@dataclass(frozen=True, eq=False)
class FactorAnalyser(Subspace):
    """Factor analysis: x ~ N(μ, ΦΦᵀ + Ψ), where each coordinate has its own noise.

    Parameters
    ----------
    mean : (D,) array
        The centre.
    factors : (D, K) array
        Φ.
    noise : (D,) array
        The variances on the diagonal of Ψ.

    Examples
    --------
    >>> truth = FactorAnalyser(mean=[0, 0, 0], factors=[[5], [4], [3]], noise=[1, 4, 9])
    >>> FactorAnalyser.fit(truth.sample(50_000), k=1).noise.round()
    array([1., 4., 9.])
    """

    noise: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.shape(self.noise) != self.mean.shape:
            raise ValueError(f"noise needs shape {self.mean.shape}, not {np.shape(self.noise)}")
        set_fields(self, noise=as_floats(self.noise, "noise"))

    @staticmethod
    def _pool(variances: Floats, floor: Floats) -> Floats:
        return np.maximum(variances, floor)

    @classmethod
    @remembers_columns
    def fit(cls, x: ArrayLike, k: int, *, max_iter: int = 1000, tol: float = 1e-5) -> Self:
        """Fit by EM, from PPCA of the standardised columns, so that their units do not matter.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        k : int
            The number of factors.
        max_iter : int
            The most steps to take.
        tol : float
            Stop when a step gains less than this, in nats a sample for each coordinate.

        Returns
        -------
        FactorAnalyser
        """
        x = as_samples(x, order="K")
        units = np.sqrt(column_variances(x))
        ppca = PPCA.fit(x / units, k)
        start = cls(ppca.mean * units, ppca.factors * units[:, None], ppca.noise * units**2)
        return converge(start.steps(x), gain, max_iter, tol * x.shape[1]).model
