"""How well one 3-D curve explains a group of tracings, against a 2-D curve for each.

Where a pixel lies along its tracing says nothing, since its index u is chosen to suit. So both
models are scored on where the pixels lie across the curve, given their indices:

    log p(across | along) = log p(across, along) − log p(along).

The ends are scored apart, because a tracing may stop short of its stem's.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from probvision._support.arrays import Floats
from probvision.curves._ordering import rising_match
from probvision.curves.camera import Camera
from probvision.curves.observing import fit_alone
from probvision.curves.prior import Prior
from probvision.curves.settings import ASSOCIATION
from probvision.curves.trees import CurveTrees, Stem
from probvision.geometry.polylines import arc_lengths, resampled
from probvision.models import log_sum_exp


class Tracing(NamedTuple):
    """One polyline, with its own score under the null model.

    Attributes
    ----------
    camera : Camera
    pixels, outline : (n, 2) arrays
        Its points, as traced and smoothed.
    null : float
        Its log marginal likelihood as a 2-D curve, in nats.
    bending : float
        The multiple of the prior's smoothness that suits it best.
    """

    camera: Camera
    pixels: Floats
    outline: Floats
    null: float = 0.0
    bending: float = 1.0


class Fit(NamedTuple):
    """One 3-D curve through a group of tracings, and what it says for the group.

    Attributes
    ----------
    curve : (N, 3) array
    shape : float
        The log marginal likelihood of the pixels across that curve, less the tracings' own scores.
    if_seen, if_hidden : (E,) arrays
        For each tracing's end, its likelihood ratio against ending anywhere: if it is the stem's
        end, and if the rest of the stem is hidden.
    """

    curve: Floats
    shape: float
    if_seen: Floats
    if_hidden: Floats

    def log_ratio(self, chance: float) -> float:
        """Return the group's log-likelihood ratio against the null model, with its ends.

        Parameters
        ----------
        chance : float
            The probability that a tracing stops short of an end of its stem.

        Returns
        -------
        float
            In nats.
        """
        ends = (1 - chance) * self.if_seen + chance * self.if_hidden
        return self.shape + float(np.log(ends).sum())


def score_alone(
    camera: Camera, pixels: Floats, outline: Floats, zoom: float, prior: Prior
) -> Tracing:
    """Score a polyline under the null model: a flat curve that no other camera sees.

    Parameters
    ----------
    camera : Camera
        The one that sees it.
    pixels, outline : (n, 2) arrays
        Its points, as traced and smoothed.
    zoom : float
        The pixels in a unit of length.
    prior : Prior
        The curve may bend more than this expects, by any of a few factors.

    Returns
    -------
    Tracing
    """
    # This camera sees the plane Z = 0 at that zoom, from too far off to show any perspective.
    distance = 1e6 / zoom
    facing = Camera(np.array([[zoom, 0, 0, 0], [0, zoom, 0, 0], [0, 0, 1 / distance, 1]]))
    middle = outline.mean(axis=0)
    flat = Tracing(facing, pixels - middle, outline - middle)
    curve = np.column_stack([flat.outline / zoom, np.zeros(len(outline))])

    stem, _ = _index([flat], curve)
    bending = ASSOCIATION.bending[_log_likelihoods(stem, prior, ASSOCIATION.bending).argmax()]
    stem, _ = _index([flat], _refined([flat], curve, _bent(prior, bending)))
    null = _log_marginal(stem, prior, ASSOCIATION.bending)
    return Tracing(camera, pixels, outline, null, bending)


def score_together(tracings: Sequence[Tracing], curve: Floats, prior: Prior) -> Fit:
    """Fit one 3-D curve to some tracings, and compare that with their own scores.

    Parameters
    ----------
    tracings : list of Tracing
        From `score_alone`, each in a different view.
    curve : (N, 3) array
        A first guess, which may cover only a part of the stem.
    prior : Prior
        The one that gave their own scores. Its offset is the scene's spread.

    Returns
    -------
    Fit
    """
    own = sorted(tracing.bending for tracing in tracings)
    curve = _refined(tracings, curve, _bent(prior, own[len(own) // 2]))
    stem, extents = _index(tracings, curve)
    # A curve bends much as its images do, so the other factors would add little to the average.
    likely = [factor for factor in ASSOCIATION.bending if own[0] / 4 <= factor <= own[-1]]
    together = _log_marginal(stem, prior, likely)
    shape = together - sum(tracing.null for tracing in tracings)
    if len(tracings) == 2:  # no third view checks a depth that was chosen to smooth their corners
        shape = min(shape, ASSOCIATION.pair_nats)

    # A tracing falls short of an end by an exponential amount: a few pixels if the end was seen,
    # and else a share of the stem. The one that goes furthest only says where the end is.
    shortfalls = np.sort(abs(extents - [0, stem.length]), axis=0)[1:].ravel()
    zoom = np.linalg.norm(stem.jacobians[:, 1], axis=1).mean()
    seen = ASSOCIATION.end_pixels * max(np.sqrt(prior.noise), 1) / zoom
    hidden = ASSOCIATION.hidden_share * stem.length + seen
    spread = np.sqrt(prior.offset)
    if_seen = np.exp(-shortfalls / seen) * spread / seen
    if_hidden = np.exp(-shortfalls / hidden) * spread / hidden
    return Fit(curve, shape, if_seen, if_hidden)


def _bent(prior: Prior, factor: float) -> Prior:
    return replace(prior, smoothness=factor * prior.smoothness)


def _refined(tracings: Sequence[Tracing], curve: Floats, prior: Prior) -> Floats:
    """Take turns at indexing the pixels along a curve and fitting a curve to them."""
    for _ in range(ASSOCIATION.rounds):
        stem, _ = _index(tracings, curve)
        # The tangent's row is weakened, so that the pixels may slide along the curve.
        sliding = replace(stem, jacobians=stem.jacobians * [[1], [ASSOCIATION.grip]])
        curve = fit_alone(sliding, prior, np.linspace(0, stem.length, ASSOCIATION.places)).points
    return curve


def _index(tracings: Sequence[Tracing], curve: Floats) -> tuple[Stem, Floats]:
    """Give each pixel a place on a curve. Return the stem, and each tracing's range of u.

    A pixel's first row of J measures across the curve's image, and its second along the curve.
    """
    places = resampled(curve, ASSOCIATION.places)
    spacing = arc_lengths(curve)[-1] / (len(places) - 1)
    directions = _directions(places)
    u = []
    points = []
    jacobians = []
    for tracing in tracings:
        indices, feet, tangents, full = _feet(tracing, places, directions, spacing)
        dx, dy = np.matvec(full, tangents).T  # the tangent in the picture
        normals = _unit(np.column_stack([dy, 1e-12 - dx]))  # not 0, even if it points at the camera
        across = np.vecmat(normals, full)
        along = tangents * _lengths(full[:, 0])[:, None]
        misses = np.vecdot(normals, tracing.pixels - tracing.camera.project(feet))
        u.append(indices)
        points.append(feet + across * (misses / np.vecdot(across, across))[:, None])
        jacobians.append(np.stack([across, along], axis=1))
    first = min(each.min() for each in u)
    extents = np.array([[each.min(), each.max()] for each in u]) - first
    stem = Stem(np.concatenate(u) - first, np.concatenate(points), np.concatenate(jacobians))
    return stem, extents


def _feet(
    tracing: Tracing, places: Floats, directions: Floats, spacing: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each pixel's u on a curve, the curve's point and tangent there, and the camera's J."""
    camera = tracing.camera
    columns = _ordered_columns(tracing.outline, camera.project(places))
    chosen = places.take(columns, axis=0)
    tangents = directions.take(columns, axis=0)
    on_rays = camera.nearest_on_rays(tracing.outline, chosen)
    jacobians = camera.jacobians(on_rays)

    # A pixel slides along the tangent from its place, and further only past an end.
    offsets = on_rays - chosen
    slides = np.vecdot(offsets, tangents)
    past = ((columns == 0) & (slides < 0)) | ((columns == len(places) - 1) & (slides > 0))
    slides = np.where(past, slides, slides.clip(-spacing, spacing))
    feet = chosen + slides[:, None] * tangents

    # Well past an end, it carries the curve on in the direction of its own tracing.
    distances = _lengths(offsets)
    beyond = past & (_lengths(jacobians[:, 0]) * distances > ASSOCIATION.end_pixels)
    if beyond.any():
        own = _directions(on_rays)
        own[np.vecdot(own, tangents) < 0] *= -1
        slides[beyond] = np.copysign(distances, slides)[beyond]
        feet[beyond] = on_rays[beyond]
        tangents[beyond] = own[beyond]
    return spacing * columns + slides, feet, tangents, jacobians


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.vecdot(vectors, vectors))


def _unit(vectors: Floats) -> Floats:
    return vectors / (_lengths(vectors) + 1e-300)[:, None]


def _directions(points: Floats) -> Floats:
    return _unit(np.gradient(points, axis=0))


def _ordered_columns(outline: Floats, image: Floats) -> NDArray[np.intp]:
    """Match a tracing's points to places on a curve's image, in order from one end or the other."""
    costs = cdist(outline, image, "sqeuclidean")
    leap = min(ASSOCIATION.leap_ratio * len(image) // len(outline) + 2, len(image) - 1)
    forwards, forwards_cost = rising_match(costs, leap)
    backwards, backwards_cost = rising_match(costs[::-1].copy(), leap)
    return forwards if forwards_cost <= backwards_cost else backwards[::-1]


def _log_likelihoods(stem: Stem, prior: Prior, factors: Sequence[float]) -> Floats:
    """Return log p(across | along) for each factor of bending, with no belief about the place."""
    centred = replace(prior, mean=tuple(stem.points.mean(axis=0)))
    along = replace(stem, jacobians=stem.jacobians[:, 1:])
    differences = []
    for factor in factors:
        trees = CurveTrees.independent([stem, along], _bent(centred, factor))
        both, only_along = trees.tree_log_likelihoods().values()
        differences.append(both - only_along)
    return np.array(differences)


def _log_marginal(stem: Stem, prior: Prior, factors: Sequence[float]) -> float:
    """Average the likelihood over the factors of bending. Any left out count as impossible."""
    total = log_sum_exp(_log_likelihoods(stem, prior, factors))
    return float(total - np.log(len(ASSOCIATION.bending)))
