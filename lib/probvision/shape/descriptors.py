"""Describing what a picture looks like round each landmark, by histograms of its gradients."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision.geometry import Pose
from probvision.shape._close_up import CloseUp
from probvision.shape._plane import undo_pose
from probvision.shape._regressors import (
    CELL,
    SPAN,
    Singles,
    describe_points,
    halve,
    split_gradients,
)
from probvision.shape.settings import ACTIVE

_BORDER = SPAN + 2  # pixels that the wide cells need on each side of a point


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The picture round a shape, upright and at one scale, from which descriptors are cut.

    Make one with `of`.

    Parameters
    ----------
    pose : Pose
        From the grid of `grey` to the picture.
    grey : (H, W) array
        The brightness, in shares of white.
    near, wide : (H, 8W) and (H / 2, 4W) arrays
        The gradient's strength in 8 directions, at full and at half resolution.
    """

    pose: Pose
    grey: Singles
    near: Singles
    wide: Singles

    @classmethod
    def of(cls, image: Image, shape: Floats, pose: Pose, pitch: float) -> Self:
        """Resample a picture round a shape, with a cell's room for its landmarks to move.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array of uint8
            Colour is not used.
        shape : (N, 2) array
            In pixels.
        pose : Pose
            From the mean shape to `shape`.
        pitch : float
            The side of a cell, in radii.

        Returns
        -------
        Surroundings
        """
        close_up = CloseUp.around(image, shape, pose, pitch / CELL, _BORDER + CELL, colour=False)
        grey = close_up.levels[0]
        return cls(close_up.pose, grey, split_gradients(grey), split_gradients(halve(grey)))

    def describe(self, points: Floats) -> Singles:
        """Describe each point by 320 numbers that hardly change with the lighting.

        They are histograms of the gradient's direction in 4×4 cells, the same in cells twice as
        wide, and 8×8 samples of the brightness. Each part is divided by its own contrast.

        Parameters
        ----------
        points : (N, 2) array
            In the picture's pixels. One that has strayed too far is described from the border.

        Returns
        -------
        (N, 320) array
        """
        points = np.ascontiguousarray(points, dtype=float)
        if points.shape[1:] != (2,) or not np.isfinite(points).all():
            raise ValueError("points must be finite, and of shape (N, 2)")
        last = np.array(self.grey.shape[::-1]) - _BORDER
        on_grid = undo_pose(points, self.pose.matrix, self.pose.shift)
        inside = np.fmin(np.fmax(on_grid, _BORDER), last)
        return describe_points(self.grey, self.near, self.wide, inside, ACTIVE.descriptor_floor)
