"""Labelled photos to learn from, and random views that make one photo stand for many."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Image, Mask, as_unmasked
from probvision.image import resize_map
from probvision.skin.features import at_working_size
from probvision.skin.light import auto_expose, expose
from probvision.skin.settings import SETTINGS


class Example(NamedTuple):
    """A labelled photo.

    Parameters
    ----------
    image : (H, W, 3) uint8 array
        The photo.
    skin, known : (H, W) bool arrays
        Its skin, and the pixels whose class is known.
    """

    image: Image
    skin: Mask
    known: Mask


def examples(
    images: Iterable[Image], masks: Iterable[ArrayLike], known: Iterable[ArrayLike] | None
) -> list[Example]:
    """Check a training set, and bring it to the working size.

    Parameters
    ----------
    images, masks, known : lists of arrays
        As for `SkinModel.fit`.

    Returns
    -------
    list of Example
    """
    photos = list(images)
    skin_masks = list(masks)
    if not photos or len(skin_masks) != len(photos):
        raise ValueError(
            "Give a list of photos and one mask for each, "
            f"not {len(photos)} photos and {len(skin_masks)} masks"
        )
    if known is None:
        known = [np.ones(np.shape(photo)[:2], dtype=bool) for photo in photos]
    known_masks = list(known)
    if len(known_masks) != len(photos):
        raise ValueError(f"known needs one mask for each of the {len(photos)} photos")

    checked = []
    for index, photo in enumerate(photos):
        image = at_working_size(photo, f"images[{index}]")
        is_skin = _working_mask(skin_masks[index], photo, image, f"masks[{index}]")
        is_known = _working_mask(known_masks[index], photo, image, f"known[{index}]")
        checked.append(Example(image, is_skin, is_known))
    has_skin = any(item.skin[item.known].any() for item in checked)
    has_other = not all(item.skin[item.known].all() for item in checked)
    if not (has_skin and has_other):
        raise ValueError("masks must mark some pixels as skin and leave some as other things")
    return checked


def random_view(example: Example, rng: np.random.Generator) -> Example:
    """Show part of a photo as another camera might, under another lamp.

    Parameters
    ----------
    example : Example
        The photo and its masks.
    rng : Generator
        Draws the crop, the lamp and the noise.

    Returns
    -------
    Example
        At the working size, and near the standard exposure.
    """
    size = np.array(example.skin.shape)
    sides = np.ceil(size * min(rng.uniform(*SETTINGS.view_sides), 1)).astype(int)
    top, left = rng.integers(size - sides + 1)
    window = np.s_[top : top + sides[0], left : left + sides[1]]
    crop = example.image[window]
    image = at_working_size(crop)
    skin = _working_mask(example.skin[window], crop, image, "skin")
    known = _working_mask(example.known[window], crop, image, "known")

    image = auto_expose(expose(image, rng.normal(0, SETTINGS.view_tint, 3)))
    levels = expose(image, rng.normal(0, SETTINGS.view_stops)).astype(np.float32)
    grey = levels @ np.full((3, 1), 1 / 3, dtype=np.float32)
    saturation = rng.lognormal(0, SETTINGS.view_saturation)
    noise = rng.exponential(SETTINGS.view_noise) * rng.standard_normal(grey.shape, np.float32)
    levels = grey + saturation * (levels - grey) + noise
    return Example(np.rint(levels.clip(0, 255)).astype(np.uint8), skin, known)


def _working_mask(mask: ArrayLike, photo: Image, resized: Image, name: str) -> Mask:
    """Read a photo's mask of booleans, of 0 and 1, or of black and white, at a new size."""
    levels = as_unmasked(mask, name)
    if levels.shape not in (np.shape(photo), np.shape(photo)[:2]):
        raise ValueError(f"{name} has shape {levels.shape}, but its photo has {np.shape(photo)}")
    if levels.ndim == 3:
        levels = levels.max(axis=2)
    white = max(levels.max(), 1)
    height, width = resized.shape[:2]
    return resize_map(levels > white / 2, width, height) > 0.5
