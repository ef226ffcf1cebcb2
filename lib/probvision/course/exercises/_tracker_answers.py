"""The worked answers of project 1, in NumPy alone, as its notebook prints them."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from probvision._support.arrays import Floats, Image, Mask

type Mixture = tuple[Floats, Floats, Floats]  # weights, means, covariances
type Likelihood = Callable[[Any, Floats], Floats]


def gaussian_log_density(x: Floats, mean: Floats, covariance: Floats) -> Floats:
    """Return the (I,) log densities of the rows of x under one normal."""
    factor = np.linalg.cholesky(covariance)
    whitened = np.linalg.solve(factor, (x - mean).T)
    squared_distances = np.sum(whitened**2, axis=0)
    log_determinant = 2 * np.log(np.diag(factor)).sum()
    return -(len(mean) * np.log(2 * np.pi) + log_determinant + squared_distances) / 2


def fit_gaussian(x: Floats, weights: Floats, prior_scatter: Floats | None) -> tuple[Floats, Floats]:
    """Return (mean, covariance): the MAP estimate, or the ML one if prior_scatter is None."""
    total = weights.sum()
    mean = weights @ x / total
    centred = x - mean
    scatter = (weights * centred.T) @ centred
    if prior_scatter is None:
        return mean, scatter / total
    return mean, (prior_scatter + scatter) / (total + 2 * len(mean) + 1)


def predictive_log_density(new: Floats, x: Floats, prior_scatter: Floats) -> Floats:
    """Return the (J,) log predictive densities of the rows of new, given the samples x."""
    count, dimensions = x.shape
    mean, covariance = fit_gaussian(x, np.ones(count), None)
    scale = (prior_scatter + count * covariance) * (count + 1) / count**2
    factor = np.linalg.cholesky(scale)
    squared_distances = np.sum(np.linalg.solve(factor, (new - mean).T) ** 2, axis=0)
    power = (count + dimensions) / 2
    constant = math.lgamma(power) - math.lgamma(count / 2) - dimensions / 2 * np.log(count * np.pi)
    return constant - np.log(np.diag(factor)).sum() - power * np.log1p(squared_distances / count)


def log_sum_exp(logs: Floats) -> Floats:
    """Return log(sum(exp(logs))) along the last axis, which the result does not have."""
    largest = logs.max(axis=-1)
    shifted = logs - largest[..., None]
    return largest + np.log(np.exp(shifted).sum(axis=-1))


def mixture_posterior(x: Floats, mixture: Mixture) -> tuple[Floats, Floats]:
    """Return the (I,) log densities of the rows of x, and their (I, K) responsibilities."""
    columns = [
        np.log(weight) + gaussian_log_density(x, mean, covariance)
        for weight, mean, covariance in zip(*mixture, strict=True)
    ]
    log_joint = np.column_stack(columns)
    log_densities = log_sum_exp(log_joint)
    return log_densities, np.exp(log_joint - log_densities[:, None])


def kmeans_plus_plus(x: Floats, k: int, rng: Generator) -> Floats:
    """Return k rows of x as a (k, D) array of centres, in the order in which they were drawn."""
    centres = [x[rng.integers(len(x))]]
    nearest = np.full(len(x), np.inf)
    while len(centres) < k:
        nearest = np.minimum(nearest, np.sum((x - centres[-1]) ** 2, axis=1))
        centres.append(x[rng.choice(len(x), p=nearest / nearest.sum())])
    return np.array(centres)


def run_em(x: Floats, centres: Floats, prior_scatter: Floats, steps: int) -> Mixture:
    """Return the mixture (weights, means, covariances) that the last of `steps` M steps gives."""
    squared_distances = np.sum((x[:, None] - centres) ** 2, axis=2)
    responsibilities: Floats = np.eye(len(centres))[squared_distances.argmin(axis=1)]
    for _ in range(steps):
        fits = [fit_gaussian(x, column, prior_scatter) for column in responsibilities.T]
        means = np.array([mean for mean, _ in fits])
        covariances = np.array([covariance for _, covariance in fits])
        mixture = (responsibilities.mean(axis=0), means, covariances)
        _, responsibilities = mixture_posterior(x, mixture)
    return mixture


def best_of_restarts(
    x: Floats, starts: Sequence[Floats], prior_scatter: Floats, steps: int
) -> Mixture:
    """Run EM from each (K, D) array of centres in starts. Return the mixture that fits x best."""
    mixtures = [run_em(x, centres, prior_scatter, steps) for centres in starts]
    log_likelihoods = [mixture_posterior(x, mixture)[0].sum() for mixture in mixtures]
    return mixtures[np.argmax(log_likelihoods)]


def choose_mixture(
    x: Floats, held_out: Floats, ks: Sequence[int], prior_scatter: Floats, rng: Generator
) -> tuple[Mixture, Floats]:
    """Return the mixture that does best on held_out, and the score of each K in ks."""
    mixtures = []
    for k in ks:
        starts = [kmeans_plus_plus(x, k, rng) for _ in range(3)]
        mixtures.append(best_of_restarts(x, starts, prior_scatter, 15))
    scores = np.array([mixture_posterior(held_out, mixture)[0].mean() for mixture in mixtures])
    return mixtures[scores.argmax()], scores


def mixture_log_odds(x: Floats, target: Mixture, background: Mixture, prior: float) -> Floats:
    """Return the log posterior odds of the target. x is (..., D), and the result is (...)."""
    rows = x.reshape(-1, x.shape[-1])
    log_target, _ = mixture_posterior(rows, target)
    log_background, _ = mixture_posterior(rows, background)
    log_odds = log_target - log_background + np.log(prior / (1 - prior))
    return log_odds.reshape(x.shape[:-1])


def roc_and_auc(scores: Floats, is_positive: Mask) -> tuple[Floats, Floats, float]:
    """Return (fpr, tpr, auc). The curve has the point (0, 0), then one for each distinct score."""
    order = np.argsort(-scores)
    ranked = scores[order]
    ends_a_tie = np.append(ranked[1:] != ranked[:-1], True)
    hits = np.cumsum(is_positive[order])[ends_a_tie]
    alarms = np.cumsum(~is_positive[order])[ends_a_tie]
    tpr = np.append(0, hits / hits[-1])
    fpr = np.append(0, alarms / alarms[-1])
    return fpr, tpr, np.sum(np.diff(fpr) * (tpr[1:] + tpr[:-1]) / 2)


def principal_axes(x: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Return the (D,) mean, the (D, count) axes, and the (count,) variances along them."""
    mean = x.mean(axis=0)
    _, singular_values, rows = np.linalg.svd(x - mean, full_matrices=False)
    return mean, rows[:count].T, singular_values[:count] ** 2 / len(x)


def face_scores(patches: Floats, is_face: Mask, source: Floats, new_patches: Floats) -> Floats:
    """Learn from (I, 20, 20) patches. Return a score for each new patch, high for a face."""

    def standardised(images: Floats) -> Floats:
        rows = images.reshape(len(images), -1)
        centred = rows - rows.mean(axis=1, keepdims=True)
        return centred / (centred.std(axis=1, keepdims=True) + 1)  # a patch may be blank

    def log_ratios(x: Floats, labels: Mask, new: Floats, count: int) -> Floats:
        mean, axes, variances = principal_axes(x, count)
        z = (x - mean) @ axes
        new_z = (new - mean) @ axes
        face = predictive_log_density(new_z, z[labels], np.diag(variances))
        clutter = predictive_log_density(new_z, z[~labels], np.diag(variances))
        return face - clutter

    x = standardised(patches)
    held = np.isin(source, np.unique(source)[::3])
    counts = [2, 5, 10, 20]
    trials = [log_ratios(x[~held], is_face[~held], x[held], count) for count in counts]
    areas = [roc_and_auc(scores, is_face[held])[2] for scores in trials]
    return log_ratios(x, is_face, standardised(new_patches), counts[np.argmax(areas)])


def skin_scores(skin: Floats, other: Floats, new_colours: Floats, rng: Generator) -> Floats:
    """Learn from two sets of RGB rows. Return a score for each new row, high for skin."""

    def log_ratios(colours: Floats) -> Floats:
        red, green, blue = np.log(colours + 8).T  # 8 levels keep black finite, and calm its noise
        return np.column_stack([red - green, blue - green])

    def fitted(colours: Floats, ks: Sequence[int]) -> Mixture:
        x = log_ratios(colours)
        mixture, _ = choose_mixture(x[::2], x[1::2], ks, 0.1**2 * np.eye(2), rng)
        return mixture

    weights, means, covariances = fitted(other, [2, 4])
    unfamiliar = 0.9  # the weight of one broad component, for colours that training never met
    background = (
        np.append((1 - unfamiliar) * weights, unfamiliar),
        np.vstack([means, weights @ means]),
        np.vstack([covariances, [np.eye(2)]]),
    )
    return mixture_log_odds(log_ratios(new_colours), fitted(skin, [1]), background, 0.5)


def colour_table(frame: Image, centre: Floats, radius: float, rng: Generator) -> Floats:
    """Return a (32, 32, 32) table of log-likelihood ratios, ball against room, by R, G and B."""
    rows, columns = np.indices(frame.shape[:2])
    distances = np.hypot(columns - centre[0], rows - centre[1])
    inside = rng.permutation(frame[distances <= radius]).astype(float)
    outside = rng.choice(frame[distances > 1.5 * radius], 2000).astype(float)
    prior_scatter = 30**2 * np.eye(3)
    target, _ = choose_mixture(inside[::2], inside[1::2], [1, 2], prior_scatter, rng)
    background, _ = choose_mixture(outside[::2], outside[1::2], [3, 6], prior_scatter, rng)
    middles = 8 * np.moveaxis(np.indices((32, 32, 32)), 0, -1) + 3.5
    return np.clip(mixture_log_odds(middles, target, background, 0.5), -10, 10)


def disc_sums(values: Floats, positions: Floats, radius: int, outside: float) -> Floats:
    """Return the (N,) sums of an (H, W) map over a disc round each (x, y) in positions."""
    down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    in_disc = across**2 + down**2 <= radius**2
    pixels = np.rint(positions).astype(int)
    columns = pixels[:, :1] + across[in_disc]
    rows = pixels[:, 1:] + down[in_disc]
    height, width = values.shape
    in_frame = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    read = values[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    return np.where(in_frame, read, outside).sum(axis=1)


def systematic_resample(weights: Floats, shift: float) -> NDArray[np.intp]:
    """Return the (N,) indices of the particles that the comb's teeth hit, in increasing order."""
    count = len(weights)
    teeth = (shift + np.arange(count)) / count
    indices = np.searchsorted(np.cumsum(weights), teeth, side="right")
    return np.minimum(indices, count - 1)


def condensation(
    particles: Floats,
    frames: Iterable[Any],
    log_likelihood: Likelihood,
    noise: float,
    temperature: float,
    rng: Generator,
) -> tuple[Floats, Floats]:
    """Return each frame's particles and weights before resampling: (F, N, D) and (F, N)."""
    clouds = []
    all_weights = []
    for frame in frames:
        particles = particles + rng.normal(0, noise, particles.shape)
        logs = log_likelihood(frame, particles) / temperature
        weights = np.exp(logs - log_sum_exp(logs))
        clouds.append(particles)
        all_weights.append(weights)
        particles = particles[systematic_resample(weights, rng.random())]
    return np.array(clouds), np.array(all_weights)


def follow_ball(frames: Image, centre: Floats, radius: int, rng: Generator) -> Floats:
    """Return the ball's (x, y) in every frame, as (F, 2), given its centre in the first."""
    table = colour_table(frames[0], centre, radius, rng)

    def log_likelihood(frame: Image, positions: Floats) -> Floats:
        bins = frame // 8
        log_ratios = table[bins[..., 0], bins[..., 1], bins[..., 2]]
        return disc_sums(log_ratios, positions, radius, log_ratios.mean())

    particles = np.tile(centre, (600, 1))
    clouds, weights = condensation(particles, frames, log_likelihood, 8, 100, rng)
    return np.sum(weights[..., None] * clouds, axis=1)
