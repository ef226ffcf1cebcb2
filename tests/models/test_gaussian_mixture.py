"""EM against scikit-learn and the plain steps, and on data that breaks naive code."""

import tracemalloc
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
import sklearn.mixture
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from probvision.course import datasets
from probvision.models import (
    FactorAnalyser,
    GaussianMixture,
    MixtureOf,
    StudentT,
    _moments,
    em_steps,
    kmeans_plus_plus,
    log_sum_exp,
)


def blobs(count, dimension, k, seed=0):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(count, dimension)) @ rng.normal(0, 4, (dimension, dimension))
    return noise + rng.normal(100, 12, (k, dimension))[rng.integers(k, size=count)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("count", "dimension", "k"), [(500, 1, 2), (20_000, 3, 8), (900, 20, 3), (900, 40, 2)]
)
def test_em_matches_scikit_learn_from_the_same_start(count, dimension, k):
    # The peer has no floor, so no direction may be thin enough to meet ours.
    x = blobs(count, dimension, k) + np.random.default_rng(1).normal(size=(count, dimension))
    start = GaussianMixture.start(x, k)
    peer = sklearn.mixture.GaussianMixture(
        k,
        tol=0,
        max_iter=7,
        reg_covar=0,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances),
        init_params="random_from_data",  # the cheapest; the start above overrides it
    ).fit(x)
    ours = GaussianMixture.fit(x, k, init=start, max_iter=7, tol=0)
    np.testing.assert_allclose(ours.log_pdf(x), peer.score_samples(x), rtol=1e-8)
    assert ours.covariances == pytest.approx(peer.covariances_, rel=1e-6, abs=1e-8)


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 5), st.booleans())
def test_both_routes_agree_and_never_go_downhill(seed, dimension, k, repeats):
    x = blobs(60, dimension, 3, seed)
    if repeats:
        x[:25] = x[0]
    start = GaussianMixture.start(x, k, seed)
    plain, quick = (
        [s.log_likelihood for s in islice(steps, 15)]
        for steps in (em_steps(start, x), start.steps(x))
    )
    assert quick == pytest.approx(plain, abs=1e-6)
    assert (np.diff(plain) > -1e-8).all()


@pytest.mark.parametrize("gap", [0.3, 100])
def test_wide_rows_in_sorted_blocks_take_the_plain_steps(gap):
    x = np.random.default_rng(0).normal(50, 3, (2400, 36))
    x[1500:] += gap
    start = GaussianMixture.start(x, 3)
    shortcut = _moments.shortcut_steps(x, start.weights, start.means, start.covariances)
    *_, (_, (weights, means, covariances)) = islice(shortcut, 4)
    *_, plain = islice(em_steps(start, x), 5)
    np.testing.assert_allclose(weights, plain.model.weights, rtol=1e-9)
    np.testing.assert_allclose(means, plain.model.means, rtol=1e-9)
    np.testing.assert_allclose(covariances, plain.model.covariances, atol=1e-8)


def test_blocks_beyond_the_memory_budget_give_the_same_fit(monkeypatch):
    x = blobs(40_000, 3, 4)
    whole = GaussianMixture.fit(x, 4, restarts=1, max_iter=3)
    monkeypatch.setattr(_moments, "KEPT_VALUES", 100_000)
    assert GaussianMixture.fit(x, 4, restarts=1, max_iter=3).means == pytest.approx(whole.means)


def test_memory_stays_within_a_few_copies_of_the_data():
    x = blobs(300_000, 3, 8)
    tracemalloc.start()
    GaussianMixture.fit(x, 8, restarts=1, max_iter=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * x.nbytes


@pytest.mark.parametrize("offset", [[1e7, 0], [1e7, -3e6]])
def test_tight_clusters_far_apart_keep_their_widths(offset):
    near = blobs(400, 2, 1) / 100
    model = GaussianMixture.fit(np.vstack([near, near + offset]), 2)
    for covariance in model.covariances:
        assert covariance == pytest.approx(np.cov(near.T, bias=True), rel=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e8), ([1e-3, 50, 7], -400)])
def test_other_units_give_the_same_fit(scale, shift):
    x = blobs(400, 3, 3)
    x[:60] = x[0]
    usual, other = GaussianMixture.fit(x, 4), GaussianMixture.fit(x * scale + shift, 4)
    assert (other.means - shift) / scale == pytest.approx(usual.means, rel=1e-5)
    scales = np.ones(3) * scale
    assert other.covariances / np.outer(scales, scales) == pytest.approx(
        usual.covariances, rel=1e-3, abs=1e-9
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_narrow_types_give_the_same_fit_and_are_left_alone(dtype):
    colours = datasets.photo("astronaut")[::9, ::9].reshape(-1, 3)
    given_colours = colours.astype(dtype)
    model, usual = (
        GaussianMixture.fit(given_colours, 4),
        GaussianMixture.fit(colours.astype(float), 4),
    )
    assert np.array_equal(model.log_pdf(given_colours), usual.log_pdf(colours.astype(float)))
    assert np.array_equal(given_colours, colours)


@pytest.mark.parametrize(
    "x",
    [
        np.column_stack([blobs(50, 1, 2), np.full(50, 0.1)]),
        blobs(50, 1, 2) * [1, 2, -3],
        np.repeat([[3.0, 70], [9, 20], [4, 4]], [30, 5, 1], axis=0),
        blobs(4, 10, 1),
    ],
    ids=["constant column", "collinear", "repeats", "fewer rows than columns"],
)
def test_degenerate_data_has_a_finite_fit_that_follows_its_scale(x):
    model, larger = GaussianMixture.fit(x, 3), GaussianMixture.fit(1024 * x, 3)
    assert np.isfinite(model.log_pdf(x)).all()
    assert larger.log_pdf(1024 * x) == pytest.approx(model.log_pdf(x) - x.shape[1] * np.log(1024))


@pytest.mark.parametrize(("dimension", "far"), [(1, 1e6), (20, 1e3)])
def test_a_component_that_no_sample_chooses_is_harmless(dimension, far):
    x = blobs(100, dimension, 1)
    means = np.outer([100, far], np.ones(dimension))
    start = GaussianMixture([0.5, 0.5], means, np.multiply.outer([50, 1], np.eye(dimension)))
    model = GaussianMixture.fit(x, 2, init=start)
    assert model.weights == pytest.approx([1, 0])
    assert model.means[0] == pytest.approx(x.mean(axis=0))


def test_the_floor_leaves_a_healthy_fit_alone_where_a_ridge_would_lower_it():
    scores = [s.log_likelihood for s in islice(GaussianMixture([1], [0], [1]).steps([-1, 1]), 2)]
    assert 2 * np.array(scores) == pytest.approx(-2.837877)
    assert GaussianMixture([1], [0], [2]).log_pdf([-1, 1]).sum() == pytest.approx(-3.031024)


def test_restarts_return_the_best_run():
    x, rng = blobs(300, 2, 9), np.random.default_rng(4)
    singles = [GaussianMixture.fit(x, 6, restarts=1, rng=rng).log_pdf(x).mean() for _ in range(6)]
    assert max(singles) > max(singles[0], singles[-1])
    assert GaussianMixture.fit(x, 6, restarts=6, rng=4).log_pdf(x).mean() == max(singles)


@pytest.mark.parametrize(
    ("x", "k", "options", "complaint"),
    [
        ([[1, 2]] * 9 + [[3, 4]], 3, {}, "only 2 distinct rows; lower k"),
        ([[1, 2], [np.nan, 3]], 1, {}, "x has NaN or infinity in row 1"),
        ([1, np.inf], 1, {}, "x has NaN or infinity"),
        (np.empty((0, 3)), 1, {}, "x is empty"),
        (np.ones((4, 4, 3)), 1, {}, "reshape"),
        ([["a", "b"]], 1, {}, "real numbers"),
        ([1, 2, 3], 1.5, {}, "k must be a whole number"),
        ([1, 2, 3], 2, {"restarts": 0}, "restarts"),
        ([1, 2, 3], 2, {"tol": -1}, "tol"),
        ([1, 2, 3], 2, {"init": GaussianMixture([1], [0], [1])}, "init"),
    ],
)
def test_bad_input_is_named(x, k, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        GaussianMixture.fit(x, k, **options)


def test_sampling_and_marginals_follow_the_parameters():
    model = GaussianMixture([0.8, 0.2], [[0, 50], [300, 10]], [[[9, 5], [5, 16]], [[4, 0], [0, 1]]])
    x = model.sample(50_000, rng=1)
    assert np.mean(x[:1000, 0] > 150) == pytest.approx(0.2, abs=0.04)
    assert np.cov(x[x[:, 0] < 150].T) == pytest.approx(model.covariances[0], rel=0.05)
    across = np.linspace(-20, 320, 3401)
    summed = np.exp(model.log_pdf(np.column_stack([across, np.full(3401, 47)]))).sum() * 0.1
    assert np.exp(model.marginal([1]).log_pdf(47)) == pytest.approx(summed)


@given(st.lists(st.floats(-1e5, 1e5) | st.just(-np.inf), min_size=1))
def test_log_sum_exp_matches_scipy(terms):
    assert log_sum_exp(terms) == pytest.approx(special.logsumexp(terms))


def test_seeds_are_drawn_by_squared_distance():
    rng = np.random.default_rng(0)
    pairs = np.array([kmeans_plus_plus([0, 10, 30], 2, rng, tries=1).ravel() for _ in range(1500)])
    assert np.mean(pairs[pairs[:, 0] == 0, 1] == 30) == pytest.approx(0.9, abs=0.04)


def test_held_out_data_chooses_the_true_number_of_components():
    train, test = np.split(blobs(3000, 4, 3), [150])
    scores = {k: GaussianMixture.fit(train, k).log_pdf(test).mean() for k in (1, 2, 3, 6, 9)}
    assert max(scores, key=scores.get) == 3


def hidden_in_noise(seed, offsets=(0, 10, 20), shares=(0.4, 0.35, 0.25)):
    """Three clusters in the first column, beside twenty of noise: normal, skewed and flags."""
    rng = np.random.default_rng(seed)
    cluster = rng.choice(3, 500, p=shares)
    x = rng.normal(size=(500, 21))
    x[:, 0] += np.array(offsets)[cluster]
    x[:, 1:4] = rng.exponential(size=(500, 3))
    x[:, 4:6] = rng.random((500, 2)) < 0.4
    return 7 * x + 300, cluster


def agreement(model, x, cluster):
    return adjusted_rand_score(cluster, model.log_joint(x).argmax(axis=1))


@pytest.mark.parametrize("offsets", [(0, 10, 20), (0, 10, 100)])
@pytest.mark.parametrize("units", [1, np.geomspace(1e-4, 1e5, 21)], ids=["same", "mixed"])
def test_clusters_are_found_among_columns_of_noise(offsets, units):
    for seed in range(4):
        x, cluster = hidden_in_noise(seed, offsets)
        assert agreement(GaussianMixture.fit(x * units, 3, rng=seed), x * units, cluster) > 0.99


@pytest.mark.parametrize("density", [StudentT.fit, partial(FactorAnalyser.fit, k=2)])
def test_other_mixtures_find_them_too_with_a_column_in_other_units(density):
    x, cluster = hidden_in_noise(0)
    x[:, 9] *= 1000
    model = MixtureOf.fit(x, 3, density, restarts=1, max_iter=10)
    assert agreement(model, x, cluster) > 0.99


def test_one_column_of_very_distant_clumps_does_not_hide_another():
    x, cluster = hidden_in_noise(0, offsets=(0, 1000, 1000))
    x[:, 9] += 70 * (cluster == 2)
    assert agreement(GaussianMixture.fit(x, 3), x, cluster) > 0.99


def test_the_three_kinds_of_wine_are_found():
    x, kind = load_wine(return_X_y=True)
    assert agreement(GaussianMixture.fit(x, 3), x, kind) > 0.85


@pytest.mark.parametrize("dimension", [2, 40])
def test_a_subclass_is_fitted_by_its_own_m_step(dimension):
    class Diagonal(GaussianMixture):
        def maximise(self, x, responsibilities, floor):
            full = super().maximise(x, responsibilities, floor)
            return replace(full, covariances=full.covariances * np.eye(x.shape[1]))

    x = blobs(400, dimension, 2)
    start = Diagonal.start(x, 2)
    peer = sklearn.mixture.GaussianMixture(
        2,
        covariance_type="diag",
        tol=1e-12,
        max_iter=2000,
        reg_covar=0,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=1 / start.covariances.diagonal(axis1=1, axis2=2),
        init_params="random_from_data",
    ).fit(x)
    ours = Diagonal.fit(x, 2, init=start, tol=1e-12, max_iter=2000)
    assert ours.log_pdf(x) == pytest.approx(peer.score_samples(x), rel=1e-5)
