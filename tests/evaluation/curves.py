"""Curve trees: simulated plants and real neurons, traced in four views with 1 pixel of noise."""

from dataclasses import replace
from time import perf_counter

import numpy as np
from scipy.spatial.transform import Rotation

from probvision.course.datasets import neurons
from probvision.course.simulated import plants
from probvision.curves import as_views, from_ground_truth, rough_curve, solve, train
from probvision.curves.prior import VARIANCES
from probvision.geometry.polylines import nearest

SEEDS = range(100, 150)
TRAINING_SEEDS = range(200, 210)
TURNED_SEEDS = range(1000, 1020)


def traced(truth, seed, spacing=1.5):
    cameras = plants.cameras_around(truth)
    rng = np.random.default_rng([seed, 1])  # not the numbers that grew the plant
    return truth, cameras, plants.trace(truth, cameras, spacing=spacing, rng=rng)


def turned(truth, seed):
    """Turn a skeleton about the origin at random, so that the cameras see it from new sides."""
    rotation = Rotation.random(rng=seed)
    return replace(truth, curves=[rotation.apply(curve) for curve in truth.curves])


def measure(truth, cameras, tracings, prior, seed):
    began = perf_counter()
    trees = solve(cameras, tracings, prior)
    seconds = perf_counter() - began
    marks = plants.mark(trees, truth)
    perfect = plants.triangulation_error(truth, cameras, rng=seed)
    rough = [
        nearest(curve, rough_curve(as_views(cameras, polylines)))[1]
        for curve, polylines in zip(truth.curves, tracings, strict=True)
    ]
    return marks.right, marks.error, perfect, np.mean(rough), marks.coverage, seconds


def summary(name, results):
    right, error, perfect, rough, coverage, seconds = np.transpose(results)
    return {
        "set": name,
        "parent and direction right": right.mean(),
        "3-D error": error.mean(),
        "÷ triangulation, perfect matches": error.mean() / perfect.mean(),
        "÷ triangulation, real matches": error.mean() / rough.mean(),
        "95% coverage": coverage.mean(),
        "mean s": seconds.mean(),
        "slowest s": seconds.max(),
    }


def variances(name, prior):
    return {"prior": name} | {key: f"{getattr(prior, key):.3g}" for key in VARIANCES}


def evaluate(_folder):
    solve(*traced(plants.plant(2), 0)[1:], plants.PRIOR)  # so that compiling is not timed
    for spacing, seeds in (1.5, SEEDS), (4.5, SEEDS[:20]):
        results = [
            measure(*traced(plants.plant(8, seed), seed, spacing), plants.PRIOR, seed)
            for seed in seeds
        ]
        yield summary(f"{len(seeds)} plants, spacing {spacing} px", results)

    cases = [traced(neuron, seed) for seed, neuron in enumerate(neurons.neurons())]
    # `neurons.PRIOR` has seen two of the neurons, so each fold starts from the plants' prior.
    priors = [trained(cases[:i] + cases[i + 1 :], plants.PRIOR) for i in range(len(cases))]
    results = [measure(*case, priors[i], i) for i, case in enumerate(cases)]
    for index, result in enumerate(results):
        yield summary(f"neuron {index}", [result])
    yield summary("5 neurons, each with the others' prior", results)
    results = []
    for seed in TURNED_SEEDS:
        index = seed % len(cases)
        neuron = turned(cases[index][0], seed)
        results.append(measure(*traced(neuron, seed), priors[index], seed))
    yield summary(f"the same, in {len(TURNED_SEEDS)} other poses", results)

    yield variances("plants: true smoothness and noise", plants.PRIOR) | {"rate": "", "offset": ""}
    cases = [traced(plants.plant(8, seed), seed) for seed in TRAINING_SEEDS]
    for factor in 5, 0.2:
        wrong = {key: factor * getattr(plants.PRIOR, key) for key in VARIANCES}
        prior = trained(cases, replace(plants.PRIOR, **wrong))
        yield variances(f"10 plants, from {factor} × each variance", prior)
    for index, prior in enumerate(priors):
        yield variances(f"neurons other than {index}", prior)


def trained(cases, start):
    return train([from_ground_truth(*case, start) for case in cases])
