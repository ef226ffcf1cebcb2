"""The search for parents, directions and joints."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probvision.course.simulated import plants
from probvision.course.simulated.plants import PRIOR
from probvision.curves import (
    ROOT,
    Camera,
    Stem,
    Surface,
    find_structure,
    from_ground_truth,
    solve,
)
from probvision.curves.prior import parents_first
from probvision.curves.structure import best_parents
from probvision.geometry.polylines import arc_lengths

PLANT = plants.plant(4, rng=3)
CAMERAS = plants.cameras_around(PLANT)
TRACINGS = plants.trace(PLANT, CAMERAS)


@given(st.integers(0, 999))
def test_the_best_parents_are_the_best_of_all_forests(seed):
    scores = np.random.default_rng(seed).normal(-700, 9, (4, 5)) - [0, 0, 0, 0, 15]
    np.fill_diagonal(scores, -np.inf)

    def total(parents):
        try:
            parents_first(parents)
        except ValueError:
            return -np.inf
        return scores[range(4), parents].sum()

    assert tuple(best_parents(scores)) == max(product(range(ROOT, 4), repeat=4), key=total)


def test_a_surface_weighs_its_starts_by_their_prior():
    likelihoods = np.array([[1.0, 2], [5, 3]])
    found = Surface(np.array([10.0, 30]), np.array([0.0, 4]), np.log(likelihoods))
    gap = 4 / np.log(3)  # so the starts have the prior probabilities 3/4 and 1/4
    assert found.best(gap) == (30, 0)
    assert found.best(10 * gap) == (10, 4)
    assert found.average(gap, places=5) == pytest.approx(np.log((3 * 3 / 4 + 8 / 4) / 5))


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


def test_a_very_long_trunk_keeps_its_shoot_from_a_short_neighbour():
    def straight(start, end, count):
        points = np.linspace(start, end, count)
        u = np.linalg.norm(points - start, axis=1)
        two_views = np.resize([[[2, 0, 0], [0, 2, 0]], [[0, 0, 2], [0, 2, 0]]], (count, 2, 3))
        return Stem(u, points, two_views)

    trunk = straight([0, 0, 0], [0, 0, 796], 800)
    neighbour = straight([0.5, 0, 401], [20, 0, 421], 60)
    shoot = straight([0, 0.5, 402], [0, 25, 412], 60)
    assert find_structure([trunk, neighbour, shoot], PRIOR).parents == [ROOT, 0, 0]


def test_moving_the_world_and_the_prior_together_changes_no_link():
    known = from_ground_truth(PLANT, CAMERAS, TRACINGS, PRIOR)
    shift = (900, -400, 70)
    moved = [replace(stem, points=stem.points + shift).reversed() for stem in known.stems]
    here = find_structure(known.stems, PRIOR)
    there = find_structure(moved, replace(PRIOR, mean=shift))
    assert there.parents == here.parents == PLANT.parents
    for one, other in zip(here.links, there.links, strict=True):
        assert (one.branch, one.start) == pytest.approx((other.branch, other.start))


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


def test_a_joint_is_found_more_finely_than_the_first_grid():
    def exactly_seen(points):
        return Stem(arc_lengths(points), points, np.tile(np.eye(3), (len(points), 1, 1)))

    trunk = exactly_seen(np.linspace([0, 0, 0], [0, 0, 199], 200))  # so the grid's step is 1
    shoot = exactly_seen(np.linspace([6, 0, 40.5], [50, 0, 40.5], 100))
    link = find_structure([trunk, shoot], replace(PRIOR, noise=0.01)).links[1]
    assert link.branch == pytest.approx(40.5, abs=0.1)
