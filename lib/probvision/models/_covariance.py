"""Keeping covariance matrices invertible, whatever the data's units."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Samples, as_floats

MAX_DIMENSION = 5000
LEAST_VARIANCE = 1e-6  # as a share of the data's own
TYPICAL_ROWS = 1000  # enough to see how a column's values are spaced


def require_narrow(x: Samples) -> None:
    """Refuse a table whose covariance would take minutes to factor and gigabytes to hold."""
    if x.shape[1] > MAX_DIMENSION:
        raise ValueError(
            f"x has {x.shape[1]:,} columns, and a full covariance is limited to "
            f"{MAX_DIMENSION:,}; reduce them with PCA first"
        )


def as_mean_and_matrix(mean: ArrayLike, matrix: ArrayLike, name: str) -> tuple[Floats, Floats]:
    """Check a (D,) mean and a positive definite (D, D) matrix; plain numbers mean D = 1."""
    mean = np.atleast_1d(as_floats(mean, "mean"))
    matrix = np.atleast_2d(as_floats(matrix, name))
    if mean.ndim != 1 or matrix.shape != (len(mean), len(mean)):
        raise ValueError(
            f"mean and {name} need shapes (D,) and (D, D), not {mean.shape} and {matrix.shape}"
        )
    require_positive_definite(matrix, name)
    return mean, matrix


def require_positive_definite(covariance: Floats, name: str) -> None:
    """Refuse a matrix, or a stack of them, that cannot be a covariance."""
    spread = np.sqrt(np.abs(np.diagonal(covariance, axis1=-2, axis2=-1)))
    rounding = 1e-6 * spread[..., None] * spread[..., None, :]
    if (abs(covariance - covariance.mT) > rounding).any():
        raise ValueError(f"{name} must be symmetric")
    try:
        np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"{name} must be positive definite: every direction needs a variance above zero"
        ) from None


def spaced_rows(x: Samples, count: int) -> Samples:
    """Return at least `count` evenly spaced rows, and fewer than twice that, or else all."""
    return x[:: max(1, len(x) // count)]


def column_variances(x: Samples) -> Floats:
    """Return each column's variance. A constant column's only scale is its value, or else 1."""
    varies = (x != x[0]).any(axis=0)
    own_scale = np.where(x[0] == 0, 1, x[0] ** 2)
    return np.where(varies, x.var(axis=0), own_scale)


def rounding_variances(x: Samples) -> Floats:
    """Return for each column the variance of rounding to its typical gap g, which is g² / 12.

    A gap lies between neighbouring distinct values. Without any, the column's variance stands in.
    """
    gaps = np.diff(np.sort(spaced_rows(x, TYPICAL_ROWS), axis=0), axis=0)
    counts = np.count_nonzero(gaps, axis=0)
    spaced = np.flatnonzero(counts)
    gaps = np.sort(gaps, axis=0)  # the zeros come first, and the median of the rest is wanted
    middle = len(gaps) - counts[spaced] // 2 - 1
    lower = gaps[middle, spaced]
    upper = gaps[middle + 1 - counts[spaced] % 2, spaced]
    variances = np.empty(x.shape[1])
    variances[spaced] = ((lower + upper) / 2) ** 2 / 12
    variances[counts == 0] = column_variances(x[:, counts == 0])
    return variances


def variance_floor(x: Samples) -> Floats:
    """Return the least variance that a model of `x` may have along each column.

    This is a millionth of the column's variance, so it follows the data's units. Tight clusters
    far apart can really be narrower than that, so it is also at most the variance of rounding.
    """
    return np.minimum(LEAST_VARIANCE * column_variances(x), rounding_variances(x))


def floored(covariance: Floats, floor: Floats) -> Floats:
    """Widen a covariance, or a stack of them, in the directions where it is below the floor.

    Of all matrices that respect the floor this one has the highest likelihood, so EM still
    never goes downhill. Adding a constant to the diagonal has no such guarantee.
    """
    # Beyond a ratio of 1e12 the narrow directions would drown in the wide ones' rounding errors.
    unit = np.sqrt(np.maximum(floor, 1e-12 * np.diagonal(covariance, axis1=-2, axis2=-1)))
    units = unit[..., :, None] * unit[..., None, :]
    with suppress(np.linalg.LinAlgError):  # a quick test for the usual case, with nothing to widen
        np.linalg.cholesky(covariance / units - np.eye(len(floor)))
        return covariance
    variances, axes = np.linalg.eigh(covariance / units)
    shortfall = np.maximum(1 - variances, 0)
    return covariance + units * ((axes * shortfall[..., None, :]) @ axes.mT)
