"""Frames, boxes and the layout of the tracker's particles.

A box is (x, y, width, height), and its (x, y) is its top left pixel. A particle is a guess at the
target's state, and its position is that of the target's centre.
"""

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Samples, as_box, as_samples
from probvision.image import as_uint8, to_rgb

SMALLEST_SIDE = 3  # pixels
LEAST_IN_VIEW = 1 / 4  # of each side of the first box

# The columns of a particle, whose velocity lies between its size and its process noise.
POSITION = slice(0, 2)
SIZE = slice(2, 4)
PROCESS_NOISE = 6
COLUMNS = 7


def as_frame(frame: ArrayLike) -> Image:
    """Return a frame as contiguous (H, W, 3) uint8, which is all that the compiled loops take."""
    # Every cue asks again, so a frame that is already right takes a short cut.
    if type(frame) is np.ndarray and frame.dtype == np.uint8 and frame.shape[2:] == (3,):
        return np.ascontiguousarray(frame)
    pixels = as_uint8(frame, "frame")
    return to_rgb(pixels) if pixels.ndim == 2 else np.ascontiguousarray(pixels)


def as_positions(particles: ArrayLike) -> Samples:
    """Return the (x, y) with which each row of `particles` starts."""
    return as_samples(np.atleast_2d(particles)[:, POSITION], 2, name="particles", order="K")


def visible_part(box: ArrayLike, frame: Image) -> Floats:
    """Check the reader's box, and cut it to the frame."""
    x, y, width, height = as_box(box)
    rows, columns = frame.shape[:2]
    described = f"The box ({x:g}, {y:g}, {width:g}, {height:g})"
    if min(width, height) < SMALLEST_SIDE:
        raise ValueError(
            f"{described} is too small: each side needs {SMALLEST_SIDE} pixels or more"
        )
    corner = np.maximum([x, y], 0)
    hanging_before = corner - [x, y]
    size = np.minimum([width, height] - hanging_before, [columns, rows] - corner)
    if (size < np.maximum(SMALLEST_SIDE, LEAST_IN_VIEW * np.array([width, height]))).any():
        raise ValueError(
            f"{described} lies mostly outside a frame that is {columns} wide and {rows} high; "
            "give (x, y, width, height) in pixels, from the top left"
        )
    return np.concatenate([corner, size])


def centre_of(box: Floats) -> Floats:
    """Return the (x, y) half way between a box's first and last pixels."""
    return box[:2] + (box[SIZE] - 1) / 2


def box_around(centre: Floats, size: Floats) -> Floats:
    """Return the box of a given (width, height) around an (x, y)."""
    return np.concatenate([centre - (size - 1) / 2, size])
