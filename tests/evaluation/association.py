"""Grouping unlabelled tracings: plants that match the prior, wires that do not, and neurons.

Unless a row says otherwise, there are four views and 1 pixel of noise, a fifth of the tracings are
missing, and each view has two of clutter. The prior is the plants'.
"""

from time import process_time

import numpy as np

from probvision.course.datasets import neurons
from probvision.course.simulated import plants, unlabelled
from probvision.curves import ROOT, Skeleton, associate

FIRST_SEED = 1000  # the settings were chosen on seeds below 100


def wires(stems, seed):
    """Grow a tree of coils, arcs, zigzags and straight rods, none of them a Gaussian process."""
    rng = np.random.default_rng([seed, 2])
    curves = [wire(rng, 150) @ np.eye(3)[[2, 0, 1]]]
    parents = [ROOT]
    while len(curves) < stems:
        parent = int(rng.integers(len(curves)))
        joint = curves[parent][rng.integers(20, 180)]
        rotation, _ = np.linalg.qr(rng.standard_normal((3, 3)))
        curves.append(joint + rng.choice([-1, 1]) * wire(rng, rng.uniform(40, 100)) @ rotation)
        parents.append(parent)
    return Skeleton(curves, parents)


def wire(rng, length):
    t = np.linspace(0, 1, 200)
    match rng.choice(["coil", "arc", "zigzag", "rod"]):
        case "coil":
            angles = 2 * np.pi * rng.uniform(1, 2.5) * t
            points = [0.8 * t, 0.06 * np.sin(angles), 0.06 * (1 - np.cos(angles))]
        case "arc":
            turn = rng.uniform(1, 3)
            points = [np.sin(turn * t) / turn, (1 - np.cos(turn * t)) / turn, 0 * t]
        case "zigzag":
            corners = rng.normal([0.18, 0, 0], 0.07, (5, 3)).cumsum(axis=0)
            points = [np.interp(5 * t, range(6), [0, *column]) for column in corners.T]
        case _:
            points = [t, 0 * t, 0 * t]
    return length * np.column_stack(points)


def neuron(_stems, seed):
    return neurons.neurons()[seed % 5]


def measure(name, grow, stems, seeds, prior=plants.PRIOR, **options):
    right = findable = wrong = 0
    seconds = []
    for seed in seeds:
        rng = np.random.default_rng([seed, 1])  # not the numbers that grew the tree
        scene = unlabelled.scene(grow(stems, seed), rng=rng, **options)
        began = process_time()
        found = associate(scene.cameras, scene.polylines, prior)
        seconds.append(process_time() - began)
        findable += len(scene.findable)
        right += len(set(found) & set(scene.findable))
        wrong += len(set(found) - set(scene.findable))
    return {
        "set": name,
        "stems in two or more views": findable,
        "grouped rightly": right / findable,
        "wrong groups": wrong,
        "mean CPU s": np.mean(seconds),
        "slowest CPU s": np.max(seconds),
    }


def evaluate(_folder):
    seeds = range(FIRST_SEED, FIRST_SEED + 12)
    measure("so that compiling is not timed", plants.plant, 3, [0])
    yield measure("plants, 8 stems", plants.plant, 8, seeds)
    yield measure("wires, 8 stems", wires, 8, seeds)
    yield measure("neurons, 8 stems", neuron, 8, seeds[:5])
    yield measure("neurons, with their prior", neuron, 8, seeds[:5], neurons.PRIOR)
    yield measure("wires, up to 25% off each end", wires, 8, seeds[:8], trimmed=0.25)
    yield measure("wires, two views", wires, 8, seeds, views=2)
    yield measure("plants, 40 stems", plants.plant, 40, seeds[:1])
    yield measure("wires, 40 stems", wires, 40, seeds[:1])
