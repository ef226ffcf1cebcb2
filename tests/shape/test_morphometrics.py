from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import spatial, stats
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from probvision.course.datasets import landmark_sets
from probvision.geometry import procrustes
from probvision.shape import (
    centroid_size,
    compare_shapes,
    pairwise_p_values,
    permutation_test,
    procrustes_distance,
)

APES = landmark_sets.apes()
BRAINS = landmark_sets.brains().shapes


@pytest.mark.parametrize("shapes", [APES.shapes[:9], BRAINS[:9]])
def test_size_and_distance_agree_with_scipy(shapes):
    sizes = [np.sqrt(pdist(shape, "sqeuclidean").sum() / len(shape)) for shape in shapes]
    assert centroid_size(shapes) == pytest.approx(sizes)
    distances = [spatial.procrustes(shape, shapes[0])[2] ** 0.5 for shape in shapes]
    assert procrustes_distance(shapes, shapes[0]) == pytest.approx(distances, abs=1e-9)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(1e-3, 1e3), st.integers(0, 99))
def test_a_pose_changes_only_the_size(scale, seed):
    moved = scale * Rotation.random(rng=seed).apply(BRAINS[1]) + 40
    assert centroid_size(moved) == pytest.approx(scale * centroid_size(BRAINS[1]))
    expected = procrustes_distance(BRAINS[0], BRAINS[1])
    assert procrustes_distance(moved, BRAINS[0]) == pytest.approx(expected)


def test_a_mirror_image_is_another_shape():
    assert procrustes_distance(APES.shapes[0] * [-1, 1], APES.shapes[0]) > 0.5


def test_f_for_sizes_is_that_of_an_analysis_of_variance():
    sizes = centroid_size(APES.shapes)
    species = APES.labels["species"]
    expected = stats.f_oneway(*(sizes[species == name] for name in set(species))).statistic
    assert permutation_test(sizes, species, 9).f_ratio == pytest.approx(expected)


def test_the_p_value_is_that_of_trying_every_split():
    shapes = BRAINS[:9]
    x = procrustes(shapes).reshape(9, -1)

    def within(members):
        groups = [x[list(members)], np.delete(x, members, axis=0)]
        return sum(pdist(group, "sqeuclidean").sum() / len(group) for group in groups)

    exact = np.mean([within(split) <= within((0, 1, 2)) for split in combinations(range(9), 3)])
    test = compare_shapes(shapes, list("bbbaaaaaa"))
    assert test.p_value == pytest.approx(exact, abs=0.015)
    assert 1 - test.explained == pytest.approx(
        within((0, 1, 2)) * 9 / pdist(x, "sqeuclidean").sum()
    )
    assert test.means[1].ravel() == pytest.approx(x[:3].mean(axis=0))


def test_random_labels_are_significant_one_time_in_twenty():
    rng = np.random.default_rng(0)
    aligned = procrustes(APES.shapes[:30])
    labels = np.repeat([0, 1, 2], [5, 10, 15])
    tests = [permutation_test(aligned, rng.permutation(labels), 39, rng) for _ in range(400)]
    assert np.mean([test.p_value <= 0.05 for test in tests]) == pytest.approx(0.05, abs=0.025)


def test_pairs_get_holm_s_correction():
    # Of 20 splits of six values, 2 are as good as a against b or c, and 14 as b against c.
    values = [0, 1, 2, 50, 52, 54, 51, 53, 55]
    found = pairwise_p_values(values, list("aaabbbccc"))
    assert found == pytest.approx({("a", "b"): 0.3, ("a", "c"): 0.3, ("b", "c"): 0.7}, abs=0.03)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: permutation_test([1, 2, 3], list("aaa")), "only one group"),
        (lambda: permutation_test([1, 2, 3], list("abc")), "group of its own"),
        (lambda: permutation_test([1, 2, 3], list("ab")), "each of 3 specimens"),
        (lambda: permutation_test([1, 2, 3], ["a", "", "b"]), "no label in row 1"),
        (lambda: permutation_test([0.1] * 3, list("aab")), "all alike"),
        (lambda: centroid_size(BRAINS[0] * np.nan), "missing landmark"),
        (lambda: procrustes_distance(BRAINS, APES.shapes[0]), r"one shape of \(24, 3\)"),
    ],
)
def test_bad_input_is_named(job, message):
    with pytest.raises(ValueError, match=message):
        job()
