"""The mixture of normals."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision.arrays import (
    Floats,
    Samples,
    Seed,
    as_count,
    as_floats,
    as_samples,
    as_shares,
    set_fields,
)
from probvision.models import moments
from probvision.models.covariance import (
    cholesky,
    column_variances,
    floored,
    mean_and_covariance,
    require_narrow,
    variance_floor,
)
from probvision.models.em import Step, converge, em_steps
from probvision.models.mixture import Mixture
from probvision.models.normal import Normal
from probvision.models.seeding import kmeans_plus_plus, require_distinct, squared_distances


@dataclass(frozen=True, eq=False)
class GaussianMixture(Mixture):
    """K normals, with (K,) weights, (K, D) means and (K, D, D) covariances.

    >>> model = GaussianMixture.fit([0, 1, 2, 50, 52], k=2)
    >>> sorted(model.means.ravel().round(1).tolist())
    [1.0, 51.0]
    """

    weights: Floats
    means: Floats
    covariances: Floats

    def __post_init__(self) -> None:
        weights, means = as_shares(self.weights, "weights"), as_floats(self.means, "means")
        covariances = as_floats(self.covariances, "covariances")
        if means.shape == covariances.shape == weights.shape:  # one dimension, as plain lists
            means, covariances = means[:, None], covariances[:, None, None]
        if means.shape[:-1] != weights.shape or covariances.shape != means.shape + means.shape[1:]:
            raise ValueError(
                "weights, means and covariances need shapes (K,), (K, D) and (K, D, D), "
                f"not {weights.shape}, {means.shape} and {covariances.shape}"
            )
        cholesky(covariances, "covariances")
        set_fields(self, weights=weights, means=means, covariances=covariances)

    @cached_property
    def components(self) -> list[Normal]:
        """The K normals."""
        return list(map(Normal, self.means, self.covariances))

    def marginal(self, columns: slice | list[int]) -> Self:
        """Return the density of some columns alone: for normals, just drop the others."""
        covariances = self.covariances[:, columns][:, :, columns]
        return type(self)(self.weights, self.means[:, columns], covariances)

    @classmethod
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
        """Fit `k` normals to the rows of `x` by EM, and return the best of `restarts` runs.

        A run ends after `max_iter` steps, or when one changes the mean log-likelihood by less
        than `tol`; `tol=0` runs every step. Given a mixture as `init`, there is one run, from it.
        """
        x, rng = as_samples(x), np.random.default_rng(rng)
        require_distinct(x, k)
        if init is None:
            starts = [cls.start(x, k, rng) for _ in range(as_count(restarts, "restarts"))]
        elif isinstance(init, cls) and init.means.shape == (k, x.shape[1]):
            starts = [init]
        else:
            raise ValueError(
                f"init must be a GaussianMixture of k={k} components in {x.shape[1]} dimensions"
            )
        runs = [converge(start.steps(x), max_iter, tol) for start in starts]
        return max(runs, key=lambda run: run.log_likelihood).model

    @classmethod
    def start(cls, x: ArrayLike, k: int, rng: Seed = 0) -> Self:
        """Put `k` equal normals on k-means++ seeds, wide enough to reach the data between them."""
        x = as_samples(x)
        require_narrow(x)
        centre, unit = x.mean(axis=0), np.sqrt(column_variances(x))
        standard = (x - centre) / unit  # so that no column counts for more because of its units
        seeds = kmeans_plus_plus(standard, k, rng)
        nearest = reduce(np.minimum, (squared_distances(standard, seed) for seed in seeds))
        covariance = np.diag(unit**2 * nearest.mean() / x.shape[1] + variance_floor(x))
        return cls(np.full(k, 1 / k), centre + seeds * unit, np.array([covariance] * k))

    def maximise(self, x: Samples, responsibilities: Floats, floor: Floats) -> Self:
        """M-step: refit each normal to all the samples, weighted by its responsibilities."""
        fits = [mean_and_covariance(x, column) for column in responsibilities.T]
        means, covariances = map(np.array, zip(*fits, strict=True))
        return type(self)(responsibilities.mean(axis=0), means, floored(covariances, floor))

    def steps(self, x: ArrayLike) -> Iterator[Step[Self]]:
        """Yield what `em_steps` yields, by the shortcut in `moments` while that is accurate."""
        x, model = as_samples(x, self.means.shape[1]), self
        if x.shape[1] <= moments.MAX_DIMENSION:
            table = moments.MomentTable(x, len(self.weights))
            with suppress(FloatingPointError):
                for log_likelihood, better in table.steps(
                    self.weights, self.means, self.covariances
                ):
                    yield Step(model, log_likelihood)
                    model = type(self)(*better)
            del table
        yield from em_steps(model, x)
