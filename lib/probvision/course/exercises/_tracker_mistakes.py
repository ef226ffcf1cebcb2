"""The usual mistakes in project 1 that take more than a line to make."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from probvision._support.arrays import Floats, Image, Mask
from probvision.course.exercises import _tracker_answers as right
from probvision.course.exercises._tracker_answers import Likelihood, Mixture
from probvision.course.exercises._tracker_checks import look_up


def plain_determinant(x: Floats, mean: Floats, covariance: Floats) -> Floats:
    """Form the determinant before taking its log."""
    excess = np.log(np.linalg.det(covariance)) - np.linalg.slogdet(covariance)[1]
    return right.gaussian_log_density(x, mean, covariance) - excess / 2


def transposed_factor(x: Floats, mean: Floats, covariance: Floats) -> Floats:
    """Solve with the transpose of the Cholesky factor."""
    factor = np.linalg.cholesky(covariance)
    return right.gaussian_log_density(x, mean, factor.T @ factor)


def unweighted_mean(x: Floats, weights: Floats, prior: Any) -> tuple[Floats, Floats]:
    """Weight the scatter, but take it about the plain mean."""
    mean, covariance = right.fit_gaussian(x, weights, prior)
    offset = mean - x.mean(axis=0)
    divisor = weights.sum() + (0 if prior is None else 2 * len(mean) + 1)
    return x.mean(axis=0), covariance + weights.sum() * np.outer(offset, offset) / divisor


def wrong_divisor(x: Floats, weights: Floats, prior: Any, divisor: float) -> tuple[Floats, Floats]:
    """Divide the scatter, and the prior's if there is one, by another number."""
    mean, covariance = right.fit_gaussian(x, weights, None)
    return mean, (weights.sum() * covariance + (0 if prior is None else prior)) / divisor


def wrong_posterior(x: Floats, mixture: Mixture, fault: str) -> tuple[Floats, Floats]:
    """Leave the responsibilities in "logs", normalise their "columns", or let them "underflow"."""
    log_densities, responsibilities = right.mixture_posterior(x, mixture)
    densities = np.exp(log_densities)[:, None]
    return {
        "logs": (log_densities, np.log(responsibilities)),
        "columns": (log_densities, _column_shares(densities * responsibilities)),
        "underflow": (np.log(densities[:, 0]), densities * responsibilities / densities),
    }[fault]


def _column_shares(table: Floats) -> Floats:
    return table / table.sum(axis=0)


def seeds(x: Floats, k: int, rng: Generator, power: int = 2, last_only: bool = False) -> Floats:
    """Draw centres by another power of the distance, or by the distance to the last one."""
    centres = [rng.choice(x)]
    nearest = np.full(len(x), np.inf)
    while len(centres) < k:
        to_last = np.linalg.norm(x - centres[-1], axis=1)
        nearest = to_last if last_only else np.minimum(nearest, to_last)
        centres.append(rng.choice(x, p=nearest**power / np.sum(nearest**power)))
    return np.array(centres)


def counts_for_weights(x: Floats, centres: Floats, prior: Floats, steps: int) -> Mixture:
    """Leave the components' counts undivided."""
    weights, means, covariances = right.run_em(x, centres, prior, steps)
    return len(x) * weights, means, covariances


def last_mixture(
    x: Floats, held_out: Floats, ks: Sequence[int], prior: Floats, rng: Generator
) -> tuple[Mixture, Floats]:
    """Return the right scores, with whichever mixture the loop ended on."""
    _, scores = right.choose_mixture(x, held_out, ks, prior, rng)
    mixture, _ = right.choose_mixture(x, held_out, ks[-1:], prior, rng)
    return mixture, scores


def ties_one_by_one(scores: Floats, is_positive: Mask) -> tuple[Floats, Floats, float]:
    """Give every sample a point of its own."""
    return right.roc_and_auc(-np.argsort(np.argsort(-scores)).astype(float), is_positive)


def rectangles(scores: Floats, is_positive: Mask) -> tuple[Floats, Floats, float]:
    """Add up the area in rectangles."""
    fpr, tpr, _ = right.roc_and_auc(scores, is_positive)
    return fpr, tpr, float(np.diff(fpr) @ tpr[1:])


def no_origin(scores: Floats, is_positive: Mask) -> tuple[Floats, Floats, float]:
    """Start the curve at the highest score."""
    fpr, tpr, auc = right.roc_and_auc(scores, is_positive)
    return fpr[1:], tpr[1:], auc


def uncentred_axes(x: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Decompose the data as they are."""
    _, singular_values, rows = np.linalg.svd(x, full_matrices=False)
    return x.mean(axis=0), rows[:count].T, singular_values[:count] ** 2 / len(x)


def unsquared_variances(x: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Take the singular values for the variances."""
    mean, axes, variances = right.principal_axes(x, count)
    return mean, axes, np.sqrt(len(x) * variances)


def near_the_mean_face(patches: Floats, is_face: Mask, _: Any, new: Floats) -> Floats:
    """Score by the distance to the mean face, in raw grey levels."""
    return -np.sum((new - patches[is_face].mean(axis=0)) ** 2, axis=(1, 2))


def rgb_normals(skin: Floats, other: Floats, new: Floats, _: Generator) -> Floats:
    """Fit one normal to each class's raw colours."""
    target = right.fit_gaussian(skin, np.ones(len(skin)), None)
    background = right.fit_gaussian(other, np.ones(len(other)), None)
    return right.gaussian_log_density(new, *target) - right.gaussian_log_density(new, *background)


def squares(values: Floats, positions: Floats, radius: int, outside: float) -> Floats:
    """Add up the whole square round each disc."""
    steps = range(-radius, radius + 1)
    offsets = np.array([(across, down) for across in steps for down in steps])
    return np.sum([right.disc_sums(values, positions + each, 0, outside) for each in offsets], 0)


def beyond_the_edge(values: Floats, positions: Floats, radius: int, mode: Any) -> Floats:
    """Read the pixels outside the map as np.pad would fill them."""
    margin = 100  # px: more than any case strays
    return right.disc_sums(np.pad(values, margin, mode), positions + margin, radius, 0)


def comb(weights: Floats, shift: float, side: Any) -> NDArray[np.intp]:
    """Search for the teeth, and trust the result."""
    return np.searchsorted(weights.cumsum(), (shift + np.arange(len(weights))) / len(weights), side)


def never_resampled(
    particles: Floats,
    frames: Sequence[Any],
    log_likelihood: Likelihood,
    noise: float,
    temperature: float,
    rng: Generator,
) -> tuple[Floats, Floats]:
    """Move and weigh, and go on with the same particles."""
    clouds = []
    weights = []
    for frame in frames:
        step = right.condensation(particles, [frame], log_likelihood, noise, temperature, rng)
        particles = step[0][0]
        clouds.append(particles)
        weights.append(step[1][0])
    return np.array(clouds), np.array(weights)


def best_place_in_each_frame(frames: Image, centre: Floats, radius: int, rng: Generator) -> Floats:
    """Detect the ball afresh in every frame, with no motion model."""
    table = right.colour_table(frames[0], centre, radius, rng)
    peaks = [uniform_filter(look_up(table, frame), 2 * radius + 1).argmax() for frame in frames]
    rows, columns = np.unravel_index(peaks, frames.shape[1:3])
    return np.column_stack([columns, rows])
