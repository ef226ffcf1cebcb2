"""Laying one picture on another, and deciding whether to believe the result.

A search always returns its best homography, even between pictures of different places. So each
one is asked three questions: could it be luck, could a camera see that, and do the pixels agree?
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import bdtrc, comb

from probvision._support.arrays import Floats, Image, Mask, Samples, Seed
from probvision._support.threads import share
from probvision.geometry.homography import (
    MINIMAL_SAMPLE,
    depths,
    entry_jacobian,
    normaliser,
    point_jacobian,
    project,
)
from probvision.localisation._patches import find_patches, patch_grid, zoom_at
from probvision.localisation._sliding import REACH, SIDE
from probvision.localisation.features import Keypoints, Orb, match
from probvision.localisation.ransac import INLIER_REACH, Pairs, consistent_matches, propose
from probvision.localisation.settings import SETTINGS, PolishingRound

ORB = Orb()
ORB_STEPS = 100  # roughly, for each pixel: the work that `share` weighs against starting threads
UNKNOWNS = 8  # in a homography
AGREEING_MISS = 3  # a patch agrees if it misses by fewer standard deviations
UNRELATED_ODDS = 1e-12  # a match with lower odds is not even near a homography
STRAYS = 0.15  # the share of points at each end that an extent leaves out

AMBIGUOUS = "two different places fit about equally well"
MISALIGNED = "the pictures' patches do not line up"


@dataclass(frozen=True, eq=False)
class Registration:
    """A homography between pictures a and b, and the evidence for and against it.

    Parameters
    ----------
    reason : str
        Why the homography is refused. It is empty if the homography is accepted.
    homography : (3, 3) array
        From a's pixels to b's. NaN if none was proposed.
    matches : Pairs or None
        The M feature matches, or None if there are fewer than four.
    inliers : (M,) array of bool
        Which of them the homography explains. Empty if it was refused before they were counted.
    surprise : float
        −log₁₀ of how many guesses would find so many inliers by luck.
    patches : (P, 2) array
        The centres in a of the patches that were checked.
    agreeing : (P,) array of bool
        Which of them turned up where the homography says.
    covariance : (2, 2) array
        Of where a's centre lies, in b's pixels squared.
    patch_surprise : float
        −log₁₀ of the chance that so many patches agree by luck.
    """

    reason: str
    homography: Floats = field(default_factory=lambda: np.full((3, 3), np.nan))
    matches: Pairs | None = None
    inliers: Mask = field(default_factory=lambda: np.zeros(0, dtype=bool))
    surprise: float = 0
    patches: Samples = field(default_factory=lambda: np.zeros((0, 2)))
    agreeing: Mask = field(default_factory=lambda: np.zeros(0, dtype=bool))
    covariance: Floats = field(default_factory=lambda: np.diag([np.inf, np.inf]))
    patch_surprise: float = 0

    @property
    def accepted(self) -> bool:
        """Whether the homography passed every test."""
        return not self.reason

    @property
    def agreement(self) -> float:
        """The share of the patches that agree, or 0 if none was checked."""
        return self.agreeing.sum() / max(len(self.agreeing), 1)


def register(a: Image, b: Image, *, orb: Orb = ORB, rng: Seed = 0) -> Floats | None:
    """Find the homography between two pictures of one flat scene.

    Parameters
    ----------
    a, b : (H, W) or (H, W, 3) arrays
        They may differ in size, rotation, scale, perspective and lighting.
    orb : Orb
        The feature detector.
    rng : int or Generator
        For RANSAC's draws.

    Returns
    -------
    (3, 3) array or None
        From a's pixels to b's, with norm 1; or None if there is none to trust. `align` says why.

    Examples
    --------
    >>> picture = np.random.default_rng(0).integers(0, 256, (240, 320), dtype=np.uint8)
    >>> homography = register(picture[40:, 70:], picture)
    >>> project(homography, [100, 100]).round()
    array([170., 140.])
    >>> register(picture[::-1], picture) is None
    True
    """
    features_a, features_b = share(orb, [a, b], ORB_STEPS * np.size(a))
    found = align(features_a, features_b, rng=rng)
    return found.homography if found.accepted else None


def align(a: Keypoints, b: Keypoints, *, rng: Seed = 0) -> Registration:
    """Match two pictures' features, test the likeliest homographies, and return the best.

    Each large group of consistent matches proposes a homography. The search goes on after its
    first success, and refuses if another place fits nearly as well.

    Parameters
    ----------
    a, b : Keypoints
        The features of two pictures.
    rng : int or Generator
        For RANSAC's draws.

    Returns
    -------
    Registration
        The best attempt. If it is not to be trusted, its `reason` says why.
    """
    in_a, in_b = match(a, b, SETTINGS.ratio)[: SETTINGS.most_matches].T
    if len(in_a) < MINIMAL_SAMPLE:
        return Registration(f"only {len(in_a)} features match, of {len(a)} and {len(b)}")
    noise = SETTINGS.match_noise * b.scales[in_b]
    pairs = Pairs(a.points[in_a], b.points[in_b], noise, area=float(b.size.prod()))
    poses = b.scales[in_b] / a.scales[in_a] * np.exp(1j * (b.angles[in_b] - a.angles[in_a]))
    consistent = consistent_matches(pairs, poses)
    support = consistent.sum(axis=1, dtype=np.uint16)

    rng = np.random.default_rng(rng)
    best = Registration("no four matches agree on a pose", matches=pairs)
    unused = np.ones(len(pairs), dtype=bool)
    for _ in range(SETTINGS.most_proposals):
        leader = np.argmax(support * unused)
        group = consistent[leader] & unused
        if group.sum() < _least_group(best):
            break
        homography = propose(pairs, group, rng)
        unused &= ~group & (pairs.odds(homography) < UNRELATED_ODDS)
        if not best.accepted:
            best = max(verify(a, b, pairs, homography), best, key=_merit)
        elif _is_elsewhere(homography, best):
            rival, best = sorted([verify(a, b, pairs, homography), best], key=_merit)
            fits_as_well = rival.agreement > SETTINGS.rival_agreement * best.agreement
            if rival.accepted and fits_as_well and _is_elsewhere(rival.homography, best):
                return replace(best, reason=AMBIGUOUS)
    return best


def _least_group(best: Registration) -> float:
    """Return the size of a group worth searching. After a success, only a serious rival is."""
    if not best.accepted:
        return MINIMAL_SAMPLE
    return max(SETTINGS.least_rival_group, SETTINGS.least_rival_share * best.inliers.sum())


def _merit(found: Registration) -> tuple[bool, int]:
    return found.accepted, int(found.agreeing.sum())


def _is_elsewhere(homography: Floats, found: Registration) -> bool:
    """Whether a homography sends every one of a registration's patches to another place."""
    here = project(found.homography, found.patches)
    there = project(homography, found.patches)
    least_move = np.linalg.norm(here - there, axis=1).min()
    return bool(least_move > SETTINGS.rival_distance * np.ptp(here, axis=0).max())


def verify(a: Keypoints, b: Keypoints, matches: Pairs, homography: Floats) -> Registration:
    """Polish a homography on patches of pixels, from coarse to fine, and put it to every test.

    Parameters
    ----------
    a, b : Keypoints
        The features of two pictures.
    matches : Pairs
        The feature matches that proposed it.
    homography : (3, 3) array
        From a's pixels to b's.

    Returns
    -------
    Registration
        Its `reason` names the first test that failed, if any did.
    """
    found = _polish(a, b, Registration("", homography, matches), SETTINGS.coarse)
    if found.accepted and found.agreement <= SETTINGS.settled_agreement:
        found = _polish(a, b, found, SETTINGS.medium)
    if found.accepted:
        found = _polish(a, b, found, SETTINGS.fine)
    if not found.accepted:
        return found
    surprise, inliers = feature_surprise(matches, found.homography)
    found = replace(found, surprise=surprise, inliers=inliers)
    return replace(found, reason=_objection(found, a.size))


def _polish(a: Keypoints, b: Keypoints, found: Registration, stage: PolishingRound) -> Registration:
    """Look for a grid of a's patches in b, and refit the homography to them by the same EM."""
    homography = found.homography
    grid = patch_grid(a, b, homography)
    if grid is None:
        return replace(found, reason="the pictures hardly overlap")
    fault = implausible(homography, grid.centres)
    if fault:
        return replace(found, reason=fault)

    # Samples lie `spacing` pixels apart in a, and no closer than the pixels of either picture.
    spacing = max(stage.patch_size * grid.gap / SIDE, 1, 1 / grid.zoom)
    patch_size = spacing * SIDE / grid.gap
    if patch_size > SETTINGS.most_patch_size:
        return replace(found, reason="the overlap has too few pixels to be checked")
    centres, places, correlations = find_patches(a, b, homography, grid, spacing)
    seen = correlations > SETTINGS.least_correlation
    if seen.sum() < SETTINGS.least_found:
        return replace(found, reason=MISALIGNED)

    spacing_in_b = spacing * grid.zoom
    noise = SETTINGS.patch_noise * spacing_in_b
    searched_area = (2 * REACH * spacing_in_b) ** 2
    for factor in stage.noise_factors:
        pairs = Pairs(centres[seen], places[seen], factor * noise, searched_area)
        homography = pairs.refined(homography, steps=2)

    misses = project(homography, centres) - places
    agreeing = seen & (np.linalg.norm(misses, axis=1) < AGREEING_MISS * noise)
    found = replace(found, homography=homography, patches=centres, agreeing=agreeing)
    if agreeing.sum() < stage.least_agreeing:
        return replace(found, reason=MISALIGNED)

    covariance = _covariance_at((a.size - 1) / 2, homography, centres[agreeing], misses[agreeing])
    # An error that all the patches share leaves no misses, so it is added.
    covariance += (SETTINGS.shared_error * spacing_in_b) ** 2 * np.eye(2)
    surprise = _patch_surprise(agreeing, patch_size)
    return replace(found, covariance=covariance, patch_surprise=surprise)


def _objection(found: Registration, size: Floats) -> str:
    """Say what is wrong with the polished homography of a picture of this size, or return ""."""
    fault = implausible(found.homography, found.patches)
    if fault:
        return fault
    if found.agreement < SETTINGS.least_agreement:
        return f"only {found.agreement:.0%} of the patches line up"

    surprise = found.patch_surprise + max(found.surprise, 0)
    if found.patch_surprise < SETTINGS.least_patch_surprise or surprise < SETTINGS.least_surprise:
        return "so few matches and patches agree that it could be luck"
    if _extent(found.patches[found.agreeing]) < SETTINGS.least_spread * _extent(found.patches):
        return "only one small part of the picture lines up"

    diagonal_in_b = np.hypot(*size) * zoom_at(found.homography, found.patches.mean(axis=0))
    greatest_variance = np.linalg.eigvalsh(found.covariance)[-1]
    if not greatest_variance < (SETTINGS.most_centre_error * diagonal_in_b) ** 2:
        return "the part that lines up does not pin down the centre"
    return ""


def feature_surprise(pairs: Pairs, homography: Floats) -> tuple[float, Mask]:
    """Ask whether a homography's inliers could be luck.

    If all M matches were outliers, each would land near its predicted place with some probability
    p. The number of false alarms is how many guesses would then be expected to find k inliers,

        NFA = C(M, 4) · P(Binomial(M − 4, p) ≥ k − 4).

    Parameters
    ----------
    pairs : Pairs
        The M matches.
    homography : (3, 3) array
        From their sources to their targets.

    Returns
    -------
    surprise : float
        −log₁₀ NFA. At zero or below, luck is a good enough explanation.
    inliers : (M,) array of bool
    """
    inliers = pairs.odds(homography) > 1
    disc_area = np.mean(np.pi * (INLIER_REACH * pairs.noise) ** 2)
    chance = min(disc_area / pairs.area, 1)
    # Any four matches fit perfectly, so they count for nothing.
    lucky = int(inliers.sum()) - MINIMAL_SAMPLE
    others = len(pairs) - MINIMAL_SAMPLE
    possible_guesses = comb(len(pairs), MINIMAL_SAMPLE)
    return _binomial_surprise(lucky, others, chance) - np.log10(possible_guesses), inliers


def _patch_surprise(agreeing: Mask, patch_size: float) -> float:
    """Patches that are larger than their gaps share pixels, so several count as one witness."""
    per_witness = max(patch_size**2, 1)
    witnesses = round(len(agreeing) / per_witness)
    lucky = round(agreeing.sum() / per_witness) - MINIMAL_SAMPLE
    return _binomial_surprise(lucky, witnesses, SETTINGS.patch_luck)


def _binomial_surprise(successes: int, trials: int, chance: float) -> float:
    """Return −log₁₀ of the probability of so many successes or more, up to 300."""
    if successes <= 0:
        return 0
    return -np.log10(max(bdtrc(successes - 1, trials, chance), 1e-300))


def implausible(homography: Floats, points: Samples) -> str:
    """Ask whether a camera could see some points of a plane as a homography says.

    Parameters
    ----------
    homography : (3, 3) array
        With h₃·x positive in front of the camera, as `fit_homography` gives it.
    points : (N, 2) array
        Places in the first picture, in pixels.

    Returns
    -------
    str
        Why none could, or "" if one could.
    """
    depth = depths(homography, points)
    if depth.min() <= depth.max() / SETTINGS.most_depth_ratio:
        return "the outline runs off to the horizon"
    stretch = point_jacobian(homography, points.mean(axis=0))
    if np.linalg.det(stretch) <= 0:
        return "the outline is mirrored"
    if np.linalg.cond(stretch) > SETTINGS.most_squash:
        return "the outline is squashed flat"
    return ""


def _extent(points: Samples) -> float:
    """Return the area that points span, leaving out a few strays that may agree by luck."""
    first, last = np.quantile(points, [STRAYS, 1 - STRAYS], axis=0)
    return np.prod(last - first)


def _covariance_at(point: Floats, homography: Floats, fitted: Samples, misses: Samples) -> Floats:
    """Return the covariance s² G (JᵀJ)⁻¹ Gᵀ of a point's image, after a least-squares fit.

    J and G are the derivatives of the images of the `fitted` points, and of this one, with respect
    to the eight unknowns, and s² is the variance of the `misses`. Normalising keeps JᵀJ well
    conditioned, and its scale cancels.
    """
    from_source = normaliser(fitted)
    from_target = normaliser(project(homography, fitted))
    normalised = from_target @ homography @ np.linalg.inv(from_source)
    points = project(from_source, np.vstack([point, fitted]))
    derivatives = entry_jacobian(normalised, points)[..., :UNKNOWNS]  # h₃₃ is held fixed
    G = derivatives[0]
    J = derivatives[1:].reshape(-1, UNKNOWNS)
    ridge = 1e-9 * np.eye(UNKNOWNS)  # points on a line give a huge covariance, and no error
    variance = np.sum(misses**2) / (misses.size - UNKNOWNS)
    return variance * G @ np.linalg.solve(J.T @ J + ridge, G.T)
