"""The Gaussian process latent variable model: a smooth, curved sheet through the data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from probvision.arrays import Floats, Samples, as_count, as_floats, as_samples, set_fields
from probvision.models.kernels import RBF, Kernel
from probvision.models.pca import PCA
from probvision.progress import counting

MAX_SAMPLES = 2000
SMOOTH = RBF()
LOG_LIMITS = (np.log(1e-6), np.log(1e3))  # for signal and noise, as shares of the data's variance


def log_posterior(
    h: Samples, signal: float, noise: float, y: Samples, kernel: Kernel, prior: float = 1
) -> tuple[float, Samples, Floats]:
    """Return the score of centred data `y`, and its slopes along h and (log signal, log noise)."""
    similarity = kernel(h, h)
    inverse, log_determinant = _invert(signal * similarity + noise * np.eye(len(h)))
    blend, dimension = inverse @ y, y.shape[1]
    score = -(dimension * log_determinant + (y * blend).sum() + prior * (h**2).sum()) / 2
    slopes = (blend @ blend.T - dimension * inverse) / 2  # along each entry of the covariance
    along_h = signal * kernel.gradient(h, similarity, slopes) - prior * h
    along_logs = np.array([signal * (slopes * similarity).sum(), noise * slopes.trace()])
    return float(score), along_h, along_logs


def _invert(covariance: Floats) -> tuple[Floats, float]:
    from scipy.linalg.lapack import dtrtri  # slow to import

    root = np.linalg.cholesky(covariance)
    whitening = dtrtri(root, lower=True)[0]
    return whitening.T @ whitening, 2 * np.log(root.diagonal()).sum()


@dataclass(frozen=True, eq=False)
class GPLVM:
    """Samples `x` (I, D) as a smooth function of their `latents` (I, K), plus noise.

    Each coordinate of the function has covariance `signal` times the kernel, and `noise` is a
    variance. The kernel has no length scale: spreading the latents does the same job, and with
    both free the prior would shrink them together for ever.
    """

    x: Samples
    latents: Samples
    signal: float
    noise: float
    kernel: Kernel = SMOOTH

    def __post_init__(self) -> None:
        x, latents = _as_training_set(self.x), as_samples(self.latents, name="latents")
        if len(latents) != len(x):
            raise ValueError(f"x has {len(x)} rows, but latents has {len(latents)}")
        if not 0 < self.signal < 1e12 * self.noise < np.inf:
            raise ValueError("signal and noise must be positive, and noise above 1e-12 of signal")
        set_fields(self, x=x, latents=latents)

    @classmethod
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
        """Climb `log_posterior` by L-BFGS, from PCA's `k` weights or from the latents `init`.

        `prior` is the precision of the normal prior on the latents, and 0 removes it.
        """
        from scipy.optimize import minimize  # slow to import

        x = _as_training_set(x)
        pca = PCA.fit(x, as_count(k, "k"))
        variance = pca.total_variance / x.shape[1]
        y = (x - pca.mean) / np.sqrt(variance)
        h = pca.project(x) / np.sqrt(pca.variances[0]) if init is None else as_floats(init, "init")
        if h.shape != (len(x), k):
            raise ValueError(f"init needs shape {(len(x), k)}, not {h.shape}")
        if not 0 <= prior < np.inf:
            raise ValueError(f"prior must be zero or positive, not {prior!r}")

        def cost(packed: Floats) -> tuple[float, Floats]:
            signal, noise = np.exp(packed[-2:])
            score, along_h, along_logs = log_posterior(
                packed[:-2].reshape(-1, k), signal, noise, y, kernel, prior
            )
            return -score / y.size, -np.append(along_h, along_logs) / y.size

        # NumPy and SciPy each have BLAS threads, and taking turns they starve one another.
        with threadpool_limits(1), counting(as_count(max_iter, "max_iter"), "step") as count:
            best = minimize(
                cost,
                np.append(h, np.log([1, 0.1])),
                jac=True,
                method="L-BFGS-B",
                bounds=[(None, None)] * h.size + [LOG_LIMITS] * 2,
                callback=lambda _: count(),
                options={"maxiter": max_iter, "ftol": 1e-13, "gtol": 1e-8},
            ).x
        signal, noise = variance * np.exp(best[-2:])
        return cls(x, best[:-2].reshape(-1, k), signal, noise, kernel)

    @cached_property
    def whitening(self) -> Floats:
        """L⁻¹, where L Lᵀ is the (I, I) covariance of the training samples."""
        covariance = self.signal * self.kernel(self.latents, self.latents)
        return np.linalg.inv(np.linalg.cholesky(covariance + self.noise * np.eye(len(self.x))))

    def predict(self, h: ArrayLike) -> tuple[Samples, Floats]:
        """Return the mean sample at each of M latent points, (M, D), and its variance, (M,).

        The variance is the same for every coordinate, and includes the noise.
        """
        h, mean = as_samples(h, self.latents.shape[1], name="h"), self.x.mean(axis=0)
        links = self.signal * self.kernel(h, self.latents) @ self.whitening.T
        doubt = self.signal * self.kernel.diagonal(h) - (links**2).sum(axis=1)
        return mean + links @ (self.whitening @ (self.x - mean)), doubt.clip(min=0) + self.noise


def _as_training_set(x: ArrayLike) -> Samples:
    x = as_samples(x, order="K")
    if len(x) > MAX_SAMPLES:
        raise ValueError(
            f"x has {len(x):,} rows, and a GPLVM, whose cost grows with their cube, is limited to "
            f"{MAX_SAMPLES:,}; fit a random subset"
        )
    return x
