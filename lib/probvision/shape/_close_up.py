"""Seeing a picture upright and at the model's scale, wherever the shape lies in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import PIL.Image

from probvision._support.arrays import Floats, Image
from probvision.geometry import Pose
from probvision.image import LUMA
from probvision.image.resampling import sample_points, sample_projected

MAX_PIXELS = 4_000_000  # a shape that resembles the mean needs far fewer
MOST_SAMPLES = 4  # of the picture, along one side of a close-up's pixel; more add nothing
TIE_BREAK = 0.01  # keeps rounding errors from deciding at a scale that is a whole or a half

BRIGHTNESS_BLUENESS_REDNESS = np.array([LUMA, [0, 0, 1] - LUMA, [1, 0, 0] - LUMA])


@dataclass(frozen=True, eq=False)
class CloseUp:
    """The (channels, H, W) `levels` around a shape, and the `pose` of their grid in the picture.

    The channels, in shares of white, are brightness, and then blueness and redness if asked for.
    """

    levels: Floats
    pose: Pose

    @classmethod
    def around(
        cls, image: Image, shape: Floats, pose: Pose, pixel: float, margin: int, colour: bool
    ) -> Self:
        """Resample a picture, so that a pixel is `pixel` units of a model that lies in a `pose`.

        The close-up holds the shape, and `margin` of its own pixels on every side.
        """
        upright = pose.inverse(shape) / pixel
        # Whole and even, so that the grid does not depend on the points' last digits.
        first = 2 * np.floor(upright.min(axis=0) / 2) - margin
        beyond = 2 * np.ceil(upright.max(axis=0) / 2) + margin
        width, height = (beyond - first).astype(int)
        if width * height > MAX_PIXELS:
            raise ValueError(
                "a shape is far from any that the model knows; check its points' order"
            )
        to_image = Pose(pose.matrix * pixel, pose(first[None] * pixel)[0])

        cut, to_cut = _reduced(image, to_image, width, height)
        pixels = np.array(cut.convert("RGB" if colour else "L"))
        affine = np.vstack([np.column_stack([to_cut.matrix, to_cut.shift]), [0, 0, 1]])
        levels = sample_projected(pixels, affine, [np.arange(width)], [np.arange(height)])
        # Saved models learned from levels rounded down. The 1e-6 keeps a whole level whole.
        levels = np.floor(levels + 1e-6).reshape(-1, height * width)
        mixing = BRIGHTNESS_BLUENESS_REDNESS if colour else np.eye(1)
        return cls((mixing / 255 @ levels).reshape(-1, height, width), to_image)

    def brightness_at(self, points: Floats) -> Floats:
        """Interpolate the brightness at (..., 2) points of the original picture."""
        return sample_points(self.levels[0], self.pose.inverse(points))


def _reduced(image: Image, to_image: Pose, width: int, height: int) -> tuple[PIL.Image.Image, Pose]:
    """Cut out what a close-up needs, averaged down to about its pixel size, against aliasing.

    Also return the pose of the close-up's grid in that cut.
    """
    # Take every `stride`th pixel, and average those in squares with a side of `factor`.
    stride = max(1, int(to_image.scale / MOST_SAMPLES + TIE_BREAK))
    factor = max(1, round(to_image.scale / stride - TIE_BREAK))
    block = stride * factor

    # The blocks under the close-up, with a pixel to spare all round. There is always at least one.
    corners = to_image(np.array([[-2, -2], [width, -2], [-2, height], [width, height]]))
    last_pixel = np.array([image.shape[1], image.shape[0]]) - 1
    first = np.floor(corners.min(axis=0) / block).clip(0, last_pixel // block).astype(int)
    last = np.maximum(np.ceil(corners.max(axis=0) / block), first).astype(int)
    left, top = block * first
    right, bottom = block * (last + 1)

    cut = PIL.Image.fromarray(image[top:bottom:stride, left:right:stride]).reduce(factor)
    origin = block * first + stride * (factor - 1) / 2  # the centre of the cut's first pixel
    return cut, Pose(to_image.matrix / block, (to_image.shift - origin) / block)
