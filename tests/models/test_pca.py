"""PCA by every route, against scikit-learn and a worked example."""

from functools import cache

import numpy as np
import pytest
import sklearn.decomposition
from hypothesis import given
from hypothesis import strategies as st

from probvision.models import PCA, _large_axes, axes

ROUTES = [axes.by_covariance, axes.by_svd, axes.by_gram, axes.by_krylov]


@cache
def table(count, dimension, seed=0, decay=1.0):
    rng = np.random.default_rng(seed)
    spread = 40 / np.arange(1, dimension + 1) ** decay
    return (
        300
        + rng.normal(size=(count, dimension))
        * spread
        @ np.linalg.qr(rng.normal(size=(dimension,) * 2))[0]
    )


@cache
def peer_fit(shape, decay):
    return sklearn.decomposition.PCA(5, svd_solver="full").fit(table(*shape, decay=decay))


def test_worked_example():
    root = np.linalg.cholesky([[5, 2], [2, 2]])
    model = PCA.fit(np.sqrt(2) * np.vstack([root.T, -root.T]) + 17, 2)
    assert model.variances == pytest.approx([6, 1])
    assert model.components[0] == pytest.approx(np.array([2, 1]) / np.sqrt(5))
    assert model.shares[0] == pytest.approx(6 / 7)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("shape", "decay"), [((30, 200), 1), ((200, 12), 1), ((600, 500), 1), ((600, 500), 0)]
)
def test_every_route_matches_scikit_learn_signs_included(route, shape, decay):
    x = table(*shape, decay=decay)
    ours, peer = PCA.fit(x, 5, route=route), peer_fit(shape, decay)
    assert ours.variances == pytest.approx(peer.explained_variance_ * (1 - 1 / len(x)), rel=1e-7)
    np.testing.assert_allclose(ours.components, peer.components_, rtol=0, atol=1e-4)
    assert ours.shares == pytest.approx(peer.explained_variance_ratio_)


@pytest.mark.parametrize("route", ROUTES)
def test_components_beyond_the_rank_are_still_orthonormal(route):
    x = table(200, 2) @ np.random.default_rng(0).normal(size=(2, 150))
    model = PCA.fit(x, 4, route=route)
    assert model.components @ model.components.T == pytest.approx(np.eye(4), abs=1e-9)
    np.testing.assert_allclose(model.reconstruct(model.project(x)), x, rtol=1e-6)
    assert (model.variances >= 0).all()


@pytest.mark.parametrize("route", ROUTES)
def test_entries_that_tie_do_not_flip_the_sign(route):
    x = np.outer([1, 5, -2, 7.3], [0.1, -0.1])
    assert PCA.fit(x + 0.3, 1, route=route).components[0, 0] > 0


@given(st.integers(3, 12), st.integers(2, 12), st.integers(0, 99), st.sampled_from([0.5, 0.95, 1]))
def test_the_fewest_components_are_kept_and_the_rest_is_the_error(count, dimension, seed, keep):
    x = table(count, dimension, seed)
    model = PCA.fit(x, keep=keep)
    assert model.shares[:-1].sum() < keep <= model.shares.sum() + 1e-9
    error = np.mean(np.sum((model.reconstruct(model.project(x)) - x) ** 2, axis=1))
    assert error == pytest.approx(model.total_variance - model.variances.sum(), abs=1e-7)


def test_far_and_narrow_data_gives_the_same_axes():
    x = table(50, 8).round() - 200
    for other in (x + 1e9, x.astype(np.uint8), x.astype(np.float32)):
        assert PCA.fit(other, 3).components == pytest.approx(PCA.fit(x, 3).components, abs=1e-6)


@pytest.mark.parametrize("shape", [(90, 300), (600, 500), (3000, 40)])
@pytest.mark.parametrize(
    ("decay", "scale", "quick"),
    [(1, 1, True), (1, 1e-7, True), (6, 1, False), (1, 1e25, False), (1, 1e-25, False)],
)
def test_single_precision_is_used_only_where_it_is_accurate(
    monkeypatch, shape, decay, scale, quick
):
    x = (table(*shape, decay=decay) + 1e5) * scale
    exact = PCA.fit(x, 5)
    monkeypatch.setattr(_large_axes, "LEAST_VALUES", 0)
    model = PCA.fit(x, 5)
    assert np.array_equal(model.components, exact.components) != quick
    np.testing.assert_allclose(model.mean, exact.mean, rtol=1e-13)
    np.testing.assert_allclose(model.variances, exact.variances, rtol=1e-6)
    np.testing.assert_allclose(model.shares, exact.shares, rtol=1e-6)
    np.testing.assert_allclose(model.components, exact.components, atol=1e-5)


def test_one_huge_column_that_a_glance_misses_does_not_drown_the_rest(monkeypatch):
    x = table(90, 300).copy()
    x[:, 1] *= 1e5
    exact = PCA.fit(x, 5)
    monkeypatch.setattr(_large_axes, "LEAST_VALUES", 0)
    assert np.array_equal(PCA.fit(x, 5).variances, exact.variances)


def test_one_sample_keeps_its_shape():
    x = table(20, 6)
    model = PCA.fit(x, 2)
    assert model.project(x[3]) == pytest.approx(model.project(x)[3])
    assert model.reconstruct([0, 0]) == pytest.approx(x.mean(axis=0))


@pytest.mark.parametrize(
    ("x", "options", "complaint"),
    [
        (table(5, 100), {"k": 5}, "at most 4"),
        ([[1, 2]] * 3, {}, "does not vary"),
        (table(5, 3), {"keep": 95}, "keep"),
        (table(5, 3), {"k": 0.9}, "whole number"),
    ],
)
def test_bad_input_is_named(x, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        PCA.fit(x, **options)
