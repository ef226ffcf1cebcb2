"""Snakes: closed outlines that edges attract and a hand-written prior keeps in shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, as_floats
from probvision._support.saving import Saveable
from probvision._support.search import converge
from probvision.geometry.outlines import as_points, respace
from probvision.image import as_uint8, resize, to_grey
from probvision.shape.edges import Edges, canny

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


class _Stage(NamedTuple):
    """One copy of the photo that `trace` works on."""

    span: int  # the most pixels across the outline
    low: float  # Canny's thresholds
    high: float
    inside_only: bool  # whether edges outside the outline are taken to be another object's
    snakes: tuple[Snake, ...]  # run in turn


@dataclass(frozen=True)
class _TraceSettings:
    """The tuned numbers of `trace`. Pixels are those of a stage's copy, unless it says so."""

    points: int = 100  # on the outline; the snakes' weights suit this number
    margin: float = 0.06  # kept in view on every side, as a share of the outline's span
    least_margin: int = 6  # in the photo's pixels: room for the blur
    slack: int = 2  # pixels by which an edge may lie outside the outline and count as inside
    blur: float = 1.5  # Canny's, in pixels
    max_iter: int = 6  # steps of each snake
    tol: float = 0.1  # pixels
    stages: tuple[_Stage, ...] = (
        _Stage(
            span=80,
            low=0.4,
            high=0.7,
            inside_only=True,
            snakes=(Snake(curvature=300), Snake(curvature=10), Snake(curvature=3, reach=4)),
        ),
        _Stage(
            span=320,
            low=0.2,
            high=0.4,
            inside_only=False,
            snakes=(Snake(curvature=3, reach=5), Snake(curvature=1, reach=2)),
        ),
    )


_TRACE = _TraceSettings()


def trace(image: Image, start: ArrayLike) -> Floats:
    """Tighten a rough outline onto the edge of the object inside it, with no settings to choose.

    A stiff snake runs on a small copy of the photo, where fine clutter has vanished. Ever more
    supple ones follow, and the last of them run on a larger copy.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        Of any size.
    start : (N, 2) array
        The corners (x, y) of any polygon round the object, in pixels.

    Returns
    -------
    (100, 2) array
        Or (N, 2), if N is more.

    Examples
    --------
    >>> y, x = np.indices((80, 100))
    >>> disc = np.where(np.hypot(x - 50, y - 40) < 20, 1.0, 0.0)
    >>> outline = trace(disc, [[20, 10], [85, 10], [85, 70], [20, 70]])
    >>> round(np.linalg.norm(outline - (50, 40), axis=1).mean())
    20
    """
    image = as_uint8(image)
    start = as_points(start, "start")
    height, width = image.shape[:2]
    if np.ptp(start.clip(0, (width, height)), axis=0).min() < 3:
        raise ValueError(
            f"start must span at least 3 pixels each way of the picture, which is "
            f"{width} wide and {height} high; points are (x, y)"
        )

    outline = respace(start, _TRACE.points).clip(0, (width - 1, height - 1))
    for stage in _TRACE.stages:
        copy, origin, scale = _copy_around(image, outline, stage.span)
        in_copy = (outline - origin) * scale
        edges = canny(copy, _TRACE.blur, stage.low, stage.high)
        if stage.inside_only:
            edges = _edges_inside(edges, in_copy)
        for snake in stage.snakes:
            evenly_spaced = respace(in_copy, _TRACE.points)
            in_copy = snake.fit(edges, evenly_spaced, max_iter=_TRACE.max_iter, tol=_TRACE.tol)
        outline = in_copy / scale + origin

    if len(start) > len(outline):
        return respace(outline, len(start))
    return outline


def _copy_around(image: Image, outline: Floats, most_span: int) -> tuple[Image, Floats, Floats]:
    """Return a small grey copy round an outline, where a point p lies at (p - origin) * scale."""
    image_size = np.array([image.shape[1], image.shape[0]])
    span = float(np.ptp(outline, axis=0).max())
    margin = max(_TRACE.margin * span, _TRACE.least_margin)
    first = np.clip(outline.min(axis=0) - margin, 0, image_size - 1).astype(int)
    beyond = np.clip(outline.max(axis=0) + margin + 1, first + 1, image_size).astype(int)
    grey = to_grey(image[first[1] : beyond[1], first[0] : beyond[0]])

    cut_size = beyond - first
    width, height = np.ceil(cut_size * most_span / max(most_span, round(span))).astype(int)
    scale = (width, height) / cut_size
    origin = first - 0.5 + 0.5 / scale  # from the cut's corner to its first new pixel's centre
    return resize(grey, width, height), origin, scale


def _edges_inside(edges: Edges, outline: Floats) -> Edges:
    """Drop the edges that lie more than the slack outside an outline."""
    height, width = edges.mask.shape
    corners = np.rint([*outline, outline[0]]).ravel().tolist()
    canvas = PIL.Image.new("1", (width, height))
    pen = PIL.ImageDraw.Draw(canvas)
    pen.polygon(corners, fill=1)
    pen.line(corners, fill=1, width=2 * _TRACE.slack + 1)
    inside = np.array(canvas)
    return Edges(edges.mask & inside, edges.points[inside[edges.mask]])
