"""Poses, and the closed-form fits that lay one set of points on another.

Each fit minimises Σₙ wₙ‖A sₙ + b − tₙ‖² over its own kind of matrix A. Whatever A is, the best
shift b takes the source's centroid to the target's, so A depends only on the centred points.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats

COINCIDENT = 1e-13  # a spread this small beside the points' own coordinates is only rounding
FLAT = 1e-12  # a direction with this share of the variance has none


@dataclass(frozen=True, eq=False)
class Pose:
    """The map x ↦ matrix @ x + shift, in two or three dimensions. Call it on points to move them.

    Fitting a stack of I shapes gives a stack of poses, each of which moves its own shape.

    Parameters
    ----------
    matrix : (D, D) or (I, D, D) array
        How the points are turned, scaled and sheared.
    shift : (D,) or (I, D) array
        Where the origin goes.

    Examples
    --------
    >>> pose = Pose(2 * np.eye(2), np.array([10, 0]))
    >>> pose([1, 3])
    array([12.,  6.])
    >>> pose.inverse([12, 6])
    array([1., 3.])
    """

    matrix: Floats
    shift: Floats

    def __call__(self, points: ArrayLike) -> Floats:
        """Move (..., D) points; or, for a stack of poses, (I, N, D) points."""
        shift = self.shift if np.ndim(self.matrix) == 2 else self.shift[:, None]
        return np.asarray(points, dtype=float) @ np.matrix_transpose(self.matrix) + shift

    @cached_property
    def inverse(self) -> Pose:
        """The pose that undoes this one."""
        matrix = np.linalg.inv(self.matrix)
        return Pose(matrix, -np.matvec(matrix, self.shift))

    @cached_property
    def scale(self) -> float:
        """The factor by which one pose lengthens things; if it is affine, the geometric mean."""
        return float(abs(np.linalg.det(self.matrix)) ** (1 / len(self.matrix)))


def rigid(source: ArrayLike, target: ArrayLike, weights: ArrayLike | None = None) -> Pose:
    """Return the rotation and shift that bring the source closest to the target.

    If the covariance of the target with the source has the SVD U S Vᵀ, the rotation is U Vᵀ.

    Parameters
    ----------
    source : (N, D) or (I, N, D) array
        The points to move. A stack of sources gives a stack of poses.
    target : (N, D) array
        Where each point should go.
    weights : (N,) array, optional
        How much each squared distance counts. By default, all count alike.

    Returns
    -------
    Pose
        Never a reflection.
    """
    moments = _Moments.of(source, target, weights)
    return moments.pose(_best_rotation(moments.cross_covariance))


def similarity(source: ArrayLike, target: ArrayLike, weights: ArrayLike | None = None) -> Pose:
    """Return the scale, rotation and shift that bring the source closest to the target.

    The rotation R is that of `rigid`. The scale is tr(Rᵀ Σ_ts) / tr(Σ_ss), where Σ_ss is the
    source's covariance, and Σ_ts that of the target with the source.

    Parameters
    ----------
    source : (N, D) or (I, N, D) array
        The points to move. A stack of sources gives a stack of poses.
    target : (N, D) array
        Where each point should go.
    weights : (N,) array, optional
        How much each squared distance counts. By default, all count alike.

    Returns
    -------
    Pose
        Never a reflection.

    Examples
    --------
    >>> pose = similarity([[0, 0], [1, 0]], [[5, 5], [5, 8]])
    >>> round(pose.scale, 6)
    3.0
    >>> pose([0, 1]).round(6)
    array([2., 5.])
    """
    moments = _Moments.of(source, target, weights)
    rotation = _best_rotation(moments.cross_covariance)
    agreement = np.linalg.trace(rotation.mT @ moments.cross_covariance)
    scale = agreement / np.linalg.trace(moments.source_covariance)
    return moments.pose(rotation * scale[..., None, None])


def affine(source: ArrayLike, target: ArrayLike, weights: ArrayLike | None = None) -> Pose:
    """Return the linear map and shift that bring the source closest to the target.

    This is linear regression: the matrix is Σ_ts Σ_ss⁻¹, where Σ_ss is the source's covariance,
    and Σ_ts that of the target with the source.

    Parameters
    ----------
    source : (N, D) or (I, N, D) array
        The points to move. A stack of sources gives a stack of poses.
    target : (N, D) array
        Where each point should go.
    weights : (N,) array, optional
        How much each squared distance counts. By default, all count alike.

    Returns
    -------
    Pose

    Raises
    ------
    ValueError
        If the source is flat, or if the best map reflects or flattens it.
    """
    moments = _Moments.of(source, target, weights)
    variances = np.linalg.eigvalsh(moments.source_covariance)
    if (variances[..., 0] < FLAT * variances.sum(axis=-1)).any():
        raise ValueError("the source points are collinear or coplanar, so no affine pose is best")
    matrix = np.linalg.solve(moments.source_covariance, moments.cross_covariance.mT).mT
    if (np.linalg.det(matrix) <= 0).any():
        raise ValueError("the best affine map reflects or flattens the shape, so it is no pose")
    return moments.pose(matrix)


def small_similarities(points: Floats) -> Floats:
    """Return the directions in which a change of similarity pose starts to move some points.

    Parameters
    ----------
    points : (N, D) array
        The shape. Turns and scaling are about the origin.

    Returns
    -------
    (N·D, 4 or 7) array
        A column for each shift, for each plane of rotation, and for scaling.
    """
    axes = np.eye(points.shape[1])
    shifts = [np.broadcast_to(axis, points.shape) for axis in axes]
    turns = [points @ (np.outer(a, b) - np.outer(b, a)) for a, b in combinations(axes, 2)]
    return np.column_stack([move.ravel() for move in [*shifts, *turns, points]])


def _best_rotation(cross_covariance: Floats) -> Floats:
    left, _, right = np.linalg.svd(cross_covariance)
    # Where left @ right would be a reflection, reverse the direction that matters least.
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


@dataclass(frozen=True, eq=False)
class _Moments:
    """All that a least-squares fit needs to know of the weighted points."""

    source_centroid: Floats
    target_centroid: Floats
    source_covariance: Floats
    cross_covariance: Floats  # of the target with the source

    @staticmethod
    def of(source: ArrayLike, target: ArrayLike, weights: ArrayLike | None) -> _Moments:
        source = as_floats(source, "source")
        target = as_floats(target, "target")
        shapes_agree = target.shape in (source.shape, source.shape[1:])
        if target.ndim != 2 or len(target) < 2 or not shapes_agree:
            raise ValueError(
                "source and target must both be (2 or more, D), "
                f"not {source.shape} and {target.shape}"
            )
        shares = _as_shares(weights, len(target))
        source_centroid, source = _centred(source, shares, "source")
        target_centroid, target = _centred(target, shares, "target")
        weighted = shares[:, None] * source
        return _Moments(source_centroid, target_centroid, source.mT @ weighted, target.T @ weighted)

    def pose(self, matrix: Floats) -> Pose:
        """Complete a matrix with the shift that takes centroid to centroid."""
        return Pose(matrix, self.target_centroid - np.matvec(matrix, self.source_centroid))


def _as_shares(weights: ArrayLike | None, count: int) -> Floats:
    numbers = np.ones(count) if weights is None else as_floats(weights, "weights")
    if numbers.shape != (count,) or numbers.min() < 0 or not numbers.any():
        raise ValueError("weights needs a number for each point, none negative and not all zero")
    return numbers / numbers.sum()


def _centred(points: Floats, shares: Floats, name: str) -> tuple[Floats, Floats]:
    """Return the weighted centroid, and the points measured from it."""
    centroid = shares @ points
    deviations = points - centroid[..., None, :]
    variance = (shares @ deviations**2).sum(axis=-1)
    if (variance <= COINCIDENT**2 * np.vecdot(centroid, centroid)).any():
        raise ValueError(f"the {name} points all coincide, so they fix no pose")
    return centroid, deviations
