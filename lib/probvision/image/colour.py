"""Colour spaces that separate how bright a pixel is from what colour it has."""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats

LUMA = np.array([0.299, 0.587, 0.114])  # how bright red, green and blue look (ITU-R BT.601)
MID_LEVEL = 128  # where grey lies on a colour axis
DARK = 8  # added to levels before a ratio or a log, so that noise in black stays small

# sRGB's primaries in CIE XYZ, with each row scaled so that white is (1, 1, 1).
_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_TO_XYZ /= _TO_XYZ.sum(axis=1, keepdims=True)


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


def lab(colours: ArrayLike) -> Floats:
    """Turn sRGB into CIE L*a*b*, where equal distances look about equally different.

    Parameters
    ----------
    colours : (..., 3) array
        RGB levels, from 0 to 255.

    Returns
    -------
    (..., 3) array
        Lightness from 0 to 100, redness and yellowness. Any grey has a* = b* = 0.

    Examples
    --------
    >>> lab([200, 150, 120]).round()
    array([66., 15., 23.])
    """
    levels = _as_colours(colours) / 255
    light = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    xyz = light @ _TO_XYZ.T
    compressed = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    x, y, z = np.unstack(compressed, axis=-1)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def _as_colours(colours: ArrayLike) -> Floats:
    rgb = as_floats(colours, "colours")
    if rgb.shape[-1:] != (3,):
        raise ValueError(f"colours must end in an axis of red, green and blue, not {rgb.shape}")
    return rgb
