"""Known trees: the structure that they imply, and the variances that they teach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from probvision._support.arrays import Floats, as_samples
from probvision._support.progress import counting
from probvision.curves.camera import Camera
from probvision.curves.observing import as_views, fit_alone, observe
from probvision.curves.prior import ROOT, SMOOTH_VARIANCES, VARIANCES, Link, Prior, parents_first
from probvision.curves.settings import SETTINGS
from probvision.curves.trees import CurveTrees, Stem
from probvision.geometry.polylines import arc_lengths, nearest

DIFFERENCE_STEP = 1e-5  # in a log variance; a smaller one would measure the likelihood's rounding


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Trees whose 3-D curves are known.

    Parameters
    ----------
    curves : list of (n, 3) arrays
        Each stem's points, running outwards from a point on its parent.
    parents : list of int
        Each stem's parent, or `ROOT`.
    """

    curves: Sequence[Floats]
    parents: Sequence[int]

    def __post_init__(self) -> None:
        curves = [as_samples(curve, 3, name="a curve") for curve in self.curves]
        if not curves:
            raise ValueError("a skeleton needs at least one curve")
        lengths = [arc_lengths(curve)[-1] for curve in curves]
        if len(curves) != len(self.parents) or min(lengths) == 0:
            raise ValueError("each curve needs a parent, or -1, and two or more different points")
        parents_first(self.parents)  # which refuses a cycle
        object.__setattr__(self, "curves", curves)


def from_ground_truth(
    truth: Skeleton,
    cameras: Sequence[Camera],
    tracings: Sequence[Sequence[ArrayLike | None]],
    prior: Prior,
) -> CurveTrees:
    """Observe each traced stem, and read its direction, parent, branch and start from the truth.

    Parameters
    ----------
    truth : Skeleton
        The true stems and their parents.
    cameras : list of Camera
        One for each view.
    tracings : list of lists of (n, 2) arrays
        For each stem of the truth, its pixels in each camera, or None where it is not seen.
    prior : Prior
        The variances, and where a root is expected.

    Returns
    -------
    CurveTrees
    """
    stems = []
    starts = []
    for curve, polylines in zip(truth.curves, tracings, strict=True):
        stem = observe(as_views(cameras, polylines), prior, curve)
        first_seen = fit_alone(stem, prior, np.zeros(1)).points[0]
        stems.append(stem)
        starts.append(_arc_length_at(curve, first_seen))

    links = []
    for curve, parent, start in zip(truth.curves, truth.parents, starts, strict=True):
        if parent == ROOT:
            links.append(Link(start=start))
        else:
            branch = _index_at(stems[parent], starts[parent], prior, curve[0])
            links.append(Link(parent, branch, start))
    return CurveTrees(stems, links, prior)


def train(examples: Sequence[CurveTrees], *, indexed_by_fit: bool = True) -> Prior:
    """Find the five variances that give trees of known structure the highest marginal likelihood.

    The search is L-BFGS on the variances' logarithms, which keeps them positive. A prior with no
    roughness gains some only if that raises the log-likelihood by 1.2 nats a stem. Indices that
    were fitted to noisy pixels make even smooth stems look a little rough.

    Parameters
    ----------
    examples : list of CurveTrees
        As from `from_ground_truth`. The search starts from the first one's prior.
    indexed_by_fit : bool
        Whether `observe` chose the indices. A pixel's error along the curve has then been fitted
        away, and would make the noise look half its size. So only the error across is scored.

    Returns
    -------
    Prior
        With the mean of the first example's.
    """
    if not examples:
        raise ValueError("training needs at least one example")
    guess = examples[0].prior
    if indexed_by_fit:
        examples = [_across_only(trees) for trees in examples]
    if guess.roughness > 0:
        prior, _ = _climb(examples, guess, VARIANCES)
        return prior

    lengths = [stem.length for trees in examples for stem in trees.stems]
    smooth, smooth_score = _climb(examples, guess, SMOOTH_VARIANCES)
    rough_guess = replace(smooth, roughness=SETTINGS.first_roughness * float(np.median(lengths)))
    rough, rough_score = _climb(examples, rough_guess, VARIANCES)
    gain_per_stem = (rough_score - smooth_score) / len(lengths)
    return rough if gain_per_stem > SETTINGS.least_rough_gain else smooth


def _climb(
    examples: Sequence[CurveTrees], guess: Prior, names: Sequence[str]
) -> tuple[Prior, float]:
    """Maximise the log marginal likelihood over the named variances. Return that maximum too."""
    pixels = sum(len(stem.u) for trees in examples for stem in trees.stems)

    def prior_of(log_variances: Floats) -> Prior:
        variances = dict(zip(names, np.exp(log_variances), strict=True))
        return replace(guess, **variances)

    def cost(log_variances: Floats) -> float:
        prior = prior_of(log_variances)
        log_likelihood = sum(replace(trees, prior=prior).log_likelihood() for trees in examples)
        return -log_likelihood / np.sqrt(pixels)  # scaled, so that the first step is not huge

    start = np.log([getattr(guess, name) for name in names])
    bounds = np.column_stack([start - SETTINGS.training_range, start + SETTINGS.training_range])
    with counting(None, "step") as count_step:
        result = minimize(
            cost,
            start,
            method="L-BFGS-B",
            bounds=bounds,
            options={"eps": DIFFERENCE_STEP},
            callback=lambda _: count_step(),
        )
    return prior_of(result.x), float(-result.fun * np.sqrt(pixels))


def _arc_length_at(curve: Floats, point: Floats) -> float:
    """Return how far along a curve it comes nearest to a point."""
    distances_along, _ = nearest(curve, point[None])
    return float(distances_along[0])


def _index_at(stem: Stem, start: float, prior: Prior, point: Floats) -> float:
    """Return the u where a stem comes nearest to a point.

    The true arc length will not do: it counts kinks too fine to be seen, so it runs ahead of u.
    """
    places = np.linspace(-start, stem.length, SETTINGS.fitted_points)
    fitted = fit_alone(stem, prior, places).points
    return float(np.interp(_arc_length_at(fitted, point), arc_lengths(fitted), places))


def _across_only(trees: CurveTrees) -> CurveTrees:
    """Keep the first row of each Jacobian, which `observe` has turned across the curve."""
    stems = [replace(stem, jacobians=stem.jacobians[:, :1]) for stem in trees.stems]
    return replace(trees, stems=stems)
