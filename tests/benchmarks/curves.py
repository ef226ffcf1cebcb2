"""The likelihood of curve trees by messages, beside the dense formula; and the searches."""

from functools import partial

import numpy as np

from probvision.course.simulated import plants, unlabelled
from probvision.curves import CurveTrees, Link, Prior, Stem, associate, dense, solve
from tests.benchmarks.measure import alone, race


def random_tree(points, stems):
    rng, u = np.random.default_rng(0), np.linspace(0, 80, points // stems)
    parts = [
        Stem(u, np.outer(u, rng.normal(0, 0.5, 3)), rng.normal(0, 1, (len(u), 2, 3)))
        for _ in range(stems)
    ]
    links = [Link(), *(Link(int(rng.integers(i)), rng.uniform(0, 80), 3) for i in range(1, stems))]
    return CurveTrees(parts, links, Prior())


def speed():
    trees = random_tree(2000, 8)
    peers = {"dense": lambda: dense.log_likelihood(trees.stems, trees.links, trees.prior)}
    yield race(
        "Likelihood of 2,000 points", trees.log_likelihood, peers, lambda a, b: abs(a / b - 1)
    )
    for stems in (8, 1000):
        yield alone(
            f"100,000 points on {stems:,} stems", random_tree(100_000, stems).log_likelihood
        )
    for stems in (4, 40):
        plant = plants.plant(stems, rng=1)
        cameras = plants.cameras_around(plant)
        job = partial(solve, cameras, plants.trace(plant, cameras), plants.PRIOR)
        yield alone(f"Solving {stems} stems in 4 views", job)
        scene = unlabelled.scene(plant, rng=1)
        job = partial(associate, scene.cameras, scene.polylines, plants.PRIOR)
        yield alone(f"Grouping the tracings of {stems} stems", job)
