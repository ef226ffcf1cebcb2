"""Four routes to the same principal axes, for `PCA.fit` to choose between."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh  # not lazy: `one_blas_thread` sees only a loaded BLAS

from probvision._support.arrays import Floats, Samples
from probvision._support.threads import one_blas_thread
from probvision.models._covariance import require_narrow

type Axes = tuple[Floats, Floats]
type Route = Callable[[Samples, int], Axes]

KRYLOV_TOLERANCE = 1e-4  # on each direction's residual; the variances' error is about its square
SPARE_DIRECTIONS = 4  # beyond the K that are wanted, so that the Kth settles as fast as the rest
KRYLOV_PAYS = 50  # when the table's shorter side is this many times a block's
FEW_PAY = 10  # finding a few eigenvectors beats finding all, when there are this many times more


def by_covariance(centred: Samples, k: int) -> Axes:
    """Take the eigenvectors of the D by D covariance: best when D is small.

    Parameters
    ----------
    centred : (I, D) array
        Samples, less their mean.
    k : int
        How many axes to find.

    Returns
    -------
    variances : (k,) array
        The largest, in falling order.
    directions : (k, D) array
        Orthonormal rows.
    """
    require_narrow(centred)
    variances, directions = top_eigenpairs(centred.T @ centred / len(centred), k)
    return variances, directions.T


def by_svd(centred: Samples, k: int) -> Axes:
    """Factor the data itself: the slowest route, but the most accurate for tiny variances.

    Parameters
    ----------
    centred : (I, D) array
        Samples, less their mean.
    k : int
        How many axes to find.

    Returns
    -------
    variances : (k,) array
    directions : (k, D) array
    """
    _, singular_values, directions = np.linalg.svd(centred, full_matrices=False)
    return singular_values[:k] ** 2 / len(centred), directions[:k]


def by_gram(centred: Samples, k: int) -> Axes:
    """Take the eigenvectors of the I by I Gram matrix, which say how to blend the samples.

    Parameters
    ----------
    centred : (I, D) array
        Samples, less their mean.
    k : int
        How many axes to find.

    Returns
    -------
    variances : (k,) array
    directions : (k, D) array
    """
    variances, blends = top_eigenpairs(centred @ centred.T / len(centred), k)
    return variances, _blended(centred, blends.T)


def by_krylov(centred: Samples, k: int) -> Axes:
    """Solve the Gram problem in a growing subspace: best when I and D are both large.

    Multiplying by the Gram matrix favours its leading eigenvectors, so a few products of a random
    block span them. This is block Lanczos; the matrix itself is never formed.

    Parameters
    ----------
    centred : (I, D) array
        Samples, less their mean.
    k : int
        How many axes to find.

    Returns
    -------
    variances : (k,) array
    directions : (k, D) array
    """
    count = len(centred)
    block = _orthonormal(np.random.default_rng(0).standard_normal((k + SPARE_DIRECTIONS, count)))
    basis = np.empty((0, count))
    products = np.empty((0, count))  # of the basis with the Gram matrix
    rounding = max(1e-13, 2 * float(np.finfo(centred.dtype).eps))
    while len(basis) < count / 4:  # past this, a direct route is quicker
        basis = np.vstack([basis, block])
        block = block.astype(centred.dtype) @ centred @ centred.T / count
        products = np.vstack([products, block])
        variances, mix = top_eigenpairs(products @ basis.T, k)
        blends = mix.T @ basis
        residuals = np.linalg.norm(mix.T @ products - variances[:, None] * blends, axis=1)
        if (residuals <= KRYLOV_TOLERANCE * variances + rounding * variances[0]).all():
            return variances, _blended(centred, blends)
        for _ in range(2):  # once is not enough when little of the product is new
            block = _orthonormal(block - block @ basis.T @ basis)
    return _direct_route(centred)(centred, k)


def quickest_route(x: Samples, k: int) -> Route:
    """Choose a route by the size of the job.

    Parameters
    ----------
    x : (I, D) array
        The samples, one a row.
    k : int
        How many axes to find.

    Returns
    -------
    function
        `by_krylov`, `by_covariance` or `by_gram`.
    """
    if min(x.shape) > KRYLOV_PAYS * (k + SPARE_DIRECTIONS):
        return by_krylov
    return _direct_route(x)


def _direct_route(x: Samples) -> Route:
    return by_covariance if x.shape[1] <= len(x) else by_gram


def top_eigenpairs(matrix: Floats, k: int) -> tuple[Floats, Floats]:
    """Return a symmetric matrix's largest eigenvalues, and their eigenvectors.

    Parameters
    ----------
    matrix : (N, N) array
        Symmetric.
    k : int
        How many to find.

    Returns
    -------
    values : (k,) array
        In falling order.
    vectors : (N, k) array
        One a column.
    """
    size = len(matrix)
    matrix = matrix.astype(float, copy=False)
    if size > FEW_PAY * k:
        with one_blas_thread():  # SciPy's threads and NumPy's would starve one another
            values, vectors = eigh(matrix, subset_by_index=(size - k, size - 1))
    else:
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:k], vectors[:, ::-1][:, :k]


def _blended(centred: Samples, blends: Floats) -> Floats:
    """Return the unit directions that (K, I) blends of the samples point in."""
    directions = blends.astype(centred.dtype) @ centred
    return _orthonormal(directions.astype(float, copy=False))


def _orthonormal(rows: Floats) -> Floats:
    """Return orthonormal rows, each spanning with its predecessors what the given ones did."""
    return np.linalg.qr(rows.T).Q.T
