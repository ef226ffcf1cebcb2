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
from scipy.spatial.distance import cdist

from probvision._support.arrays import Floats
from probvision.curves._ordering import rising_match
from probvision.curves.camera import Camera
from probvision.curves.observing import fit_alone
from probvision.curves.prior import Prior
from probvision.curves.settings import ASSOCIATION
from probvision.curves.trees import CurveTrees, Stem
from probvision.geometry.polylines import arc_lengths, resampled


class Tracing(NamedTuple):
    """One polyline, with its own score under the null model.

    Attributes
    ----------
    camera : Camera
    pixels, outline : (n, 2) arrays
        Its points, as traced and smoothed.
    null : float
        Its log marginal likelihood as a 2-D curve, in nats.
    prior : Prior
        With the smoothness that suits it best.
    """

    camera: Camera
    pixels: Floats
    outline: Floats
    null: float
    prior: Prior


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
    facing = Camera([[zoom, 0, 0, 0], [0, zoom, 0, 0], [0, 0, 1 / distance, 1]])
    centred = pixels - outline.mean(axis=0)
    flat = Tracing(facing, centred, outline - outline.mean(axis=0), 0, prior)
    curve = np.column_stack([flat.outline / zoom, np.zeros(len(outline))])
    stem, _ = _index([flat], curve)

    priors = [replace(prior, smoothness=prior.smoothness * k) for k in ASSOCIATION.bending]
    best = max(priors, key=lambda each: _log_likelihood(stem, each))
    stem, _, _ = _fit([flat], curve, best)
    return Tracing(camera, pixels, outline, _log_likelihood(stem, best), best)


def score_together(tracings: Sequence[Tracing], curve: Floats) -> tuple[float, Floats]:
    """Fit one 3-D curve to some tracings, and compare that with their null scores.

    Parameters
    ----------
    tracings : list of Tracing
        From `score_alone`, each in a different view.
    curve : (N, 3) array
        A first guess, which may cover only a part of the stem.

    Returns
    -------
    log_ratio : float
        The log marginal likelihood of one curve, less the tracings' own scores, in nats.
    curve : (M, 3) array
        The fitted curve.
    """
    priors = sorted((tracing.prior for tracing in tracings), key=lambda prior: prior.smoothness)
    stem, extents, curve = _fit(tracings, curve, priors[len(priors) // 2])
    together = max(_log_likelihood(stem, prior) for prior in set(priors))
    apart = sum(tracing.null for tracing in tracings)
    return together - apart + _log_ratio_of_ends(stem, extents, priors[0]), curve


def _fit(tracings: Sequence[Tracing], curve: Floats, prior: Prior) -> tuple[Stem, Floats, Floats]:
    """Take turns at indexing the pixels along a curve and fitting a curve to them."""
    for _ in range(ASSOCIATION.rounds):
        stem, _ = _index(tracings, curve)
        # The tangent's row is weakened, so that the pixels may slide along the curve.
        sliding = replace(stem, jacobians=stem.jacobians * [[1], [ASSOCIATION.grip]])
        curve = fit_alone(sliding, prior, np.linspace(0, stem.length, ASSOCIATION.samples)).points
    return *_index(tracings, curve), curve


def _index(tracings: Sequence[Tracing], curve: Floats) -> tuple[Stem, Floats]:
    """Give each pixel a place on a curve. Return the stem, and each tracing's range of u.

    A pixel's first row of J measures across the curve's image, and its second along the curve.
    """
    places = resampled(curve, ASSOCIATION.places)
    spacing = arc_lengths(curve)[-1] / (len(places) - 1)
    directions = _unit(np.gradient(places, axis=0))
    u = []
    points = []
    jacobians = []
    for camera, pixels, outline, _, _ in tracings:
        columns = _ordered_columns(outline, camera.project(places))
        tangents = directions[columns]
        on_rays = camera.nearest_on_rays(outline, places[columns])
        full = camera.jacobians(on_rays)
        zoom = np.linalg.norm(full[:, 0], axis=1, keepdims=True)

        # A pixel beyond an end carries the curve on, in the direction of its own tracing.
        offsets = on_rays - places[columns]
        slides = np.vecdot(offsets, tangents)
        beyond = ((columns == 0) & (slides < 0)) | ((columns == len(places) - 1) & (slides > 0))
        beyond &= np.linalg.norm(offsets, axis=1) > ASSOCIATION.end_pixels / zoom[:, 0]
        slides = slides.clip(-np.inf, np.inf)
        slides[beyond] = np.sign(slides[beyond]) * np.linalg.norm(offsets[beyond], axis=1)
        inner = (columns > 0) & (columns < len(places) - 1)
        slides[inner] = slides[inner].clip(-spacing, spacing)
        feet = places[columns] + slides[:, None] * tangents
        feet[beyond] = on_rays[beyond]
        own = _unit(np.gradient(on_rays, axis=0))
        own *= np.sign(np.vecdot(own, tangents))[:, None]
        tangents[beyond] = own[beyond]

        dx, dy = np.matvec(full, tangents).T  # the tangent in the picture
        normals = _unit(np.column_stack([dy, -dx + 1e-12]))
        across = np.vecmat(normals, full)
        misses = np.vecdot(normals, pixels - camera.project(feet))
        u.append(spacing * columns + slides)
        points.append(feet + across * (misses / np.vecdot(across, across))[:, None])
        jacobians.append(np.stack([across, tangents * zoom], axis=1))
    first = min(each.min() for each in u)
    extents = np.array([[each.min(), each.max()] for each in u]) - first
    stem = Stem(np.concatenate(u) - first, np.concatenate(points), np.concatenate(jacobians))
    return stem, extents


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300)


def _ordered_columns(outline: Floats, image: Floats) -> np.ndarray:
    """Match a tracing's points to places on a curve's image, in order from one end or the other."""
    costs = cdist(outline, image, "sqeuclidean")
    leap = min(ASSOCIATION.leap_ratio * len(image) // len(outline) + 2, len(image) - 1)
    forwards, forwards_cost = rising_match(costs, leap)
    backwards, backwards_cost = rising_match(costs[::-1].copy(), leap)
    return forwards if forwards_cost <= backwards_cost else backwards[::-1]


def _log_likelihood(stem: Stem, prior: Prior) -> float:
    """Return log p(across | along), for a stem that may start anywhere in the scene."""
    centred = replace(prior, mean=tuple(stem.points.mean(axis=0)))
    along = replace(stem, jacobians=stem.jacobians[:, 1:])
    scores = CurveTrees.independent([stem, along], centred).tree_log_likelihoods()
    return scores[0] - scores[1]


def _log_ratio_of_ends(stem: Stem, extents: Floats, prior: Prior) -> float:
    """Score how far each tracing stops short of the stem's ends, against ending anywhere.

    The shortfall is exponential: of a few pixels if the end was seen, and else of a share of the
    stem. At each end one tracing only says where the end is, so it is not scored.
    """
    zoom = np.linalg.norm(stem.jacobians[:, 1], axis=1).mean()
    shortfalls = np.sort(abs(extents - [0, stem.length]), axis=0)[1:]
    seen = ASSOCIATION.end_pixels * max(np.sqrt(prior.noise), 1) / zoom
    hidden = ASSOCIATION.hidden_share * stem.length + seen
    chance = ASSOCIATION.hidden_chance
    densities = (1 - chance) * np.exp(-shortfalls / seen) / seen
    densities += chance * np.exp(-shortfalls / hidden) / hidden
    return float(np.log(densities * np.sqrt(prior.offset)).sum())
