"""The compiled loops for many tiny problems, against the library calls that they stand for."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from probvision.curves._batches import nearest_squares, solve_each


@pytest.mark.parametrize(("stack", "size", "columns"), [((), 6, 6), ((4, 5), 3, 1), ((0,), 3, 2)])
def test_systems_that_need_a_pivot_are_solved(stack, size, columns):
    rng = np.random.default_rng(0)
    matrices = rng.normal(0, 40, (*stack, size, size))
    matrices[..., 0, 0] = 0
    rights = rng.normal(7, 300, (*stack, size, columns))
    assert solve_each(matrices, rights) == pytest.approx(np.linalg.solve(matrices, rights))


def test_the_nearest_pixel_is_that_of_brute_force():
    pixels, others = np.split(np.random.default_rng(0).normal([300, -20], 90, (80, 2)), [37])
    expected = cdist(pixels, others, "sqeuclidean").min(axis=1)
    assert nearest_squares(pixels, others) == pytest.approx(expected)
