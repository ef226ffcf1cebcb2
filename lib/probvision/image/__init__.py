"""Pictures as arrays: conversions, crops and colour spaces.

The modules `resampling`, `gradients` and `correlation` are slow to load, and are imported by name.
"""

from probvision.image.colour import DARK, LUMA, lab, log_opponent, ycbcr
from probvision.image.pixels import (
    as_uint8,
    centre_crop,
    crop,
    random_crops,
    resize,
    resize_map,
    shrink,
    standardise,
    to_grey,
    to_rgb,
)

__all__ = [
    "DARK",
    "LUMA",
    "as_uint8",
    "centre_crop",
    "crop",
    "lab",
    "log_opponent",
    "random_crops",
    "resize",
    "resize_map",
    "shrink",
    "standardise",
    "to_grey",
    "to_rgb",
    "ycbcr",
]
