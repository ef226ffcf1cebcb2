"""Real landmark shapes, in simulated poses and simulated pictures."""

from collections.abc import Sequence

import numpy as np
import PIL.Image
from PIL import ImageDraw
from scipy import ndimage
from scipy.spatial.transform import Rotation

from probvision._support.arrays import Floats, Image
from probvision.geometry import procrustes

# An X-ray's grey levels.
AIR = 40
INSIDE = 120
BONE = 220
NOISE = 12  # its standard deviation

OVERSAMPLING = 4  # outlines are drawn this much larger and then reduced, to place edges finely


def in_random_poses(shapes: Floats) -> Floats:
    """Turn, scale and shift each shape at random, in the same way on every call.

    Parameters
    ----------
    shapes : (I, N, 3) array
        In any units.

    Returns
    -------
    (I, N, 3) array
    """
    rng = np.random.default_rng(0)
    count = len(shapes)
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    turns = Rotation.from_quat(rng.standard_normal((count, 4))).as_matrix()
    shifts = rng.normal(0, centred.std(), (count, 1, 3))
    scales = rng.uniform(0.7, 1.4, (count, 1, 1))
    return scales * centred @ turns + shifts


def xrays(shapes: Floats, outline: Sequence[int], side: int = 96) -> tuple[Image, Floats]:
    """Draw each shape's outline, blurred and noisy, in a slightly different pose.

    Parameters
    ----------
    shapes : (I, N, 2) array
        In any poses.
    outline : list of int
        The landmarks to join, in order.
    side : int
        Of each picture, in pixels.

    Returns
    -------
    pictures : (I, side, side) array of uint8
    landmarks : (I, N, 2) array
        In those pictures' pixels.
    """
    rng = np.random.default_rng(0)
    count = len(shapes)
    log_scales = rng.normal(0, 0.05, (count, 1))
    angles = rng.normal(0, 0.08, (count, 1))
    centres = rng.normal(side / 2, 2, (count, 1, 2))
    radius = side / 4.2  # a skull then fills about two thirds of the picture's width

    # As complex numbers, points are scaled and turned by one multiplication.
    points = procrustes(shapes) @ np.array([1, 1j])
    points = points * np.exp(log_scales + 1j * angles) * radius
    landmarks = np.dstack([points.real, points.imag]) + centres

    pictures = np.array([_drawn(shape[list(outline)], side) for shape in landmarks])
    noisy = pictures + rng.normal(0, NOISE, pictures.shape)
    return noisy.clip(0, 255).astype(np.uint8), landmarks


def _drawn(corners: Floats, side: int) -> Floats:
    """Return a blurred picture of a filled polygon, with a bright rim two pixels wide."""
    canvas = PIL.Image.new("L", (OVERSAMPLING * side, OVERSAMPLING * side), AIR)
    on_canvas = (
        OVERSAMPLING * corners + (OVERSAMPLING - 1) / 2
    )  # pixels are placed by their centres
    polygon = np.rint(on_canvas).ravel().tolist()
    pen = ImageDraw.Draw(canvas)
    pen.polygon(polygon, fill=INSIDE)
    pen.line(polygon, fill=BONE, width=2 * OVERSAMPLING, joint="curve")
    picture = np.asarray(canvas.reduce(OVERSAMPLING), dtype=float)
    return np.asarray(ndimage.gaussian_filter(picture, sigma=1))
