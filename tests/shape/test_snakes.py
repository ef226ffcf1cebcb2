from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from probvision.geometry import circle, respace
from probvision.shape import Snake, canny
from tests.shape.outlines import scene

BLANK = canny(np.zeros((30, 50)))
LUMPY = circle((40, -7), 12, 12) + np.random.default_rng(0).normal(0, 1.5, (12, 2))
IMAGE, TRUTH, START = scene("clean", 20)
EDGES = canny(IMAGE)


def test_the_curvature_penalty_of_a_regular_polygon():
    assert Snake(5, 1).log_prior(circle((3, 8), 10, 12)) == pytest.approx(-86.156124)


def test_the_prior_puts_a_point_midway_between_its_neighbours():
    def penalty(middle):
        line = [[0, -100], [50, 0], [100, 100], middle, [200, 300], [250, 400], [300, 500]]
        return -Snake(0, 1).log_prior(np.array(line))

    assert_allclose(minimize(penalty, [0, 0], method="Powell").x, [150, 200], atol=1e-3)


def test_on_a_blank_picture_curvature_collapses_the_snake_to_its_centroid():
    assert_allclose(Snake(1, 1).fit(BLANK, LUMPY, tol=1e-9), [LUMPY.mean(axis=0)] * 12)


def test_on_a_blank_picture_spacing_only_evens_the_sides():
    points = Snake(1, 0).fit(BLANK, LUMPY, tol=1e-9)
    before, after = (np.hypot(*(p - np.roll(p, 1, axis=0)).T) for p in (LUMPY, points))
    assert after.std() < 1e-6
    assert 0.95 * before.mean() < after.mean() <= before.mean()


def test_the_centre_distance_prior_stops_the_collapse():
    centre = LUMPY.mean(axis=0)
    points = Snake(1, 1, 1, centre, 10).fit(BLANK, LUMPY, tol=1e-10, max_iter=2000)
    assert_allclose(np.hypot(*(points - centre).T), 9.330127, atol=1e-6)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.tuples(*[st.floats(0, 50)] * 3), st.sampled_from([3, np.inf]), st.integers(3, 41))
def test_the_cost_is_the_stated_one_and_never_rises(weights, reach, count):
    snake = Snake(*weights, (150, 110), 60, reach)
    states = list(islice(snake.steps(EDGES, respace(START, count)), 15))
    assert np.diff([state.cost for state in states]).max() < 1e-9 * states[0].cost
    points = states[-1].points
    before, after = np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)
    penalties = [
        count * np.linalg.norm(points - before, axis=1).var(),
        np.sum((before - 2 * points + after) ** 2),
        np.sum((cdist(points, [(150, 110)]) - 60) ** 2),
    ]
    distances = cdist(points, EDGES.points).min(axis=1).clip(0, reach)
    assert states[-1].cost == pytest.approx(distances @ distances + np.dot(weights, penalties))


def test_an_integer_start_changes_nothing():
    start = np.rint(START)
    assert_array_equal(Snake().fit(EDGES, start.astype(int)), Snake().fit(EDGES, start))


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: Snake(curvature=-1), "curvature must be"),
        (lambda: Snake(roundness=1), "positive radius"),
        (lambda: Snake().fit(EDGES, START.T), "three or more points"),
    ],
)
def test_refusals(job, message):
    with pytest.raises(ValueError, match=message):
        job()


def test_a_step_solves_the_linear_system_that_the_notebook_derives():
    start = respace(START, 9) + np.random.default_rng(1).normal(0, 4, (9, 2))
    delta = np.eye(9) - np.roll(np.eye(9), 1, axis=0)
    sides = delta @ start
    lengths = np.linalg.norm(sides, axis=1, keepdims=True)
    partners = EDGES.points[cdist(start, EDGES.points).argmin(axis=1)]
    bending = delta.T @ delta
    expected = np.linalg.solve(
        np.eye(9) + 2 * bending + 7 * bending @ bending,
        partners + 2 * delta.T @ (lengths.mean() * sides / lengths),
    )
    assert_allclose(Snake(2, 7).fit(EDGES, start, max_iter=1), expected)
    assert_array_equal(Snake(2, 7).fit(EDGES, start, max_iter=0), start)


def test_a_snake_comes_back_from_its_file(tmp_path):
    snake = Snake(2, 7, 0.5, (150, 110), 60)
    snake.save(tmp_path / "snake.npz")
    assert Snake.load(tmp_path / "snake.npz") == snake
