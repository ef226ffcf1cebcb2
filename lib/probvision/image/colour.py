"""Colour spaces that separate how bright a pixel is from what colour it has."""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats

LUMA = np.array([0.299, 0.587, 0.114])  # how bright red, green and blue look (ITU-R BT.601)
MID_LEVEL = 128  # where grey lies on a colour axis
DARK = 8  # added to levels before a ratio or a log, so that noise in black stays small


def ycbcr(colours: ArrayLike) -> Floats:
    """Turn RGB into brightness, blueness and redness, as JPEG does.

    Y = 0.299 R + 0.587 G + 0.114 B. Cb is B − Y and Cr is R − Y, each scaled to span 255 levels.

    Parameters
    ----------
    colours : (..., 3) array
        RGB levels, from 0 to 255.

    Returns
    -------
    (..., 3) array
        Y, Cb and Cr, in levels. Any grey has Cb = Cr = 128.

    Examples
    --------
    >>> ycbcr([200, 150, 120]).round()
    array([162., 105., 155.])
    """
    rgb = _as_colours(colours)
    luma = rgb @ LUMA
    blueness = (rgb[..., 2] - luma) / (2 * (1 - LUMA[2]))
    redness = (rgb[..., 0] - luma) / (2 * (1 - LUMA[0]))
    return np.stack([luma, MID_LEVEL + blueness, MID_LEVEL + redness], axis=-1)


def log_opponent(colours: ArrayLike) -> Floats:
    """Turn RGB into log brightness, log R/G and log B/G.

    More light multiplies all three channels, and so moves little but the first coordinate.

    Parameters
    ----------
    colours : (..., 3) array
        RGB levels, from 0 to 255.

    Returns
    -------
    (..., 3) array
        Natural logarithms.

    Examples
    --------
    >>> log_opponent([[200, 150, 120], [100, 75, 60]]).round(2)
    array([[ 5.08,  0.27, -0.21],
           [ 4.44,  0.26, -0.2 ]])
    """
    logs = np.log(_as_colours(colours) + DARK)
    red, green, blue = np.unstack(logs, axis=-1)
    return np.stack([(red + green + blue) / 3, red - green, blue - green], axis=-1)


def _as_colours(colours: ArrayLike) -> Floats:
    rgb = as_floats(colours, "colours")
    if rgb.shape[-1:] != (3,):
        raise ValueError(f"colours must end in an axis of red, green and blue, not {rgb.shape}")
    return rgb
