"""A shortcut for the GPLVM's score under the RBF kernel, which forms no I by I matrix.

Hundreds of latent points that lie close together say much the same. So the kernel's matrix is,
all but exactly, FFᵀ for an F of few columns, and Woodbury's identity inverts the covariance.
"""

import numpy as np

from probvision._support.arrays import Floats, Samples

LEAST_SAMPLES = 400  # with fewer, the whole matrix is as quick
NEGLIGIBLE = 1e-8  # the variance that F may leave out at a point, as a share of the noise
ROUNDING = 1e-14  # and as a share of the signal


def smooth_log_posterior(
    h: Samples, signal: float, noise: float, y: Samples, prior: float
) -> tuple[float, Samples, Floats] | None:
    """Return what `log_posterior` does for the RBF kernel, or None if that would be quicker."""
    count, dimension = y.shape
    if count < LEAST_SAMPLES:
        return None
    # The gradient takes a product for each latent dimension, which must not outweigh the saving.
    most = count // (1 + max(h.shape[1], 2))
    factors = _kernel_factors(h, max(NEGLIGIBLE * noise / signal, ROUNDING), most)
    if factors is None:
        return None

    # C⁻¹ = (I - EEᵀ) / noise, where E is `explained`.
    rank = factors.shape[1]
    root = np.linalg.cholesky(factors.T @ factors + noise / signal * np.eye(rank))
    explained = factors @ np.linalg.inv(root).T
    log_determinant = 2 * np.log(root.diagonal()).sum()
    log_determinant += rank * np.log(signal) + (count - rank) * np.log(noise)
    blend = (y - explained @ (explained.T @ y)) / noise
    misfit = np.vdot(y, blend)
    score = -(dimension * log_determinant + misfit + prior * np.vdot(h, h)) / 2

    # The gradient with respect to C is (UUᵀ - I · D / noise) / 2, where U is `spread`.
    spread = np.hstack([blend, np.sqrt(dimension / noise) * explained])

    def pull(values: Floats) -> Floats:
        """Multiply a vector by the elementwise product of UUᵀ and FFᵀ."""
        return np.vecdot(spread @ (spread.T @ (factors * values[:, None])), factors)

    pulled_to = np.column_stack([pull(coordinate) for coordinate in h.T])
    latent_gradient = signal * (pulled_to - pull(np.ones(count))[:, None] * h) - prior * h
    noise_gradient = (noise * np.vdot(spread, spread) - dimension * count) / 2
    scale_gradient = (misfit - dimension * count) / 2  # of scaling the signal and noise together
    signal_gradient = scale_gradient - noise_gradient
    return float(score), latent_gradient, np.array([signal_gradient, noise_gradient])


def _kernel_factors(h: Samples, tolerance: float, most: int) -> Floats | None:
    """Return F, or None if it needs more than `most` columns.

    This is Cholesky's method, taking next the point with the most variance left unexplained.
    """
    coordinates = np.ascontiguousarray(h.T)
    columns = np.empty((most, len(h)))
    unexplained = np.ones(len(h))
    for rank in range(most):
        pivot = unexplained.argmax()
        if unexplained[pivot] <= tolerance:
            return columns[:rank].T
        squares = np.square(coordinates - h[pivot, :, None]).sum(axis=0)
        similarity = np.exp(-0.5 * np.minimum(squares, 200))  # arithmetic on tinier numbers is slow
        remainder = similarity - columns[:rank, pivot] @ columns[:rank]
        columns[rank] = remainder / np.sqrt(unexplained[pivot])
        unexplained -= columns[rank] ** 2
    return None
