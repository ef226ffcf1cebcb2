"""Estimating covariance matrices, and keeping them invertible."""

from contextlib import suppress

import numpy as np

from probvision.arrays import Floats, Samples

MAX_DIMENSION = 5000


def require_narrow(x: Samples) -> None:
    """Refuse a table whose covariance would take minutes to factor and gigabytes to hold."""
    if x.shape[1] > MAX_DIMENSION:
        raise ValueError(
            f"x has {x.shape[1]:,} columns, and a full covariance is limited to "
            f"{MAX_DIMENSION:,}; reduce them with PCA first"
        )


def mean_and_covariance(x: Samples, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the weighted mean of the rows and their covariance about it (the divisor is I)."""
    require_narrow(x)
    shares = np.full(len(x), 1 / len(x)) if weights is None else weights / weights.sum()
    mean = shares @ x
    scaled = x - mean
    scaled *= np.sqrt(shares)[:, None]
    return mean, scaled.T @ scaled


def column_variances(x: Samples) -> Floats:
    """Return each column's variance. A constant column borrows the scale of the others."""
    varies = (x != x[0]).any(axis=0)
    if not varies.any():
        return np.full(x.shape[1], np.mean(x[0] ** 2) or 1.0)
    variances = x.var(axis=0)
    return np.where(varies, variances, variances[varies].mean())


def variance_floor(x: Samples) -> Floats:
    """Return the least variance that a model of `x` may have along each column.

    This is a millionth of the column's variance, so it follows the data's units. Tight clusters
    far apart can really be narrower than that, so it is also at most the variance of rounding
    to the typical gap between neighbouring values.
    """
    floor = 1e-6 * column_variances(x)
    some_rows = x[:: max(1, len(x) // 1000)]
    for column, gaps in enumerate(np.diff(np.sort(some_rows, axis=0), axis=0).T):
        if gaps.any():
            floor[column] = min(floor[column], np.median(gaps[gaps > 0]) ** 2 / 12)
    return floor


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


def cholesky(covariance: Floats, name: str) -> Floats:
    """Return the lower triangular L with L Lᵀ = covariance, for one matrix or a stack."""
    spread = np.sqrt(np.abs(np.diagonal(covariance, axis1=-2, axis2=-1)))
    if (abs(covariance - covariance.mT) > 1e-6 * spread[..., None] * spread[..., None, :]).any():
        raise ValueError(f"{name} must be symmetric")
    try:
        return np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"{name} must be positive definite: every direction needs a variance above zero"
        ) from None
