from dataclasses import replace
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from probvision.course.simulated import plants
from probvision.course.simulated.plants import PRIOR
from probvision.curves import (
    ROOT,
    Camera,
    Link,
    as_views,
    from_ground_truth,
    observe,
    rough_curve,
    solve,
    train,
)
from probvision.curves.model import parents_first
from probvision.curves.ordering import match_in_order
from probvision.curves.structure import best_parents
from probvision.geometry.polylines import nearest

PLANT = plants.plant(4, rng=3)
CAMERAS = plants.cameras_around(PLANT)
TRACINGS = plants.trace(PLANT, CAMERAS)


def test_a_camera_s_jacobian_has_its_ray_as_null_space():
    point = np.array([30.0, -20, 110])
    (jacobian,) = CAMERAS[1].jacobians(point[None])
    assert jacobian == pytest.approx(approx_fprime(point, CAMERAS[1].project, 1e-5), abs=1e-5)
    assert jacobian @ CAMERAS[1].rays(CAMERAS[1].project(point[None]))[0] == pytest.approx(
        [0, 0], abs=1e-9
    )


@given(st.integers(0, 999))
def test_matching_in_order_is_the_best_of_all_orders(seed):
    costs = np.random.default_rng(seed).exponential(30, (4, 6))
    orders = (c for c in combinations_with_replacement(range(6), 4) if max(np.diff(c)) <= 2)
    best = min(orders, key=lambda columns: costs[range(4), columns].sum())
    assert tuple(match_in_order(costs, 2)[0]) == best


@given(st.integers(0, 999))
def test_the_best_parents_are_the_best_of_all_forests(seed):
    scores = np.random.default_rng(seed).normal(-700, 9, (4, 5)) - [0, 0, 0, 0, 15]
    np.fill_diagonal(scores, -np.inf)

    def total(parents):
        try:
            parents_first([Link(parent) for parent in parents])
        except ValueError:
            return -np.inf
        return scores[range(4), parents].sum()

    assert tuple(best_parents(scores)) == max(product(range(ROOT, 4), repeat=4), key=total)


@pytest.mark.parametrize("kept", [[0, 1, 2, 3], [0, 2]])
def test_polylines_in_any_direction_triangulate_to_the_stem(kept):
    views = as_views(CAMERAS, [line if i in kept else None for i, line in enumerate(TRACINGS[0])])
    assert nearest(PLANT.curves[0], rough_curve(views))[1].mean() < 1
    assert observe(views, PRIOR).length == pytest.approx(150, rel=0.03)


def test_a_plant_is_solved_with_honest_error_bars():
    trees = solve(CAMERAS, TRACINGS, PRIOR)
    marks, truth = plants.mark(trees, PLANT), from_ground_truth(PLANT, CAMERAS, TRACINGS, PRIOR)
    assert marks.right == plants.mark(truth, PLANT).right == 1
    assert marks.error < 0.6 * plants.triangulation_error(PLANT, CAMERAS)
    assert 0.85 < marks.coverage < 1
    for ours, true in zip(trees.links[1:], truth.links[1:], strict=True):
        assert (ours.branch, ours.start) == pytest.approx((true.branch, true.start), abs=3)
    assert trees.evidence()[0] > 100


def test_a_stem_from_elsewhere_becomes_a_root_of_its_own():
    stray = replace(PLANT, curves=[PLANT.curves[0] + [90, 70, 0]], parents=[ROOT])
    trees = solve(CAMERAS, TRACINGS[:2] + plants.trace(stray, CAMERAS), PRIOR)
    assert [link.parent for link in trees.links] == [ROOT, 0, ROOT]


def test_training_recovers_noise_and_smoothness_from_a_poor_start():
    examples, start = [], replace(PRIOR, noise=0.5, smoothness=0.02)
    for seed in range(4):
        truth = plants.plant(5, rng=seed)
        cameras = plants.cameras_around(truth)
        tracings = plants.trace(truth, cameras, noise=1.5, spacing=4, rng=seed)
        examples.append(from_ground_truth(truth, cameras, tracings, start))
    found = train(examples)
    assert 1 / 1.5 < found.noise / 1.5**2 < 1.5
    assert 1 / 1.5 < found.smoothness / PRIOR.smoothness < 1.5


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: Camera(np.ones((3, 4))), "singular"),
        (
            lambda: solve(CAMERAS, [TRACINGS[0], [TRACINGS[1][0], None, None, None]], PRIOR),
            "stem 1: it is seen in 1 view",
        ),
        (lambda: solve(CAMERAS[:1] * 4, TRACINGS, PRIOR), "all at one place"),
        (lambda: solve(CAMERAS, [TRACINGS[0][:3]], PRIOR), "each of the 4 cameras"),
        (lambda: solve(CAMERAS, [[[[5, 5], [5, 5]]] * 4], PRIOR), "not all the same"),
        (
            lambda: solve(CAMERAS, [[TRACINGS[i][i] for i in range(4)]], PRIOR),
            "do not show one curve",
        ),
    ],
)
def test_bad_input_is_named(job, message):
    with pytest.raises(ValueError, match=message):
        job()


def test_a_mislabelled_stem_is_refused_in_large_pictures_too():
    cameras = [Camera(np.diag([12, 12, 1]) @ camera.matrix) for camera in CAMERAS]
    assert solve(cameras, [[12 * line for line in TRACINGS[0]]], replace(PRIOR, noise=144)).stems
    with pytest.raises(ValueError, match="do not show one curve"):
        solve(cameras, [[12 * TRACINGS[i][i] for i in range(4)]], replace(PRIOR, noise=144))
