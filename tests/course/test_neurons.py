"""The bundled neurons, and their prior."""

import hashlib

import numpy as np
import pytest

from probvision.course.datasets import neurons
from probvision.course.simulated import plants
from probvision.curves import from_ground_truth, solve, train
from probvision.curves.prior import VARIANCES
from probvision.geometry.polylines import arc_lengths


def test_each_neuron_is_one_tree_of_eight_long_stems_from_the_origin():
    found = neurons.neurons()
    assert len(found) == 5
    for neuron in found:
        assert [parent == -1 for parent in neuron.parents] == [True] + [False] * 7
        assert not neuron.curves[0][0].any()
        assert min(arc_lengths(curve)[-1] for curve in neuron.curves) > 20
        assert 190 < np.ptp(np.vstack(neuron.curves), axis=0).max() < 210


def test_points_are_those_that_the_notebook_was_run_on():
    points = np.vstack([curve for neuron in neurons.neurons() for curve in neuron.curves])
    assert hashlib.sha256(points.tobytes()).hexdigest()[:16] == "52fac33988c56189"


def test_a_neuron_that_the_prior_has_not_seen_is_solved_with_honest_error_bars():
    neuron = neurons.neurons()[3]
    cameras = plants.cameras_around(neuron)
    marks = plants.mark(solve(cameras, plants.trace(neuron, cameras), neurons.PRIOR), neuron)
    assert marks.right >= 7 / 8
    assert marks.coverage > 0.92
    assert marks.error < plants.triangulation_error(neuron, cameras)


def test_the_prior_is_what_the_first_two_neurons_teach():
    examples = []
    for seed, neuron in enumerate(neurons.neurons()[:2]):
        cameras = plants.cameras_around(neuron)
        tracings = plants.trace(neuron, cameras, rng=seed)
        examples.append(from_ground_truth(neuron, cameras, tracings, neurons.PRIOR))
    learnt = train(examples)
    for name in VARIANCES:
        assert getattr(learnt, name) == pytest.approx(getattr(neurons.PRIOR, name), rel=0.15)
