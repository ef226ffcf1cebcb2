"""Fitting a homography to matches of which most may be wrong.

The likelihood is a mixture: a match is an inlier, with normal error, or an outlier, which lands
anywhere. It has a great many peaks, so RANSAC guesses starts from four matches at a time, and EM
climbs the best. When inliers are very rare, the fours are drawn from groups of matches that
already agree roughly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probvision._support.arrays import Floats, Mask, Samples, Seed, as_floats, as_samples
from probvision.geometry.homography import (
    MINIMAL_SAMPLE,
    dlt_rows,
    fit_homography,
    normaliser,
    project,
)
from probvision.localisation._ransac import consistency_table
from probvision.localisation.settings import SETTINGS

type Complex = NDArray[np.complex128]

INLIER_REACH = 4  # in standard deviations: about where a match's odds fall to 1
LEAST_EXPONENT = -50  # lower ones make no difference, and are slow to exponentiate
NEGLIGIBLE_ODDS = 1e-4  # the M-step saves time by leaving out such matches
TIE = 1e-6  # in nats: the first of two such close scores wins, on any processor


@dataclass(frozen=True, eq=False)
class Pairs:
    """Matched points, and the likelihood of a homography H between them.

    p(u | x, H) = w N(u | H(x), σ²I) + (1 − w) / S, where w is the prior probability of an inlier.

    Parameters
    ----------
    source, target : (M, 2) array
        The points x in one picture and u in the other, in pixels. M is at least four.
    noise : float or (M,) array
        σ, an inlier's standard deviation in the target's pixels.
    area : float
        S, the area in which an outlier may fall, in square pixels.
    """

    source: Samples
    target: Samples
    noise: Floats | float
    area: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "source", as_samples(self.source, 2, name="source"))
        object.__setattr__(self, "target", as_samples(self.target, 2, name="target"))
        if len(self.source) != len(self.target) or len(self) < MINIMAL_SAMPLE:
            raise ValueError("source and target need the same number of points, and at least four")
        noise = as_floats(self.noise, "noise")
        if noise.shape not in [(), (len(self),)] or (noise <= 0).any():
            raise ValueError("noise must be one positive number, or one for each pair")
        object.__setattr__(self, "noise", noise if noise.ndim else float(noise))
        if not 0 < self.area < np.inf:
            raise ValueError(f"area must be a positive number, not {self.area!r}")

    def __len__(self) -> int:
        return len(self.source)

    def odds(self, homography: Floats) -> Floats:
        """Return each match's odds of being an inlier, w N(u | H(x), σ²I) / ((1 − w) / S).

        Parameters
        ----------
        homography : (3, 3) or (K, 3, 3) array
            From the source's pixels to the target's.

        Returns
        -------
        (M,) or (K, M) array
        """
        misses = project(homography, self.source) - self.target
        squared_distances = misses[..., 0] ** 2 + misses[..., 1] ** 2
        variance = self.noise**2
        # fmax also replaces the NaN of a point that is sent to the horizon.
        exponents = np.fmax(squared_distances / (-2 * variance), LEAST_EXPONENT)
        prior_odds = SETTINGS.inlier_prior / (1 - SETTINGS.inlier_prior)
        return prior_odds * self.area / (2 * np.pi * variance) * np.exp(exponents)

    def score(self, homography: Floats) -> Floats:
        """Return Σ log(1 + odds), the log-likelihood ratio against all matches being outliers.

        Parameters
        ----------
        homography : (3, 3) or (K, 3, 3) array
            From the source's pixels to the target's.

        Returns
        -------
        float or (K,) array
            In nats.
        """
        return np.log1p(self.odds(homography)).sum(axis=-1)

    def refined(self, homography: Floats, steps: int = 4) -> Floats:
        """Climb the likelihood by EM: weigh each match by its responsibility, and fit again.

        Parameters
        ----------
        homography : (3, 3) array
            The start.
        steps : int
            How many rounds of EM to take.

        Returns
        -------
        (3, 3) array
        """
        for _ in range(steps):
            odds = self.odds(homography)
            responsibilities = odds / (1 + odds)
            weights = responsibilities / self.noise**2
            near = odds > NEGLIGIBLE_ODDS
            try:
                homography = fit_homography(self.source[near], self.target[near], weights[near])
            except ValueError:  # too few are left, or they lie on a line
                break
        return homography

    def guesses(self, fours: NDArray[np.intp]) -> Floats:
        """Return the homography that passes exactly through each set of four matches.

        Parameters
        ----------
        fours : (K, 4) array of int
            Indices of matches.

        Returns
        -------
        (K, 3, 3) array
            Four collinear matches give a poor guess, and no error.
        """
        from_source = normaliser(self.source)
        from_target = normaliser(self.target)
        source = project(from_source, self.source[fours])
        target = project(from_target, self.target[fours])
        rows = dlt_rows(source, target).reshape(-1, 8, 9)
        # With h₃₃ = 1, the eight equations have eight unknowns, and need no eigenvectors.
        ridge = 1e-12 * np.eye(8)  # keeps a collinear four solvable
        entries = np.linalg.solve(rows[..., :8] + ridge, -rows[..., 8:])[..., 0]
        normalised = np.column_stack([entries, np.ones(len(fours))]).reshape(-1, 3, 3)
        return np.linalg.inv(from_target) @ normalised @ from_source


@dataclass(frozen=True, eq=False)
class Guess:
    """One draw of RANSAC.

    Parameters
    ----------
    four : (4,) array of int
        The matches that were drawn.
    homography : (3, 3) array
        The homography through them.
    score : float
        Its log-likelihood ratio on all the matches, in nats.
    """

    four: NDArray[np.intp]
    homography: Floats
    score: float


def ransac_steps(
    pairs: Pairs, rng: Seed = 0, *, among: ArrayLike | None = None
) -> Iterator[tuple[Guess, Guess]]:
    """Draw four matches, fit the homography through them and score it on all of them, for ever.

    Parameters
    ----------
    pairs : Pairs
        The M matches.
    rng : int or Generator
        For the draws.
    among : (M,) array of bool, optional
        Which matches may be drawn, at least four of them. The default is all.

    Yields
    ------
    guess, best : Guess
        Each draw, and the best so far.

    Examples
    --------
    Half of these matches are shifted by (30, −20), and the others land anywhere.

    >>> source, target = np.random.default_rng(0).uniform(0, 500, (2, 40, 2))
    >>> target[:20] = source[:20] + [30, -20]
    >>> pairs = Pairs(source, target, noise=1.0, area=500 * 500)
    >>> guess, best = list(islice(ransac_steps(pairs), 200))[-1]
    >>> project(best.homography, [100, 100]).round(3)
    array([130.,  80.])
    """
    rng = np.random.default_rng(rng)
    candidates = _candidates(pairs, among)
    best = None
    while True:
        fours = _draw_fours(candidates, SETTINGS.draws, rng)  # a batch costs little more than one
        homographies = pairs.guesses(fours)
        scores = pairs.score(homographies)
        for four, homography, score in zip(fours, homographies, scores, strict=True):
            guess = Guess(four, homography, float(score))
            if best is None or guess.score > best.score + TIE:
                best = guess
            yield guess, best


def _candidates(pairs: Pairs, among: ArrayLike | None) -> NDArray[np.intp]:
    """Return the indices of the matches that may be drawn."""
    if among is None:
        return np.arange(len(pairs))
    among = np.asarray(among)
    if among.dtype != bool or among.shape != (len(pairs),) or among.sum() < MINIMAL_SAMPLE:
        raise ValueError("among needs a True or False for each pair, and at least four True")
    return np.flatnonzero(among)


def _draw_fours(
    candidates: NDArray[np.intp], count: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Draw `count` sets of four different candidates: those with the lowest lottery numbers."""
    lottery = rng.random((count, len(candidates)))
    winners = lottery.argpartition(MINIMAL_SAMPLE - 1, axis=1)[:, :MINIMAL_SAMPLE]
    return np.sort(candidates[winners], axis=1)


def consistent_matches(pairs: Pairs, poses: Complex) -> Mask:
    """Find which matches agree with which, from the angles and scales of their features.

    A single match suggests how the picture is turned and enlarged. Two inliers suggest nearly the
    same, and the step between their sources, so turned and enlarged, is the step between their
    targets. That picks out the inliers even when they are one in a hundred.

    Parameters
    ----------
    pairs : Pairs
        The M matches.
    poses : (M,) array of complex
        Each match's change of scale s and of angle θ, as s exp(iθ).

    Returns
    -------
    (M, M) array of bool
    """
    if poses.shape != (len(pairs),):
        raise ValueError(f"poses needs the shape ({len(pairs)},), not {poses.shape}")
    reaches = np.full(len(pairs), INLIER_REACH * pairs.noise)
    matches = np.array([*pairs.source.T, *pairs.target.T, poses.real, poses.imag, reaches])
    return consistency_table(matches, SETTINGS.pose_slack, SETTINGS.step_slack)


def propose(pairs: Pairs, group: Mask, rng: Seed = 0) -> Floats:
    """Run RANSAC within a group of matches, and climb from its best guess by EM.

    A handful of inliers can bend a homography wildly. So if the score is low, the similarity that
    a level camera would give is preferred, unless it scores much lower still.

    Parameters
    ----------
    pairs : Pairs
        The M matches.
    group : (M,) array of bool
        The matches to draw from, at least four. All the matches count towards the score.
    rng : int or Generator
        For the draws.

    Returns
    -------
    (3, 3) array
    """
    steps = list(islice(ransac_steps(pairs, rng, among=group), SETTINGS.draws))
    _, best = steps[-1]
    homography = pairs.refined(best.homography, steps=2)
    score = pairs.score(homography)
    if score >= SETTINGS.ample_score:
        return homography

    fours = np.array([guess.four for guess, _ in steps])
    similarities = _similarities(pairs, fours[:, 0], fours[:, -1])
    scores = pairs.score(similarities)
    first_best = np.argmax(scores >= scores.max() - TIE)
    if scores[first_best] > score - SETTINGS.perspective_price:
        return similarities[first_best]
    return pairs.refined(homography, steps=2)


def _similarities(pairs: Pairs, first: NDArray[np.intp], second: NDArray[np.intp]) -> Floats:
    """Fit the similarity u = pose · x + shift through each two matches, as (K, 3, 3) matrices."""
    source = _as_complex(pairs.source)
    target = _as_complex(pairs.target)
    poses = (target[second] - target[first]) / (source[second] - source[first])
    shifts = target[first] - poses * source[first]
    matrices = np.zeros((len(poses), 3, 3))
    matrices[:, 0] = np.column_stack([poses.real, -poses.imag, shifts.real])
    matrices[:, 1] = np.column_stack([poses.imag, poses.real, shifts.imag])
    matrices[:, 2, 2] = 1
    return matrices


def _as_complex(points: Samples) -> Complex:
    return points[:, 0] + 1j * points[:, 1]
