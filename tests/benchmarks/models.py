"""Mixtures, ROC and PCA beside scikit-learn."""

import warnings
from functools import partial

import numpy as np
from sklearn import decomposition, metrics, mixture
from sklearn.exceptions import ConvergenceWarning

from probvision.course import datasets
from probvision.image import random_crops
from probvision.models import PCA, GaussianMixture, roc
from tests.benchmarks.measure import alone, race


def colours(count):
    rng = np.random.default_rng(0)
    pixels = np.vstack([datasets.photo(name).reshape(-1, 3) for name in ("coffee", "hopper")])
    return rng.choice(pixels, count) + rng.uniform(-0.5, 0.5, (count, 3))


def blobs(count, dimension, k):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(count, dimension)) @ rng.normal(0, 3, (dimension, dimension))
    return noise + rng.normal(100, 8, (k, dimension))[rng.integers(k, size=count)]


def overlapping(count, dimension, k):
    """Clusters so close that every component has some share in every row."""
    rng = np.random.default_rng(0)
    centres = rng.normal(100, 1, (k, dimension))
    return rng.normal(centres[rng.integers(k, size=count)], 3)


def em_race(x, k, note=""):
    start = GaussianMixture.start(x, k)
    peer = mixture.GaussianMixture(
        k,
        tol=0,
        max_iter=30,
        reg_covar=0,
        init_params="random_from_data",  # the cheapest; the start below overrides it
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances),
    )
    return race(
        f"30 EM steps, {len(x):,}×{x.shape[1]}, k={k}{note}",
        partial(GaussianMixture.fit, x, k, init=start, max_iter=30, tol=0),
        {"": partial(peer.fit, x)},
        lambda ours, theirs: abs(ours.log_pdf(x).mean() - theirs.score(x)),
    )


def em():
    warnings.simplefilter("ignore", ConvergenceWarning)
    yield em_race(colours(250_000), 8)
    yield em_race(blobs(10_000, 20, 5), 5)
    yield em_race(blobs(500, 2, 3), 3)
    many = colours(5_000_000)
    fit = partial(GaussianMixture.fit, many, 8, restarts=1, max_iter=30, tol=0)
    yield alone("Seeding and 30 EM steps, 5,000,000×3, k=8", fit)


def wide_em():
    warnings.simplefilter("ignore", ConvergenceWarning)
    for k in (2, 5, 10):
        yield em_race(blobs(6000, 50, k), k, ", apart")
    for k in (2, 5):
        yield em_race(overlapping(6000, 50, k), k, ", overlapping")


def auc():
    rng = np.random.default_rng(0)
    for count in (1_000_000, 1000):
        labels = rng.random(count) < 0.3
        scores = 40 * (rng.normal(size=count) + labels)
        yield race(
            f"AUC of {count:,} scores",
            lambda labels=labels, scores=scores: roc(labels, scores).auc,
            {"": partial(metrics.roc_auc_score, labels, scores)},
            lambda ours, theirs: abs(ours - theirs),
        )


def crop_rows(count):
    crops = np.vstack([random_crops(scene, 86, 60) for scene in datasets.scenes()])
    return np.random.default_rng(0).permutation(crops)[:count].reshape(count, -1).astype(float)


def pca():
    rows = crop_rows(4000)
    for x, solvers in [
        (rows[:400], ["arpack", "randomized"]),
        (rows, ["randomized"]),
        (rows.reshape(-1, 200)[:100_000], ["covariance_eigh"]),
    ]:
        yield race(
            f"PCA, {len(x):,}×{x.shape[1]:,}, k=20",
            partial(PCA.fit, x, 20),
            {name: partial(decomposition.PCA(20, svd_solver=name).fit, x) for name in solvers},
            lambda ours, theirs: abs(ours.shares / theirs.explained_variance_ratio_ - 1).max(),
        )
