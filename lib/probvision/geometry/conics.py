"""Conics, and the outlines that quadrics cast in a camera."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats, set_fields

ROUNDING = 1e-12  # a sum this small beside its terms counts as zero


@dataclass(frozen=True, eq=False)
class Conic:
    """The points at which (x, y, 1) @ matrix @ (x, y, 1) is zero.

    Call it on (..., 2) points for that product, whose sign changes across the curve.

    Parameters
    ----------
    matrix : (3, 3) array
        Only its symmetric part counts, and any multiple of it is the same conic.

    Examples
    --------
    >>> Conic.from_coefficients(3, 0, 2, 0, 0, -1).kind
    'ellipse'
    """

    matrix: Floats

    def __post_init__(self) -> None:
        set_fields(self, matrix=_as_symmetric(self.matrix, 3, "matrix"))

    @classmethod
    def from_coefficients(cls, a: float, b: float, c: float, d: float, e: float, f: float) -> Conic:
        """Return the conic ax² + bxy + cy² + dx + ey + f = 0.

        Parameters
        ----------
        a, b, c, d, e, f : float
            Not all zero.

        Returns
        -------
        Conic
        """
        return cls(np.array([[a, b / 2, d / 2], [b / 2, c, e / 2], [d / 2, e / 2, f]]))

    def __call__(self, points: ArrayLike) -> Floats:
        """Return the left side of the equation at (..., 2) points."""
        points = as_floats(points, "points")
        if points.shape[-1:] != (2,):
            raise ValueError(f"points must be (x, y) pairs, not shape {points.shape}")
        homogeneous = np.insert(points, 2, 1, axis=-1)
        return np.asarray(((homogeneous @ self.matrix) * homogeneous).sum(axis=-1))

    @property
    def kind(self) -> str:
        """Ellipse, hyperbola, parabola, line, crossing lines, parallel lines, point or empty."""
        # Turn the axes so that the xy term vanishes: Σ (quadratic·u² + 2·linear·u) + f = 0.
        quadratic, axes = np.linalg.eigh(self.matrix[:2, :2])
        linear = self.matrix[2, :2] @ axes
        has_square = abs(quadratic) > ROUNDING * abs(quadratic).max()
        has_linear = abs(linear) > ROUNDING * abs(linear).max()
        if (has_linear & ~has_square).any():
            return "parabola" if has_square.any() else "line"
        if not has_square.any():
            return "empty"

        # Complete each square, which leaves Σ quadratic·v² = level.
        terms = np.append(linear[has_square] ** 2 / quadratic[has_square], -self.matrix[2, 2])
        level = terms.sum()
        is_degenerate = abs(level) <= ROUNDING * abs(terms).sum()
        signs = np.sign(quadratic[has_square])
        if signs.min() != signs.max():
            return "crossing lines" if is_degenerate else "hyperbola"
        if is_degenerate:
            return "point" if has_square.all() else "line"
        if signs[0] != np.sign(level):
            return "empty"
        return "ellipse" if has_square.all() else "parallel lines"

    @property
    def centre(self) -> Floats:
        """The point about which the conic is symmetric."""
        if self.kind not in ("ellipse", "hyperbola", "crossing lines", "point"):
            raise ValueError(f"A conic of kind {self.kind!r} has no single centre")
        return -np.linalg.solve(self.matrix[:2, :2], self.matrix[2, :2])


def sphere(centre: ArrayLike, radius: float) -> Floats:
    """Return a sphere as a quadric: the matrix Q for which (X, 1) @ Q @ (X, 1) is zero on it.

    Parameters
    ----------
    centre : (X, Y, Z)
        In the camera's coordinates, if it is for `silhouette`.
    radius : float
        In the same units.

    Returns
    -------
    (4, 4) array
    """
    centre = as_floats(centre, "centre")
    if centre.shape != (3,) or not 0 < radius < np.inf:
        raise ValueError("A sphere needs a centre (X, Y, Z) and a positive radius")
    return np.block([[np.eye(3), -centre[:, None]], [-centre, centre @ centre - radius**2]])


def silhouette(quadric: ArrayLike, intrinsics: ArrayLike | None = None) -> Conic:
    """Return the outline of a quadric, for a camera at the origin that looks along Z.

    Write the quadric as XᵀAX + 2bᵀX + c = 0. The ray X = s·r meets it where a quadratic in s is
    zero, and grazes it where the two roots coincide: rᵀ(bbᵀ − cA)r = 0, which is a conic.

    Parameters
    ----------
    quadric : (4, 4) array
        Such as `sphere` gives. Parts behind the camera count too.
    intrinsics : (3, 3) array, optional
        Turns (X/Z, Y/Z, 1) into pixels. By default, the identity.

    Returns
    -------
    Conic

    Examples
    --------
    >>> outline = silhouette(sphere((2, 1, 6), radius=2))
    >>> outline.kind, outline.centre
    ('ellipse', array([0.375 , 0.1875]))
    """
    quadric = _as_symmetric(quadric, 4, "quadric")
    camera = as_floats(np.eye(3) if intrinsics is None else intrinsics, "intrinsics")
    if camera.shape != (3, 3) or np.linalg.matrix_rank(camera) < 3:
        raise ValueError("intrinsics must be an invertible 3×3 matrix")
    quadratic = quadric[:3, :3]
    linear = quadric[3, :3]
    constant = quadric[3, 3]
    grazing = np.outer(linear, linear) - constant * quadratic
    to_ray = np.linalg.inv(camera)
    return Conic(to_ray.T @ grazing @ to_ray)


def _as_symmetric(values: ArrayLike, size: int, name: str) -> Floats:
    matrix = as_floats(values, name)
    if matrix.shape != (size, size) or not matrix.any():
        raise ValueError(f"{name} must be {size}×{size}, and not all zero")
    return (matrix + matrix.T) / 2  # the rest adds nothing to the equation
