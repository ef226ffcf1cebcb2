"""PPCA, factor analysis and the mixtures of these and of t, against independent answers."""

import tracemalloc
from functools import partial
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import decomposition

from probvision.models import PCA, PPCA, FactorAnalyser, MixtureOf, StudentT, em_steps

SIX = np.vstack([np.diag([3.0, 2, 1]), -np.diag([3.0, 2, 1])])
DENSITIES = {
    "ppca": partial(PPCA.fit, k=2),
    "fa": partial(FactorAnalyser.fit, k=2),
    "t": StudentT.fit,
}


def sheet(seed=0, count=300):
    rng = np.random.default_rng(seed)
    return FactorAnalyser(
        rng.normal(50, 30, 7), rng.normal(0, 6, (7, 2)), rng.uniform(2, 12, 7)
    ).sample(count, rng)


def two_sheets():
    return np.vstack([sheet(1, 210), sheet(2, 90)])


def covariance(model):
    return model.factors @ model.factors.T + np.eye(len(model.mean)) * model.noise


def after(steps, count):
    return next(islice(steps, count, None))


def test_six_points_by_formula_and_by_em():
    for model in (PPCA.fit(SIX, 1), after(em_steps(PPCA.start(SIX, 1), SIX), 200).model):
        assert model.noise == pytest.approx(5 / 6)  # without the 2 in the update, 14/9
        assert np.linalg.norm(model.factors) == pytest.approx(1.471960, abs=1e-6)


def test_em_finds_the_closed_form_up_to_a_rotation():
    x = sheet()
    formula, searched = PPCA.fit(x, 2), after(em_steps(PPCA.start(x, 2), x), 800).model
    np.testing.assert_allclose(covariance(searched), covariance(formula), rtol=1e-6)
    assert not np.allclose(abs(searched.factors), abs(formula.factors), rtol=0.01)
    lengths = np.linalg.norm(formula.factors, axis=0)
    np.testing.assert_allclose((formula.factors / lengths).T, PCA.fit(x, 2).components)


def test_ppca_is_scikit_learn_s_but_for_the_divisor():
    x = sheet()
    expected = decomposition.PCA(3).fit(x).get_covariance() * (1 - 1 / len(x))
    np.testing.assert_allclose(covariance(PPCA.fit(x, 3)), expected)


def test_the_noise_of_wide_data_counts_the_zero_eigenvalues():
    x = np.random.default_rng(0).normal(9, 4, (5, 100))
    eigenvalues = np.linalg.eigvalsh(np.cov(x.T, bias=True))
    assert PPCA.fit(x, 2).noise == pytest.approx(eigenvalues[:-2].mean())
    for kind in (PPCA, FactorAnalyser):
        model = kind.fit(x, 4)
        assert np.mean(model.noise) == pytest.approx(1e-6 * eigenvalues.mean())
        assert np.isfinite(model.log_pdf(x + 1)).all()
        with pytest.raises(ValueError, match="lower k"):
            kind.fit(x, 5)


def test_factor_analysis_reaches_scikit_learn_s_optimum_by_either_search():
    x = sheet()
    peer = decomposition.FactorAnalysis(2, tol=1e-10, svd_method="lapack", max_iter=9999).fit(x)
    plain = after(em_steps(FactorAnalyser.start(x, 2), x), 1500).model
    for model in (FactorAnalyser.fit(x, 2, tol=1e-13), plain):
        np.testing.assert_allclose(covariance(model), peer.get_covariance(), rtol=1e-4)
    assert FactorAnalyser.fit(x, 2).log_pdf(x).mean() == pytest.approx(peer.score(x), abs=2e-3)


@given(st.integers(0, 999), st.sampled_from([PPCA, FactorAnalyser]), st.integers(1, 4))
def test_woodbury_matches_the_full_normal_and_no_step_goes_downhill(seed, kind, k):
    x = sheet(seed, 30)
    start = kind.start(x, k, seed)
    searches = [em_steps(start, x)] + ([start.steps(x)] if kind is FactorAnalyser else [])
    for search in searches:
        steps = list(islice(search, 8))
        model = steps[-1].model
        expected = stats.multivariate_normal(model.mean, covariance(model)).logpdf(x)
        np.testing.assert_allclose(model.log_pdf(x), expected)
        assert steps[-1].log_likelihood == pytest.approx(expected.mean())
        assert np.diff([step.log_likelihood for step in steps]).min() > -1e-9


def test_samples_have_the_model_s_covariance():
    model = FactorAnalyser.fit(sheet(), 2)
    np.testing.assert_allclose(np.cov(model.sample(200_000).T), covariance(model), atol=1.5)


def test_factor_analysis_follows_each_column_s_units():
    x, units = sheet(), np.logspace(-4, 4, 7)
    expected = FactorAnalyser.fit(x, 2).noise * units**2
    np.testing.assert_allclose(FactorAnalyser.fit(x * units, 2).noise, expected, rtol=1e-6)


@pytest.mark.parametrize("kind", [PPCA, FactorAnalyser])
def test_no_d_by_d_matrix_is_formed(kind):
    x = np.random.default_rng(0).normal(100, 20, (30, 10_800))
    tracemalloc.start()
    model = kind.fit(x, 3)
    model.log_pdf(model.sample(30))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * x.nbytes


@pytest.mark.parametrize("name", DENSITIES)
def test_a_mixture_climbs_and_finds_the_groups(name):
    x = two_sheets()
    start = MixtureOf.start(x, 3, DENSITIES[name])
    assert np.diff([step.log_likelihood for step in islice(em_steps(start, x), 40)]).min() > -1e-9
    model = MixtureOf.fit(x, 2, DENSITIES[name])
    large = model.parts[model.weights.argmax()]
    assert model.weights.max() == pytest.approx(0.7, abs=1e-3)
    alone = DENSITIES[name](x[:210]).log_pdf(x[:210]).mean()
    assert large.log_pdf(x[:210]).mean() == pytest.approx(alone, abs=0.02)
    peers = [
        stats.multivariate_t(part.mean, part.scale, part.dof)
        if name == "t"
        else stats.multivariate_normal(part.mean, covariance(part))
        for part in model.parts
    ]
    expected = np.log(model.weights @ [peer.pdf(x) for peer in peers])
    np.testing.assert_allclose(model.log_pdf(x), expected)


@pytest.mark.parametrize("name", DENSITIES)
def test_a_weight_counts_as_repeats(name):
    x, counts = sheet(count=40), np.arange(40) % 4
    model, floor = DENSITIES[name](sheet()), np.full(7, 1e-6)
    weighted = model.refit(x, counts / 9, floor)
    repeated = model.refit(x.repeat(counts, axis=0), np.ones(counts.sum()), floor)
    np.testing.assert_allclose(weighted.log_pdf(x), repeated.log_pdf(x))


def test_the_t_step_follows_its_equations():
    x = StudentT([5, -40], [[9, 4], [4, 25]], 3).sample(200)
    old, r = StudentT([4, -38], [[12, 1], [1, 20]], 6), np.random.default_rng(1).random(200)
    new = old.refit(x, r, np.full(2, 1e-9))
    u = 8 / (6 + np.sum((x - old.mean) @ np.linalg.inv(old.scale) * (x - old.mean), axis=1))
    np.testing.assert_allclose(new.mean, (r * u) @ x / (r @ u))
    np.testing.assert_allclose(new.scale, (x - new.mean).T * r * u @ (x - new.mean) / r.sum())

    def equation(dof):
        u = (dof + 2) / (dof + new.core.squared_distance(x))
        left = np.log(dof / 2) - special.digamma(dof / 2) + 1 + r @ (np.log(u) - u) / r.sum()
        return left + special.digamma(dof / 2 + 1) - np.log(dof / 2 + 1)

    assert equation(new.dof) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("name", DENSITIES)
def test_units_origin_and_type_do_not_change_a_mixture(name):
    x = (two_sheets() + 60).clip(0, 255).astype(np.uint8)
    fit = partial(MixtureOf.fit, k=2, density=DENSITIES[name], restarts=1)
    expected = fit(x.astype(float)).log_pdf(x)
    for scale, shift in [(1e-6, 0), (1e3, 1e10)]:
        moved = x * scale + shift
        np.testing.assert_allclose(fit(moved).log_pdf(moved) + 7 * np.log(scale), expected, 1e-5)
    for same in (x, x.astype(np.float32)):
        np.testing.assert_allclose(fit(same).log_pdf(same), expected)


@pytest.mark.parametrize("name", DENSITIES)
def test_repeated_points_and_a_constant_column_leave_a_finite_fit(name):
    x = np.vstack([sheet(count=40), np.full((15, 7), 200.0)])
    x[:, 3] = 7
    assert np.isfinite(MixtureOf.fit(x, 3, DENSITIES[name], max_iter=40).log_pdf(x)).all()


def test_the_best_restart_is_kept():
    x, rng = two_sheets(), np.random.default_rng(0)
    fit = partial(MixtureOf.fit, x, 4, DENSITIES["ppca"], max_iter=10)
    scores = [fit(restarts=1, rng=rng).log_pdf(x).mean() for _ in range(4)]
    assert fit(restarts=4).log_pdf(x).mean() == max(scores) > min(scores)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MixtureOf.fit(SIX, 7, StudentT.fit), "6 distinct rows"),
        (lambda: MixtureOf([0.5, 0.5], [PPCA.fit(SIX, 1)]), "one density for each weight"),
        (lambda: FactorAnalyser.fit([[1, 2], [np.nan, 3]], 1), "NaN"),
        (lambda: FactorAnalyser.fit(np.empty((0, 3)), 1), "empty"),
        (lambda: PPCA.fit(SIX, 0), "k must be"),
        (lambda: PPCA([0, 0], [[1], [2]], 0), "above zero"),
        (lambda: PPCA([0, 0], [[1], [2]], [1, 2]), "one number"),
        (lambda: PPCA([0, 0], [[1, 2]], 1), "shapes"),
        (lambda: FactorAnalyser([0, 0], [[1], [2]], 1), "noise needs shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
