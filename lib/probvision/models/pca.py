"""Principal component analysis."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Samples, as_count, as_floats, as_samples, set_fields
from probvision.models._large_axes import large_axes
from probvision.models._model import Model, remembers_columns
from probvision.models.axes import Route, quickest_route


@dataclass(frozen=True, eq=False)
class PCA(Model):
    """The K directions in which data varies most: the top eigenvectors of its covariance.

    Parameters
    ----------
    mean : (D,) array
        The centre.
    components : (K, D) array
        Orthonormal rows.
    variances : (K,) array
        The data's variances along them, largest first, with divisor I.
    total_variance : float
        The trace of the covariance, the directions that were dropped included.

    Examples
    --------
    >>> model = PCA.fit([[0, 0], [3, 4], [6, 8]], k=1)
    >>> model.components
    array([[0.6, 0.8]])
    >>> model.project([6, 8])
    array([5.])
    """

    mean: Floats
    components: Floats
    variances: Floats
    total_variance: float

    def __post_init__(self) -> None:
        mean = as_floats(self.mean, "mean")
        components = as_floats(self.components, "components")
        variances = as_floats(self.variances, "variances")
        if (
            mean.ndim != 1
            or variances.ndim != 1
            or components.shape != variances.shape + mean.shape
        ):
            raise ValueError("mean, components and variances need shapes (D,), (K, D) and (K,)")
        set_fields(self, mean=mean, components=components, variances=variances)

    @classmethod
    @remembers_columns
    def fit(
        cls, x: ArrayLike, k: int | None = None, *, keep: float = 0.95, route: Route | None = None
    ) -> Self:
        """Find the principal components.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        k : int, optional
            How many to find.
        keep : float
            Without `k`, find the fewest that keep this share of the variance.
        route : function, optional
            One of those in `models.axes`. By default, the quickest for this size, and for a large
            table in single precision if that leaves the variances six good digits.

        Returns
        -------
        PCA
        """
        x = as_samples(x, order="K")
        count = min(len(x) - 1, x.shape[1])  # the most directions in which x can vary
        if not 0 < keep <= 1:
            raise ValueError(f"keep must be a share between 0 and 1, such as 0.95, not {keep!r}")
        if not any((row != x[0]).any() for row in x):
            raise ValueError("x does not vary: PCA needs at least two different rows")
        if k is not None:
            if as_count(k, "k") > count:
                raise ValueError(
                    f"k is {k}, but {len(x)} rows of {x.shape[1]} values vary in at most {count} "
                    "directions; lower k or add data"
                )
            count = k

        if route is None and (shortcut := large_axes(x, count)):
            mean, components, variances, total = shortcut
        else:
            mean = x.mean(axis=0)
            centred = x - mean
            total = float(np.linalg.norm(centred) ** 2) / len(x)
            find_axes = route or quickest_route(x, count)
            variances, components = find_axes(centred, count)
        variances = np.maximum(variances, 0)  # rounding can leave a zero slightly negative
        if k is None:
            wanted = keep * total * (1 - 1e-12)  # so that rounding cannot put keep=1 out of reach
            k = 1 + int(np.searchsorted(variances.cumsum(), wanted))
        return cls(mean, _fix_signs(components[:k]), variances[:k], total)

    @property
    def shares(self) -> Floats:
        """Each component's share of the total variance, shape (K,)."""
        return self.variances / self.total_variance

    def first(self, k: int) -> Self:
        """Return the model with only its first components.

        Parameters
        ----------
        k : int
            How many to keep.

        Returns
        -------
        PCA
        """
        if as_count(k, "k") > len(self.variances):
            raise ValueError(f"k is {k}, but this model has only {len(self.variances)} components")
        return replace(self, components=self.components[:k], variances=self.variances[:k])

    def project(self, x: ArrayLike) -> Samples:
        """Return the weight of each component in each sample, z = V(x - μ).

        Parameters
        ----------
        x : (I, D) array or table, or (D,) array
            The samples, one a row.

        Returns
        -------
        (I, K) or (K,) array
            In the units of `x`.
        """
        weights = (self._samples(x, len(self.mean), order="K") - self.mean) @ self.components.T
        return weights[0] if np.shape(x) == self.mean.shape else weights

    def reconstruct(self, z: ArrayLike) -> Samples:
        """Return the samples that have some weights, x = μ + Vᵀz.

        Parameters
        ----------
        z : (I, K) or (K,) array
            The weight of each component.

        Returns
        -------
        (I, D) or (D,) array
        """
        samples = self.mean + as_samples(z, len(self.variances), name="z") @ self.components
        return samples[0] if np.shape(z) == self.variances.shape else samples


def _fix_signs(components: Floats) -> Floats:
    """Make each row's largest entry positive, so that every machine gives the same signs."""
    sizes = abs(components)
    # Symmetric data has entries that tie, and rounding must not be what decides between them.
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-6)).argmax(axis=1)
    signs: Floats = np.sign(components[np.arange(len(components)), largest])
    return components * signs[:, None]
