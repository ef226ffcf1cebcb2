"""The point distribution model: a shape is a pose applied to a mean plus a few modes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orth
from scipy.optimize import minimize

from probvision._support.arrays import Floats, Mask, Seed, as_count, as_floats
from probvision._support.saving import Arrays, Saveable, require_ordinary_numbers
from probvision._support.search import converge
from probvision.geometry import Pose, procrustes, similarity
from probvision.geometry.pose import small_similarities
from probvision.models import PCA, PPCA
from probvision.shape.calibration import Fold, cross_validation_folds, hidden_covariances

MOST_MODES = 50  # unless more are asked for
LEAST_EXAMPLES = 3  # one to hold out, and two to learn from
MOST_EXAMPLES = 200  # training shapes that a model keeps
EXAMPLE_STEP = 2.0**-20  # what they are rounded to, in radii; it halves their size in a file
NEGLIGIBLE = 1e-9  # a length that is only rounding, beside an aligned shape's radius of 1


@dataclass(frozen=True, eq=False)
class Explanation:
    """What a point distribution model makes of some landmarks.

    Parameters
    ----------
    pose : Pose
        From the model's frame to the landmarks'.
    weights : (K,) array
        In standard deviations.
    shape : (N, D) array
        The shape with those weights, in that pose.
    """

    pose: Pose
    weights: Floats
    shape: Floats


@dataclass(frozen=True, eq=False)
class PointDistributionModel(Saveable):
    """A density over shapes: landmark n lies near A(μₙ + Φₙh) + t, with weights h ~ N(0, I).

    The pose (A, t) scales, turns and shifts. The mean μ and the K modes Φ are learned.

    Parameters
    ----------
    density : PPCA
        Of the aligned shapes, each flattened to x₁, y₁, x₂, …
    dimensions : int
        D, which is 2 or 3.
    examples : (I, N, D) array, optional
        Some aligned training shapes, on which `complete` measures its errors. Without them it
        must believe the density, and its covariances are too small for real shapes.

    Examples
    --------
    The model learns that these are rectangles, and so it can place a missing corner.

    >>> rectangles = [[[0, 0], [w, 0], [w, 10], [0, 10]] for w in (8, 10, 12, 14, 16)]
    >>> model = PointDistributionModel.fit(rectangles, k=1)
    >>> filled, _ = model.complete([[50, 20], [80, 20], [80, 40], [np.nan, np.nan]])
    >>> filled[3].round()
    array([50., 40.])
    """

    density: PPCA
    dimensions: int
    examples: Floats | None = None

    def __post_init__(self) -> None:
        coordinates, modes = self.density.factors.shape
        if self.dimensions not in (2, 3) or coordinates % self.dimensions:
            raise ValueError(f"mean must be points in 2-D or 3-D, not {self.dimensions}-D")
        if not 0 < modes <= coordinates:
            raise ValueError(f"factors needs from 1 to {coordinates} modes, not {modes}")
        if np.ptp(self.mean, axis=0).max() < NEGLIGIBLE:
            raise ValueError("mean has no size: its points all coincide")
        if self.examples is not None and (
            self.examples.shape[1:] != self.mean.shape or len(self.examples) < LEAST_EXAMPLES
        ):
            raise ValueError(f"examples needs {LEAST_EXAMPLES} or more shapes like the mean")

    @classmethod
    def fit(cls, shapes: ArrayLike, k: int | None = None, *, keep: float = 0.95) -> Self:
        """Align shapes by Procrustes analysis, and fit PPCA to what is left.

        Parameters
        ----------
        shapes : (I, N, 2 or 3) array
            In any poses.
        k : int, optional
            The number of modes.
        keep : float
            Without `k`, use the fewest modes that hold this share of the variance, up to 50.

        Returns
        -------
        PointDistributionModel
        """
        aligned = procrustes(shapes)
        count, _, dimensions = aligned.shape
        x = aligned.reshape(count, -1)
        if count == 1:
            raise ValueError("there is only one shape, and a model needs several")
        if np.ptp(x, axis=0).max() < NEGLIGIBLE:
            raise ValueError("the shapes differ only in pose; a model needs some that vary in form")
        if k is None:
            enough = len(PCA.fit(x, keep=keep).variances)
            affordable = max(count - 2, 1)  # I shapes vary in I - 1 ways, and the noise needs one
            k = min(enough, affordable, MOST_MODES)
        return cls(PPCA.fit(x, k), dimensions, _examples(aligned))

    @cached_property
    def mean(self) -> Floats:
        """The mean shape, (N, D). It is centred, and its root-mean-square radius is about 1."""
        return self.density.mean.reshape(-1, self.dimensions)

    @cached_property
    def modes(self) -> Floats:
        """How far each landmark moves for one standard deviation of each weight, (N, D, K)."""
        return self.density.factors.reshape(*self.mean.shape, -1)

    @property
    def k(self) -> int:
        """The number of modes."""
        return int(self.density.factors.shape[1])

    def shape(self, weights: ArrayLike) -> Floats:
        """Return the aligned shape μ + Φh.

        Parameters
        ----------
        weights : (K,) or (I, K) array
            h, in standard deviations.

        Returns
        -------
        (N, D) or (I, N, D) array
        """
        h = as_floats(weights, "weights")
        if h.shape[-1:] != (self.k,):
            raise ValueError(
                f"weights needs one entry for each of the {self.k} modes, not {h.shape}"
            )
        moves = h @ self.density.factors.T
        return self.mean + moves.reshape(h.shape[:-1] + self.mean.shape)

    def sample(self, n: int, rng: Seed = 0) -> Floats:
        """Draw aligned shapes, with no noise and no weight beyond three standard deviations.

        Parameters
        ----------
        n : int
            How many.
        rng : int or Generator
            The seed, or the source of random numbers.

        Returns
        -------
        (n, N, D) array
        """
        weights = np.random.default_rng(rng).standard_normal((as_count(n, "n"), self.k))
        return self.shape(weights.clip(-3, 3))

    def weights(self, points: Floats, pose: Pose, noise: float) -> Floats:
        """Return the most probable weights for a known pose, (BᵀB + σ²I)⁻¹Bᵀr.

        B holds the modes in that pose, and r is what the posed mean leaves of the points.

        Parameters
        ----------
        points : (N, D) array
            Those that are NaN are left out.
        pose : Pose
            From the model's frame to the points'.
        noise : float
            σ², the variance of each coordinate's error, in the points' units. With 0 the prior
            counts for nothing, and the weights are those of least squares.

        Returns
        -------
        (K,) array
        """
        seen = _seen(points)
        basis = (pose.matrix @ self.modes[seen]).reshape(-1, self.k)
        residuals = (points - pose(self.mean))[seen].ravel()
        if noise == 0:  # BᵀB alone may have no inverse
            return np.linalg.lstsq(basis, residuals)[0]
        return np.linalg.solve(basis.T @ basis + noise * np.eye(self.k), basis.T @ residuals)

    def refit(self, points: Floats, weights: Floats, spread: float) -> Explanation:
        """Fit the pose for these weights, and then the weights for that pose.

        Parameters
        ----------
        points : (N, D) array
            Those that are NaN are left out.
        weights : (K,) array
            The present guess, in standard deviations.
        spread : float
            The standard deviation of the points' errors, in radii of the shape.

        Returns
        -------
        Explanation
        """
        seen = _seen(points)
        pose = similarity(self.shape(weights)[seen], points[seen])
        weights = self.weights(points, pose, noise=(spread * pose.scale) ** 2)
        return Explanation(pose, weights, pose(self.shape(weights)))

    def explain(self, points: ArrayLike, spread: float | None = None) -> Explanation:
        """Find the pose and the weights that together explain some landmarks best.

        Parameters
        ----------
        points : (N, D) array
            A missing one is NaN or masked.
        spread : float, optional
            The standard deviation of the points' errors, in radii of the shape. It is the model's
            own noise by default, and 0 gives least squares.

        Returns
        -------
        Explanation
        """
        points = self._as_points(points)
        if spread is None:
            spread = self.density.noise**0.5
        if not 0 <= spread < np.inf:
            raise ValueError(f"spread is a standard deviation, and cannot be {spread}")
        steps = self._gauss_newton_steps(points, spread)
        weights = converge(steps, _largest_change, max_iter=200, tol=1e-6)
        return self.refit(points, weights, spread)

    def _gauss_newton_steps(self, points: Floats, spread: float) -> Iterator[Floats]:
        """Yield ever better weights, from 0, by steps during which the pose is free to follow.

        Repeating `refit` ends at the same place, but takes thousands of rounds when some blend
        of the modes moves the visible points much as a change of pose does.
        """
        seen = _seen(points)
        visible = points[seen]
        modes = self.modes[seen].reshape(-1, self.k)
        weights: Floats = np.zeros(self.k)
        while True:
            yield weights
            shape = self.shape(weights)[seen]
            pose = similarity(shape, visible)
            residuals = (pose.inverse(visible) - shape).ravel()

            # Whatever part of a mode the pose can imitate explains nothing, so project it out.
            pose_moves = orth(small_similarities(shape))
            basis = modes - pose_moves @ (pose_moves.T @ modes)
            if spread == 0 and shape.size < self.k + pose_moves.shape[1]:
                raise ValueError(
                    f"{len(shape)} landmarks cannot fix a pose and {self.k} weights; "
                    "give a spread above 0"
                )

            # The prior is K more equations, each of which asks a weight to be 0.
            matrix = np.vstack([basis, spread * np.eye(self.k)])
            right_side = np.concatenate([residuals, -spread * weights])
            weights = weights + np.linalg.lstsq(matrix, right_side)[0]

    def complete(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """Fill in missing landmarks, by conditioning the density on the others.

        A missing landmark n goes to μₙ + Φₙh, in the pose and with the weights that `explain`
        finds. Its covariance is measured: the same landmarks are hidden on the training shapes,
        and filled in by models that were learned without those shapes. It grows if the visible
        landmarks fit the model badly.

        Parameters
        ----------
        points : (N, D) array
            A missing one is NaN or masked.

        Returns
        -------
        filled : (N, D) array
            The landmarks that were given are unchanged.
        covariances : (N, D, D) array
            0 for those that were given. They are scaled so that about 95% of true landmarks lie
            within a squared Mahalanobis distance of 5.99 in 2-D, or 7.81 in 3-D.
        """
        found = self.explain(points)
        points = _with_nan(points)
        seen = _seen(points)
        filled = np.where(seen[:, None], points, found.shape)

        covariances = np.zeros((*points.shape, self.dimensions))
        if not seen.all():
            aligned = hidden_covariances(self._folds, filled, seen)
            to_points = similarity(points[seen], self.mean[seen]).inverse.matrix
            covariances[~seen] = to_points @ aligned @ to_points.T
        return filled, covariances

    @cached_property
    def _folds(self) -> list[Fold]:
        """The shapes on which `complete` is tried. Lacking real ones, the density supplies them."""
        if self.examples is None:
            drawn = self.density.sample(MOST_EXAMPLES)
            return [Fold(self.density, drawn.reshape(-1, *self.mean.shape))]
        return cross_validation_folds(self.examples, self.k)

    def _as_points(self, points: ArrayLike) -> Floats:
        points = _with_nan(points)
        if points.shape != self.mean.shape:
            raise ValueError(f"points must have the shape {self.mean.shape}, not {points.shape}")
        if np.isinf(points).any() or _seen(points).sum() < self.dimensions:
            raise ValueError(f"points needs {self.dimensions} known landmarks, and no infinity")
        return points

    def _to_arrays(self) -> dict[str, Any]:
        arrays = {"mean": self.mean, "factors": self.density.factors, "noise": self.density.noise}
        if self.examples is not None:
            arrays["examples"] = self.examples
        return arrays

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        require_ordinary_numbers(arrays)
        _, dimensions = arrays["mean"].shape
        density = PPCA(arrays["mean"].ravel(), arrays["factors"], float(arrays["noise"]))
        return cls(density, dimensions, arrays.get("examples"))


def relax_springs(mean: ArrayLike, points: ArrayLike, neighbours: int = 8) -> Floats:
    """Fill in missing landmarks with springs: a baseline that knows the mean shape, but no modes.

    Each missing landmark is tied to its neighbours, by springs whose rest lengths come from the
    mean shape, scaled to the known points. The result minimises ½ Σ (length - rest length)².

    Parameters
    ----------
    mean : (N, D) array
        The mean shape, in any pose.
    points : (N, D) array
        A missing one is NaN or masked.
    neighbours : int
        How many springs each missing landmark has. They go to its nearest in the mean shape.

    Returns
    -------
    (N, D) array
        The landmarks that were given are unchanged.
    """
    mean = as_floats(mean, "mean")
    points = _with_nan(points)
    neighbours = as_count(neighbours, "neighbours")
    if mean.ndim != 2 or points.shape != mean.shape:
        raise ValueError(
            f"mean and points must both be (N, D), not {mean.shape} and {points.shape}"
        )
    missing = ~_seen(points)
    if not missing.any():
        return points

    # Work in the frame of the mean, at size 1, so that the optimiser's tolerance suits any units.
    rest = mean / np.ptp(mean, axis=0).max()
    pose = similarity(rest[~missing], points[~missing])
    shape = rest.copy()
    shape[~missing] = pose.inverse(points[~missing])

    distances = np.linalg.norm(rest[missing, None] - rest, axis=2)
    by_distance = np.argsort(distances, axis=1, kind="stable")
    ends = by_distance[:, 1 : neighbours + 1]  # the nearest of all is the landmark itself
    rest_lengths = np.take_along_axis(distances, ends, axis=1)

    def energy_and_gradient(coordinates: Floats) -> tuple[float, Floats]:
        shape[missing] = coordinates.reshape(-1, shape.shape[1])
        springs = shape[missing, None] - shape[ends]
        lengths = np.linalg.norm(springs, axis=2)
        tensions = springs * (1 - rest_lengths / np.maximum(lengths, 1e-12))[..., None]
        gradient = np.zeros(shape.shape)
        gradient[missing] = tensions.sum(axis=1)
        np.subtract.at(gradient, ends, tensions)  # a spring pulls its other end the opposite way
        return ((lengths - rest_lengths) ** 2).sum() / 2, gradient[missing].ravel()

    start = rest[missing].ravel()
    until_balanced = {"ftol": 0, "gtol": 1e-9}
    best = minimize(energy_and_gradient, start, method="L-BFGS-B", jac=True, options=until_balanced)
    points[missing] = pose(best.x.reshape(-1, shape.shape[1]))
    return points


def _examples(aligned: Floats) -> Floats | None:
    """Pick shapes evenly and in order, without copies, since a copy cannot be held out."""
    rounded = (aligned / EXAMPLE_STEP).round() * EXAMPLE_STEP
    firsts = {shape.tobytes(): shape for shape in rounded + 0.0}  # adding 0 turns -0 into 0
    different = np.array(list(firsts.values()))
    if len(different) < LEAST_EXAMPLES:
        return None
    chosen = np.linspace(0, len(different) - 1, min(len(different), MOST_EXAMPLES))
    return different[chosen.round().astype(int)]


def _with_nan(points: ArrayLike) -> Floats:
    """Return a copy in which masked entries are NaN, since both mean missing."""
    return np.ma.array(points, dtype=float, copy=True).filled(np.nan)


def _seen(points: Floats) -> Mask:
    return np.asarray(~np.isnan(points).any(axis=1))


def _largest_change(before: Floats, after: Floats) -> float:
    return float(abs(after - before).max())
