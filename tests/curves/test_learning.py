"""Known trees, and training on them."""

from dataclasses import replace

import numpy as np
import pytest

from probvision.course.simulated import plants
from probvision.course.simulated.plants import PRIOR
from probvision.curves import (
    ROOT,
    CurveTrees,
    Skeleton,
    Stem,
    from_ground_truth,
    train,
)


def test_training_recovers_noise_and_smoothness_from_a_poor_start():
    examples = []
    start = replace(PRIOR, noise=0.5, smoothness=0.02)
    for seed in range(4):
        truth = plants.plant(5, rng=seed)
        cameras = plants.cameras_around(truth)
        tracings = plants.trace(truth, cameras, noise=1.5, spacing=4, rng=seed)
        examples.append(from_ground_truth(truth, cameras, tracings, start))
    found = train(examples)
    assert found.noise == pytest.approx(1.5**2, rel=0.15)
    assert 1 / 1.5 < found.smoothness / PRIOR.smoothness < 1.5
    assert found.roughness == 0


def test_training_finds_the_roughness_of_stems_drawn_from_the_kernel():
    rng = np.random.default_rng(0)
    true = replace(PRIOR, roughness=0.4)
    u = np.linspace(0.5, 90, 150)
    stems = []
    for _ in range(4):
        curve = np.linalg.cholesky(true.kernel(u, u)) @ rng.standard_normal((len(u), 3))
        seen = rng.normal(curve, 0.5)  # 1 pixel, at 2 pixels to a unit
        stems.append(Stem(u, seen, np.tile(2 * np.eye(2, 3), (len(u), 1, 1))))
    found = train([CurveTrees.independent(stems, PRIOR)], indexed_by_fit=False)
    assert found.roughness == pytest.approx(true.roughness, rel=0.25)


def test_kinks_too_fine_to_see_do_not_move_a_joint():
    trunk = np.linspace([0, 0, 0], [0, 0, 100], 501)
    trunk[1::2, 0] = 0.2  # which makes it 141 long
    truth = Skeleton([trunk, np.linspace([0, 0, 80], [30, 0, 110], 51)], [ROOT, 0])
    cameras = plants.cameras_around(truth)
    tracings = [[camera.project(points[::2]) for camera in cameras] for points in truth.curves]
    _, child = from_ground_truth(truth, cameras, tracings, PRIOR).links
    assert child.branch == pytest.approx(80, abs=1)


def test_the_truth_gives_the_branch_in_the_parent_s_own_u():
    trunk = np.linspace([0, 0, 0], [0, 0, 100], 101)
    shoot = np.linspace([0, 0, 40], [30, 0, 80], 51)
    truth = Skeleton([trunk, shoot], [ROOT, 0])
    cameras = plants.cameras_around(truth)
    seen = [trunk[10:], shoot[:5:-1]]  # without their first 10 and 6 mm, and one backwards
    tracings = [[camera.project(points) for camera in cameras] for points in seen]
    root, child = from_ground_truth(truth, cameras, tracings, PRIOR).links
    assert (root.start, child.branch, child.start) == pytest.approx((10, 30, 6), abs=0.5)
