"""Subspace models beside scikit-learn, the GPLVM, and the warp beside scikit-image."""

from functools import partial

import numpy as np
from skimage import transform
from sklearn import decomposition

from probvision.course import datasets
from probvision.course.datasets.landmark_sets import face_landmarks
from probvision.geometry import covered, procrustes, triangulate, warp
from probvision.image import random_crops
from probvision.models import GPLVM, PPCA, FactorAnalyser, MixtureOf, StudentT, log_posterior
from tests.benchmarks.measure import alone, race
from tests.benchmarks.models import crop_rows


def shortfall(x, ours, theirs):
    """How far our log-likelihood per sample falls below the peer's: 0 if it does not."""
    noise = np.broadcast_to(theirs.noise_variance_, x.shape[1])
    factors = theirs.components_.T
    if isinstance(theirs, decomposition.PCA):
        # Its noise leaves out the zero eigenvalues of wide data, so give it the best value.
        kept = theirs.explained_variance_ * (1 - 1 / len(x))
        noise = np.full(x.shape[1], (x.var(axis=0).sum() - kept.sum()) / (x.shape[1] - len(kept)))
        factors = factors * np.sqrt(kept - noise[0])
    peer = FactorAnalyser(theirs.mean_, factors, noise)  # its own score forms a D×D matrix
    return max(peer.log_pdf(x).mean() - ours.log_pdf(x).mean(), 0)


def ppca():
    rows = crop_rows(4000)
    for x, solvers in [(rows[:400], ["arpack", "randomized"]), (rows, ["randomized"])]:
        yield race(
            f"PPCA, {len(x):,}×10,800, k=20",
            partial(PPCA.fit, x, 20),
            {name: partial(decomposition.PCA(20, svd_solver=name).fit, x) for name in solvers},
            partial(shortfall, x),
        )


def subspaces():
    crops = np.vstack([random_crops(scene, 9, 60) for scene in datasets.scenes()])
    x = np.random.default_rng(0).permutation(crops)[:400].reshape(400, -1).astype(float)
    peer = partial(decomposition.FactorAnalysis(20).fit, x)
    theirs = peer()
    converged = partial(FactorAnalyser.fit, x, 20)
    fits = (partial(converged, max_iter=steps) for steps in range(1000))
    level = next(fit for fit in fits if shortfall(x, fit(), theirs) == 0)
    for name, fit in [("to the peer's likelihood", level), ("to convergence", converged)]:
        yield race(
            f"Factor analysis, 400×10,800, k=20, {name}",
            fit,
            {"": peer},
            partial(shortfall, x),
        )


def gplvm_row(name, x):
    fit = partial(GPLVM.fit, x)
    model = fit()
    y = x - x.mean(axis=0)
    score, *_ = log_posterior(model.latents, model.signal, model.noise, y, model.kernel)
    return alone(name, fit) | {"Score a row": score / len(x)}


def nonlinear():
    rng = np.random.default_rng(0)
    x = 2 * rng.integers(2, size=(3000, 1)) + rng.standard_t(8, (3000, 10))
    shapes = procrustes(face_landmarks()[:200]).reshape(200, -1)
    yield gplvm_row("GPLVM, 200 faces of 68 landmarks", shapes)
    yield gplvm_row("GPLVM, 800×10", x[:800])
    fit = partial(MixtureOf.fit, x, 2, StudentT.fit)
    yield alone("Mixture of two t, 3,000×10", fit) | {"Score a row": fit().log_pdf(x).mean()}


def peer_warp(image, source, target):
    mapping = transform.PiecewiseAffineTransform.from_estimate(target, source)
    return transform.warp(image, mapping, order=1, mode="edge", preserve_range=True)


def warp_race(name, image, source, target):
    inside = covered(target, triangulate(target), image.shape[1::-1])
    return race(
        f"Triangulate and warp {name}",
        partial(warp, image, source, target),
        {"": partial(peer_warp, image, source, target)},
        lambda ours, theirs: abs(ours - theirs)[inside].max(),
    )


def warps():
    faces, shapes = datasets.faces().images, face_landmarks()
    yield warp_race("a 92×112 face, 68 landmarks", faces[0], shapes[0], shapes[25])
    rng = np.random.default_rng(0)
    grid = np.stack(np.meshgrid(*[np.linspace(0, 511, 9)] * 2), axis=-1).reshape(-1, 2)
    source, target = rng.normal(grid, 8), rng.normal(grid, 8)
    yield warp_race("a 512×512 photo, 81 landmarks", datasets.photo("astronaut"), source, target)
