"""Searching for each stem's parent, direction, branch index and start index."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats
from probvision._support.progress import with_progress
from probvision.curves import _messages
from probvision.curves.camera import Camera
from probvision.curves.observing import TIE_DIGITS, as_views, observe
from probvision.curves.prior import ROOT, Link, Prior
from probvision.curves.settings import SETTINGS
from probvision.curves.trees import Curve, CurveTrees, Stem
from probvision.models import log_sum_exp

MOST_STEMS = 300  # every pair is tried
FORWARDS = 0
BACKWARDS = 1


@dataclass(frozen=True, eq=False)
class Surface:
    """A child's log marginal likelihood, given its parent, on a grid of ways to attach it.

    The methods take every branch index to be equally likely, and give the start index t₀ the
    prior exp(−t₀ / gap).

    Attributes
    ----------
    branches : (B,) array
    starts : (S,) array
    scores : (S, B) array
        In nats.
    """

    branches: Floats
    starts: Floats
    scores: Floats

    def best(self, gap: float) -> tuple[float, float]:
        """Return the most probable attachment.

        Parameters
        ----------
        gap : float
            The usual start index.

        Returns
        -------
        branch, start : float
        """
        log_posterior = (self.scores - self.starts[:, None] / gap).round(TIE_DIGITS)
        row, column = np.unravel_index(log_posterior.argmax(), log_posterior.shape)
        return float(self.branches[column]), float(self.starts[row])

    def average(self, gap: float, places: int) -> float:
        """Return the log marginal likelihood with the branch and start averaged out.

        Parameters
        ----------
        gap : float
            The usual start index.
        places : int
            The branch indices on the whole parent. Any that the grid leaves out count as
            impossible.

        Returns
        -------
        float
            In nats.
        """
        log_weights = -self.starts / gap
        log_prior = log_weights - log_sum_exp(log_weights) - np.log(places)
        return float(log_sum_exp((self.scores + log_prior[:, None]).ravel()))


def surface(parent: Curve, child: Stem, starts: ArrayLike, prior: Prior) -> Surface:
    """Score a child at each place on its parent, for each start index.

    The child's message says how likely its pixels are, given the point where it begins. The score
    averages that over the parent's posterior for the point.

    Parameters
    ----------
    parent : Curve
        The parent's posterior, without this child, at the branch indices to try.
    child : Stem
        It is attached by its end at u = 0.
    starts : (S,) array
        The start indices to try.
    prior : Prior
        The variances, and where a root is expected.

    Returns
    -------
    Surface
    """
    starts = as_floats(starts, "starts")
    if starts.ndim != 1 or starts.size == 0 or starts.min() < 0:
        raise ValueError("starts must be a list of start indices, and none can be negative")
    messages = _start_messages(child, starts, prior)
    scores = _messages.log_average(messages, parent.points - prior.mean, parent.covariances)
    return Surface(parent.u, starts, scores)


def solve(
    cameras: Sequence[Camera], tracings: Sequence[Sequence[ArrayLike | None]], prior: Prior
) -> CurveTrees:
    """Find branching 3-D stems from their polylines in several views.

    Parameters
    ----------
    cameras : list of Camera
        One for each view.
    tracings : list of lists of (n, 2) arrays
        For each of up to 300 stems, its pixels in each camera, or None where it is not seen.
    prior : Prior
        In the cameras' unit of length. `Scene.solve` measures one for you.

    Returns
    -------
    CurveTrees
        With the stems in the same order.

    Examples
    --------
    >>> cameras = [Camera.looking_at([0, 0, 50], at, 800) for at in ([400, 0, 90], [0, 400, 20])]
    >>> trunk = np.linspace([0, 0, 0], [0, 0, 100], 30)
    >>> shoot = np.linspace([0, 0, 40], [30, 20, 80], 30)
    >>> tracings = [[camera.project(stem) for camera in cameras] for stem in (trunk, shoot)]
    >>> trees = solve(cameras, tracings, Prior())
    >>> trees.parents, round(trees.links[1].branch)
    ([-1, 0], 40)
    """
    if not 0 < len(tracings) <= MOST_STEMS:
        raise ValueError(f"there must be from 1 to {MOST_STEMS} stems, not {len(tracings)}")
    stems = []
    for index, polylines in enumerate(with_progress(tracings, len(tracings), "stem")):
        try:
            stems.append(observe(as_views(cameras, polylines), prior))
        except ValueError as error:
            raise ValueError(f"stem {index}: {error}") from None
    return find_structure(stems, prior)


def find_structure(stems: Sequence[Stem], prior: Prior) -> CurveTrees:
    """Choose every stem's parent and direction, and then its branch and start indices.

    Each choice is scored with the branch and start averaged out, since their best values would
    flatter every attachment.

    Parameters
    ----------
    stems : list of Stem
        From `observe`. Each may run either way.
    prior : Prior
        The variances, and where a root is expected.

    Returns
    -------
    CurveTrees
        With the stems in the same order, each running from its joint to its tip.
    """
    if len(stems) == 0:
        raise ValueError("there must be at least one stem")
    gap = SETTINGS.usual_gap * float(np.median([stem.length for stem in stems]))
    scores = _link_scores(stems, prior, gap)  # for each child, parent and direction
    parents = best_parents(scores.max(axis=2))

    outwards = []
    for child, stem in enumerate(stems):
        direction = scores[child, parents[child]].argmax()
        outwards.append(stem.reversed() if direction == BACKWARDS else stem)

    links = [Link()] * len(stems)
    for child, parent in enumerate(parents):
        if parent != ROOT:
            branch, start = _best_joint(outwards[parent], outwards[child], prior, gap)
            links[child] = Link(parent, branch, start)
    return CurveTrees(outwards, links, prior)


def best_parents(scores: Floats) -> list[int]:
    """Choose the parents of highest total score that form no cycle, by Chu, Liu and Edmonds.

    Each stem takes its favourite. If that makes a cycle, the best answer keeps all of the cycle's
    links but one. So merge the cycle into one stem, solve that smaller problem, and unmerge it.

    Parameters
    ----------
    scores : (N, N + 1) array
        For each child and parent. The last column is for having none.

    Returns
    -------
    list of int
        Each stem's parent, or `ROOT`.

    Examples
    --------
    Two stems prefer each other, and the second loses less as a root:

    >>> best_parents(np.array([[-np.inf, 9, 1], [8, -np.inf, 5]]))
    [1, -1]
    """
    count = len(scores)
    parents = [ROOT if column == count else column for column in scores.argmax(axis=1).tolist()]
    cycle = _find_cycle(parents)
    if not cycle:
        return parents

    # The smaller problem has the stems outside the cycle, and then the merged one.
    outside = [stem for stem in range(count) if stem not in cycle]
    merged = len(outside)
    columns = np.column_stack([scores[:, outside], scores[:, cycle].max(axis=1), scores[:, ROOT]])
    # A member that takes a parent outside the cycle gives up its favourite.
    changes = columns[cycle] - scores[cycle].max(axis=1, keepdims=True)
    changes[:, merged] = -np.inf
    choices = best_parents(np.vstack([columns[outside], changes.max(axis=0)]))

    leaver = cycle[changes[:, choices[merged]].argmax()]
    for stem, choice in zip([*outside, leaver], choices, strict=True):
        if choice == ROOT:
            parents[stem] = ROOT
        elif choice == merged:
            parents[stem] = cycle[scores[stem, cycle].argmax()]
        else:
            parents[stem] = outside[choice]
    return parents


def _find_cycle(parents: list[int]) -> list[int]:
    """Return the stems of one cycle, or none."""
    for first in range(len(parents)):
        path: list[int] = []
        stem = first
        while stem != ROOT:
            if stem in path:
                return path[path.index(stem) :]
            path.append(stem)
            stem = parents[stem]
    return []


def _start_messages(child: Stem, starts: Floats, prior: Prior) -> Floats:
    """Return what a stem says of its joint, for each start: (S, 1, 7, 7), to meet any branches."""
    at_first_pixel = CurveTrees.independent([child], prior).message(0)
    messages = []
    for start in starts.tolist():
        message = at_first_pixel.copy()
        _messages.step_back(message, start, prior.smoothness, prior.roughness)
        messages.append(_messages.for_parent(message, prior.rate))
    return np.array(messages)[:, None]


def _branch_grid(parent: Stem, gap: float) -> Floats:
    """Space the places alike on every parent, since a long one pins a joint down just as well."""
    steps = int(np.ceil(parent.length / (SETTINGS.branch_step * gap)))
    return np.linspace(0, parent.length, min(steps, SETTINGS.most_branch_steps) + 1)


def _start_grid(gap: float) -> Floats:
    return np.linspace(0, SETTINGS.longest_gap * gap, SETTINGS.starts)


def _link_scores(stems: Sequence[Stem], prior: Prior, gap: float) -> Floats:
    """Return log prior plus log marginal likelihood for each child, parent and direction.

    The last parent is ROOT. A joint is as likely on one unit of length as on any other, so a
    parent's prior probability is in proportion to its length.
    """
    count = len(stems)
    grids = [_branch_grid(stem, gap) for stem in stems]
    curves = CurveTrees.independent(stems, prior).posterior(grids)
    starts = _start_grid(gap)
    log_root_prior = np.log(SETTINGS.root_chance)
    total_length = sum(stem.length for stem in stems)
    scores = np.full((count, count + 1, 2), -np.inf)
    for child in with_progress(range(count), count, "stem"):
        ways = [
            (FORWARDS, stems[child], curves[child].points[0]),
            (BACKWARDS, stems[child].reversed(), curves[child].points[-1]),
        ]
        for direction, stem, first_point in ways:
            as_root = CurveTrees.independent([stem], prior).log_likelihood()
            scores[child, ROOT, direction] = log_root_prior + as_root

            # This is `surface`, with the messages made once and only the nearby places tried.
            messages = _start_messages(stem, starts, prior)
            for parent, curve in enumerate(curves):
                near = np.linalg.norm(curve.points - first_point, axis=1) < SETTINGS.reach * gap
                if parent == child or not near.any():
                    continue
                means = curve.points[near] - prior.mean
                grid = _messages.log_average(messages, means, curve.covariances[near])
                attached = Surface(curve.u[near], starts, grid).average(gap, len(curve.u))
                share = stems[parent].length / (total_length - stem.length)
                log_parent_prior = np.log((1 - SETTINGS.root_chance) * share)
                scores[child, parent, direction] = log_parent_prior + attached
    return scores


def _best_joint(parent: Stem, child: Stem, prior: Prior, gap: float) -> tuple[float, float]:
    """Search a grid of branches and starts, and then a finer one round its best."""
    alone = CurveTrees.independent([parent], prior)

    def best_of(branches: Floats, starts: Floats) -> tuple[float, float]:
        (curve,) = alone.posterior([branches])
        return surface(curve, child, starts, prior).best(gap)

    branches = _branch_grid(parent, gap)
    starts = _start_grid(gap)
    branch, start = best_of(branches, starts)

    # Look two steps each way along the parent, since a change of start moves the best branch.
    around = np.linspace(-1, 1, SETTINGS.fine_grid)
    fine_branches = branch + 2 * (branches[1] - branches[0]) * around
    fine_starts = start + (starts[1] - starts[0]) * around
    return best_of(fine_branches.clip(0, parent.length), fine_starts.clip(min=0))
