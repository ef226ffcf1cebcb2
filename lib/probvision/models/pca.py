"""Principal component analysis."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision.arrays import Floats, Samples, as_count, as_samples
from probvision.models.axes import Route, quickest_route


@dataclass(frozen=True, eq=False)
class PCA:
    """The K directions in which data varies most.

    `mean` is (D,), the rows of `components` (K, D) are orthonormal, and `variances` (K,) are the
    data's variances along them, largest first, with divisor I. `total_variance` is the trace
    of the covariance, the directions that were dropped included.

    >>> PCA.fit([[0, 0], [3, 4], [6, 8]], k=1).components
    array([[0.6, 0.8]])
    """

    mean: Floats
    components: Floats
    variances: Floats
    total_variance: float

    @classmethod
    def fit(
        cls, x: ArrayLike, k: int | None = None, *, keep: float = 0.95, route: Route | None = None
    ) -> Self:
        """Find `k` components or, without `k`, the fewest that `keep` that share of the variance.

        `route` is one of the functions in `models.axes`; by default, the quickest for this size.
        """
        x = as_samples(x, order="K")
        most = min(len(x) - 1, x.shape[1])
        if not 0 < keep <= 1:
            raise ValueError(f"keep must be a share between 0 and 1, such as 0.95, not {keep!r}")
        if not any((row != x[0]).any() for row in x):
            raise ValueError("x does not vary: PCA needs at least two different rows")
        if k is not None and as_count(k, "k") > most:
            raise ValueError(
                f"k is {k}, but {len(x)} rows of {x.shape[1]} values vary in at most {most} "
                "directions; lower k or add data"
            )
        mean = x.mean(axis=0)
        centred = x - mean
        total = float(np.linalg.norm(centred) ** 2) / len(x)
        variances, components = (route or quickest_route(x, k or most))(centred, k or most)
        variances = np.maximum(variances, 0)  # rounding can leave a zero slightly negative
        k = k or 1 + int(np.searchsorted(variances.cumsum(), keep * total * (1 - 1e-12)))
        return cls(mean, _fix_signs(components[:k]), variances[:k], total)

    @property
    def shares(self) -> Floats:
        """Each component's share of the total variance, shape (K,)."""
        return self.variances / self.total_variance

    def first(self, k: int) -> Self:
        """Return the model with only its first `k` components."""
        if as_count(k, "k") > len(self.variances):
            raise ValueError(f"k is {k}, but this model has only {len(self.variances)} components")
        return type(self)(self.mean, self.components[:k], self.variances[:k], self.total_variance)

    def project(self, x: ArrayLike) -> Samples:
        """Return the weight of each component in each row: (I, D) to (I, K), or (D,) to (K,)."""
        weights = (as_samples(x, len(self.mean), order="K") - self.mean) @ self.components.T
        return weights[0] if np.shape(x) == self.mean.shape else weights

    def reconstruct(self, z: ArrayLike) -> Samples:
        """Return the samples with the weights `z`: (I, K) to (I, D), or (K,) to (D,)."""
        samples = self.mean + as_samples(z, len(self.variances), name="z") @ self.components
        return samples[0] if np.shape(z) == self.variances.shape else samples


def _fix_signs(components: Floats) -> Floats:
    """Make each row's largest entry positive, so that every machine gives the same signs."""
    sizes = abs(components)
    # Symmetric data has entries that tie, and rounding must not be what decides between them.
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-6)).argmax(axis=1)
    signs: Floats = np.sign(components[np.arange(len(components)), largest])
    return components * signs[:, None]
