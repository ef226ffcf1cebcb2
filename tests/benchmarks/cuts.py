"""The minimum cut beside PyMaxflow's. Both times include building the graph."""

from functools import partial

import numpy as np

from probvision.course import datasets
from probvision.models import GaussianMixture, contrast_weights, graph_cut
from tests.benchmarks.measure import alone, race
lazy from tests.models.peer_cut import peer_cut

BOXES = {
    "coffee": np.s_[15:395, 75:485],
    "astronaut": np.s_[15:510, 20:365],
    "hopper": np.s_[10:590, 40:480],
}


def first_grab_cut_odds(image, box):
    rng = np.random.default_rng(0)
    inside = np.zeros(image.shape[:2], dtype=bool)
    inside[box] = True
    near = GaussianMixture.fit(rng.choice(image[inside], 2000), 5)
    far = GaussianMixture.fit(rng.choice(image[~inside], 2000), 5)
    colours = image.reshape(-1, 3)
    return (near.log_pdf(colours) - far.log_pdf(colours)).reshape(inside.shape)


def cut_race(name, log_odds, weights):
    height, width = log_odds.shape
    weights = weights.astype(float)
    return race(
        f"{name}, {width}×{height}, {2 * len(weights)} neighbours",
        partial(graph_cut, log_odds, weights),
        {"": partial(peer_cut, log_odds, weights)},
        lambda ours, theirs: np.mean(ours != theirs),
    )


def speed():
    horse = datasets.photo("horse") < 128
    noisy = horse + np.random.default_rng(0).normal(size=horse.shape)
    yield cut_race("Noisy horse", noisy - 0.5, np.ones((2, *horse.shape)))
    for name, box in BOXES.items():
        image = datasets.photo(name)
        log_odds = first_grab_cut_odds(image, box)
        yield cut_race(name.title(), log_odds, contrast_weights(image, 15, 4))
        yield cut_race(name.title(), log_odds, contrast_weights(image, 50, 8))

    dog = datasets.scenes()[10]
    seeds = np.zeros(dog.shape[:2])
    seeds[:3] = -1e6
    seeds[-3:] = -1e6
    seeds[120:150, 110:170] = 1e6
    yield cut_race("Seeds and no other evidence", seeds, contrast_weights(dog, 10, 4))

    rows, columns = np.ogrid[-1500:1500, -2000:2000]
    depth = 1200 - np.hypot(rows, columns)
    band = np.where(abs(depth) < 4, depth / 4, np.copysign(np.inf, depth))
    weights = np.ones((4, *band.shape), dtype=np.float32)
    yield alone("A band 8 px wide in 12 megapixels", partial(graph_cut, band, weights))
