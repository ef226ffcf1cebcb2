"""Shape templates: a known outline, whose pose is found by iterative closest points (ICP)."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats
from probvision._support.search import converge
from probvision.geometry import Pose, similarity
from probvision.geometry.outlines import as_points
from probvision.shape.edges import Edges
from probvision.shape.snakes import Contour, largest_move

type PoseFit = Callable[[Floats, Floats], Pose]

MOMENTUM = 0.9  # partners are sought this share of the last move ahead
LEAST_GAIN = 1e-6  # square pixels: a smaller fall in the cost may be only rounding


def icp_steps(
    edges: Edges, start: ArrayLike, fit_pose: PoseFit = similarity, smallest: float = 0.5
) -> Iterator[Contour]:
    """Pair each point of a template with its nearest edge, refit the pose, and repeat.

    The cost is the sum of the squared distances to the edges. The search ends if no step lowers it.

    Parameters
    ----------
    edges : Edges
        From `canny`. There must be some.
    start : (N, 2) array
        The template, roughly placed.
    fit_pose : function
        `rigid`, `similarity` or `affine`, from `probvision.geometry`.
    smallest : float
        No step may squeeze the template, in any direction, below this share of its size at the
        start. Shrunk onto one edge point, it would match perfectly.

    Yields
    ------
    Contour
        The start, and then the template after each step.
    """
    template = _as_template(start, fit_pose)

    def step(guess: Floats, cost_to_beat: float) -> Contour | None:
        """Lay the template on the edges nearest to a guess, if that is allowed and is better."""
        partners = edges.project(guess)
        try:
            pose = fit_pose(template, partners)
        except ValueError:  # the partners all coincide, or would reflect the template
            return None
        moved = _scored(edges, pose(template))
        least_stretch = np.linalg.svdvals(pose.matrix).min()
        if moved.cost < cost_to_beat - LEAST_GAIN and least_stretch >= smallest:
            return moved
        return None

    state = _scored(edges, template)
    last_move = np.zeros_like(template)
    while True:
        yield state
        following = step(state.points + MOMENTUM * last_move, state.cost)
        if following is None:  # looking ahead did not pay, so try the plain step
            following = step(state.points, state.cost)
        if following is None:
            return
        last_move = following.points - state.points
        state = following


def icp(
    edges: Edges,
    start: ArrayLike,
    fit_pose: PoseFit = similarity,
    *,
    max_iter: int = 200,
    tol: float = 0.01,
) -> Contour:
    """Fit a template to the edges near it, by following `icp_steps` until it settles.

    Parameters
    ----------
    edges : Edges
        From `canny`. There must be some.
    start : (N, 2) array
        The template, roughly placed.
    fit_pose : function
        `rigid`, `similarity` or `affine`, from `probvision.geometry`.
    max_iter : int
        The most steps to take.
    tol : float
        Stop once no coordinate moves by this many pixels in a step.

    Returns
    -------
    Contour
        Its pose is `fit_pose(start, result.points)`.

    Examples
    --------
    >>> from probvision.geometry import circle
    >>> from probvision.shape import canny
    >>> y, x = np.indices((80, 100))
    >>> disc = np.where(np.hypot(x - 50, y - 40) < 20, 1.0, 0.0)
    >>> icp(canny(disc), circle((45, 42), 25)).points.mean(axis=0).round()
    array([50., 40.])
    """
    return converge(icp_steps(edges, start, fit_pose), largest_move, max_iter, tol)


def _as_template(start: ArrayLike, fit_pose: PoseFit) -> Floats:
    template = as_points(start, "start")
    fit_pose(template, template)  # refuses a template that can have no pose, and says why
    return template


def _scored(edges: Edges, points: Floats) -> Contour:
    misses = points - edges.project(points)
    return Contour(points, cost=float((misses**2).sum()))
