"""Data association: which of the tracings in several views show the same stem."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_samples
from probvision._support.progress import with_progress
from probvision.curves.camera import Camera
from probvision.curves.grouping import Tracing, score_alone, score_together
from probvision.curves.observing import MOST_POINTS, TIE_DIGITS, smoothed
from probvision.curves.prior import Prior
from probvision.curves.proposals import Label, Proposal, propose
from probvision.curves.settings import ASSOCIATION
from probvision.geometry.polylines import arc_lengths, resampled

MOST_TRACINGS = 600  # in all the views; every pair is tried

type Group = tuple[int | None, ...]  # a stem's index in each view


@dataclass(frozen=True, eq=False)
class Association:
    """The stems found so far, in the order that they were found. Other tracings are unmatched.

    Attributes
    ----------
    groups : list of tuples
        For each stem, its tracing's index in each view, or None.
    log_ratios : list of float
        Each stem's log marginal likelihood as one 3-D curve, less its tracings' own, in nats.
    curves : list of (N, 3) arrays
        Each stem's fitted curve.
    null_scores : list of lists of float
        For each view, each tracing's own log marginal likelihood as a 2-D curve, in nats.
    """

    groups: list[Group]
    log_ratios: list[float]
    curves: list[Floats]
    null_scores: list[list[float]]

    @property
    def log_likelihood(self) -> float:
        """The score of all the tracings, in nats. Each merge adds its log ratio."""
        return sum(map(sum, self.null_scores)) + sum(self.log_ratios)


def associate(
    cameras: Sequence[Camera], polylines: Sequence[Sequence[ArrayLike]], prior: Prior
) -> list[Group]:
    """Group unlabelled tracings into stems, by marginal likelihood against a 2-D null model.

    A group's log ratio is log p(its tracings | one 3-D curve) − Σ log p(tracing | a 2-D curve).
    The group with the highest is merged first, until none is above 0.

    Parameters
    ----------
    cameras : list of Camera
        One for each view.
    polylines : list of lists of (n, 2) arrays
        For each view, its tracings in pixels, in any order and direction. A tracing may cover only
        part of its stem, or be clutter. A view may have none.
    prior : Prior
        In the cameras' unit of length. Its offset and mean are not used.

    Returns
    -------
    list of tuples
        For each stem that two or more views show, its tracing's index in each view, or None.
        The surest stem comes first. Clutter is in no tuple.

    Examples
    --------
    >>> cameras = [Camera.looking_at([0, 0, 50], at, 800) for at in ([400, 0, 90], [0, 400, 20])]
    >>> trunk = np.linspace([0, 0, 0], [0, 0, 100], 30)
    >>> shoot = np.linspace([0, 0, 40], [30, 20, 80], 30)
    >>> front = [cameras[0].project(trunk), cameras[0].project(shoot)]
    >>> side = [cameras[1].project(shoot), [[90, 150], [60, 190]], cameras[1].project(trunk)[::-1]]
    >>> sorted(associate(cameras, [front, side], Prior()))
    [(0, 2), (1, 0)]
    """
    steps = with_progress(association_steps(cameras, polylines, prior), None, "stem")
    return deque(steps, maxlen=1).pop().groups


def association_steps(
    cameras: Sequence[Camera], polylines: Sequence[Sequence[ArrayLike]], prior: Prior
) -> Iterator[Association]:
    """Yield the states of `associate`: first with no stem, and then after each merge.

    Parameters
    ----------
    cameras : list of Camera
        One for each view.
    polylines : list of lists of (n, 2) arrays
        For each view, its tracings in pixels, in any order and direction.
    prior : Prior
        In the cameras' unit of length. Its offset and mean are not used.

    Yields
    ------
    Association
    """
    pixels = as_unlabelled(cameras, polylines)
    outlines = {label: _outline(polyline) for label, polyline in pixels.items()}
    proposals = propose(cameras, outlines, prior.noise)
    tracings = _score_each(cameras, pixels, outlines, proposals, prior)
    null_scores: list[list[float]] = [[] for _ in cameras]
    for (view, _), tracing in tracings.items():
        null_scores[view].append(tracing.null)
    state = Association([], [], [], null_scores)
    yield state

    free = set(tracings)
    scored: dict[frozenset[Label], tuple[float, Floats]] = {}
    while True:
        proposals = [proposal for proposal in proposals if free.issuperset(proposal.pair)]
        for proposal in _shortlist(proposals, free):
            _grow(proposal, tracings, free, scored)
        merges = [members for members in scored if members <= free and scored[members][0] > 0]
        if not merges:
            return
        members = max(merges, key=lambda members: round(scored[members][0], TIE_DIGITS))
        free -= members
        log_ratio, curve = scored[members]
        indices = dict(members)
        state = replace(
            state,
            groups=[*state.groups, tuple(indices.get(view) for view in range(len(cameras)))],
            log_ratios=[*state.log_ratios, log_ratio],
            curves=[*state.curves, curve],
        )
        yield state


def as_unlabelled(
    cameras: Sequence[Camera], polylines: Sequence[Sequence[ArrayLike]]
) -> dict[Label, Floats]:
    """Check unlabelled tracings.

    Parameters
    ----------
    cameras : list of Camera
        Two or more.
    polylines : list of lists of (n, 2) arrays
        For each view, its tracings in pixels.

    Returns
    -------
    dict
        Under each tracing's view and index, its pixels, with no point repeating the one before.
    """
    if len(cameras) < 2 or not all(isinstance(camera, Camera) for camera in cameras):
        raise ValueError("cameras must be a list of two or more Camera objects")
    if len(polylines) != len(cameras) or any(lines is None for lines in polylines):
        raise ValueError(
            f"polylines needs a list of tracings, or [], for each of the {len(cameras)} cameras"
        )
    count = sum(len(lines) for lines in polylines)
    if count > MOST_TRACINGS:
        raise ValueError(f"there may be up to {MOST_TRACINGS} tracings in all, not {count}")
    pixels = {}
    for view, lines in enumerate(polylines):
        for index, line in enumerate(lines):
            name = f"tracing {index} of view {view}"
            polyline = as_samples(line, 2, name=name)
            polyline = polyline[np.append(True, np.diff(polyline, axis=0).any(axis=1))]
            if not 2 <= len(polyline) <= MOST_POINTS:
                raise ValueError(f"{name} needs from 2 to {MOST_POINTS:,} points, not all the same")
            pixels[view, index] = polyline
    return pixels


def _outline(polyline: Floats) -> Floats:
    return smoothed(polyline, arc_lengths(resampled(polyline, 20))[-1])


def _score_each(
    cameras: Sequence[Camera],
    pixels: dict[Label, Floats],
    outlines: dict[Label, Floats],
    proposals: list[Proposal],
    prior: Prior,
) -> dict[Label, Tracing]:
    """Give each tracing its null score, at the scale that the likeliest proposals suggest."""
    if not pixels:
        return {}
    zooms = np.ones(len(cameras))
    if proposals:
        likeliest = _shortlist(proposals, set(pixels))[: len(pixels)]
        points = np.array([proposal.curve.mean(axis=0) for proposal in likeliest])
        for view, camera in enumerate(cameras):
            zooms[view] = np.median(np.linalg.norm(camera.jacobians(points), axis=2))
    spreads = []
    for view in {view for view, _ in pixels}:
        seen = np.vstack([pixels[label] for label in pixels if label[0] == view])
        spreads.append(np.ptp(seen, axis=0).max() / zooms[view])
    anywhere = replace(prior, offset=(float(np.median(spreads)) / 2) ** 2)

    tracings = {}
    for label, polyline in pixels.items():
        view, _ = label
        kept = np.unique(np.linspace(0, len(polyline) - 1, ASSOCIATION.points).round().astype(int))
        outline = outlines[label][kept]
        tracings[label] = score_alone(cameras[view], polyline[kept], outline, zooms[view], anywhere)
    return tracings


def _supporters(proposal: Proposal, free: set[Label]) -> list[Label]:
    """List the free tracing that follows a proposed curve best in each other view, best first."""
    best: dict[int, Label] = {}
    for label in sorted(proposal.support, key=proposal.support.__getitem__, reverse=True):
        if label in free:
            best.setdefault(label[0], label)
    return list(best.values())


def _shortlist(proposals: list[Proposal], free: set[Label]) -> list[Proposal]:
    """Keep each tracing's few most promising proposals, since a marginal likelihood is dear."""

    def promise(proposal: Proposal) -> float:
        shares = [proposal.support[label] for label in _supporters(proposal, free)]
        return round(proposal.overlap + sum(share**2 for share in shares), TIE_DIGITS)

    counts: Counter[Label] = Counter()
    shortlist = []
    for proposal in sorted(proposals, key=promise, reverse=True):
        if min(counts[label] for label in proposal.pair) < ASSOCIATION.shortlist:
            shortlist.append(proposal)
        counts.update(proposal.pair)
    return shortlist


def _grow(
    proposal: Proposal,
    tracings: dict[Label, Tracing],
    free: set[Label],
    scored: dict[frozenset[Label], tuple[float, Floats]],
) -> None:
    """Score a pair, and add each supporter that raises its score. `scored` keeps every result."""

    def score(members: frozenset[Label], curve: Floats) -> tuple[float, Floats]:
        if members not in scored:
            scored[members] = score_together([tracings[label] for label in sorted(members)], curve)
        return scored[members]

    members = frozenset(proposal.pair)
    log_ratio, curve = score(members, proposal.curve)
    for label in _supporters(proposal, free):
        new_ratio, new_curve = score(members | {label}, curve)
        if new_ratio > log_ratio:
            members |= {label}
            log_ratio = new_ratio
            curve = new_curve
