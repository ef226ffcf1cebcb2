"""The compiled loops behind `homography`. On few points, NumPy's calls cost more than its sums."""

import numpy as np

from probvision._support.arrays import Floats
from probvision._support.compiling import njit


@njit(cache=True, nogil=True, error_model="numpy")
def project_each(homographies: Floats, points: Floats) -> Floats:
    """Send (2, N) points through each of K homographies, and return (K, 2, N)."""
    x = points[0]
    y = points[1]
    images = np.empty((len(homographies), 2, len(x)))
    for k in range(len(homographies)):
        h = homographies[k]
        for n in range(len(x)):
            depth = h[2, 0] * x[n] + h[2, 1] * y[n] + h[2, 2]
            images[k, 0, n] = (h[0, 0] * x[n] + h[0, 1] * y[n] + h[0, 2]) / depth
            images[k, 1, n] = (h[1, 0] * x[n] + h[1, 1] * y[n] + h[1, 2]) / depth
    return images
