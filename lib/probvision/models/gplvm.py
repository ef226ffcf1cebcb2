"""The Gaussian process latent variable model: a smooth, curved sheet through the data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dtrtri  # not lazy: `threadpool_limits` sees only a loaded BLAS
from threadpoolctl import threadpool_limits
lazy from scipy.optimize import minimize
lazy from scipy.spatial.distance import cdist

from probvision._support.arrays import Floats, Samples, as_count, as_floats, as_samples, set_fields
from probvision._support.progress import counting
from probvision._support.saving import Saveable
from probvision.models._low_rank import smooth_log_posterior
from probvision.models._model import Model, remembers_columns
from probvision.models.pca import PCA

MAX_SAMPLES = 2000
# Signal and noise, as shares of the data's variance: where each starts, and how far it may go.
STARTING_SHARES = (1, 0.1)
LOG_LIMITS = (np.log(1e-6), np.log(1e3))


class Kernel(Protocol):
    """How alike a Gaussian process's values are at two points."""

    def __call__(self, a: Samples, b: Samples) -> Floats:
        """Return the (I, J) covariances between the rows of `a`, (I, K), and of `b`, (J, K)."""

    def diagonal(self, a: Samples) -> Floats:
        """Return each point's covariance with itself.

        Parameters
        ----------
        a : (I, K) array
            The points.

        Returns
        -------
        (I,) array
        """

    def gradient(self, h: Samples, matrix: Floats, matrix_gradient: Floats) -> Samples:
        """Carry a score's gradient back from the kernel's matrix to the points, by the chain rule.

        Parameters
        ----------
        h : (I, K) array
            The latent points.
        matrix : (I, I) array
            `self(h, h)`.
        matrix_gradient : (I, I) array
            The score's derivative with respect to each entry of that matrix. It is symmetric.

        Returns
        -------
        (I, K) array
        """


@dataclass(frozen=True)
class RBF(Saveable):
    """The kernel exp(-‖a - b‖² / 2): smooth functions that change over a distance of about 1."""

    def __call__(self, a: Samples, b: Samples) -> Floats:
        """Return the (I, J) covariances between the rows of `a`, (I, K), and of `b`, (J, K)."""
        exponents: Floats = cdist(a, b, "sqeuclidean")
        exponents *= -0.5
        exponents.clip(min=-100, out=exponents)  # arithmetic on tinier numbers is slow
        return np.exp(exponents, out=exponents)

    def diagonal(self, a: Samples) -> Floats:
        """Return each point's covariance with itself, which is 1.

        Parameters
        ----------
        a : (I, K) array
            The points.

        Returns
        -------
        (I,) array
        """
        return np.ones(len(a))

    def gradient(self, h: Samples, matrix: Floats, matrix_gradient: Floats) -> Samples:
        """Draw each point towards those with which it should covary more.

        Parameters
        ----------
        h : (I, K) array
            The latent points.
        matrix, matrix_gradient : (I, I) arrays
            `self(h, h)`, and a score's gradient with respect to it.

        Returns
        -------
        (I, K) array
            The score's gradient with respect to `h`.
        """
        pulls = matrix_gradient * matrix
        return np.asarray(2 * (pulls @ h - pulls.sum(axis=1, keepdims=True) * h))


@dataclass(frozen=True)
class Linear(Saveable):
    """The kernel aᵀb: linear functions, which turn a GPLVM into PCA."""

    def __call__(self, a: Samples, b: Samples) -> Floats:
        """Return the (I, J) covariances between the rows of `a`, (I, K), and of `b`, (J, K)."""
        return a @ b.T

    def diagonal(self, a: Samples) -> Floats:
        """Return each point's covariance with itself, which is its squared length.

        Parameters
        ----------
        a : (I, K) array
            The points.

        Returns
        -------
        (I,) array
        """
        return (a**2).sum(axis=1)

    def gradient(self, h: Samples, matrix: Floats, matrix_gradient: Floats) -> Samples:
        """Count each point twice: it appears in one row and one column of the matrix.

        Parameters
        ----------
        h : (I, K) array
            The latent points.
        matrix, matrix_gradient : (I, I) arrays
            `self(h, h)`, and a score's gradient with respect to it.

        Returns
        -------
        (I, K) array
            The score's gradient with respect to `h`.
        """
        return 2 * matrix_gradient @ h


SMOOTH = RBF()


def log_posterior(
    h: Samples, signal: float, noise: float, y: Samples, kernel: Kernel, prior: float = 1
) -> tuple[float, Samples, Floats]:
    """Return the score -(D log |C| + tr(YᵀC⁻¹Y) + prior · ‖H‖²) / 2, and its gradients.

    C = signal · kernel(H, H) + noise · I is the covariance of each column of Y.

    Parameters
    ----------
    h : (I, K) array
        The latent points.
    signal, noise : float
        Variances.
    y : (I, D) array
        The samples, less their mean.
    kernel : Kernel
        How alike the function is at two latent points.
    prior : float
        The precision of the normal prior on the latent points.

    Returns
    -------
    score : float
        In nats, up to a constant.
    latent_gradient : (I, K) array
    log_variance_gradient : (2,) array
        With respect to log signal and log noise.
    """
    dimension = y.shape[1]
    similarity = kernel(h, h)
    inverse, log_determinant = _invert(signal * similarity + noise * np.eye(len(h)))
    blend = inverse @ y
    score = -(dimension * log_determinant + (y * blend).sum() + prior * (h**2).sum()) / 2

    covariance_gradient = (blend @ blend.T - dimension * inverse) / 2
    latent_gradient = signal * kernel.gradient(h, similarity, covariance_gradient) - prior * h
    signal_gradient = signal * (covariance_gradient * similarity).sum()
    noise_gradient = noise * covariance_gradient.trace()
    return float(score), latent_gradient, np.array([signal_gradient, noise_gradient])


def _invert(covariance: Floats) -> tuple[Floats, float]:
    """Return a covariance's inverse, and the log of its determinant."""
    root = np.linalg.cholesky(covariance)
    whitening, _ = dtrtri(root, lower=True)
    return whitening.T @ whitening, 2 * np.log(root.diagonal()).sum()


@dataclass(frozen=True, eq=False)
class GPLVM(Model):
    """Samples as a smooth function of hidden points, plus noise.

    The kernel has no length scale: spreading the latents does the same job, and with both free
    the prior would shrink them together for ever.

    Parameters
    ----------
    x : (I, D) array
        The training samples, at most 2,000.
    latents : (I, K) array
        The hidden point of each.
    signal : float
        Each coordinate of the function has this variance, times the kernel, as its covariance.
    noise : float
        The variance of the noise.
    kernel : Kernel
        How alike the function is at two latent points.

    Examples
    --------
    >>> angles = np.linspace(0, 3, 20)
    >>> arc = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> model = GPLVM.fit(arc, k=1)
    >>> means, variances = model.predict(model.latents)
    >>> bool(abs(means - arc).max() < 0.01)
    True
    """

    x: Samples
    latents: Samples
    signal: float
    noise: float
    kernel: Kernel = SMOOTH

    def __post_init__(self) -> None:
        x = _as_training_set(self.x)
        latents = as_samples(self.latents, name="latents")
        if len(latents) != len(x):
            raise ValueError(f"x has {len(x)} rows, but latents has {len(latents)}")
        if not 0 < self.signal < 1e12 * self.noise < np.inf:
            raise ValueError("signal and noise must be positive, and noise above 1e-12 of signal")
        set_fields(self, x=x, latents=latents)

    @classmethod
    @remembers_columns
    def fit(
        cls,
        x: ArrayLike,
        k: int = 2,
        *,
        kernel: Kernel = SMOOTH,
        prior: float = 1,
        init: ArrayLike | None = None,
        max_iter: int = 300,
    ) -> Self:
        """Climb `log_posterior` by L-BFGS, moving the latents, the signal and the noise together.

        Parameters
        ----------
        x : (I, D) array or table
            The samples, one a row.
        k : int
            The dimension of the latent points.
        kernel : Kernel
            How alike the function is at two latent points.
        prior : float
            The precision of the normal prior on the latents. 0 removes it.
        init : (I, k) array, optional
            The latents to start from. By default, PCA's weights.
        max_iter : int
            The most steps to take.

        Returns
        -------
        GPLVM
        """
        x = _as_training_set(x)
        pca = PCA.fit(x, as_count(k, "k"))
        variance = pca.total_variance / x.shape[1]
        y = (x - pca.mean) / np.sqrt(variance)
        h = pca.project(x) / np.sqrt(pca.variances[0]) if init is None else as_floats(init, "init")
        if h.shape != (len(x), k):
            raise ValueError(f"init needs shape {(len(x), k)}, not {h.shape}")
        if not 0 <= prior < np.inf:
            raise ValueError(f"prior must be zero or positive, not {prior!r}")

        def unpack(unknowns: Floats) -> tuple[Samples, float, float]:
            signal, noise = np.exp(unknowns[-2:])
            return unknowns[:-2].reshape(-1, k), signal, noise

        def cost(unknowns: Floats) -> tuple[float, Floats]:
            state = unpack(unknowns)
            shortcut = smooth_log_posterior(*state, y, prior) if kernel == SMOOTH else None
            score, by_latents, by_variances = shortcut or log_posterior(*state, y, kernel, prior)
            return -score / y.size, -np.append(by_latents, by_variances) / y.size

        # NumPy and SciPy each have BLAS threads, and taking turns they starve one another.
        with threadpool_limits(1), counting(as_count(max_iter, "max_iter"), "step") as count:
            best = minimize(
                cost,
                np.append(h, np.log(STARTING_SHARES)),
                jac=True,
                method="L-BFGS-B",
                bounds=[(None, None)] * h.size + [LOG_LIMITS] * 2,
                callback=lambda _: count(),
                options={"maxiter": max_iter, "ftol": 1e-13, "gtol": 1e-8},
            )
        latents, signal, noise = unpack(best.x)
        return cls(x, latents, variance * signal, variance * noise, kernel)

    @cached_property
    def whitening(self) -> Floats:
        """L⁻¹, where L Lᵀ is the (I, I) covariance of the training samples."""
        covariance = self.signal * self.kernel(self.latents, self.latents)
        return np.linalg.inv(np.linalg.cholesky(covariance + self.noise * np.eye(len(self.x))))

    def predict(self, h: ArrayLike) -> tuple[Samples, Floats]:
        """Return the normal density of the sample at each of some latent points.

        Parameters
        ----------
        h : (M, K) array
            The latent points.

        Returns
        -------
        means : (M, D) array
        variances : (M,) array
            The same for every coordinate. They include the noise.
        """
        h = as_samples(h, self.latents.shape[1], name="h")
        mean = self.x.mean(axis=0)
        cross_covariance = self.signal * self.kernel(h, self.latents) @ self.whitening.T
        means = mean + cross_covariance @ (self.whitening @ (self.x - mean))
        variances = self.signal * self.kernel.diagonal(h) - (cross_covariance**2).sum(axis=1)
        return means, variances.clip(min=0) + self.noise


def _as_training_set(x: ArrayLike) -> Samples:
    x = as_samples(x, order="K")
    if len(x) > MAX_SAMPLES:
        raise ValueError(
            f"x has {len(x):,} rows, and a GPLVM, whose cost grows with their cube, is limited to "
            f"{MAX_SAMPLES:,}; fit a random subset"
        )
    return x
