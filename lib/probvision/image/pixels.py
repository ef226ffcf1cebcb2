"""Whole pictures as arrays: checks, conversions, sizes and crops.

A picture is (H, W) or (H, W, 3), and holds uint8 levels, or floats in [0, 1].
"""

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Image, Seed, as_box, as_count, as_floats, as_unmasked

OVERSHOOT = 1e-3  # floats may stray this far beyond [0, 1], and still round to 0 or to 255
LARGE_PHOTO = 2_000_000  # pixels


def as_uint8(image: ArrayLike, name: str = "image") -> NDArray[np.uint8]:
    """Check a picture, and give it levels from 0 to 255.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, booleans, or floats in [0, 1].
    name : str
        What to call it in an error.

    Returns
    -------
    uint8 array of the same shape
        The picture itself, if it already is one.

    Examples
    --------
    >>> as_uint8([[0.0, 0.2, 1.0]])
    array([[  0,  51, 255]], dtype=uint8)
    """
    pixels = as_unmasked(image, name)
    if pixels.ndim < 2 or pixels.shape[2:] not in [(), (3,)] or pixels.size == 0:
        raise ValueError(
            f"{name} must be an array of shape (H, W) or (H, W, 3), not {pixels.shape}; "
            "read_image gives one from a file"
        )
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "fb":
        raise ValueError(f"{name} must be uint8, or floats in [0, 1], not {pixels.dtype}")
    low = pixels.min()
    high = pixels.max()
    if not -OVERSHOOT <= low <= high <= 1 + OVERSHOOT:
        raise ValueError(
            f"{name} is of floats, which must lie in [0, 1], but runs from {low:g} to {high:g}; "
            "divide 8-bit levels by 255, and remove any NaN"
        )
    levels = np.multiply(pixels, 255, dtype=np.float32)
    return np.rint(levels, out=levels).astype(np.uint8)


def to_grey(image: Image) -> Image:
    """Return a picture's brightness, 0.299 R + 0.587 G + 0.114 B.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].

    Returns
    -------
    (H, W) uint8 array
    """
    pixels = as_uint8(image)
    if pixels.ndim == 2:
        return pixels.copy()
    return np.array(PIL.Image.fromarray(pixels).convert("L"))


def to_rgb(image: Image) -> Image:
    """Return a picture with three channels, which are equal if it is grey.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].

    Returns
    -------
    (H, W, 3) uint8 array
    """
    return np.array(PIL.Image.fromarray(as_uint8(image)).convert("RGB"))


def resize(image: Image, width: int, height: int) -> Image:
    """Return a picture at a new size. Enlarging interpolates, and shrinking averages.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].
    width, height : int
        The new size, in pixels.

    Returns
    -------
    (height, width) or (height, width, 3) uint8 array

    Examples
    --------
    >>> resize(np.array([[0, 100]], dtype=np.uint8), width=4, height=1)
    array([[  0,  25,  75, 100]], dtype=uint8)
    """
    size = as_count(width, "width"), as_count(height, "height")
    picture = PIL.Image.fromarray(as_uint8(image))
    # Pillow can first average whole blocks, down to twice the new size. That rounds differently
    # from version to version, so only large photos take the shortcut.
    gap = 2 if picture.width * picture.height > LARGE_PHOTO else None
    return np.array(picture.resize(size, PIL.Image.Resampling.BILINEAR, reducing_gap=gap))


def resize_map(values: ArrayLike, width: int, height: int) -> NDArray[np.float32]:
    """Resize a map of any numbers, such as probabilities, without rounding them to levels.

    Parameters
    ----------
    values : (H, W) array
        One number a pixel.
    width, height : int
        The new size, in pixels.

    Returns
    -------
    (height, width) float32 array
    """
    size = as_count(width, "width"), as_count(height, "height")
    numbers = as_unmasked(values, "values").astype(np.float32, copy=False)
    if numbers.ndim != 2:
        raise ValueError(f"values must have shape (H, W), not {numbers.shape}")
    return np.array(PIL.Image.fromarray(numbers).resize(size, PIL.Image.Resampling.BILINEAR))


def shrink(image: Image, longest: int) -> Image:
    """Reduce a picture if it is too large, keeping its proportions.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].
    longest : int
        The most pixels that a side may have.

    Returns
    -------
    uint8 array
    """
    image = as_uint8(image)
    height, width = image.shape[:2]
    scale = min(1, as_count(longest, "longest") / max(height, width))
    return resize(image, max(1, round(width * scale)), max(1, round(height * scale)))


def crop(image: Image, box: ArrayLike) -> Image:
    """Return the part of a picture that lies inside a box, to the nearest pixel.

    Parameters
    ----------
    image : (H, W, ...) array
        Of any type.
    box : (x, y, width, height)
        In pixels. It may reach beyond the picture.

    Returns
    -------
    array
        A view, which shares the picture's memory.

    Examples
    --------
    >>> crop(np.arange(12).reshape(3, 4), (2, 1, 5, 1))
    array([[6, 7]])
    """
    image = np.asanyarray(image)  # a masked array keeps its mask
    x, y, width, height = np.rint(as_box(box)).astype(int)
    inside = image[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    if inside.size == 0:
        raise ValueError(
            f"The box ({x}, {y}, {width}, {height}) holds no pixel of an image that is "
            f"{image.shape[1]} wide and {image.shape[0]} high"
        )
    return inside


def centre_crop(image: Image, size: int) -> Image:
    """Cut the largest central square from a picture, and resize it.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].
    size : int
        The result's side, in pixels.

    Returns
    -------
    (size, size) or (size, size, 3) uint8 array
    """
    image = as_uint8(image)
    height, width = image.shape[:2]
    side = min(height, width)
    top = (height - side) // 2
    left = (width - side) // 2
    return resize(image[top : top + side, left : left + side], size, size)


def random_crops(image: Image, count: int, size: int, rng: Seed = 0) -> Image:
    """Cut squares from a picture at random places and scales, and resize them.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        uint8, or floats in [0, 1].
    count : int
        How many to cut.
    size : int
        Each result's side, in pixels. No square is smaller, unless the picture is.
    rng : int or Generator
        The same seed gives the same squares.

    Returns
    -------
    (count, size, size) or (count, size, size, 3) uint8 array
    """
    image = as_uint8(image)
    rng = np.random.default_rng(rng)
    height, width = image.shape[:2]
    largest = min(height, width)
    smallest = min(as_count(size, "size"), largest)
    crops = []
    for side in rng.integers(smallest, largest, as_count(count, "count"), endpoint=True):
        top, left = rng.integers([height - side, width - side], endpoint=True)
        crops.append(resize(image[top : top + side, left : left + side], size, size))
    return np.array(crops)


def standardise(images: ArrayLike) -> Floats:
    """Give each picture of a stack mean 0 and variance 1, which removes brightness and contrast.

    Parameters
    ----------
    images : (I, ...) array
        One picture for each index of the first axis, in any units.

    Returns
    -------
    array of the same shape
        A featureless picture becomes all zeros.

    Examples
    --------
    >>> standardise([[10, 30], [5, 5]])
    array([[-1.,  1.],
           [ 0.,  0.]])
    """
    stack = as_floats(images, "images")
    within = tuple(range(1, stack.ndim))
    centred = stack - stack.mean(axis=within, keepdims=True)
    # Rounding can leave a featureless picture a tiny deviation, but never a range.
    varies = np.ptp(stack, axis=within, keepdims=True) > 0
    return centred / np.where(varies, centred.std(axis=within, keepdims=True), np.inf)
