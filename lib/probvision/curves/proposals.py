"""Which unlabelled tracings might show one stem: a quick test by epipolar geometry alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.ndimage import gaussian_filter1d

from probvision._support.arrays import Floats
from probvision.curves._batches import nearest_squares
from probvision.curves._overlap import best_overlap
from probvision.curves.camera import Camera, intersect_rays
from probvision.curves.observing import TIE_DIGITS
from probvision.curves.settings import ASSOCIATION
from probvision.geometry.polylines import arc_lengths, resampled

type Label = tuple[int, int]  # of a tracing: its view, and its index in that view


@dataclass(frozen=True, eq=False)
class Proposal:
    """Two tracings that could show one curve, and the others that lie on that curve's images.

    Attributes
    ----------
    pair : (Label, Label)
        The view and index of each.
    curve : (N, 3) array
        Triangulated where the two overlap.
    overlap : float
        The share of the two that agrees, up to 1.
    support : dict
        For tracings in other views, the share of the curve that each one follows.
    """

    pair: tuple[Label, Label]
    curve: Floats
    overlap: float
    support: dict[Label, float]

    @property
    def supporters(self) -> list[Label]:
        """The tracings that follow the curve, the closest first."""
        return sorted(self.support, key=self.support.__getitem__, reverse=True)

    @property
    def promise(self) -> float:
        """The overlap, plus the squared share of the closest supporter in each other view."""
        best: dict[int, float] = {}
        for (view, _), share in self.support.items():
            best[view] = max(best.get(view, 0), share)
        return round(self.overlap + sum(share**2 for share in best.values()), TIE_DIGITS)


def tolerance(noise: float) -> float:
    """Return how far a smoothed tracing may lie from an epipolar line that should meet it.

    Parameters
    ----------
    noise : float
        The variance of a traced coordinate, in pixels².

    Returns
    -------
    float
        In pixels.
    """
    return float(ASSOCIATION.miss_pixels + ASSOCIATION.miss_deviations * np.sqrt(noise))


def propose(
    cameras: Sequence[Camera], outlines: dict[Label, Floats], noise: float
) -> list[Proposal]:
    """Match each tracing with each one in another view, and keep the pairs that overlap.

    Parameters
    ----------
    cameras : list of Camera
        One for each view.
    outlines : dict
        Under each tracing's view and index, its (n, 2) pixels, smoothed.
    noise : float
        The variance of a traced coordinate, in pixels².

    Returns
    -------
    list of Proposal
        The most promising first.
    """
    samples: dict[int, dict[Label, Floats]] = {}
    for label, outline in outlines.items():
        samples.setdefault(label[0], {})[label] = resampled(outline, ASSOCIATION.samples)
    reach = tolerance(noise)

    proposals: list[Proposal] = []
    for first, second in combinations(samples, 2):
        if not np.allclose(cameras[first].centre, cameras[second].centre, rtol=1e-12, atol=0):
            pair = [cameras[first], cameras[second]]
            proposals.extend(_match_views(pair, samples[first], samples[second], reach))
    if proposals:
        _add_support(proposals, cameras, outlines, ASSOCIATION.support_ratio * reach)
    return sorted(proposals, key=lambda proposal: -proposal.promise)


def _epipolar_lines(source: Camera, pixels: Floats, target: Camera) -> Floats:
    """Return the image of each pixel's ray, as (a, b, c) with a² + b² = 1."""
    epipole = target.matrix @ np.append(source.centre, 1)
    vanishing_points = source.rays(pixels) @ target.matrix[:, :3].T
    lines = np.cross(epipole, vanishing_points)
    return lines / (np.linalg.norm(lines[:, :2], axis=1, keepdims=True) + 1e-300)


def _match_views(
    cameras: list[Camera],
    firsts: dict[Label, Floats],
    seconds: dict[Label, Floats],
    reach: float,
) -> Iterator[Proposal]:
    """Align every tracing of one view with every tracing of another, both ways round."""
    count = ASSOCIATION.samples
    lines = {a: _epipolar_lines(cameras[0], firsts[a], cameras[1]) for a in firsts}
    steps = {b: arc_lengths(seconds[b])[-1] / count for b in seconds}
    for a, b, direction in product(firsts, seconds, (1, -1)):
        pixels = seconds[b][::direction]
        misses = lines[a][:, :2] @ pixels.T + lines[a][:, 2:]
        gains = np.maximum(1 - (misses / (reach + steps[b] / 2)) ** 2, -ASSOCIATION.worst_loss)
        path, total = best_overlap(gains)
        overlap = total / (2 * count)
        if overlap > ASSOCIATION.least_overlap:
            rows, columns = path.T
            points = intersect_rays(cameras, [firsts[a][rows], pixels[columns]])
            curve = gaussian_filter1d(points, sigma=1, axis=0, mode="nearest")
            yield Proposal((a, b), resampled(curve, count), overlap, {})


def _add_support(
    proposals: list[Proposal],
    cameras: Sequence[Camera],
    outlines: dict[Label, Floats],
    reach: float,
) -> None:
    """Show each proposed curve to the other cameras, and note the tracings that follow it."""
    curves = np.array([proposal.curve[::2] for proposal in proposals])
    views = np.array([[view for view, _ in proposal.pair] for proposal in proposals])
    for view, camera in enumerate(cameras):
        others = np.flatnonzero((views != view).all(axis=1))
        images = camera.project(curves[others])
        x = images[..., 0].copy()
        y = images[..., 1].copy()
        for label in [label for label in outlines if label[0] == view]:
            left, top = outlines[label].min(axis=0) - reach
            right, bottom = outlines[label].max(axis=0) + reach
            near = (left < x) & (x < right) & (top < y) & (y < bottom)
            tracing = resampled(outlines[label], 500)  # so dense that it stands for a line
            squares = nearest_squares(images[near], tracing)
            closeness = np.zeros(near.shape)
            closeness[near] = np.maximum(1 - squares / reach**2, 0)
            shares = closeness.mean(axis=1)
            for row in np.flatnonzero(shares > ASSOCIATION.least_support):
                proposals[others[row]].support[label] = float(shares[row])
