"""Snakes: closed outlines that edges attract and a hand-written prior keeps in shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats
from probvision._support.saving import Saveable
from probvision._support.search import converge
from probvision.geometry.outlines import as_points
from probvision.shape.edges import Edges

BLANK_PULL = 1e-3  # with no edges, each point holds itself back this weakly, to keep steps finite
MAX_WEIGHT = 1e9  # beyond this, a prior's rounding errors outweigh the edges


class Contour(NamedTuple):
    """One state of the search of a snake or a template.

    Parameters
    ----------
    points : (N, 2) array
        The outline, as (x, y) in pixels.
    cost : float
        What the search lowers: minus the log posterior, up to a constant, in square pixels.
    """

    points: Floats
    cost: float


def largest_move(before: Contour, after: Contour) -> float:
    """Return the most that a step changed any coordinate.

    Parameters
    ----------
    before, after : Contour
        The states on either side of the step.

    Returns
    -------
    float
        In pixels.
    """
    return float(abs(after.points - before.points).max())


@dataclass(frozen=True)
class Snake(Saveable):
    """A prior over closed outlines w₁ … w_N, and the search for the most probable one in a picture.

    With dist the distance to the nearest edge, and d̄ the mean length of a side, the cost is

        Σ dist(wₙ)² + α Σ (‖wₙ - wₙ₋₁‖ - d̄)² + β Σ ‖wₙ₋₁ - 2wₙ + wₙ₊₁‖² + γ Σ (‖wₙ - c‖ - r₀)².

    Parameters
    ----------
    spacing : float
        α, which keeps the sides equally long.
    curvature : float
        β, which keeps the outline smooth, and also shrinks it.
    roundness : float
        γ, which holds the points near a circle.
    centre : (x, y)
        That circle's centre c, in pixels.
    radius : float
        Its radius r₀, in pixels.
    reach : float
        The cap on dist, in pixels. Edges that are further away do not pull.

    Examples
    --------
    >>> from probvision.geometry import circle
    >>> from probvision.shape import canny
    >>> y, x = np.indices((80, 100))
    >>> disc = np.where(np.hypot(x - 50, y - 40) < 20, 1.0, 0.0)
    >>> outline = Snake().fit(canny(disc), circle((45, 42), 30))
    >>> round(np.linalg.norm(outline - (50, 40), axis=1).mean())
    20
    """

    spacing: float = 1
    curvature: float = 10
    roundness: float = 0
    centre: tuple[float, float] = (0, 0)
    radius: float = 0
    reach: float = np.inf

    def __post_init__(self) -> None:
        for name in ("spacing", "curvature", "roundness", "radius"):
            value = getattr(self, name)
            if not 0 <= value <= MAX_WEIGHT:
                raise ValueError(f"{name} must be from 0 to {MAX_WEIGHT:g}, not {value}")
        if as_floats(self.centre, "centre").shape != (2,):
            raise ValueError(f"centre must be one point (x, y), not {self.centre}")
        if self.roundness > 0 and self.radius == 0:
            raise ValueError("roundness needs a centre (x, y) and a positive radius")
        if not self.reach > 0:
            raise ValueError(f"reach must be positive, not {self.reach}")

    def log_prior(self, points: Floats) -> float:
        """Return minus the three penalties, which is the log prior up to a constant.

        Parameters
        ----------
        points : (N, 2) array
            The outline, as (x, y) in pixels.

        Returns
        -------
        float
        """
        sides = _differences(points)
        lengths = _lengths(sides)
        bends = _differences(sides)
        radii = _lengths(points - self.centre)
        return -float(
            self.spacing * ((lengths - lengths.mean()) ** 2).sum()
            + self.curvature * (bends**2).sum()
            + self.roundness * ((radii - self.radius) ** 2).sum()
        )

    def steps(self, edges: Edges, start: ArrayLike) -> Iterator[Contour]:
        """Yield the start, and then outlines whose cost never rises, for ever.

        Parameters
        ----------
        edges : Edges
            From `canny`.
        start : (N, 2) array
            A rough outline round the object.

        Yields
        ------
        Contour
        """
        points = as_points(start, "start")
        blank = len(edges.points) == 0
        pull = BLANK_PULL if blank else 1
        eigenvalues = self._eigenvalues(len(points), pull)
        while True:
            partners, distances = edges.nearest(points, self.reach)
            log_likelihood = 0 if blank else -float(distances @ distances)
            yield Contour(points, cost=-log_likelihood - self.log_prior(points))

            # Freeze the partners and the sides' directions, which makes the cost quadratic.
            sides = _differences(points)
            targets = _lengths(sides).mean() * _directions(sides)
            right_side = pull * partners + self.spacing * (targets - np.roll(targets, -1, axis=0))
            if self.roundness:
                on_circle = self.centre + self.radius * _directions(points - self.centre)
                right_side += self.roundness * on_circle

            # Jump to its minimum, by solving the linear system one wave at a time.
            waves = np.fft.rfft(right_side, axis=0)
            points = np.fft.irfft(waves / eigenvalues[:, None], len(points), axis=0)

    def fit(
        self, edges: Edges, start: ArrayLike, *, max_iter: int = 500, tol: float = 0.01
    ) -> Floats:
        """Follow `steps` until the outline settles.

        Parameters
        ----------
        edges : Edges
            From `canny`.
        start : (N, 2) array
            A rough outline round the object.
        max_iter : int
            The most steps to take.
        tol : float
            Stop once no coordinate moves by this many pixels in a step.

        Returns
        -------
        (N, 2) array
        """
        return converge(self.steps(edges, start), largest_move, max_iter, tol).points

    def _eigenvalues(self, count: int, pull: float) -> Floats:
        """Return what the step's matrix, (pull + γ)I + αΔᵀΔ + β(ΔᵀΔ)², multiplies each wave by."""
        bending = 4 * np.sin(np.pi * np.fft.rfftfreq(count)) ** 2  # the eigenvalues of ΔᵀΔ
        return pull + self.roundness + self.spacing * bending + self.curvature * bending**2


def _differences(rows: Floats) -> Floats:
    """Apply Δ: subtract from each row the one before, and from the first the last."""
    return rows - np.concatenate([rows[-1:], rows[:-1]])


def _lengths(vectors: Floats) -> Floats:
    return np.hypot(vectors[:, 0], vectors[:, 1])


def _directions(vectors: Floats) -> Floats:
    return vectors / np.maximum(_lengths(vectors), 1e-12)[:, None]
