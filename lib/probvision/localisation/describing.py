"""Describing every pixel by what survives a change of camera, season and light."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d, uniform_filter

from probvision._support.arrays import Floats, Image
from probvision.geometry.homography import point_jacobian, project
from probvision.image import LUMA, as_uint8, resize
from probvision.image.resampling import sample_points, sample_projected
from probvision.localisation._dense import Singles
from probvision.localisation.settings import DENSE

CHANNEL_NAMES = ("cos 2θ", "sin 2θ", "cos 4θ", "sin 4θ", "edges", "light", "red", "yellow")
ANGLE_PAIRS = {2: slice(0, 2), 4: slice(2, 4)}  # the channels that hold each multiple of θ
# Rows give lightness, red against green, and yellow against blue.
OPPONENT = np.array([LUMA, [1, -1, 0], [0.5, 0.5, -1]], np.float32)
PYRAMID_STEP = np.sqrt(2)
SMALLEST_COPY = 32  # its longer side, in pixels


def channels(image: Image, blur: float = DENSE.fine_blur, stride: int = 1) -> Singles:
    """Describe each pixel by eight numbers, each with a local mean of 0 and a fixed local spread.

    With the gradient at angle θ and of length m, they are m cos 2θ and m sin 2θ, which forget
    which side of an edge is the brighter; m cos 4θ and m sin 4θ, in which a corner's two edges
    agree; m itself; lightness; and two opponent colours, which are 0 in a grey picture.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        Grey or colour, and at least 2 pixels each way.
    blur : float
        The standard deviation of a blur that forgives small misalignments, in pixels.
    stride : int
        Keep one pixel in so many, each way.

    Returns
    -------
    (8, H / stride, W / stride) float32 array
        In the order of `CHANNEL_NAMES`.

    Examples
    --------
    >>> picture = np.random.default_rng(0).integers(0, 256, (40, 60), dtype=np.uint8)
    >>> np.allclose(channels(picture)[:5], channels(255 - picture)[:5], atol=1e-3)
    True
    """
    image = as_uint8(image)
    planes = image.reshape(*image.shape[:2], -1).transpose(2, 0, 1)
    return _describe(planes, blur, stride)


def _describe(planes: Floats | Image, blur: float, stride: int) -> Singles:
    """Compute the channels of one (H, W) plane of grey levels, or of three of colour."""
    colours = np.broadcast_to(planes.astype(np.float32), (3, *planes.shape[1:]))
    light, red, yellow = np.einsum("oc,chw->ohw", OPPONENT, colours)
    down, across = np.gradient(light)
    gradient = across + 1j * down
    length = np.abs(gradient)
    doubled = (gradient / (length + DENSE.least_gradient)) ** 2
    edges = length / (uniform_filter(length, DENSE.edge_window) + DENSE.faint_gradient)
    twice = edges * doubled
    four_times = twice * doubled
    stack = np.stack(
        [twice.real, twice.imag, four_times.real, four_times.imag, edges, light, red, yellow]
    )
    stack = gaussian_filter1d(stack, blur, axis=2, truncate=2.5)[:, :, ::stride]
    stack = gaussian_filter1d(stack, blur, axis=1, truncate=2.5)[:, ::stride]

    window = DENSE.mean_window // stride
    detail = stack - uniform_filter(stack, window, axes=(1, 2))
    power = detail**2
    # A cosine and its sine share a divisor, so that they can turn.
    for pair in ANGLE_PAIRS.values():
        power[pair] = power[pair].mean(axis=0)
    # Half of the divisor is the pixel's own power, which caps the say of a glint or a white van.
    variance = (uniform_filter(power, window, axes=(1, 2)) + power) / 2
    floors = np.array(DENSE.channel_floors, np.float32)[:, None, None]
    weights = np.array(DENSE.channel_weights, np.float32)[:, None, None]
    return weights * detail / np.sqrt(variance + floors**2)


def resizing(old_size: ArrayLike, new_size: ArrayLike) -> Floats:
    """Return the homography from a picture's pixels to those of a resized copy.

    Parameters
    ----------
    old_size, new_size : (2,) arrays
        (width, height). The two share their outer edges, and not their pixels' centres.

    Returns
    -------
    (3, 3) array
    """
    across, down = np.divide(new_size, old_size)
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Pyramid:
    """A picture and ever smaller copies, from which its channels can be read at any scale.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) uint8 array
        The picture in full.
    """

    image: Image

    @property
    def size(self) -> Floats:
        """The picture's (width, height)."""
        return _size_of(self.image)

    @cached_property
    def copies(self) -> list[Image]:
        """The picture, and then copies that are each √2 times smaller than the last."""
        copies = [self.image]
        while max(copies[-1].shape) > SMALLEST_COPY:
            width, height = np.ceil(_size_of(copies[-1]) / PYRAMID_STEP).astype(int)
            copies.append(resize(copies[-1], width, height))
        return copies

    def copy_for(self, zoom: float) -> Image:
        """Return the smallest copy that has all the detail of samples so far apart.

        Parameters
        ----------
        zoom : float
            The distance between samples, in the picture's pixels.

        Returns
        -------
        uint8 array
        """
        steps = int(np.log(max(zoom, 1)) / np.log(PYRAMID_STEP))
        return self.copies[min(steps, len(self.copies) - 1)]

    def cut_out(self, centre: Floats, side: float, pixels: int) -> Image:
        """Return an upright square of the picture. Beyond its edge, the edge is repeated.

        Parameters
        ----------
        centre : (2,) array
            (x, y), in the picture's pixels.
        side : float
            In the picture's pixels.
        pixels : int
            The side of the result.

        Returns
        -------
        (pixels, pixels) or (pixels, pixels, 3) uint8 array
        """
        copy = self.copy_for(side / pixels)
        steps = (np.arange(pixels) - (pixels - 1) / 2) * side / pixels
        points = centre + np.dstack(np.meshgrid(steps, steps))
        in_copy = project(resizing(self.size, _size_of(copy)), points)
        return np.rint(sample_points(copy, in_copy)).astype(np.uint8)

    def view(self, homography: Floats, size: ArrayLike, margin: int = 0) -> Singles:
        """Warp the picture into another frame, and describe what is seen there.

        Parameters
        ----------
        homography : (3, 3) array
            From the frame's pixels to the picture's.
        size : (2,) array of int
            The frame's (width, height).
        margin : int
            How many more pixels to take on every side.

        Returns
        -------
        (height + 2 margin, width + 2 margin, 8) float32 array
        """
        width, height = np.asarray(size)
        stretch = point_jacobian(homography, [width / 2, height / 2])
        copy = self.copy_for(np.sqrt(abs(np.linalg.det(stretch))))
        to_copy = resizing(self.size, _size_of(copy)) @ homography
        x = np.arange(-margin, width + margin)
        y = np.arange(-margin, height + margin)
        planes = sample_projected(copy, to_copy, [x], [y]).reshape(-1, len(y), len(x))
        described = _describe(planes, DENSE.fine_blur, stride=1)
        return np.ascontiguousarray(described.transpose(1, 2, 0))


def _size_of(image: Image) -> Floats:
    return np.array(image.shape[1::-1], dtype=float)
