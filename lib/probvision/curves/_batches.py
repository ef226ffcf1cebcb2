"""Compiled loops for thousands of tiny problems, on which library calls are mostly overhead."""

import numpy as np

from probvision._support.arrays import Floats, Samples
from probvision._support.compiling import njit


def solve_each(matrices: Floats, rights: Floats) -> Floats:
    """Do as `np.linalg.solve` does, for (..., D, D) matrices and (..., D, K) right-hand sides."""
    systems = np.concatenate([matrices, rights], axis=-1)
    systems = np.ascontiguousarray(systems)
    _eliminate(systems.reshape(-1, *systems.shape[-2:]))
    return systems[..., matrices.shape[-1] :]


@njit(cache=True, error_model="numpy")
def _eliminate(systems: Floats) -> None:
    """Gauss–Jordan elimination with partial pivoting, in place: each B of [A B] becomes A⁻¹B."""
    count, rows, columns = systems.shape
    for n in range(count):
        for k in range(rows):
            pivot = k
            for i in range(k + 1, rows):
                if abs(systems[n, i, k]) > abs(systems[n, pivot, k]):
                    pivot = i
            scale = 1 / systems[n, pivot, k]
            for j in range(np.uint64(k), np.uint64(columns)):
                entry = systems[n, pivot, j]
                systems[n, pivot, j] = systems[n, k, j]
                systems[n, k, j] = scale * entry
            for i in range(rows):
                factor = systems[n, i, k]
                if i != k:
                    for j in range(np.uint64(k), np.uint64(columns)):
                        systems[n, i, j] -= factor * systems[n, k, j]


def nearest_squares(pixels: Samples, others: Samples) -> Floats:
    """Return the squared distance from each of (N, 2) pixels to the nearest of (M, 2) others."""
    return _nearest_squares(
        np.array(pixels.T, float, order="C"), np.array(others, float, order="C")
    )


@njit(cache=True)
def _nearest_squares(pixels: Floats, others: Samples) -> Floats:
    least = np.full(pixels.shape[1], np.inf)
    for m in range(len(others)):
        x = others[m, 0]
        y = others[m, 1]
        for n in range(len(least)):
            least[n] = min(least[n], (pixels[0, n] - x) ** 2 + (pixels[1, n] - y) ** 2)
    return least
