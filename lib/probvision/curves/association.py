"""Data association: which of the tracings in several views show the same stem."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_samples
from probvision._support.progress import with_progress
from probvision.curves._batches import nearest_squares
from probvision.curves.camera import Camera
from probvision.curves.grouping import Fit, Tracing, score_alone, score_together
from probvision.curves.observing import MOST_POINTS, TIE_DIGITS, smoothed
from probvision.curves.prior import Prior
from probvision.curves.proposals import Label, Proposal, propose, tolerance
from probvision.curves.settings import ASSOCIATION, SETTINGS
from probvision.geometry.polylines import arc_lengths, resampled

MOST_TRACINGS = 600  # in all the views; every pair is tried

type Group = tuple[int | None, ...]  # a stem's index in each view
type Members = frozenset[Label]  # the same, as a set of tracings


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
        """The score of all the tracings, in nats. It is their own, plus each stem's log ratio."""
        return sum(map(sum, self.null_scores)) + sum(self.log_ratios)


def associate(
    cameras: Sequence[Camera], polylines: Sequence[Sequence[ArrayLike]], prior: Prior | None = None
) -> list[Group]:
    """Group unlabelled tracings into stems, by marginal likelihood against a 2-D null model.

    A group's log ratio is log p(its tracings | one 3-D curve) − Σ log p(tracing | a 2-D curve).
    Epipolar geometry proposes the groups. The merge that adds most to the total is made first,
    and it may take a tracing from an earlier stem. The search stops when no merge adds more than
    luck would: 1.4 nats with two views, and 3.2 with four.

    Parameters
    ----------
    cameras : list of Camera
        One for each view.
    polylines : list of lists of (n, 2) arrays
        For each view, its tracings in pixels, in any order and direction. A tracing may cover only
        part of its stem, or be clutter. A view may have none.
    prior : Prior, optional
        In the cameras' unit of length, or by default scaled to the tracings. Its smoothness and
        noise are raised where the tracings need more. Its offset and mean are not used.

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
    cameras: Sequence[Camera], polylines: Sequence[Sequence[ArrayLike]], prior: Prior | None = None
) -> Iterator[Association]:
    """Yield the states of `associate`: first with no stem, and then after each merge.

    Parameters
    ----------
    cameras : list of Camera
        One for each view.
    polylines : list of lists of (n, 2) arrays
        For each view, its tracings in pixels, in any order and direction.
    prior : Prior, optional
        In the cameras' unit of length, or by default scaled to the tracings. Its smoothness and
        noise are raised where the tracings need more. Its offset and mean are not used.

    Yields
    ------
    Association
    """
    pixels = as_unlabelled(cameras, polylines)
    outlines = {label: _outline(polyline) for label, polyline in pixels.items()}
    noise = ASSOCIATION.usual_noise if prior is None else prior.noise
    noise = max(noise, _measured_noise(pixels, outlines))
    proposals = propose(cameras, outlines, noise)
    zooms = _zooms(cameras, proposals)
    prior = replace(_suited(prior, outlines, zooms), noise=noise)

    tracings = {}
    null_scores: list[list[float]] = [[] for _ in cameras]
    for (view, index), polyline in pixels.items():
        kept = np.unique(np.linspace(0, len(polyline) - 1, ASSOCIATION.points).round().astype(int))
        outline = outlines[view, index][kept]
        tracing = score_alone(cameras[view], polyline[kept], outline, zooms[view], prior)
        tracings[view, index] = tracing
        null_scores[view].append(tracing.null)
    yield Association([], [], [], null_scores)

    search = _Search(tracings, proposals, prior)
    while members := search.best_merge():
        search.merge(members)
        groups = [tuple(map(dict(stem).get, range(len(cameras)))) for stem in search.stems]
        curves = [search.fits[stem].curve for stem in search.stems]
        yield Association(groups, list(search.stems.values()), curves, null_scores)


class _Search:
    """The stems so far with their log ratios, and the fit of every group that has been tried."""

    def __init__(
        self, tracings: dict[Label, Tracing], proposals: list[Proposal], prior: Prior
    ) -> None:
        self.tracings = tracings
        self.proposals = proposals
        self.prior = prior
        self.stems: dict[Members, float] = {}
        self.fits: dict[Members, Fit] = {}
        self.free = set(tracings)
        self.grown: set[Proposal] = set()
        # More pairs of views give clutter more chances to agree by luck.
        views = len({view for view, _ in tracings})
        self.least_gain = np.log(ASSOCIATION.least_odds * max(comb(views, 2), 1))
        self.chance = ASSOCIATION.hidden_chance  # that a tracing stops short of its stem's end

    def best_merge(self) -> Members | None:
        """Return the new group that adds most to the total, if any adds enough."""
        self.proposals = [each for each in self.proposals if self.free.issuperset(each.pair)]
        for proposal in _shortlist(self.proposals):
            if proposal not in self.grown:
                self.grown.add(proposal)
                self.grow(frozenset(proposal.pair), proposal.curve, proposal.supporters)

        # Two of its tracings must be free, so every merge uses some up and the search ends.
        groups = [members for members in self.fits if len(members & self.free) >= 2]
        best = None
        best_gain = self.least_gain
        for members in sorted(groups, key=self.log_ratio, reverse=True):
            if self.log_ratio(members) <= best_gain:
                break
            gain = self.log_ratio(members) - self.loss(members)
            if gain > best_gain:
                best = members
                best_gain = gain
        return best

    def merge(self, members: Members) -> None:
        """Make a group a stem, with any free tracings that its curve turns out to explain."""
        curve = self.fits[members].curve
        members = self.grow(members, curve, self.followers(curve))
        stems = {}
        for stem, log_ratio in self.stems.items():
            rest = stem - members
            stems[rest] = log_ratio if rest == stem else self.log_ratio(rest)
        self.stems = stems | {members: self.log_ratio(members)}
        self.free -= members

        # The ends so far say how often tracings stop short in this scene.
        hidden = np.concatenate([self.fits[s].if_hidden > self.fits[s].if_seen for s in self.stems])
        weight = ASSOCIATION.hidden_weight
        self.chance = (hidden.sum() + weight * ASSOCIATION.hidden_chance) / (len(hidden) + weight)

    def grow(self, members: Members, curve: Floats, others: Sequence[Label]) -> Members:
        """Fit a group, and add in turn each other tracing that makes it more probable."""
        self.try_group(members, curve)
        for view, index in others:
            if view in dict(members):
                continue
            larger = members | {(view, index)}
            to_beat = self.log_ratio(members) - np.log(ASSOCIATION.seen_odds)
            self.try_group(larger, self.fits[members].curve)
            if 0 < self.log_ratio(larger) <= to_beat:  # its curve may not have settled yet
                self.fit(larger, self.fits[larger].curve)
            if self.log_ratio(larger) > to_beat:
                members = larger
        return members

    def try_group(self, members: Members, curve: Floats) -> None:
        """Fit a group once. One that failed gets another try, since its start may be to blame."""
        if members not in self.fits or self.log_ratio(members) <= 0:
            self.fit(members, curve)

    def fit(self, members: Members, curve: Floats) -> None:
        tracings = [self.tracings[label] for label in sorted(members)]
        self.fits[members] = score_together(tracings, curve, self.prior)

    def log_ratio(self, members: Members) -> float:
        return round(self.fits[members].log_ratio(self.chance), TIE_DIGITS)

    def loss(self, members: Members) -> float:
        """Return what the stems so far would lose by giving up these tracings."""
        loss = 0.0
        for stem in [stem for stem in self.stems if stem & members]:
            rest = stem - members
            if len(rest) >= 2 and rest not in self.fits:
                self.fit(rest, self.fits[stem].curve)
            if len(rest) < 2 or self.log_ratio(rest) <= 0:
                return np.inf
            loss += self.log_ratio(stem) - self.log_ratio(rest)
        return loss

    def followers(self, curve: Floats) -> list[Label]:
        """List the free tracings that lie largely on a curve's images, the closest first."""
        places = resampled(curve, ASSOCIATION.places)
        reach = ASSOCIATION.support_ratio * tolerance(self.prior.noise)
        shares = {}
        for label in sorted(self.free):
            tracing = self.tracings[label]
            squares = nearest_squares(tracing.outline, tracing.camera.project(places))
            shares[label] = np.mean(squares < reach**2)
        close = [label for label in shares if shares[label] > ASSOCIATION.least_support]
        return sorted(close, key=shares.__getitem__, reverse=True)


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


def _measured_noise(pixels: dict[Label, Floats], outlines: dict[Label, Floats]) -> float:
    """Return the usual variance of a tracing about its outline. A few clicks show none."""
    variances = [np.mean((pixels[label] - outlines[label]) ** 2) for label in pixels]
    return float(np.median(variances)) if variances else 0.0


def _zooms(cameras: Sequence[Camera], proposals: list[Proposal]) -> list[float]:
    """Return each view's pixels in a unit of length, where the likeliest proposals lie."""
    if not proposals:
        return [1.0] * len(cameras)
    shortlist = _shortlist(proposals)
    likeliest = shortlist[: 1 + len(shortlist) // 4]
    points = np.array([proposal.curve.mean(axis=0) for proposal in likeliest])
    return [float(np.median(np.linalg.norm(each.jacobians(points), axis=2))) for each in cameras]


def _suited(prior: Prior | None, outlines: dict[Label, Floats], zooms: list[float]) -> Prior:
    """Let a stem lie anywhere among the tracings. With no prior, scale the default one to them."""
    if not outlines:
        return Prior()
    views: dict[int, list[Floats]] = {}
    for (view, _), outline in outlines.items():
        views.setdefault(view, []).append(outline / zooms[view])
    if prior is None:
        longest = max(arc_lengths(line)[-1] for lines in views.values() for line in lines)
        prior = Prior(smoothness=Prior().smoothness * SETTINGS.usual_trunk / longest)
    spans = [np.ptp(np.vstack(lines), axis=0).max() for lines in views.values()]
    return replace(prior, offset=float(np.median(spans) / 2) ** 2)


def _shortlist(proposals: list[Proposal]) -> list[Proposal]:
    """Keep each tracing's first few proposals, since a marginal likelihood is dear."""
    counts: Counter[Label] = Counter()
    shortlist = []
    for proposal in proposals:
        if min(counts[label] for label in proposal.pair) < ASSOCIATION.shortlist:
            shortlist.append(proposal)
        counts.update(proposal.pair)
    return shortlist
