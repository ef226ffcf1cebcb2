"""Notebook 01: find the reader's region in their picture."""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image

LEAST_PIXELS = 20  # half of them must fit a covariance of three colours


def box_of(region: ArrayLike, picture: Image) -> Floats:
    """Turn a region into the pixels of a picture.

    Parameters
    ----------
    region : (x, y, width, height)
        As shares of the picture's sides. What lies outside the picture is cut off.
    picture : (H, W) or (H, W, 3) array
        Only its size matters.

    Returns
    -------
    (4,) array
        The same box in pixels.
    """
    shares = np.asarray(region, dtype=float)
    size = np.array(picture.shape[1::-1])
    first = shares[:2].clip(0, 1) * size
    last = (shares[:2] + shares[2:]).clip(0, 1) * size
    count = int(np.rint(last - first).prod())
    if count < LEAST_PIXELS:
        raise ValueError(
            f"region holds {count} of the photo's {size[0]} × {size[1]} pixels, and needs "
            f"{LEAST_PIXELS}; give it more width and height"
        )
    return np.append(first, last - first)
