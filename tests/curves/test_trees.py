"""The marginal likelihood and the posterior, by messages and by the dense formulas."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg
from scipy.stats import multivariate_normal

from probvision.curves import ROOT, Camera, CurveTrees, Link, Prior, Stem, dense, surface

A = [[1, 0, 0], [0, 1, 0]]  # the view (x, y)
B = [[0, 0, 1], [0, 1, 0]]  # the view (z, y)
PRIOR = Prior(smoothness=1, rate=1, offset=4, noise=0.25)
PARENT = Stem([0, 1, 2], [[1, 0, 0], [0, 1, 2], [1, 2, 0]], [A, B, A])
CHILD = Stem([0, 1], [[0, 1.5, 2], [3, 2, 0]], [B, A])
ATTACHED = CurveTrees([PARENT, CHILD], [Link(), Link(0, branch=1, start=1)], PRIOR)
ALONE = CurveTrees.independent([PARENT], PRIOR)


@pytest.mark.parametrize(
    ("trees", "expected"),
    [
        (ATTACHED, -16.161161),
        (ATTACHED.linked(1, Link()), -18.137046),
        (ATTACHED.reversed(1), -17.667758),
        (ALONE, -10.219042),
    ],
)
def test_the_worked_example(trees, expected):
    assert trees.log_likelihood() == pytest.approx(expected, abs=1e-6)
    assert dense.log_likelihood(trees.stems, trees.links, PRIOR) == pytest.approx(
        expected, abs=1e-6
    )


def test_chaining_through_the_branch_point_is_exact_for_one_child():
    (exact,) = ALONE.posterior([[1]])
    (nearby,) = CurveTrees.independent([PARENT.near(0.5, 2)], PRIOR).posterior([[1]])
    assert exact.points[0] == pytest.approx([0.966415, 0.929343, 1.910448], abs=1e-6)
    assert nearby.points[0] == pytest.approx([0.941176, 0.862534, 1.910448], abs=1e-6)
    chained = ALONE.log_likelihood() + surface(exact, CHILD, [1], PRIOR).scores.item()
    assert chained == pytest.approx(-16.161161, abs=1e-6)


def random_trees(seed):
    """Several trees with three or more levels, seen in perspective, far from the origin."""
    rng = np.random.default_rng(seed)
    prior = Prior(0.004, 0.3, 900, 0.6, mean=(500, -200, 80), roughness=rng.choice([0, 0.07, 2]))
    stems, links = [], []
    for parent in [2, ROOT, 1, 0, 2, ROOT]:
        count = rng.integers(1, 9)
        u = rng.choice(np.linspace(0, 40, 25), count)  # unsorted, and with repeats
        points = rng.normal(prior.mean, 9, (count, 3))
        cameras = [Camera.looking_at(prior.mean, rng.normal(0, 900, 3), 1500) for _ in u]
        stems.append(
            Stem(u, points, [c.jacobians(p[None])[0] for c, p in zip(cameras, points, strict=True)])
        )
        links.append(Link(parent, rng.uniform(-1, 45), rng.uniform(1, 6)))
    return CurveTrees(stems, links, prior)


@given(st.integers(0, 9999))
def test_messages_agree_with_the_dense_formula_and_a_plain_normal(seed):
    trees = random_trees(seed)
    stems, prior = trees.stems, trees.prior
    assert trees.log_likelihood() == pytest.approx(
        dense.log_likelihood(stems, trees.links, prior), rel=1e-8
    )
    j = linalg.block_diag(*np.concatenate([stem.jacobians for stem in stems]))
    k = np.kron(dense.covariance(trees.links, prior, [stem.u for stem in stems]), np.eye(3))
    pixels = j @ (np.concatenate([stem.points for stem in stems]) - prior.mean).ravel()
    plain = multivariate_normal(cov=j @ k @ j.T + prior.noise * np.eye(len(j))).logpdf(pixels)
    assert trees.log_likelihood() == pytest.approx(plain, rel=1e-8)


@given(st.integers(0, 9999))
def test_the_branch_wise_posterior_is_the_dense_one(seed):
    trees, places = random_trees(seed), [np.array([17.0, -0.5, 50])] * 6
    means, covariance = dense.posterior(trees.stems, trees.links, trees.prior, places)
    curves = trees.posterior(places)
    assert np.concatenate([curve.points for curve in curves]) == pytest.approx(means, abs=1e-6)
    blocks = np.einsum("iaib->iab", covariance.reshape(18, 3, 18, 3))
    assert np.concatenate([curve.covariances for curve in curves]) == pytest.approx(
        blocks, abs=1e-6
    )


def test_a_reconstructed_child_begins_on_its_parent():
    child = ATTACHED.reconstruct()[1]
    assert child.points[0] == pytest.approx(ATTACHED.posterior([[1], []])[0].points[0])


def test_reversing_a_parent_maps_its_children_s_branches():
    assert ATTACHED.linked(1, Link(0, 0.5, 1)).reversed(0).links[1] == Link(0, 1.5, 1)


def test_nearly_duplicate_observations_leave_variances_non_negative():
    u = np.repeat([3.0, 20], 200) + np.arange(400) * 1e-13
    stem = Stem(u, np.outer(u, [1, 0.5, 0.2]) + 300, np.resize([A, B], (400, 2, 3)) * 30)
    (curve,) = CurveTrees.independent([stem], Prior(noise=1e-3)).posterior([u])
    assert np.linalg.eigvalsh(curve.covariances).min() > 0


def test_one_view_leaves_the_depth_as_uncertain_as_the_prior():
    (curve,) = CurveTrees.independent([PARENT[::2]], PRIOR).posterior([[2]])
    assert curve.covariances[0, 2, 2] == pytest.approx(4 + 8 / 3 + 4)


def test_null_scores_add_up_when_trees_merge():
    stems = [replace(PARENT, null=-30), replace(CHILD, null=-12)]
    assert replace(ATTACHED, stems=stems).evidence() == pytest.approx({0: 42 - 16.161161})
    assert CurveTrees.independent(stems, PRIOR).evidence()[0] == pytest.approx(30 - 10.219042)


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([Link(1), Link(0)], "cycle"),
        ([Link(), Link(1)], "cycle"),
        ([Link(), Link(7)], "does not exist"),
        ([Link(), Link(0, 1, -1)], "start ≥ 0"),
        ([Link(start=1), Link(0, -1.5)], "branch on its parent"),
        ([Link(), Link(0, np.nan)], "branch on its parent"),
        ([Link()], "2 stems have 1 links"),
    ],
)
def test_impossible_links_are_refused(links, message):
    with pytest.raises(ValueError, match=message):
        CurveTrees([PARENT, CHILD], links, PRIOR)


def test_tangents_are_the_derivative_of_the_mean():
    step = 1e-4
    trees = random_trees(1)
    smooth = replace(trees, prior=replace(trees.prior, roughness=0))
    for curve in smooth.posterior([[12 - step, 12, 12 + step]] * 6):
        derivative = (curve.points[2] - curve.points[0]) / (2 * step)
        assert curve.tangents[1] == pytest.approx(derivative, abs=1e-5)


def test_whole_numbers_as_places_do_not_round_a_branch():
    links = [Link(), Link(0, branch=1.5), Link(0, branch=2.5)]
    siblings = dense.covariance(links, PRIOR, [[0], [1], [2]])[1, 2]
    assert siblings == pytest.approx(4 + 1.5 * 2.5 + 1.5**2 / 2 + 1.5**3 / 3)


def test_a_grandchild_s_null_score_goes_to_its_own_root():
    trees = random_trees(2)  # stem 5 is alone, and the others hang from stem 1
    stems = [replace(stem, null=10.0**index) for index, stem in enumerate(trees.stems)]
    alone = trees.tree_log_likelihoods()
    expected = {1: alone[1] - 11_111, 5: alone[5] - 100_000}
    assert replace(trees, stems=stems).evidence() == pytest.approx(expected, abs=1e-6)


def test_saved_trees_give_the_same_answers(tmp_path):
    trees = random_trees(3)
    trees = replace(trees, stems=[replace(stem, null=-7.5) for stem in trees.stems])
    trees.save(tmp_path / "trees.npz")
    again = CurveTrees.load(tmp_path / "trees.npz")
    assert again.links == trees.links
    assert again.evidence() == trees.evidence()


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ([[1]], "for each of the 2"),
        ([1, 2], "for each of the 2"),
        ([[1], [-2]], "before its start"),
    ],
)
def test_impossible_places_are_refused(places, message):
    with pytest.raises(ValueError, match=message):
        ATTACHED.posterior(places)
