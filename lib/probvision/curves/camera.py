"""Calibrated perspective cameras, and the points where their rays meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats, as_unmasked, set_fields
from probvision._support.saving import Saveable
from probvision.curves._batches import solve_each

SINGULAR = 1e10  # a condition number past which rays keep too few correct digits
RIDGE = 1e-9  # keeps triangulation solvable where two rays are parallel


@dataclass(frozen=True, eq=False)
class Camera(Saveable):
    """A pinhole camera whose place, direction and lens are known.

    Parameters
    ----------
    matrix : (3, 4) array
        Sends (X, Y, Z, 1) to depth · (x, y, 1), with x and y in pixels.

    Examples
    --------
    >>> camera = Camera.looking_at([0, 0, 0], position=[0, -400, 0], focal=800, middle=(320, 240))
    >>> camera.project([10, 0, 50]).tolist()
    [340.0, 140.0]
    """

    matrix: Floats

    def __post_init__(self) -> None:
        matrix = as_floats(self.matrix, "a camera's matrix")
        if matrix.shape != (3, 4):
            raise ValueError(f"a camera's matrix must be 3×4, not {matrix.shape}")
        if np.linalg.cond(matrix[:, :3]) > SINGULAR:
            raise ValueError("the camera is singular: its first three columns must be invertible")
        set_fields(self, matrix=matrix)

    @classmethod
    def looking_at(
        cls, target: ArrayLike, position: ArrayLike, focal: float, middle: ArrayLike = (0, 0)
    ) -> Self:
        """Aim a camera at a point, with Z upwards in its picture.

        Parameters
        ----------
        target, position : (X, Y, Z)
            What it looks at, and where it stands.
        focal : float
            The focal length, in pixels.
        middle : (x, y)
            The pixel at which the target appears.

        Returns
        -------
        Camera
        """
        position = as_floats(position, "position")
        forward = as_floats(target, "target") - position
        right = np.cross(forward, [0, 0, 1])
        if not right.any():
            raise ValueError("a camera that looks along Z has no upright; move it to one side")
        down = np.cross(forward, right)
        axes = np.array([right, down, forward])
        rotation = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        x, y = as_floats(middle, "middle")
        intrinsics = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])
        linear = intrinsics @ rotation
        return cls(np.column_stack([linear, -linear @ position]))

    @cached_property
    def centre(self) -> Floats:
        """Where the camera is, shape (3,). All its rays meet there."""
        return -np.linalg.solve(self.matrix[:, :3], self.matrix[:, 3])

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.inv(self.matrix[:, :3])

    def project(self, points: ArrayLike) -> Floats:
        """Return the pixels at which points appear.

        Parameters
        ----------
        points : (..., 3) array
            In the world, as (X, Y, Z).

        Returns
        -------
        (..., 2) array
        """
        homogeneous = as_unmasked(points, "points") @ self.matrix[:, :3].T + self.matrix[:, 3]
        return homogeneous[..., :2] / homogeneous[..., 2:]

    def jacobians(self, points: ArrayLike) -> Floats:
        """Return J, the derivative of each point's pixel with respect to the point.

        With m₁, m₂ and m₃ the rows of the matrix's first three columns, the quotient rule gives
        J the rows (m₁ − x m₃) / depth and (m₂ − y m₃) / depth. The ray is its null space.

        Parameters
        ----------
        points : (N, 3) array
            In the world, as (X, Y, Z).

        Returns
        -------
        (N, 2, 3) array
            In pixels for each unit of length.
        """
        points = as_unmasked(points, "points")
        depth_gradient = self.matrix[2, :3]
        depths = points @ depth_gradient + self.matrix[2, 3]
        numerators = self.matrix[:2, :3] - self.project(points)[:, :, None] * depth_gradient
        return numerators / depths[:, None, None]

    def rays(self, pixels: ArrayLike) -> Floats:
        """Return the direction of the line of points that each pixel sees.

        Parameters
        ----------
        pixels : (..., 2) array
            In the picture, as (x, y).

        Returns
        -------
        (..., 3) array
            Unit vectors.
        """
        pixels = as_unmasked(pixels, "pixels")
        inverse = self._inverse
        rays = pixels @ inverse[:, :2].T + inverse[:, 2]  # the inverse times (x, y, 1)
        return rays / np.sqrt(np.vecdot(rays, rays))[..., None]

    def nearest_on_rays(self, pixels: ArrayLike, points: ArrayLike) -> Floats:
        """Return the place on each pixel's ray that is nearest to a point.

        Parameters
        ----------
        pixels : (N, 2) array
            In the picture, as (x, y).
        points : (N, 3) array
            One for each pixel.

        Returns
        -------
        (N, 3) array
        """
        rays = self.rays(pixels)
        distances = np.vecdot(as_unmasked(points, "points") - self.centre, rays)
        return self.centre + distances[:, None] * rays


def intersect_rays(cameras: Sequence[Camera], pixels: Sequence[ArrayLike]) -> Floats:
    """Find the 3-D points nearest to the rays of matched pixels, by least squares.

    For a ray from c along the unit vector d, P = I − ddᵀ keeps what lies across it. So the point
    x of least summed squared distance from the rays solves (Σ P) x = Σ P c.

    This is `curves.triangulate`. The word's other meaning is `geometry.triangulate`, which joins
    2-D points into triangles.

    Parameters
    ----------
    cameras : list of Camera
        One for each view.
    pixels : list of (..., 2) arrays
        Where each camera sees the points. The arrays broadcast against each other.

    Returns
    -------
    (..., 3) array

    Examples
    --------
    >>> cameras = [Camera.looking_at([0, 0, 0], at, 800) for at in ([400, 0, 0], [0, 300, 50])]
    >>> pixels = [camera.project([10, 20, 30]) for camera in cameras]
    >>> intersect_rays(cameras, pixels).round(3).tolist()
    [10.0, 20.0, 30.0]
    """
    matrix = RIDGE * np.eye(3)
    target = np.zeros(3)
    for camera, seen in zip(cameras, pixels, strict=True):
        rays = camera.rays(seen)
        across = np.eye(3) - rays[..., :, None] * rays[..., None, :]
        matrix = matrix + across
        target = target + across @ camera.centre
    return solve_each(matrix, target[..., None])[..., 0]
