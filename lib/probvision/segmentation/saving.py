"""Saving an object without its background."""

from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from probvision._support.arrays import Image
from probvision._support.files import replacing
from probvision.image import to_rgb
from probvision.segmentation.edges import as_mask


def save_cut_out(path: str | Path, image: Image, mask: ArrayLike) -> None:
    """Write a PNG of the photo's size that is transparent outside the mask.

    The background's colours are erased too, so nobody can bring them back from the file.

    Parameters
    ----------
    path : str or Path
        It ends in ".png". A file of that name is replaced.
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].
    mask : (H, W) bool array
        True on the object.
    """
    if Path(path).suffix.lower() != ".png":
        raise ValueError(f"{path} must end in .png, a format that keeps transparency")
    colours = to_rgb(image)
    mask = as_mask(mask)
    if mask.shape != colours.shape[:2]:
        raise ValueError(f"mask must have the photo's shape, {colours.shape[:2]}, not {mask.shape}")
    pixels = np.zeros((*mask.shape, 4), np.uint8)
    np.copyto(pixels[..., :3], colours, where=mask[..., None])
    pixels[mask, 3] = 255
    with replacing(path) as scratch:
        # Harder compression takes several times as long, and saves little on a photo.
        PIL.Image.fromarray(pixels).save(scratch, "png", compress_level=1)
