"""Mixtures: weighted sums of densities, fitted by EM."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import (
    Floats,
    Samples,
    Seed,
    as_count,
    as_floats,
    as_samples,
    as_shares,
    row_blocks,
    set_fields,
)
from probvision._support.search import converge
from probvision.models import _moments
from probvision.models._covariance import (
    floored,
    require_narrow,
    require_positive_definite,
    spaced_rows,
    variance_floor,
)
from probvision.models._model import Model, remembers_columns
from probvision.models.densities import Density, Normal, mean_and_covariance
from probvision.models.em import Step, em_steps, gain, log_sum_exp, normalise_logs
from probvision.models.kmeans import (
    KMEANS_ROWS,
    require_distinct,
    rough_clusters,
    squared_distances,
)

BLOCK_ROWS = 2**14  # scored at a time, so that the work stays in the cache


@dataclass(frozen=True, eq=False)
class Mixture(Model, ABC):
    """p(x) = Σ πₖ pₖ(x): pick a component by its weight, then draw a sample from it.

    Parameters
    ----------
    weights : (K,) array
        The πₖ, which sum to 1.
    """

    weights: Floats

    @property
    @abstractmethod
    def components(self) -> Sequence[Density]:
        """The K densities that are mixed."""

    @property
    def mean(self) -> Floats:
        """The mean of the whole mixture, shape (D,)."""
        return self.weights @ np.array([component.mean for component in self.components])

    def log_joint(self, x: ArrayLike) -> Floats:
        """Return log πₖ + log pₖ(xᵢ) for each sample and component.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I, K) array
            In nats.
        """
        x = self._samples(x, len(self.mean))
        log_densities = np.array([component.log_pdf(x) for component in self.components]).T
        with np.errstate(divide="ignore"):  # a weight may be zero
            return log_densities + np.log(self.weights)

    def log_pdf(self, x: ArrayLike) -> Floats:
        """Return the log density at each sample, log Σ πₖ pₖ(x).

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        (I,) array
            In nats.
        """
        blocks = row_blocks(self._samples(x, len(self.mean)), BLOCK_ROWS)
        return np.concatenate([log_sum_exp(self.log_joint(block)) for block in blocks])

    def expect(self, x: ArrayLike) -> tuple[Floats, float]:
        """E-step: find by Bayes' rule how probable it is that each component made each sample.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Returns
        -------
        responsibilities : (I, K) array
            Each row sums to 1.
        log_likelihood : float
            The mean over the samples, in nats.
        """
        responsibilities, log_likelihoods = normalise_logs(self.log_joint(x))
        return responsibilities, float(log_likelihoods.mean())

    def sample(self, n: int, rng: Seed = 0) -> Samples:
        """Draw samples, in random order.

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
        counts = rng.multinomial(as_count(n, "n", least=0), self.weights / self.weights.sum())
        draws = []
        for component, count in zip(self.components, counts, strict=True):
            draws.append(component.sample(count, rng))
        return rng.permutation(np.concatenate(draws))


@dataclass(frozen=True, eq=False)
class GaussianMixture(Mixture):
    """A mixture of K normals.

    Parameters
    ----------
    weights : (K,) array
        They sum to 1.
    means : (K, D) array
        The centre of each component.
    covariances : (K, D, D) array
        In one dimension, `means` and `covariances` may both be lists of K numbers.

    Examples
    --------
    >>> model = GaussianMixture.fit([0, 1, 2, 50, 52], k=2)
    >>> sorted(model.means.ravel().round(1).tolist())
    [1.0, 51.0]
    """

    means: Floats
    covariances: Floats

    def __post_init__(self) -> None:
        weights = as_shares(self.weights, "weights")
        means = as_floats(self.means, "means")
        covariances = as_floats(self.covariances, "covariances")
        if means.shape == covariances.shape == weights.shape:  # one dimension, as plain lists
            means = means[:, None]
            covariances = covariances[:, None, None]
        if means.shape[:-1] != weights.shape or covariances.shape != means.shape + means.shape[1:]:
            raise ValueError(
                "weights, means and covariances need shapes (K,), (K, D) and (K, D, D), "
                f"not {weights.shape}, {means.shape} and {covariances.shape}"
            )
        require_positive_definite(covariances, "covariances")
        set_fields(self, weights=weights, means=means, covariances=covariances)

    @cached_property
    def components(self) -> list[Normal]:
        """The K normals."""
        return [
            Normal(mean, covariance, feature_names=self.feature_names)
            for mean, covariance in zip(self.means, self.covariances, strict=True)
        ]

    def marginal(self, columns: slice | list[int]) -> Self:
        """Return the density of some columns alone: for normals, just drop the others.

        Parameters
        ----------
        columns : slice or list of int
            Those to keep.

        Returns
        -------
        GaussianMixture
        """
        means = self.means[:, columns]
        covariances = self.covariances[:, columns][:, :, columns]
        names = self.feature_names and tuple(np.array(self.feature_names)[columns].tolist())
        return replace(self, means=means, covariances=covariances, feature_names=names)

    @classmethod
    @remembers_columns
    def fit(
        cls,
        x: ArrayLike,
        k: int,
        *,
        init: Self | None = None,
        restarts: int = 3,
        max_iter: int = 300,
        tol: float = 1e-4,
        rng: Seed = 0,
    ) -> Self:
        """Fit `k` normals by EM, and return the best of several runs.

        Parameters
        ----------
        x : (I, D) array or table
            One sample a row. The columns' units do not affect the fit.
        k : int
            The number of components.
        init : GaussianMixture, optional
            Make just one run, from this mixture.
        restarts : int
            How many runs to make, each from its own `start`.
        max_iter : int
            The most steps in a run.
        tol : float
            A run ends when a step gains less than this, in nats a sample. 0 runs every step.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        GaussianMixture
        """
        x = as_samples(x)
        require_distinct(x, k)
        rng = np.random.default_rng(rng)
        if init is None:
            starts = [cls.start(x, k, rng) for _ in range(as_count(restarts, "restarts"))]
        elif isinstance(init, cls) and init.means.shape == (k, x.shape[1]):
            starts = [init]
        else:
            raise ValueError(
                f"init must be a {cls.__name__} of k={k} components in {x.shape[1]} dimensions"
            )
        runs = [converge(start.steps(x), gain, max_iter, tol) for start in starts]
        return max(runs, key=lambda run: run.log_likelihood).model

    @classmethod
    @remembers_columns
    def start(cls, x: ArrayLike, k: int, rng: Seed = 0) -> Self:
        """Put `k` equal normals on the centres that k-means finds, as wide as its clusters.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        k : int
            The number of components.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        GaussianMixture
        """
        x = as_samples(x)
        require_narrow(x)
        require_distinct(x, k)
        centres, units = rough_clusters(x, k, rng)
        rows = spaced_rows(x, KMEANS_ROWS)
        distances = [squared_distances(rows / units, centre / units) for centre in centres]
        residuals = rows - centres[np.argmin(distances, axis=0)]
        covariance = np.diag((residuals**2).mean(axis=0) + variance_floor(x))
        return cls(np.full(k, 1 / k), centres, np.array([covariance] * k))

    def maximise(self, x: Samples, responsibilities: Floats, floor: Floats) -> Self:
        """M-step: refit each normal to all the samples, weighted by its responsibilities.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.
        responsibilities : (I, K) array
            From `expect`.
        floor : (D,) array
            The least variance allowed along each column.

        Returns
        -------
        GaussianMixture
        """
        means = np.empty_like(self.means)
        covariances = np.empty_like(self.covariances)
        for k in range(len(self.weights)):
            means[k], covariances[k] = mean_and_covariance(x, responsibilities[:, k])
        weights = responsibilities.mean(axis=0)
        return replace(self, weights=weights, means=means, covariances=floored(covariances, floor))

    def steps(self, x: ArrayLike) -> Iterator[Step[Self]]:
        """Yield what `em_steps` yields, by a shortcut for as long as that is accurate.

        A subclass may have steps of its own, so it always takes `em_steps`.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.

        Yields
        ------
        Step
            This mixture first, and then the one after each step, for ever.
        """
        x = self._samples(x, self.means.shape[1])
        model = self
        if type(self) is GaussianMixture and x.shape[1] <= _moments.MAX_DIMENSION:
            shortcut = _moments.shortcut_steps(x, self.weights, self.means, self.covariances)
            with suppress(FloatingPointError):
                for log_likelihood, (weights, means, covariances) in shortcut:
                    yield Step(model, log_likelihood)
                    model = replace(self, weights=weights, means=means, covariances=covariances)
        yield from em_steps(model, x)


class Refittable(Density, Protocol):
    """A density that can be a component: `PPCA`, `FactorAnalyser` or `StudentT`."""

    def refit(self, x: Samples, weights: Floats, floor: Floats) -> Self:
        """Return a model whose weighted log-likelihood is no lower.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.
        weights : (I,) array
            How much each sample counts.
        floor : (D,) array
            The least variance allowed along each column.

        Returns
        -------
        Refittable
        """


@dataclass(frozen=True, eq=False)
class MixtureOf[Part: Refittable](Mixture):
    """A mixture of any densities that can refit themselves to weighted samples.

    Parameters
    ----------
    weights : (K,) array
        They sum to 1.
    parts : K densities
        Such as `StudentT`, `PPCA` or `FactorAnalyser`.

    Examples
    --------
    >>> from probvision.models import StudentT
    >>> model = MixtureOf.fit([0, 1, 2, 3, 50, 51, 52, 53], 2, StudentT.fit)
    >>> sorted(round(part.mean.item(), 1) for part in model.components)
    [1.5, 51.5]
    """

    parts: Sequence[Part]

    def __post_init__(self) -> None:
        set_fields(self, weights=as_shares(self.weights, "weights"))
        object.__setattr__(self, "parts", tuple(self.parts))
        dimensions = {len(part.mean) for part in self.parts}
        if len(self.parts) != len(self.weights) or len(dimensions) != 1:
            raise ValueError("parts needs one density for each weight, all of the same dimension")

    @property
    def components(self) -> Sequence[Part]:
        """The K densities."""
        return self.parts

    @classmethod
    @remembers_columns
    def fit(
        cls,
        x: ArrayLike,
        k: int,
        density: Callable[[Samples], Part],
        *,
        restarts: int = 3,
        max_iter: int = 300,
        tol: float = 1e-4,
        rng: Seed = 0,
    ) -> Self:
        """Fit `k` components by EM, and return the best of several runs.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        k : int
            The number of components.
        density : function
            Fits one component to some rows, as `StudentT.fit` or `partial(PPCA.fit, k=5)` does.
        restarts : int
            How many runs to make, each from its own `start`.
        max_iter : int
            The most steps in a run.
        tol : float
            A run ends when a step gains less than this, in nats a sample.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        MixtureOf
        """
        x = as_samples(x)
        rng = np.random.default_rng(rng)
        starts = [cls.start(x, k, density, rng) for _ in range(as_count(restarts, "restarts"))]
        runs = [converge(em_steps(start, x), gain, max_iter, tol) for start in starts]
        return max(runs, key=lambda run: run.log_likelihood).model

    @classmethod
    @remembers_columns
    def start(cls, x: ArrayLike, k: int, density: Callable[[Samples], Part], rng: Seed = 0) -> Self:
        """Fit one component to the rows nearest each of the `k` centres that k-means finds.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        k : int
            The number of components.
        density : function
            Fits one component to some rows.
        rng : int or Generator
            The source of random numbers, or its seed.

        Returns
        -------
        MixtureOf
        """
        x = as_samples(x)
        require_distinct(x, k)
        centres, units = rough_clusters(x, k, rng)
        scaled = x / units
        distances = np.array([squared_distances(scaled, centre / units) for centre in centres])
        counts = np.bincount(distances.argmin(axis=0), minlength=k)
        # A centre on an outlier has few rows of its own, and would start collapsed.
        counts = counts.clip(min=max(1, len(x) // (2 * k)))
        parts = []
        for own_distances, count in zip(distances, counts, strict=True):
            nearest_rows = x[own_distances.argsort(kind="stable")[:count]]
            try:
                parts.append(density(nearest_rows))
            except ValueError:  # too few distinct rows for this density
                parts.append(density(x))
        return cls(counts / counts.sum(), parts)

    def maximise(self, x: Samples, responsibilities: Floats, floor: Floats) -> Self:
        """M-step: let each component refit itself, weighted by its responsibilities.

        Parameters
        ----------
        x : (I, D) array
            The samples, one a row.
        responsibilities : (I, K) array
            From `expect`.
        floor : (D,) array
            The least variance allowed along each column.

        Returns
        -------
        MixtureOf
        """
        parts = [part.refit(x, responsibilities[:, k], floor) for k, part in enumerate(self.parts)]
        return replace(self, weights=responsibilities.mean(axis=0), parts=parts)
