"""Which way a picture's edges run: a description that survives changes of light."""

from probvision._support.arrays import Floats
from probvision.image._gradients import DIRECTIONS, pool_gradients

__all__ = ["DIRECTIONS", "edge_cells"]


def edge_cells(grey: Floats) -> Floats:
    """Return a histogram of oriented gradients for each cell of 2×2 pixels.

    A pixel's gradient is the difference between its neighbours, across and down. It is written as
    a sum of steps in the two of eight directions that lie on either side of it, and a cell holds
    the mean length of its pixels' steps in each direction.

    Parameters
    ----------
    grey : (2·rows + 2, 2·columns + 2) float array
        The rim of one pixel only serves the differences.

    Returns
    -------
    (8, rows, columns) array
        The directions (x, y) are (1, 1), (1, −1), (−1, 1), (−1, −1), and then right, left, down
        and up.

    Examples
    --------
    >>> import numpy as np
    >>> brighter_to_the_right = np.tile([0.0, 1, 2, 3], (4, 1))
    >>> edge_cells(brighter_to_the_right).ravel()
    array([0., 0., 0., 0., 2., 0., 0., 0.])
    """
    if grey.ndim != 2 or grey.dtype.kind != "f" or min(grey.shape) < 2:
        raise ValueError(f"grey must be an (H, W) array of floats, not {grey.shape} {grey.dtype}")
    return pool_gradients(grey)
