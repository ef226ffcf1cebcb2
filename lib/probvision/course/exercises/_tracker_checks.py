"""Project 1's random inputs, and the diagnoses of results that have no single right value."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator

from probvision._support.arrays import Floats, Image
from probvision.course.datasets.tracker_trials import ball_trial, face_trial, skin_trial
from probvision.course.exercises import _tracker_answers as right
from probvision.course.exercises._tracker_answers import Mixture
from probvision.course.exercises.stage import Case

FACE_AUC = 0.97
SKIN_AUC = 0.8  # on the worst of the three photographs
BALL_REACH = 3  # px
BALL_SHARE = 0.9  # of the frames must be within reach
DECISIVE = 14  # nats: a wrong rule beats the true one by this much less than once in a million


class _Trial(tuple[Any, ...]):
    """A case that also holds the truth, which the student's function is not given."""

    truth: Any
    name: str  # of the held-out photograph, where there is a choice


def _trial(arguments: Case, truth: Any) -> _Trial:
    trial = _Trial(arguments)
    trial.truth = truth
    return trial


def _form_fault(result: Any, shape: tuple[int, ...], name: str) -> str:
    if np.shape(result) != shape:
        return f"The shape of {name} should be {shape}, but it is {np.shape(result)}."
    return "" if np.isfinite(result).all() else f"There is a NaN or an infinity in {name}."


# Densities


def _covariance(rng: Generator, dimensions: int) -> Floats:
    factor = rng.normal(0, 9, (dimensions, dimensions + 2))
    return factor @ factor.T + 20 * np.eye(dimensions)


def _cloud(rng: Generator, count: int, dimensions: int) -> Floats:
    factor = np.linalg.cholesky(_covariance(rng, dimensions))
    return rng.uniform(60, 120, dimensions) + rng.normal(size=(count, dimensions)) @ factor.T


def _mixture(rng: Generator, k: int) -> Mixture:
    covariances = np.array([_covariance(rng, 3) for _ in range(k)])
    return rng.dirichlet(np.full(k, 3)), rng.uniform(70, 110, (k, 3)), covariances


def _clusters(rng: Generator, each: int) -> Floats:
    return rng.permutation(np.vstack([_cloud(rng, each, 2) + 40 * step for step in range(3)]))


def normals(rng: Generator) -> list[Case]:
    """Draw ordinary points; points whose density underflows; a determinant that overflows."""
    return [
        (_cloud(rng, count, size) + away, _cloud(rng, 1, size)[0], _covariance(rng, size))
        for count, size, away in [(4, 2, 0), (1, 3, 0), (5, 3, 9000), (2, 120, 0)]
    ]


def weighted_samples(rng: Generator) -> list[Case]:
    """Draw cases for ML; MAP; MAP from too few samples to span the space."""
    return [
        (_cloud(rng, 6, 2), rng.uniform(0.3, 0.9, 6), None),
        (_cloud(rng, 9, 3), rng.uniform(0.3, 0.9, 9), _covariance(rng, 3)),
        (_cloud(rng, 2, 3), np.ones(2), _covariance(rng, 3)),
    ]


def predictions(rng: Generator) -> list[Case]:
    """Draw a few samples; one sample; so many that the gamma function overflows."""
    return [
        (_cloud(rng, 4, size), _cloud(rng, count, size), _covariance(rng, size))
        for count, size in [(5, 2), (1, 3), (900, 3)]
    ]


# Mixtures


def logs(rng: Generator) -> list[Case]:
    """Draw small logs; huge ones; rows of very different sizes; a term of probability zero."""
    return [
        (rng.normal(3, 2, 4),),
        (rng.normal(3, 2, (2, 3)),),
        (rng.normal(-5000, 2, (3, 4)),),
        (rng.normal([[2000], [-3000]], 2, (2, 5)),),
        (np.append(rng.normal(3, 2, (2, 3, 2)), np.full((2, 3, 1), -np.inf), axis=2),),
    ]


def points_and_mixtures(rng: Generator) -> list[Case]:
    """Draw ordinary points; one component; points far from every component."""
    return [
        (_cloud(rng, 4, 3), _mixture(rng, 2)),
        (_cloud(rng, 2, 3), _mixture(rng, 1)),
        (_cloud(rng, 5, 3) + 4000, _mixture(rng, 4)),
    ]


def seedings(rng: Generator) -> list[Case]:
    """Draw points on many scales, and ask for enough centres to tell which rule drew them."""
    x = 100 + rng.normal(size=(500, 2)) * rng.lognormal(2, 1.2, (500, 1))
    return [(x[:6], 1, rng), (x, 220, rng)]


def seeding_fault(case: Case, centres: Any) -> str:
    """Compare the probability of the draws under k-means++ and under each usual mistake."""
    x, k, _ = case
    if fault := _form_fault(centres, (k, 2), "the centres"):
        return fault
    distances = np.linalg.norm(np.asarray(centres)[:, None] - x, axis=2)
    if distances.min(axis=1).max() > 1e-9:
        return "Each centre must be one of the rows of x. Do not move them yet."
    if k == 1:
        return ""
    drawn = distances[1:].argmin(axis=1)
    nearest = np.minimum.accumulate(distances)[:-1]
    if np.array_equal(drawn, nearest.argmax(axis=1)):
        return "You always take the farthest point, which is often an outlier. Draw it at random."

    def log_probability(chances: Floats) -> float:
        return np.log(chances[np.arange(k - 1), drawn] / chances.sum(axis=1)).sum()

    rivals = {
        "The draws look uniform. Far points must be likelier.": np.ones_like(nearest),
        "The draws follow the distance. Use its square.": nearest,
        "The draws follow the fourth power of the distance. Square it only once.": nearest**4,
        "Measure to the nearest of all the centres so far, not just the last.": distances[:-1] ** 2,
    }
    hint = max(rivals, key=lambda hint: log_probability(rivals[hint]))
    return hint if log_probability(rivals[hint]) > log_probability(nearest**2) + DECISIVE else ""


def em_runs(rng: Generator) -> list[Case]:
    """Ask for one step, which tests the start alone; then more."""
    x = _clusters(rng, 25)
    return [(x, x[:k], _covariance(rng, 2), steps) for k, steps in [(2, 1), (2, 2), (3, 5)]]


def restarts(rng: Generator) -> list[Case]:
    """Draw four starts, of which the best is neither the first nor the last."""
    x = _clusters(rng, 25)
    prior_scatter = _covariance(rng, 2)

    def fit(centres: Floats) -> float:
        mixture = right.run_em(x, centres, prior_scatter, 3)
        return float(right.mixture_posterior(x, mixture)[0].sum())

    worst, third, second, best = sorted(x[:16].reshape(4, 4, 2), key=fit)
    return [(x, [second, worst, best, third], prior_scatter, 3)]


def choices(rng: Generator) -> list[Case]:
    """Draw clusters so far apart that one component is never the right choice."""
    x = rng.permutation(np.vstack([_cloud(rng, 40, 2) + 400 * step for step in range(3)]))
    return [(x[:70], x[70:], [2, 4, 7, 1], _covariance(rng, 2), rng)]


def choice_fault(case: Case, result: Any) -> str:
    """Check the one score that has a closed form, and that the mixture is the winner."""
    x, held_out, ks, prior_scatter, _ = case
    mixture, scores = result
    if fault := _form_fault(scores, (len(ks),), "the scores"):
        return fault
    normal = right.fit_gaussian(x, np.ones(len(x)), prior_scatter)
    expected = right.gaussian_log_density(held_out, *normal)
    score = scores[ks.index(1)]
    if np.isclose(score, right.gaussian_log_density(x, *normal).mean(), rtol=1e-9):
        return "You scored the training data, on which more components nearly always win."
    if np.isclose(score, expected.sum()):
        return "A score is the mean of the held-out log densities, not their sum."
    if not np.isclose(score, expected.mean()):
        return "The score for K = 1 is wrong. Fit to x alone, and keep the scores in ks' order."
    if not np.isclose(right.mixture_posterior(held_out, mixture)[0].mean(), max(scores)):
        return "Return the very mixture that earned the highest score."
    if len(mixture[0]) != ks[np.argmax(scores)]:
        return "The winning mixture does not have the number of components that ks gives for it."
    return ""


# Decisions


def two_classes(rng: Generator) -> list[Case]:
    """Draw rows; then a small uint8 picture."""
    picture = rng.integers(0, 256, (2, 4, 3), dtype=np.uint8)
    return [
        (x, _mixture(rng, 2), _mixture(rng, 3), rng.uniform(0.05, 0.3))
        for x in (_cloud(rng, 4, 3), picture)
    ]


def rankings(rng: Generator) -> list[Case]:
    """Draw distinct scores; many ties; nothing but ties."""
    few = rng.permutation(7) < 3
    many = rng.permutation(40) < 15
    return [
        (rng.normal(20 * few, 15), few),
        (np.round(rng.normal(25 * many, 15), -1), many),
        (np.full(7, 4.0), few),
    ]


def tables(rng: Generator) -> list[Case]:
    """Draw more samples than dimensions, and fewer, as with pictures."""
    return [(_cloud(rng, 30, 5), 2), (_cloud(rng, 8, 40), 4)]


def axes_fault(case: Case, result: Any) -> str:
    """Compare with the right axes, whatever their signs."""
    x, count = case
    mean, axes, variances = result
    true_mean, true_axes, true_variances = right.principal_axes(x, count)
    if fault := (
        _form_fault(mean, true_mean.shape, "the mean")
        or _form_fault(axes, true_axes.shape, "the axes, one to a column,")
        or _form_fault(variances, (count,), "the variances")
    ):
        return fault
    if not np.allclose(mean, true_mean):
        return "The mean is wrong. Average over the samples, which are the rows."
    if not np.allclose(abs(np.transpose(axes) @ true_axes), np.eye(count), atol=1e-6):
        return "The axes are wrong. Centre x first, and take the first rows of svd's third result."
    if not np.allclose(variances, true_variances):
        return "The axes are right. A variance is a singular value squared, over I (not I - 1)."
    return ""


def faces(rng: Generator) -> list[Case]:
    """Shuffle the held-out people and scenes."""
    return [_trial(*face_trial(rng))]


def skins(rng: Generator) -> list[Case]:
    """Hold out each photograph in turn."""
    cases: list[Case] = []
    for name in ("astronaut", "hand", "hopper"):
        arguments, truth = skin_trial(name, rng)
        trial = _trial((*arguments, rng), truth)
        trial.name = name
        cases.append(trial)
    return cases


def _auc_fault(case: Any, scores: Any, target: float, advice: str) -> str:
    if fault := _form_fault(scores, case.truth.shape, "the scores"):
        return fault
    _, _, auc = right.roc_and_auc(np.asarray(scores, dtype=float), case.truth)
    if auc >= target:
        return ""
    if auc < 0.4:
        advice = "That is worse than guessing: is the ratio upside down?"
    elif len(np.unique(scores)) == 2:
        advice = "Return the scores themselves, not yes or no."
    return f"The held-out AUC is {auc:.3f}, and the target is {target}. {advice}"


def face_fault(case: Case, scores: Any) -> str:
    """Hold the scores to the target."""
    advice = "Take out each patch's brightness and contrast, model both classes, and try more axes."
    return _auc_fault(case, scores, FACE_AUC, advice)


def skin_fault(case: Any, scores: Any) -> str:
    """Hold one photograph's scores to the target."""
    advice = "Use features that ignore the lamp's brightness, keep K low, and widen the background."
    fault = _auc_fault(case, scores, SKIN_AUC, advice)
    return f"{fault} (Photograph: {case.name}.)" if fault else ""


# Tracking


def first_frames(rng: Generator) -> list[Case]:
    """Draw one frame to learn from and a later one to test on, with the channels in both orders."""
    (frames, centre, radius), truth = ball_trial(rng)
    ball = frames[(0, *np.rint(centre[::-1]).astype(int))]
    orders = [np.argsort(ball), np.argsort(ball)[::-1]]
    return [
        _trial((frames[0][..., order], centre, radius, rng), (frames[5][..., order], truth[5]))
        for order in orders
    ]


def look_up(table: Floats, frame: Image) -> Floats:
    """Return every pixel's entry in a table of colours."""
    bins = frame // 8
    return table[bins[..., 0], bins[..., 1], bins[..., 2]]


def table_fault(case: Any, table: Any) -> str:
    """Require that most of a later frame's ball is positive, and nearly all its room negative."""
    if fault := _form_fault(table, (32, 32, 32), "the table"):
        return fault
    frame, (x, y) = case.truth
    rows, columns = np.indices(frame.shape[:2])
    on_ball = np.hypot(columns - x, rows - y) < 5

    def separates(candidate: Floats) -> bool:
        accepted = look_up(candidate, frame) > 0
        return bool(accepted[on_ball].mean() > 0.6 and accepted[~on_ball].mean() < 0.05)

    if separates(table):
        return "Clip the log ratios to between -10 and 10." if abs(table).max() > 10 else ""
    if separates(-table):
        return "The ratio is upside down: the ball's colours must be positive."
    if separates(table.T) or separates(table.swapaxes(0, 1)):
        return "The table's axes are not in the order R, G, B. meshgrid needs indexing='ij'."
    return (
        "The table does not pick out the ball in a later frame. The centre is (x, y), which is "
        "(column, row), and bin b stands for the level 8b + 3.5."
    )


def discs(rng: Generator) -> list[Case]:
    """Draw discs well inside a map; then over each edge, and wholly outside."""
    values = rng.normal(-4, 5, (18, 27))
    inside = rng.integers(4, 12, (3, 2)) + rng.uniform(0.55, 0.95, (3, 2)) + [1, 0]
    edges = np.array([[0, 9], [26, 4], [12, 0], [7, 17], [-40, 90]]) + rng.uniform(
        -0.4, 0.4, (5, 2)
    )
    return [(values, inside, 2, -3.0), (values, edges, 3, rng.uniform(-9, -2))]


def combs(rng: Generator) -> list[Case]:
    """Draw uneven weights; weights of zero; a sum that falls short of the last tooth."""
    uneven = rng.dirichlet(np.full(60, 0.5))
    return [
        (rng.dirichlet(np.ones(5)), rng.uniform(0.6, 0.9)),
        (uneven, rng.uniform(0.6, 0.9)),
        (np.append([0, 0], rng.dirichlet(np.ones(4))), 0.0),
        (rng.dirichlet(np.full(8, 3)) * (1 - 1e-13), 1 - 1e-14),
    ]


def _measured(position: Floats, particles: Floats) -> Floats:
    """Return a measurement's log-likelihood, with a constant that makes its exp underflow."""
    return -np.sum((particles - position) ** 2, axis=1) / 18 - 1e5


def walks(rng: Generator) -> list[Case]:
    """Draw a drifting point, and enough particles to measure the cloud's mean and spread."""
    start = rng.uniform(50, 90, 2)
    measurements = start + np.cumsum(rng.uniform(4, 6, (4, 2)), axis=0)
    particles = np.tile(start, (6000, 1))
    return [(particles, measurements, _measured, rng.uniform(4, 6), rng.uniform(2, 4), rng)]


def filter_fault(case: Case, result: Any) -> str:
    """Check the three steps of the filter, one at a time."""
    particles, frames, log_likelihood, noise, temperature, _ = case
    clouds, weights = map(np.asarray, result)
    if fault := _form_fault(clouds, (len(frames), *particles.shape), "the particles"):
        return fault
    if fault := _form_fault(weights, clouds.shape[:2], "the weights"):
        return f"{fault} Normalise each frame's weights in logs, with log_sum_exp."
    if not np.allclose(weights.sum(axis=1), 1):
        return "Each frame's weights must sum to 1."
    if not np.allclose(np.cov((clouds[0] - particles).T) / noise**2, np.eye(2), atol=0.15):
        return (
            "The first cloud has the wrong spread. Give each coordinate of each particle its own "
            "step, of standard deviation `noise`, and record the cloud before resampling it."
        )
    for frame, cloud, given in zip(frames, clouds, weights, strict=True):
        tempered = log_likelihood(frame, cloud) / temperature
        if not np.allclose(given, np.exp(tempered - right.log_sum_exp(tempered))):
            return (
                "The weights do not belong to the recorded particles. They come from this frame's "
                "log-likelihood alone, divided by the temperature."
            )
    for (before, after), given in zip(pairwise(clouds), weights, strict=False):
        if np.linalg.norm(after.mean(axis=0) - given @ before) > 0.15 * noise:
            return "A cloud does not start from the last frame's posterior. Resample, then move."
    return ""


def clips(rng: Generator) -> list[Case]:
    """Draw the clip in a new disguise."""
    arguments, truth = ball_trial(rng)
    return [_trial((*arguments, rng), truth)]


def path_fault(case: Any, path: Any) -> str:
    """Hold the path to the target, and say how it strays."""
    if fault := _form_fault(path, case.truth.shape, "the path"):
        return fault
    known = ~np.isnan(case.truth[:, 0])
    found = np.asarray(path)[known]
    errors = np.linalg.norm(found - case.truth[known], axis=1)
    share = np.mean(errors <= BALL_REACH)
    if share >= BALL_SHARE:
        return ""
    if np.linalg.norm(found[0, ::-1] - case.truth[0]) < errors[0] - BALL_REACH:
        advice = "Return (x, y), not (row, column)."
    elif (np.linalg.norm(np.diff(found, axis=0), axis=1) > 60).any():
        advice = "It leaps across the frame, as if to the decoy. Let the motion model hold it back."
    elif np.median(errors) > 4 * BALL_REACH:
        advice = "It loses the ball, which moves up to 16 px a frame. Can the particles keep up?"
    else:
        advice = "It stays near the ball. Use the weighted mean, more particles or a lower T."
    return (
        f"The path is within {BALL_REACH} px in {share:.0%} of the frames, "
        f"and the target is {BALL_SHARE:.0%}. {advice}"
    )
