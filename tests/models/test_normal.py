"""The normal, the t and their conjugate prior, against SciPy and closed forms."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from probvision.models import Normal, NormalInverseWishart, StudentT, em_steps

MEAN = np.array([120.0, -35.0, 4.0])
COVARIANCE = np.array([[900.0, 120, -8], [120, 40, 1], [-8, 1, 0.7]])


@pytest.fixture
def x():
    return np.random.default_rng(0).multivariate_normal(MEAN, COVARIANCE, 200)


def test_normal_density_matches_scipy(x):
    expected = stats.multivariate_normal(MEAN, COVARIANCE).logpdf(x)
    assert Normal(MEAN, COVARIANCE).log_pdf(x) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("dof", [0.5, 4, 300])
def test_t_density_matches_scipy(x, dof):
    expected = stats.multivariate_t(MEAN, COVARIANCE, dof).logpdf(x)
    assert StudentT(MEAN, COVARIANCE, dof).log_pdf(x) == pytest.approx(expected, rel=1e-10)


def test_fit_divides_by_the_sample_count(x):
    assert Normal.fit(x).covariance == pytest.approx(np.cov(x.T, bias=True), rel=1e-12)


def test_samples_have_the_stated_moments():
    normal, t = Normal(MEAN, COVARIANCE).sample(10**5), StudentT(MEAN, COVARIANCE, 10).sample(10**5)
    assert normal.mean(axis=0) == pytest.approx(MEAN, rel=0.01)
    assert np.cov(normal.T) == pytest.approx(COVARIANCE, rel=0.06)
    assert np.cov(t.T) == pytest.approx(COVARIANCE * 10 / 8, rel=0.08)


def test_a_model_is_not_changed_through_the_arrays_that_made_it():
    mean = MEAN.copy()
    model = Normal(mean, COVARIANCE)
    mean[0] = 0
    assert model.mean[0] == 120


@pytest.mark.parametrize(
    ("covariance", "complaint"),
    [([[1, 2], [2, 1]], "positive definite"), ([[4, 1], [0, 4]], "symmetric"), ([1, 1], "shapes")],
)
def test_impossible_covariances_are_refused(covariance, complaint):
    with pytest.raises(ValueError, match=complaint):
        Normal([0, 0], covariance)


def test_a_covariance_of_whole_pictures_is_refused():
    with pytest.raises(ValueError, match="PCA"):
        Normal.fit(np.eye(3, 10_800))


def test_worked_example_of_the_prior():
    posterior = NormalInverseWishart.inverse_gamma(1, 1, 1, 0).update([1, 2, 3])
    mode, predictive = posterior.mode(), posterior.predictive()
    assert (mode.mean.item(), mode.covariance.item()) == pytest.approx((1.5, 0.875))
    assert (predictive.dof, predictive.scale.item()) == pytest.approx((5, 1.75))
    assert np.exp(predictive.log_pdf(1.5)) == pytest.approx(0.286956, abs=1e-6)


def test_predictive_is_the_integral_over_all_normals():
    data, (alpha, beta, gamma, delta) = np.array([31.0, 44, 58]), (2, 150, 0.5, 20)
    mean, variance = np.meshgrid(np.linspace(-150, 230, 500), np.geomspace(5, 1e5, 500))
    weight = stats.invgamma(alpha, scale=beta).pdf(variance)
    weight *= stats.norm(delta, np.sqrt(variance / gamma)).pdf(mean)
    weight *= stats.norm(mean, np.sqrt(variance)).pdf(data[:, None, None]).prod(axis=0)

    def total(values):
        return integrate.simpson(integrate.simpson(values, x=mean[0]), x=variance[:, 0])

    expected = total(weight * stats.norm(mean, np.sqrt(variance)).pdf(70)) / total(weight)
    predictive = (
        NormalInverseWishart.inverse_gamma(alpha, beta, gamma, delta).update(data).predictive()
    )
    assert np.exp(predictive.log_pdf(70)) == pytest.approx(expected, rel=1e-4)


def log_belief(belief, mean, covariance):
    spread = stats.invwishart(belief.scatter_count, belief.scatter).logpdf(covariance)
    centre = stats.multivariate_normal(belief.mean, covariance / belief.mean_count).logpdf(mean)
    return spread + centre


def test_multivariate_predictive_and_mode_obey_bayes_rule(x):
    before = NormalInverseWishart(MEAN + 5, 0.7, 3 * COVARIANCE, 4.5).update(x[:6])
    after, mode = before.update(x[6]), before.mode()
    some = MEAN - 1, 1.3 * COVARIANCE
    evidence = Normal(*some).log_pdf(x[6]) + log_belief(before, *some) - log_belief(after, *some)
    assert before.predictive().log_pdf(x[6]) == pytest.approx(evidence)
    best = optimize.minimize_scalar(
        lambda s: -log_belief(before, mode.mean, s * mode.covariance), bounds=(0.3, 3)
    )
    assert best.x == pytest.approx(1, abs=1e-3)


@given(st.integers(1, 19), st.integers(0, 99))
def test_updating_in_two_parts_is_updating_once(cut, seed):
    x = 1e6 + Normal(MEAN, COVARIANCE).sample(20, seed)
    prior = NormalInverseWishart(1e6 + MEAN, 2, COVARIANCE, 5)
    once, twice = prior.update(x), prior.update(x[:cut]).update(x[cut:])
    assert twice.scatter == pytest.approx(once.scatter, rel=1e-6, abs=1e-6)


def test_t_fit_matches_scipy_and_never_goes_downhill():
    x = 50 + 7 * np.random.default_rng(1).standard_t(3, 600)
    fit, (dof, centre, scale) = (
        StudentT.fit(x, tol=1e-12, max_iter=5000),
        stats.t.fit(x, 3, loc=50, scale=7),
    )
    assert (fit.dof, fit.mean.item(), fit.scale.item()) == pytest.approx(
        (dof, centre, scale**2), rel=2e-3
    )
    scores = [step.log_likelihood for step in islice(em_steps(StudentT(0, 1, 30), x), 50)]
    assert (np.diff(scores) > -1e-12).all()


@pytest.mark.parametrize("start", [0.01, 3, 5000])
def test_one_step_takes_the_best_dof_for_the_new_centre_and_scale(start):
    x = StudentT(MEAN, COVARIANCE, 4).sample(500)
    _, step = islice(em_steps(StudentT(MEAN, COVARIANCE, start), x), 2)
    mean, scale = step.model.mean, step.model.scale
    best = optimize.minimize_scalar(
        lambda dof: -stats.multivariate_t(mean, scale, dof).logpdf(x).sum(), bounds=(0.1, 100)
    )
    assert step.model.dof == pytest.approx(best.x, rel=1e-3)


def test_t_ignores_outliers_that_move_the_normal(x):
    x[:20] += [400, -300, 50]
    assert abs(StudentT.fit(x).mean - MEAN).max() < 5 < abs(Normal.fit(x).mean - MEAN).min() + 1


def test_the_predictive_beats_ml_on_few_samples_and_all_three_fits_meet_on_many():
    rng, prior = np.random.default_rng(0), NormalInverseWishart.inverse_gamma(1, 400, 1, 100)
    new = rng.normal(120, 30, 2000)

    def scores(count):
        x = rng.normal(120, 30, count)
        fits = Normal.fit(x), prior.update(x).mode(), prior.update(x).predictive()
        return [fit.log_pdf(new).mean() for fit in fits]

    ml, most_probable, predictive = np.mean([scores(4) for _ in range(50)], axis=0)
    assert ml < most_probable < predictive
    assert np.ptp(scores(5000)) < 1e-3
