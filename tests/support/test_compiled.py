"""numba does not check bounds by default. Every test in this process runs with checks on."""

import numba
import numpy as np
import pytest

from probvision.detection import _scan


def test_a_loop_that_leaves_its_array_fails():
    with pytest.raises(IndexError):
        numba.njit(lambda values: values[3])(np.zeros(2))


def test_the_checked_loops_have_a_cache_of_their_own():
    loops = [item for item in vars(_scan).values() if numba.extending.is_jitted(item)]
    assert loops
    assert all("bounds-checked" in loop.stats.cache_path for loop in loops)
