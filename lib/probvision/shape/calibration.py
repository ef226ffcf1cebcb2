"""Error bars for filled-in landmarks, measured by hiding the same ones on held-out shapes.

The plain formula for conditioning believes the model. It leaves out the doubt in the pose, the
discarded modes, the error in modes learned from few shapes, and heavy tails. Real errors on
shapes that the model has not seen hold all four.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, fdtri

from probvision._support.arrays import Floats, Mask
from probvision.geometry import similarity
from probvision.geometry.pose import small_similarities
from probvision.models import PPCA

COVERAGE = 0.95  # the share of hidden landmarks that a region is made to hold
FOLDS = 5
ROUND_ERRORS = 3  # imaginary errors, equal in every direction, that steady a covariance
MOST_TRUST = 0.9  # the share of a shape's variance that its own misfit may decide
HALF_TRUST = 4  # visible coordinates, beyond those that fix the pose, that earn half of that share
ROUNDING = 1e-14  # a squared length that is only rounding, beside an aligned shape's radius of 1


@dataclass(frozen=True, eq=False)
class Fold:
    """Some aligned shapes, and a density that was learned without them.

    Parameters
    ----------
    density : PPCA
        Of the other shapes, flattened.
    shapes : (I, N, D) array
        Those that were held out.
    """

    density: PPCA
    shapes: Floats


def cross_validation_folds(shapes: Floats, k: int) -> list[Fold]:
    """Hold out each run of shapes in turn, and fit PPCA to the rest.

    Runs are used because neighbours in a file are often one individual, or one sitting.

    Parameters
    ----------
    shapes : (I, N, D) array
        At least three, aligned and all different.
    k : int
        The number of modes, where the rest are enough for it.

    Returns
    -------
    list of Fold
    """
    x = shapes.reshape(len(shapes), -1)
    folds = []
    for run in np.array_split(np.arange(len(x)), min(FOLDS, len(x))):
        rest = np.delete(x, run, axis=0)
        affordable = max(len(rest) - 2, 1)
        folds.append(Fold(PPCA.fit(rest, min(k, affordable)), shapes[run]))
    return folds


def held_out_errors(fold: Fold, seen: Mask) -> tuple[Floats, Floats]:
    """Hide some landmarks of a fold's shapes, and measure how badly its density fills them in.

    The pose comes from the visible landmarks alone, as it must for a new shape. One linear step
    then fits the weights and a correction to the pose, for all the shapes at once.

    Parameters
    ----------
    fold : Fold
        With I shapes of N landmarks.
    seen : (N,) array of bool
        False for the M landmarks to hide.

    Returns
    -------
    errors : (I, M, D) array
        In the frame of the mean shape.
    misfits : (I,) array
        How badly the visible landmarks fit: their squared residuals, plus the prior's σ²hᵀh.
    """
    count, landmarks, dimensions = fold.shapes.shape
    mean = fold.density.mean.reshape(landmarks, dimensions)
    posed = similarity(fold.shapes[:, seen], mean[seen])(fold.shapes)
    offsets = (posed - mean).reshape(count, -1)

    # The pose's moves are more modes, on which there is no prior.
    rows = np.repeat(seen, dimensions)
    basis = np.hstack([fold.density.factors, small_similarities(mean)])
    prior = fold.density.noise**0.5 * np.eye(fold.density.factors.shape[1], basis.shape[1])
    gain = np.linalg.pinv(np.vstack([basis[rows], prior]))[:, : rows.sum()]
    weights = offsets[:, rows] @ gain.T

    residuals = offsets - weights @ basis.T
    misfits = (residuals[:, rows] ** 2).sum(axis=1) + ((weights @ prior.T) ** 2).sum(axis=1)
    return residuals[:, ~rows].reshape(count, -1, dimensions), misfits


def calibrated_covariances(errors: Floats) -> Floats:
    """Return a covariance for each landmark, whose 95% region should hold 95% of new errors.

    It is the mean of eeᵀ over that landmark's errors e, made a little rounder. All are then
    widened by one factor, for heavy tails and for having been estimated from I errors.

    Parameters
    ----------
    errors : (I, M, D) array
        At M landmarks, on I shapes that the model had not seen.

    Returns
    -------
    (M, D, D) array
    """
    count, _, dimensions = errors.shape
    products = errors[..., :, None] * errors[..., None, :]
    variances = np.linalg.trace(products) / dimensions + ROUNDING
    rounder = products + ROUND_ERRORS / count * variances[..., None, None] * np.eye(dimensions)
    covariances = rounder.mean(axis=0)

    # Judge each error by the covariance of the others, as a new error will be judged.
    of_others = (count * covariances - rounder) / (count - 1)
    squared_distances = np.vecdot(errors, np.linalg.solve(of_others, errors[..., None])[..., 0])
    counted = np.quantile(squared_distances, COVERAGE)

    # A few errors cannot show their own tail, so allow at least what normal ones would need.
    if_normal = dimensions * fdtri(dimensions, count, COVERAGE)
    if_normal /= 1 + ROUND_ERRORS / count
    return np.asarray(covariances * max(counted, if_normal) / chdtri(dimensions, 1 - COVERAGE))


def hidden_covariances(folds: list[Fold], shape: Floats, seen: Mask) -> Floats:
    """Return calibrated covariances for the hidden landmarks of one new shape.

    A shape whose visible landmarks fit badly tends to stray in its hidden ones too. So each
    held-out error is divided by a scale that grows with its shape's misfit, and the covariances
    are multiplied by the new shape's own, much as in conditioning a Student's t.

    Parameters
    ----------
    folds : list of Fold
        From `cross_validation_folds`.
    shape : (N, D) array
        In any pose. Its hidden landmarks may hold any numbers.
    seen : (N,) array of bool
        False for the M hidden landmarks.

    Returns
    -------
    (M, D, D) array
        In the frame of the mean shape.
    """
    errors = []
    misfits = []
    new_misfits = []
    for fold in folds:
        # The new shape goes last in every fold, so that the same densities judge it.
        joined = Fold(fold.density, np.concatenate([fold.shapes, shape[None]]))
        fold_errors, fold_misfits = held_out_errors(joined, seen)
        errors.append(fold_errors[:-1])
        misfits.append(fold_misfits[:-1])
        new_misfits.append(fold_misfits[-1])
    all_misfits = np.append(np.concatenate(misfits), np.mean(new_misfits)) + ROUNDING

    spare = shape[seen].size - small_similarities(shape).shape[1]
    trust = MOST_TRUST * spare / (spare + HALF_TRUST)
    variances = 1 - trust + trust * all_misfits / all_misfits[:-1].mean()
    scaled = np.concatenate(errors) / np.sqrt(variances[:-1, None, None])
    return np.asarray(variances[-1] * calibrated_covariances(scaled))
