"""How a cascade's window sits on its object, and how small an object it looks for."""

from dataclasses import dataclass

import numpy as np

from probvision._support.arrays import Image, as_count, set_fields
from probvision.image import resize

WIDEST_BORDER = 64  # pixels, which bounds the memory that a cascade from a file can ask for


@dataclass(frozen=True)
class Framing:
    """What `Cascade.fit` learns from the boxes' shapes. By default, a box is just a window.

    Attributes
    ----------
    margin : int
        The window's pixels on each side of the object's box. They show its outline.
    overhang : int
        How far a box may reach past the picture's edge, in the window's pixels.
    reduction : float
        How many times a picture is shrunk before the scan, as the objects are never that small.
    picture_side : float
        The longer side of the training pictures, in pixels. A smaller picture is shrunk less.
    dense : bool
        Whether every level is scanned at every pixel, so that all sizes score alike. The many
        hits then go through `merge_softly`.
    """

    margin: int = 0
    overhang: int = 0
    reduction: float = 1.0
    picture_side: float = 1.0
    dense: bool = False

    def __post_init__(self) -> None:
        """Check the numbers, which may come from a file."""
        set_fields(
            self,
            margin=as_count(self.margin, "margin", least=0),
            overhang=as_count(self.overhang, "overhang", least=0),
        )
        if self.margin + self.overhang > WIDEST_BORDER:
            raise ValueError(f"margin and overhang may add up to {WIDEST_BORDER} pixels")
        if not (self.reduction >= 1 and self.picture_side >= 1):
            raise ValueError("reduction and picture_side must be 1 or more")

    def box_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """Return the size of the object's box within a window.

        Parameters
        ----------
        size : (int, int)
            The window's width and height in pixels.

        Returns
        -------
        (int, int)
        """
        width, height = size
        return width - 2 * self.margin, height - 2 * self.margin

    def first_scale(self, shape: tuple[int, ...], wanted: float = 0) -> float:
        """Return the scale at which the scan of a picture starts.

        Parameters
        ----------
        shape : (height, width)
            Of the picture, in pixels.
        wanted : float
            A scale that the scan must reach down to, or 0.

        Returns
        -------
        float
            At least 1.
        """
        scale = self.reduction * min(1, max(shape) / self.picture_side)
        if wanted > 0:
            scale = min(scale, wanted)
        return max(scale, 1)

    def padded(self, grey: Image) -> Image:
        """Repeat a picture's edges, so that a window fits round an object that touches them.

        Parameters
        ----------
        grey : (H, W) uint8 array
            A level of the pyramid.

        Returns
        -------
        uint8 array
            Larger by the margin and the overhang on each side.
        """
        border = self.margin + self.overhang
        return np.pad(grey, border, "edge") if border > 0 else grey


def reduced(grey: Image, scale: float) -> Image:
    """Shrink a picture by averaging its pixels.

    Parameters
    ----------
    grey : (H, W) uint8 array
        The picture.
    scale : float
        How many times smaller to make it.

    Returns
    -------
    (H / scale, W / scale) uint8 array
    """
    if scale == 1:
        return grey
    height, width = grey.shape
    return resize(grey, max(1, round(width / scale)), max(1, round(height / scale)))
