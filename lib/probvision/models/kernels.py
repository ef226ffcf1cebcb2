"""Kernels: how alike a Gaussian process's values are at two points."""

from typing import Protocol

import numpy as np

from probvision.arrays import Floats, Samples


class Kernel(Protocol):
    """A covariance between points, and its derivative."""

    def __call__(self, a: Samples, b: Samples) -> Floats:
        """Return the covariance of each row of `a` with each row of `b`."""

    def diagonal(self, a: Samples) -> Floats:
        """Return each row's covariance with itself."""

    def gradient(self, h: Samples, matrix: Floats, slopes: Floats) -> Samples:
        """Turn a score's symmetric `slopes` along `matrix` = self(h, h) into slopes along `h`."""


class RBF(Kernel):
    """exp(-‖a - b‖² / 2): smooth functions that change over a distance of about 1."""

    def __call__(self, a: Samples, b: Samples) -> Floats:
        """Return the covariance of each row of `a` with each row of `b`."""
        squares = sum(np.subtract.outer(u, v) ** 2 for u, v in zip(a.T, b.T, strict=True))
        return np.exp(-0.5 * np.minimum(squares, 200))  # arithmetic on tinier numbers is slow

    def diagonal(self, a: Samples) -> Floats:
        """Return each row's covariance with itself."""
        return np.ones(len(a))

    def gradient(self, h: Samples, matrix: Floats, slopes: Floats) -> Samples:
        """Draw each point towards those with which it should covary more."""
        pulls = slopes * matrix
        return np.asarray(2 * (pulls @ h - pulls.sum(axis=1, keepdims=True) * h))


class Linear(Kernel):
    """aᵀb: linear functions, which turn a GPLVM into PCA."""

    def __call__(self, a: Samples, b: Samples) -> Floats:
        """Return the covariance of each row of `a` with each row of `b`."""
        return a @ b.T

    def diagonal(self, a: Samples) -> Floats:
        """Return each row's covariance with itself."""
        return np.einsum("ik,ik->i", a, a)

    def gradient(self, h: Samples, matrix: Floats, slopes: Floats) -> Samples:
        """Each point appears in one row and one column of the matrix."""
        return 2 * slopes @ h
