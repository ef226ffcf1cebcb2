"""The stages of project 1, from a density to a tracker."""

from functools import partial

import numpy as np

from probvision.course.exercises import _tracker_answers as right
from probvision.course.exercises import _tracker_checks as checks
from probvision.course.exercises import _tracker_mistakes as wrong
from probvision.course.exercises.stage import Stage

_STAGES = [
    Stage(
        right.gaussian_log_density,
        checks.normals,
        {
            "The constant is D log 2π, with one log 2π for each dimension.": (
                lambda x, mean, covariance: (
                    right.gaussian_log_density(x, mean, covariance)
                    + (len(mean) - 1) * np.log(2 * np.pi) / 2
                )
            ),
            "The log determinant is twice the sum of the logs of L's diagonal.": (
                lambda x, mean, covariance: (
                    right.gaussian_log_density(x, mean, covariance)
                    + np.linalg.slogdet(covariance)[1] / 4
                )
            ),
            "You used only the diagonal. The coordinates are correlated.": (
                lambda x, mean, covariance: right.gaussian_log_density(
                    x, mean, np.diag(np.diag(covariance))
                )
            ),
            "Solve with L itself, not with its transpose.": wrong.transposed_factor,
            "In many dimensions the determinant overflows. Add up logs.": wrong.plain_determinant,
            "A far point's density underflows to 0. Stay in logs, and never call exp.": (
                lambda x, mean, covariance: np.log(
                    np.exp(right.gaussian_log_density(x, mean, covariance))
                )
            ),
        },
    ),
    Stage(
        right.fit_gaussian,
        checks.weighted_samples,
        {
            "Use the weights, in the mean and in the scatter.": (
                lambda x, weights, prior: right.fit_gaussian(x, np.ones_like(weights), prior)
            ),
            "The mean must be weighted too.": wrong.unweighted_mean,
            "Divide by the sum of the weights, not by the number of rows.": (
                lambda x, weights, prior: wrong.wrong_divisor(x, weights, prior, len(x))
            ),
            "Maximum likelihood divides by W, not by W - 1.": (
                lambda x, weights, prior: wrong.wrong_divisor(x, weights, prior, weights.sum() - 1)
            ),
            "The prior adds to the divisor too: W + 2D + 1.": (
                lambda x, weights, prior: wrong.wrong_divisor(x, weights, prior, weights.sum())
            ),
            "That is maximum likelihood, but this case has a prior.": (
                lambda x, weights, _: right.fit_gaussian(x, weights, None)
            ),
        },
        forbidden=("cov",),
    ),
    Stage(
        right.predictive_log_density,
        checks.predictions,
        {
            "That is the normal at the MAP estimate. The predictive is a t.": (
                lambda new, x, prior: right.gaussian_log_density(
                    new, *right.fit_gaussian(x, np.ones(len(x)), prior)
                )
            ),
            "S is the scatter, which is I times the ML covariance.": (
                lambda new, x, prior: right.predictive_log_density(
                    new, x.mean(axis=0) + (x - x.mean(axis=0)) / np.sqrt(len(x)), prior
                )
            ),
            "Return the log of the density.": (
                lambda new, x, prior: np.exp(right.predictive_log_density(new, x, prior))
            ),
        },
    ),
    Stage(
        right.log_sum_exp,
        checks.logs,
        {
            "Add the largest term back at the end.": (
                lambda logs: right.log_sum_exp(logs) - logs.max(axis=-1)
            ),
            "Sum along the last axis.": lambda logs: right.log_sum_exp(logs.T),
            "exp overflows or underflows. Take out the largest term first.": (
                lambda logs: np.log(np.exp(logs).sum(axis=-1))
            ),
            "Take out each row's own largest term, not the largest of the whole array.": (
                lambda logs: logs.max() + np.log(np.exp(logs - logs.max()).sum(axis=-1))
            ),
        },
    ),
    Stage(
        right.mixture_posterior,
        checks.points_and_mixtures,
        {
            "Add the log of each component's weight.": (
                lambda x, mixture: right.mixture_posterior(x, (mixture[0] ** 0, *mixture[1:]))
            ),
            "The responsibilities are probabilities, not logs.": (
                partial(wrong.wrong_posterior, fault="logs")
            ),
            "Each row of responsibilities sums to 1, not each column.": (
                partial(wrong.wrong_posterior, fault="columns")
            ),
            "Far from every component you get 0 / 0. Subtract in logs, before calling exp.": (
                partial(wrong.wrong_posterior, fault="underflow")
            ),
        },
    ),
    Stage(
        right.kmeans_plus_plus,
        checks.seedings,
        {
            "The draws look uniform.": partial(wrong.seeds, power=0),
            "The draws follow the distance.": partial(wrong.seeds, power=1),
            "Measure to the nearest of all the centres": partial(wrong.seeds, last_only=True),
        },
        checks.seeding_fault,
    ),
    Stage(
        right.run_em,
        checks.em_runs,
        {
            "Divide each component's count by I, so that the weights sum to 1.": (
                wrong.counts_for_weights
            ),
            "That is one M step too many. The first, from the nearest centres, counts.": (
                lambda x, centres, prior, steps: right.run_em(x, centres, prior, steps + 1)
            ),
            "The mixture never moves. Give each M step the latest responsibilities.": (
                lambda x, centres, prior, _: right.run_em(x, centres, prior, 1)
            ),
        },
    ),
    Stage(
        right.best_of_restarts,
        checks.restarts,
        {
            "That is the first run. Is the best so far ever replaced? Logs can be negative.": (
                lambda x, starts, *rest: right.run_em(x, starts[0], *rest)
            ),
            "That is the worst run. A higher log-likelihood is better.": (
                lambda x, starts, *rest: right.run_em(x, starts[1], *rest)
            ),
            "That is the last run. Keep the best one.": (
                lambda x, starts, *rest: right.run_em(x, starts[-1], *rest)
            ),
        },
    ),
    Stage(
        right.choose_mixture,
        checks.choices,
        {
            "You scored the training data": lambda x, _, *rest: right.choose_mixture(x, x, *rest),
            "Fit to x alone": (
                lambda x, held, *rest: right.choose_mixture(np.vstack([x, held]), held, *rest)
            ),
            "Return the very mixture that earned the highest score.": wrong.last_mixture,
        },
        checks.choice_fault,
    ),
    Stage(
        right.mixture_log_odds,
        checks.two_classes,
        {
            "That is the log-likelihood ratio. Add the log prior odds.": (
                lambda x, target, background, _: right.mixture_log_odds(x, target, background, 0.5)
            ),
            "The prior odds are prior / (1 - prior).": (
                lambda x, one, other, prior: (
                    right.mixture_log_odds(x, one, other, 0.5) + np.log(prior)
                )
            ),
            "The target goes on top of the ratio.": (
                lambda x, one, other, prior: right.mixture_log_odds(x, other, one, prior)
            ),
            "Give the result the shape of x, without its last axis.": (
                lambda x, one, other, prior: right.mixture_log_odds(x, one, other, prior).ravel()
            ),
        },
    ),
    Stage(
        right.roc_and_auc,
        checks.rankings,
        {
            "Start the curve at (0, 0), where nothing is accepted.": wrong.no_origin,
            "Accept the highest scores first.": (
                lambda scores, is_positive: right.roc_and_auc(-scores, is_positive)
            ),
            "Equal scores are accepted together, and give one point.": wrong.ties_one_by_one,
            "A tie makes a sloping step, so add up trapezoids, not rectangles.": wrong.rectangles,
        },
    ),
    Stage(
        right.principal_axes,
        checks.tables,
        {
            "Centre x first": wrong.uncentred_axes,
            "A variance is a singular value squared": wrong.unsquared_variances,
        },
        checks.axes_fault,
    ),
    Stage(
        right.face_scores,
        checks.faces,
        {
            "Take out each patch's brightness and contrast": wrong.near_the_mean_face,
            "is the ratio upside down?": lambda *case: -right.face_scores(*case),
        },
        checks.face_fault,
    ),
    Stage(
        right.skin_scores,
        checks.skins,
        {
            "Use features that ignore the lamp's brightness": wrong.rgb_normals,
            "is the ratio upside down?": lambda *case: -right.skin_scores(*case),
        },
        checks.skin_fault,
    ),
    Stage(
        right.colour_table,
        checks.first_frames,
        {
            "The ratio is upside down": lambda *case: -right.colour_table(*case),
            "not in the order R, G, B": lambda *case: right.colour_table(*case).T,
            "Clip the log ratios": lambda *case: 3 * right.colour_table(*case),
        },
        checks.table_fault,
    ),
    Stage(
        right.disc_sums,
        checks.discs,
        {
            "A position is (x, y), but a map is indexed [row, column], which is [y, x].": (
                lambda values, at, radius, outside: right.disc_sums(values.T, at, radius, outside)
            ),
            "Round each position to the nearest pixel. astype(int) alone cuts the fraction off.": (
                lambda values, at, radius, outside: right.disc_sums(
                    values, np.trunc(at), radius, outside
                )
            ),
            "That is the whole square. Keep the offsets that lie in the disc.": wrong.squares,
            "A pixel beyond the edge counts as `outside`, not as 0.": (
                lambda values, positions, radius, _: right.disc_sums(values, positions, radius, 0)
            ),
            "A pixel beyond the edge counts as `outside`, not as the nearest pixel.": (
                lambda values, at, radius, _: wrong.beyond_the_edge(values, at, radius, "edge")
            ),
        },
    ),
    Stage(
        right.systematic_resample,
        checks.combs,
        {
            "The shift is a fraction of one gap between teeth: (shift + n) / N.": (
                lambda weights, shift: right.systematic_resample(weights, shift * len(weights))
            ),
            "Move the comb by the shift.": lambda weights, _: right.systematic_resample(weights, 0),
            "Rounding left the weights' sum just below the last tooth. No index may reach N.": (
                partial(wrong.comb, side="right")
            ),
            "A tooth at exactly 0 picked a particle of no weight. Search with side='right'.": (
                partial(wrong.comb, side="left")
            ),
        },
    ),
    Stage(
        right.condensation,
        checks.walks,
        {
            "The first cloud has the wrong spread.": (
                lambda start, frames, likelihood, noise, *rest: right.condensation(
                    start, frames, likelihood, noise**2, *rest
                )
            ),
            "divided by the temperature": (
                lambda start, frames, likelihood, noise, _, rng: right.condensation(
                    start, frames, likelihood, noise, 1, rng
                )
            ),
            "Resample, then move.": wrong.never_resampled,
        },
        checks.filter_fault,
    ),
    Stage(
        right.follow_ball,
        checks.clips,
        {
            "It loses the ball": lambda frames, centre, *_: np.tile(centre, (len(frames), 1)),
            "It leaps across the frame": wrong.best_place_in_each_frame,
        },
        checks.path_fault,
    ),
]
EXERCISES = {stage.answer.__name__: stage for stage in _STAGES}
